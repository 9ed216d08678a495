"""whisper.cpp's JSON and CSV. Its speaker is the louder stereo channel, or `?` for neither."""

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
_CSV_ROW = re.compile(r'(\d*0),(\d*0),(?:([01?]),)?"(.*)"')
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
    return top(source).keys() >= {"systeminfo", "transcription"} or bool(_csv_segments(source))


def read(source: Source) -> list[Recording]:
    segments = _csv_segments(source) or [
        Segment(each.offsets.start, each.offsets.end, each.speaker, each.text)
        for each in shaped(source.json, _Output).transcription
    ]
    spoken = [segment for segment in segments if not _NO_SPEECH.fullmatch(segment.text or "")]
    for segment in spoken:
        if segment.speaker == "?":
            segment.speaker = UNATTRIBUTED
    return [_SERVICE.from_segments(source, {0: spoken})]


def _csv_segments(source: Source) -> list[Segment]:
    """Nothing, unless every row is laid out as whisper.cpp does it."""
    if not _CSV_HEADER.match(source.text):
        return []
    segments = []
    for line in filter(None, map(str.strip, source.lines[1:])):
        if not (row := _CSV_ROW.fullmatch(line)):
            return []
        start, end, speaker, text = row.groups()
        segments.append(Segment(start, end, speaker, text.replace('""', '"')))
    # Rows that all last under a tenth of a second are a table in seconds.
    return segments if any(float(s.end) - float(s.start) >= 100 for s in segments) else []
