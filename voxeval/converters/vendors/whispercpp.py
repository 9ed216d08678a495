"""whisper.cpp's JSON and CSV. Its speaker is the louder stereo channel, or `?` for neither."""

import re

from msgspec import Struct

from voxeval.converters.parsing.json_values import shaped
from voxeval.converters.parsing.table import Row, find_header, read_table
from voxeval.converters.parsing.values import Name, Time, seconds
from voxeval.converters.source import Source
from voxeval.converters.vendors.shared.items import Segment
from voxeval.converters.vendors.shared.responses import top
from voxeval.converters.vendors.shared.service import MILLISECOND, Service
from voxeval.model.errors import InputError
from voxeval.model.options import ALIGNMENT
from voxeval.model.recording import UNATTRIBUTED, Recording, Utterance

_SERVICE = Service("`--diarize`, on stereo audio", MILLISECOND)
_COLUMNS = {"start", "end", "speaker", "text"}
_TENS = re.compile(r"[0-9]*0")  # its times are multiples of 10 ms
_SHORTEST_USUAL_MS = 200
_SHORTEST_WORD_MS = 30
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
    if source.options.task == ALIGNMENT:  # with `--max-len 1` each segment is a word
        return [Recording.from_utterances(source.id, list(map(_utterance, spoken)))]
    for segment in spoken:
        if segment.speaker == "?":
            segment.speaker = UNATTRIBUTED
    return [_SERVICE.from_segments(source, {0: spoken})]


def _utterance(segment: Segment) -> Utterance:
    start, end = seconds(segment.start, MILLISECOND), seconds(segment.end, MILLISECOND)
    return Utterance(start, end, UNATTRIBUTED, (segment.text or "").strip())


def _csv_segments(source: Source) -> list[Segment]:
    """Nothing, unless the table has only what whisper.cpp writes."""
    if source.is_json or not (header := find_header(source, ["text"])):
        return []
    try:
        table = read_table(source, header)
    except InputError:  # the reader of all tables will say why
        return []
    rows = table.rows.values()
    if table.unit_is_written or table.units.keys() - _COLUMNS or not all(map(_is_own_row, rows)):
        return []
    lengths = [float(row["end"]) - float(row["start"]) for row in rows]
    words = sum(len(row["text"].split()) for row in rows)
    if not lengths or sum(lengths) < max(_SHORTEST_USUAL_MS * len(rows), _SHORTEST_WORD_MS * words):
        return []  # they are seconds
    return [Segment(row["start"], row["end"], row.get("speaker"), row["text"]) for row in rows]


def _is_own_row(row: Row) -> bool:
    in_steps = all(_TENS.fullmatch(row.get(column, "")) for column in ("start", "end"))
    return in_steps and row.get("speaker", "?") in ("0", "1", "?")
