"""whisper.cpp's JSON, CSV and SRT. Its speaker is the louder stereo channel, or `?` for neither."""

import re

from msgspec import Struct

from voxeval.converters.parsing.json_values import shaped
from voxeval.converters.parsing.values import (
    Name,
    Time,
)
from voxeval.converters.source import Source
from voxeval.converters.vendors.shared.items import Segment
from voxeval.converters.vendors.shared.recordings import MILLISECOND, Service
from voxeval.converters.vendors.shared.responses import (
    top,
)
from voxeval.model.recording import UNATTRIBUTED, Recording

_SERVICE = Service("`--diarize`, on stereo audio", MILLISECOND)
_CSV_HEADER = re.compile(r"start,end,(?:speaker,)?text")
# Times are multiples of 10 ms and the text is always quoted, unlike in a table that people make.
_CSV_ROW = re.compile(r'(?P<start>\d*0),(?P<end>\d*0),(?:(?P<speaker>[01?]),)?"(?P<text>.*)"')
_CLOCK = r"\d+:\d\d:\d\d,\d{3}"
_CUE = re.compile(
    rf"\d+\n(?P<start>{_CLOCK}) --> (?P<end>{_CLOCK})\n\(speaker (?P<speaker>[01?])\)(?P<text>.*)",
    re.DOTALL,
)
_NO_SPEECH = re.compile(r"\s*\[[A-Z_ ]+\]\s*")  # such as [BLANK_AUDIO]


class _Offsets(Struct, rename={"start": "from", "end": "to"}):
    start: Time
    end: Time


class _Segment(Struct):
    offsets: _Offsets
    text: str
    speaker: Name | None = None


class _Output(Struct):
    transcription: list[_Segment]


def matches(source: Source) -> bool:
    return top(source).keys() >= {"systeminfo", "transcription"} or bool(_text_rows(source))


def read(source: Source) -> list[Recording]:
    if rows := _text_rows(source):
        segments = [Segment(*row.group("start", "end", "speaker", "text")) for row in rows]
    else:
        segments = [
            Segment(each.offsets.start, each.offsets.end, each.speaker, each.text)
            for each in shaped(source.json, _Output).transcription
        ]
    spoken = [segment for segment in segments if not _NO_SPEECH.fullmatch(segment.text or "")]
    for segment in spoken:
        if segment.speaker == "?":
            segment.speaker = UNATTRIBUTED
        if rows and rows[0].re is _CSV_ROW:
            segment.text = (segment.text or "").replace('""', '"')
    return [_SERVICE.from_segments(source, {0: spoken})]


def _text_rows(source: Source) -> list[re.Match[str]]:
    """Every row or cue, if the whole file is laid out as whisper.cpp does it."""
    text = source.text.strip()
    if _CSV_HEADER.match(text):
        pattern, parts = _CSV_ROW, text.split("\n")[1:]
    elif _CUE.match(text[:200]):
        pattern, parts = _CUE, text.split("\n\n")
    else:
        return []
    rows = [pattern.fullmatch(part.strip()) for part in parts if part.strip()]
    return [row for row in rows if row] if all(rows) else []
