"""A transcript as arrays of tokens, each with a speaker and a time."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import accumulate, chain, count, pairwise

import numpy as np
from msgspec import Struct
from rapidfuzz.distance import Levenshtein

from voxeval.metrics.core.ranges import prefix_sums
from voxeval.metrics.words.normalize import Tokenizer
from voxeval.model.recording import UNATTRIBUTED, Pair, Recording, Utterance
from voxeval.model.units import Bools, Floats, Ints, Span

_TimedWord = tuple[str, Span | None]


class Tokens(Struct, frozen=True):
    """One side's words, in the order of their segments' starts, and of the text within a segment.

    Attributes:
        codes: Equal for equal words, on both sides.
        starts, ends: A word's own times, or its share of its segment.
        speaker: An index into `names`. Speakers are numbered by when and what they spoke.
        segment: An index into `spans`.
        spans: The start and the end of each segment.
        places: Each segment's place in its file.
        captions: The segments are cues, and one cue may hold several voices.
    """

    codes: Ints
    starts: Floats
    ends: Floats
    speaker: Ints
    segment: Ints
    names: list[str]
    spans: Floats
    places: Ints
    captions: bool

    def streams(self) -> list[Ints]:
        """Each speaker's tokens, as indexes."""
        order = np.argsort(self.speaker, kind="stable")
        bounds = np.searchsorted(self.speaker[order], np.arange(len(self.names) + 1)).tolist()
        return [order[first:stop] for first, stop in pairwise(bounds)]


def tokenize(pair: Pair, split: Tokenizer) -> tuple[Tokens, Tokens, list[str]]:
    """Both sides' tokens inside the scored region, and the word that each code stands for."""
    codes: dict[str, int] = defaultdict(count().__next__)
    split = cache(split)  # timed words and short answers come again and again
    reference = _tokens(pair.reference, pair, split, codes)
    hypothesis = _tokens(pair.hypothesis, pair, split, codes)
    return reference, hypothesis, list(codes)


def _tokens(recording: Recording, pair: Pair, split: Tokenizer, codes: dict[str, int]) -> Tokens:
    written = recording.transcript or []
    texts = [split(line.text or "") for line in written]
    speakers = _speakers(written, texts)
    places = sorted(
        (place for place, words in enumerate(texts) if words),
        key=lambda place: (written[place].start, speakers[written[place].speaker]),
    )
    lines, texts = [written[place] for place in places], [texts[place] for place in places]
    words = list(chain.from_iterable(texts))
    segment = np.repeat(np.arange(len(lines)), np.fromiter(map(len, texts), np.int64))
    spans = np.array([[line.start for line in lines], [line.end for line in lines]], float).T
    starts, ends = shares(np.fromiter(map(len, words), np.int64), segment, spans)
    if any(line.words for line in lines):
        has_times = np.array([bool(line.words) for line in lines])[segment]
        timed = (
            _word_times(line, own, split)
            for line, own in zip(lines, texts, strict=True)
            if line.words
        )
        starts[has_times], ends[has_times] = np.array(list(chain.from_iterable(timed))).T
    speaker = np.array([speakers[line.speaker] for line in lines], np.int64)[segment]
    kept = _in_region((starts + ends) / 2, pair)
    coded = np.fromiter(map(codes.__getitem__, words), np.int64, len(words))
    columns = coded[kept], starts[kept], ends[kept], speaker[kept], segment[kept]
    return Tokens(*columns, list(speakers), spans, np.array(places, np.int64), recording.captions)


def _speakers(lines: list[Utterance], texts: list[list[str]]) -> dict[str, int]:
    """Number the speakers by their lines, so that no tie depends on names or on a file's order."""
    said = defaultdict(list)
    for line, words in zip(lines, texts, strict=True):
        if words:
            said[line.speaker].append((line.start, line.end, line.text))
    ordered = sorted(said, key=lambda name: (sorted(said[name]), name == UNATTRIBUTED))
    return {name: number for number, name in enumerate(ordered)}


def shares(lengths: Ints, segment: Ints, spans: Floats) -> tuple[Floats, Floats]:
    """Divide each span among its words in proportion to their lengths, as meeteval does.

    `segment` gives each word's span, and is sorted.
    """
    edges = prefix_sums(lengths)
    bounds = np.searchsorted(segment, np.arange(len(spans) + 1))
    before, letters = edges[bounds[:-1]][segment], np.diff(edges[bounds])[segment]
    start, end = spans[segment, 0], spans[segment, 1]
    step = (end - start) / letters
    ends = np.where(lengths == letters, end, start + step * (edges[1:] - before))
    return start + step * (edges[:-1] - before), ends


def _word_times(line: Utterance, words: list[str], split: Tokenizer) -> list[Span]:
    """The times of a segment's tokens, where the file times single words."""
    timed: list[_TimedWord] = []
    for word in line.words:
        parts = split(word.text)
        if len(parts) == 1:
            timed.append((parts[0], word.span))
        else:
            spans = _divided(parts, *word.span) if word.span else [None] * len(parts)
            timed += zip(parts, spans, strict=True)
    if [word for word, _ in timed] != words:
        timed = _carry_times(timed, words)
    return _fill_times(timed, line)


def _divided(words: Sequence[str], start: float, end: float) -> list[Span]:
    """`shares` for a few words, where numpy would be slow."""
    if len(words) < 2:
        return [(start, end)] * len(words)
    edges = list(accumulate(map(len, words), initial=0))
    step = (end - start) / edges[-1]
    return list(pairwise([start + step * edge for edge in edges]))


def _carry_times(timed: list[_TimedWord], words: list[str]) -> list[_TimedWord]:
    """Keep the times of the words that a normaliser left alone when it saw the whole segment."""
    spans: list[Span | None] = [None] * len(words)
    for block in Levenshtein.editops([word for word, _ in timed], words).as_matching_blocks():
        kept = timed[block.a : block.a + block.size]
        spans[block.b : block.b + block.size] = [span for _, span in kept]
    return list(zip(words, spans, strict=True))


def _fill_times(timed: list[_TimedWord], line: Utterance) -> list[Span]:
    """Untimed words share the part of their segment that lies between their timed neighbours."""
    spans: list[Span] = []
    waiting: list[str] = []
    for word, span in [*timed, ("", (line.end, line.end))]:
        if span is None:
            waiting.append(word)
            continue
        if waiting:
            start = min(spans[-1][1] if spans else line.start, span[0])
            spans += _divided(waiting, start, span[0])
            waiting = []
        spans.append(span)
    return spans[:-1]


def _in_region(times: Floats, pair: Pair) -> Bools:
    """A time on the very edge of the region is inside it."""
    times, scored = times.round(7), np.ones(len(times), bool)
    if pair.reference.unscored:
        starts, ends = np.sort(np.array(pair.reference.unscored), axis=0).round(7).T
        scored &= np.searchsorted(starts, times, "left") <= np.searchsorted(ends, times, "right")
    if pair.uem is not None:
        starts, ends = np.sort(np.array(pair.uem).reshape(-1, 2), axis=0).round(7).T
        scored &= np.searchsorted(starts, times, "right") > np.searchsorted(ends, times, "left")
    return scored
