"""The JSON that the Gentle aligner writes itself."""

from math import nan

from msgspec import Struct

from voxeval.converters.parsing.json_values import shaped
from voxeval.converters.parsing.values import Time, character_range, span
from voxeval.converters.source import Source
from voxeval.model.errors import InputError, located
from voxeval.model.recording import Recording
from voxeval.model.tier import Tier


class _Word(Struct):
    startoffset: int | None = None
    endoffset: int | None = None
    start: Time | None = None
    end: Time | None = None


class _Output(Struct):
    words: list[_Word] = []


def matches(source: Source) -> bool:
    return (bool(source.keys) and source.keys <= {"transcript", "words"}) or (
        source.keys >= {"transcript", "words"}
    )


def read(source: Source) -> list[Recording]:
    words = shaped(source.json, _Output).words
    pieces = []
    for number, word in enumerate(words, 1):
        # A word that was heard but is not in the transcript has no offsets.
        if word.startoffset is not None or word.endoffset is not None:
            with located("word", number):
                untimed = word.start is None and word.end is None
                times = (nan, nan) if untimed else span(word.start, word.end)
                pieces.append((*character_range(word.startoffset, word.endoffset), *times))
    if words and not pieces:
        raise InputError("no word has character offsets (startOffset, endOffset) to score by")
    return [Recording.from_tier(source.id, Tier.from_pieces(pieces))]
