"""VoxTerm's reference JSON: `{"session_id", "speakers", "segments"}`, or the bare segments."""

import re

from msgspec import Struct

from voxeval.converters.parsing.json_values import shaped
from voxeval.converters.parsing.values import (
    Name,
    Time,
    as_text,
    clean_name,
    span,
    typed_name,
    unify_case,
)
from voxeval.converters.source import Source
from voxeval.model.errors import InputError, located, quoted
from voxeval.model.recording import UNATTRIBUTED, Recording, Utterance


class _Segment(Struct):
    start: Time
    end: Time
    speaker: Name
    text: Name | None = None


class _Reference(Struct):
    segments: list[_Segment]
    session_id: Name | None = None
    speakers: list[Name] | None = None


def matches(source: Source) -> bool:
    return bool(source.keys & {"segments", "start"} or re.fullmatch(r"\s*\[\s*\]\s*", source.text))


def read(source: Source) -> list[Recording]:
    value = source.json
    reference = shaped({"segments": value} if isinstance(value, list) else value, _Reference)
    utterances = []
    for number, segment in enumerate(reference.segments, 1):
        with located("segment", number):
            text = None if segment.text is None else as_text(segment.text)
            times = span(segment.start, segment.end)
            utterances.append(Utterance(*times, typed_name(segment.speaker), text))
    listed = dict.fromkeys(map(clean_name, reference.speakers or ()))
    utterances, notes = unify_case(utterances, listed)
    for number, utterance in enumerate(utterances, 1):
        if listed and utterance.speaker not in listed and utterance.speaker != UNATTRIBUTED:
            raise InputError(
                f"segment {number}: the speaker {quoted(utterance.speaker)} is not in `speakers`; "
                "add it there or correct the name"
            )
    id = "" if reference.session_id is None else clean_name(reference.session_id)
    return [Recording.from_utterances(id or source.id, utterances, notes=notes)]
