"""A transcript as arrays of tokens, each with a speaker and a time."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np
from rapidfuzz.distance import Levenshtein

from voxeval.metrics.words.normalize import Tokenizer
from voxeval.model.recording import UNATTRIBUTED, Pair, Utterance
from voxeval.model.units import Bools, Floats, Ints, Span

_Token = tuple[str, Span | None]


@dataclass(frozen=True)
class Tokens:
    """In the order of their segments' starts, and of the text within a segment."""

    codes: Ints  # equal for equal words, on both sides
    starts: Floats
    ends: Floats
    speaker: Ints
    names: list[str]
    in_time: Ints  # the indexes in order of time, which the order of a file's lines cannot sway

    def streams(self) -> list[Ints]:
        """Each speaker's tokens, as indexes."""
        order = np.argsort(self.speaker, kind="stable")
        bounds = np.searchsorted(self.speaker[order], np.arange(len(self.names) + 1))
        return [order[first:stop] for first, stop in pairwise(bounds)]


def tokenize(pair: Pair, split: Tokenizer) -> tuple[Tokens, Tokens, list[str]]:
    """Both sides' tokens inside the scored region, and the word that each code stands for."""
    codes: dict[str, int] = defaultdict(lambda: len(codes))
    sides = []
    for recording in (pair.reference, pair.hypothesis):
        words: list[str] = []
        spans: list[Span] = []
        speakers: list[str] = []
        lines = sorted(recording.transcript or (), key=lambda line: line.start)
        sizes: list[int] = []
        for utterance in lines:
            own, own_spans = _timed_tokens(utterance, split)
            sizes.append(len(own))
            words += own
            spans += own_spans
            speakers += [utterance.speaker] * len(own)
        starts, ends = np.array(spans, float).reshape(-1, 2).T
        kept = _in_region((starts + ends) / 2, pair)
        index = {name: number for number, name in enumerate(sorted(set(speakers), key=_by_name))}
        speaker = np.array([index[name] for name in speakers], np.int64)
        coded = np.array([codes[word] for word in words], np.int64)
        in_time = np.lexsort((np.repeat(_ranks(lines), np.array(sizes, int))[kept], starts[kept]))
        columns = coded[kept], starts[kept], ends[kept], speaker[kept]
        sides.append(Tokens(*columns, list(index), in_time))
    return sides[0], sides[1], list(codes)


def _by_name(speaker: str) -> tuple[bool, str]:
    """Nobody comes last, so that anonymising the others settles no tie differently."""
    return speaker == UNATTRIBUTED, speaker


def _ranks(lines: list[Utterance]) -> Ints:
    """Each line's place by its content alone, to order words that start at the same moment."""
    keys = [(line.start, line.end, line.text or "", _by_name(line.speaker)) for line in lines]
    return np.argsort(sorted(range(len(keys)), key=keys.__getitem__))


def _timed_tokens(utterance: Utterance, split: Tokenizer) -> tuple[list[str], list[Span]]:
    words = split(utterance.text or "")
    if not utterance.words:
        return words, _shares(words, utterance.start, utterance.end)
    tokens: list[_Token] = []
    for word in utterance.words:
        parts = split(word.text)
        spans = _shares(parts, *word.span) if word.span else [None] * len(parts)
        tokens += zip(parts, spans, strict=True)
    if [word for word, _ in tokens] != words:
        tokens = _carry_times(tokens, words)
    return words, _fill_times(tokens, utterance)


def _shares(words: list[str], start: float, end: float) -> list[Span]:
    """Divide a span in proportion to the words' lengths, with meeteval's arithmetic."""
    if len(words) < 2:
        return [(start, end)] * len(words)
    edges = list(accumulate(map(len, words), initial=0))
    step = (end - start) / edges[-1]
    return list(pairwise([start + step * edge for edge in edges]))


def _carry_times(tokens: list[_Token], words: list[str]) -> list[_Token]:
    """Keep the times of the words that a normaliser left alone when it saw the whole segment."""
    spans: list[Span | None] = [None] * len(words)
    for block in Levenshtein.editops([word for word, _ in tokens], words).as_matching_blocks():
        kept = tokens[block.a : block.a + block.size]
        spans[block.b : block.b + block.size] = [span for _, span in kept]
    return list(zip(words, spans, strict=True))


def _fill_times(tokens: list[_Token], utterance: Utterance) -> list[Span]:
    """Untimed words share the part of their segment that lies between their timed neighbours."""
    spans: list[Span] = []
    waiting: list[str] = []
    for word, span in [*tokens, ("", (utterance.end, utterance.end))]:
        if span is None:
            waiting.append(word)
            continue
        if waiting:
            start = min(spans[-1][1] if spans else utterance.start, span[0])
            spans += _shares(waiting, start, span[0])
            waiting = []
        spans.append(span)
    return spans[:-1]


def _in_region(times: Floats, pair: Pair) -> Bools:
    """A time on the very edge of the region is inside it."""
    times = times.round(7)
    starts, ends = np.sort(np.array(pair.reference.unscored).reshape(-1, 2), axis=0).round(7).T
    scored: Bools = np.searchsorted(starts, times, "left") <= np.searchsorted(ends, times, "right")
    if pair.uem is not None:
        starts, ends = np.sort(np.array(pair.uem).reshape(-1, 2), axis=0).round(7).T
        scored &= np.searchsorted(starts, times, "right") > np.searchsorted(ends, times, "left")
    return scored
