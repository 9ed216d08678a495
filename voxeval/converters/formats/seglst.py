"""SegLST, meeteval's list of segments, as one JSON list or as JSON Lines."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec import Struct

from voxeval.converters.parsing.json_values import first_json_value, shaped
from voxeval.converters.parsing.values import (
    Name,
    Time,
    as_text,
    clean_name,
    span,
    speaker_name,
)
from voxeval.converters.source import Source
from voxeval.model.errors import InputError, located
from voxeval.model.recording import Recording, Utterance


class _Segment(Struct):
    speaker: Name | None
    start_time: Time
    end_time: Time
    words: Name | None = None
    session_id: Name | None = None


def matches(source: Source) -> bool:
    return "start_time" in source.keys or {"session_id", "words"} <= source.keys


def read(source: Source) -> list[Recording]:
    utterances: dict[str, list[Utterance]] = defaultdict(list)
    for place, value in _items(source):
        with located(*place):
            segment = shaped(value, _Segment)
            times = span(segment.start_time, segment.end_time)
            id = "" if segment.session_id is None else clean_name(segment.session_id)
            text = None if segment.words is None else as_text(segment.words)
            utterances[id].append(Utterance(*times, speaker_name(segment.speaker), text))
            if "" in utterances and len(utterances) > 1:
                raise InputError("some segments have a `session_id` and some none; give all one")
    return [
        Recording.from_utterances(id or source.id, segments) for id, segments in utterances.items()
    ]


def _items(source: Source) -> Iterator[tuple[tuple[str, int], object]]:
    if isinstance(source.json_head[0], list):
        yield from ((("segment", number), item) for number, item in enumerate(source.json, 1))
        return
    for number, line in enumerate(source.lines, 1):
        if line.strip():
            with located("line", number):
                value, more = first_json_value(line)
                if more:
                    raise InputError("has more text after its JSON value; keep one on a line")
            yield ("line", number), value
