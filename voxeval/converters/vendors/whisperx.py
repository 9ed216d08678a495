"""WhisperX's JSON. Words may lack times or a speaker, and a segment may lack words."""

from itertools import groupby

from msgspec import Struct

from voxeval.converters.parsing.json_values import shaped
from voxeval.converters.parsing.timed_words import run_texts
from voxeval.converters.parsing.values import Name, Time, span, speaker_name
from voxeval.converters.source import Source
from voxeval.model.errors import located
from voxeval.model.recording import Recording, Utterance, Word


class _Word(Struct):
    word: str
    start: Time | None = None
    end: Time | None = None
    speaker: Name | None = None


class _Segment(Struct):
    start: Time
    end: Time
    text: str | None = None
    speaker: Name | None = None
    words: list[_Word] | None = None


class _Output(Struct):
    segments: list[_Segment]


def matches(source: Source) -> bool:
    keys = source.keys
    if "segments" not in keys or keys & {"session_id", "speakers"}:
        return False
    segments = source.json_head[0]["segments"] if isinstance(source.json_head[0], dict) else None
    has_words = isinstance(segments, list) and any(
        isinstance(segment, dict) and "start" in segment and isinstance(segment.get("words"), list)
        for segment in segments
    )
    return has_words or bool(keys & {"word_segments", "language"})


def read(source: Source) -> list[Recording]:
    utterances = []
    for number, segment in enumerate(shaped(source.json, _Output).segments, 1):
        with located("segment", number):
            utterances += _turns(segment)
    return [Recording.from_utterances(source.id, utterances)]


def _turns(segment: _Segment) -> list[Utterance]:
    """Cut a segment where its words change speaker. Its own ends stay as they are."""
    start, end = span(segment.start, segment.end)
    if not segment.words:
        return [Utterance(start, end, speaker_name(segment.speaker), segment.text)]
    runs = [
        (speaker, [_word(word) for word in words])
        for speaker, words in groupby(
            segment.words,
            lambda word: speaker_name(segment.speaker if word.speaker is None else word.speaker),
        )
    ]
    timed = [word.span for _, words in runs for word in words if word.span]
    passed = 0  # how many of `timed` the runs so far hold
    turns: list[Utterance] = []
    texts = run_texts(segment.text, [words for _, words in runs])
    for (speaker, words), text in zip(runs, texts, strict=True):
        own = [word.span for word in words if word.span]
        passed += len(own)
        if turns:
            start = own[0][0] if own else turns[-1].end
        if len(turns) + 1 == len(runs):
            stop = end
        elif own:
            stop = own[-1][1]
        else:  # untimed words fill the gap up to the next timed one
            stop = timed[passed][0] if passed < len(timed) else end
        turns.append(Utterance(start, max(start, stop), speaker, text, words))
    return turns


def _word(word: _Word) -> Word:
    # Some versions write NaN, which alone differs from itself, for a word they could not time.
    untimed = any(time is None or time != time for time in (word.start, word.end))
    return Word(word.word, None if untimed else span(word.start, word.end))
