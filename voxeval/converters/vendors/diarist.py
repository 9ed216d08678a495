"""diarist's JSON export: milliseconds, timed words, and speakers merged into others."""

from collections import Counter

from msgspec import Struct

from voxeval.converters.parsing.json_values import shaped
from voxeval.converters.parsing.timed_words import run_texts
from voxeval.converters.parsing.values import Name, Time, clean_name, seconds, span
from voxeval.converters.source import Source
from voxeval.model.errors import InputError, located
from voxeval.model.recording import UNATTRIBUTED, Recording, Utterance, Word

_MILLISECOND = 0.001


class _Speaker(Struct):
    id: Name
    label: str | None = None
    merged_into: Name | None = None


class _Word(Struct):
    text: str
    start_ms: Time
    end_ms: Time


class _Segment(Struct):
    speaker_id: Name | None
    start_ms: Time
    end_ms: Time
    text: str | None = None
    words: list[_Word] | None = None


class _Export(Struct):
    segments: list[_Segment]
    speakers: list[_Speaker] = []


def matches(source: Source) -> bool:
    match source.json_head[0] if "segments" in source.keys else None:
        case {"segments": [{"start_ms": _}, *_]} | {"segments": [], "speakers": [{"id": _}, *_]}:
            return True
    return False


def read(source: Source) -> list[Recording]:
    export = shaped(source.json, _Export)
    names = _names(export.speakers)
    utterances = []
    for number, segment in enumerate(export.segments, 1):
        with located("segment", number):
            times = span(segment.start_ms, segment.end_ms, _MILLISECOND)
            words = [_word(word) for word in segment.words or ()]
        id = UNATTRIBUTED if segment.speaker_id is None else clean_name(segment.speaker_id)
        text = run_texts(segment.text, [words])[0] if words else segment.text
        utterances.append(Utterance(*times, names.get(id, id), text, words))
    return [Recording.from_utterances(source.id, utterances)]


def _word(word: _Word) -> Word:
    start, end = seconds(word.start_ms, _MILLISECOND), seconds(word.end_ms, _MILLISECOND)
    return Word(word.text, (start, max(start, end)))


def _names(speakers: list[_Speaker]) -> dict[str, str]:
    """For each id, the label of the speaker that it ended up merged into."""
    merged = {
        clean_name(speaker.id): clean_name(speaker.merged_into)
        for speaker in speakers
        if speaker.merged_into is not None and speaker.merged_into != speaker.id
    }
    labels = {
        clean_name(speaker.id): clean_name(speaker.label or "") or f"Speaker {speaker.id}"
        for speaker in speakers
        if clean_name(speaker.id) not in merged
    }
    uses = Counter(labels.values())  # two people may share a label; they are still two
    names = {id: label if uses[label] == 1 else f"{label} ({id})" for id, label in labels.items()}
    for id in merged:
        chain: dict[str, None] = {}
        while id in merged and id not in names:
            if id in chain:
                raise InputError(f"speaker {id}: `merged_into` leads in a circle")
            chain[id] = None
            id = merged[id]
        names |= dict.fromkeys(chain, names.get(id, id))
    return names
