"""The one order of each side's words that WER and WDER compare.

Where nothing overlaps, it is the order of time. Words that are spoken at once have no true order,
so there the hypothesis's words take the order of the reference words that they match.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voxeval.metrics.core.ranges import least_from_here
from voxeval.metrics.words.edits import Edits, align, align_through
from voxeval.metrics.words.runs import UNMATCHED, Streams, matches, triples
from voxeval.metrics.words.tokens import Tokens, shares
from voxeval.model.units import SAME_TIME, Floats, Ints, Seconds

_LONG_PAUSE: Seconds = 1.0
_CLOCK_NOISE: Seconds = 1.0
_CLOCK_WINDOW = 32  # anchors that give one reading of the difference between the clocks
_MOST_ANCHORS = 15_000


def ordered(reference: Tokens, hypothesis: Tokens) -> tuple[Ints, Ints, Edits]:
    """Each side's tokens in order, as indexes, and the alignment of those two lists."""
    sides = _Side(reference), _Side(hypothesis)
    order, by_time = sides[0].order, sides[1].order
    spoken, written = reference.codes[order], hypothesis.codes[by_time]
    if not (sides[0].overlaps or sides[1].overlaps) or not len(spoken) or not len(written):
        return order, by_time, align(spoken, written)
    anchors = _anchors(spoken, written)
    plain = align_through(spoken, written, anchors)
    by_matches, partners = _reordered(*sides, _clock_difference(*sides, anchors))
    matched = _align_matches(spoken, hypothesis.codes[by_matches], partners)
    if plain.saved > matched.saved:
        return order, by_time, plain
    return order, by_matches, matched


class _Side:
    """One side's words in the order of time.

    Attributes:
        overlaps: Whether any two segments do.
        times: When each word starts.
        moments: The same, but held back so that one speaker's segments never interleave.
        order: The tokens, sorted by `moments`.
    """

    def __init__(self, tokens: Tokens) -> None:
        self.tokens = tokens
        self.by_speaker = np.argsort(tokens.speaker, kind="stable")
        spans = tokens.spans[np.flatnonzero(np.bincount(tokens.segment))]
        starts, ends = spans[np.lexsort(spans.T[::-1])].T
        same = (starts[1:] == starts[:-1]) & (ends[1:] == ends[:-1])
        inside = starts[1:] < np.maximum.accumulate(ends)[:-1] - SAME_TIME
        self.overlaps = bool((same | inside).any())
        self.times = _in_turn(tokens) if same.any() else tokens.starts
        self.moments = self.times.copy()
        if self.overlaps:
            for stream in tokens.streams():
                self.moments[stream] = np.maximum.accumulate(self.times[stream])
            self.order = np.argsort(self.moments, kind="stable")
        else:
            self.order = np.lexsort((tokens.spans[tokens.segment, 1], self.moments))

    def streams(self, times: Floats) -> Streams:
        tokens, order = self.tokens, self.by_speaker
        speaker, segment = tokens.speaker[order], tokens.segment[order]
        pauses = tokens.starts[order[1:]] - tokens.ends[order[:-1]]
        follows = np.append(False, (speaker[1:] == speaker[:-1]) & (pauses <= _LONG_PAUSE))
        uncertainty = (tokens.spans[:, 1] - tokens.spans[:, 0])[segment]
        if not np.ptp(tokens.spans):  # a transcript without times, written with zeros
            uncertainty[:] = np.inf
        return Streams(tokens.codes[order], speaker, segment, times[order], uncertainty, follows)


def _in_turn(tokens: Tokens) -> Floats:
    """Word starts, where one speaker's lines with one span, and a cue's voices, share that span."""
    start, end = tokens.spans[tokens.segment].T
    owner = np.zeros_like(tokens.speaker) if tokens.captions else tokens.speaker
    order = np.lexsort((tokens.places[tokens.segment], owner, end, start))
    keys = np.column_stack([start, end, owner])[order]
    is_first = np.append(True, (keys[1:] != keys[:-1]).any(axis=1))
    group = np.cumsum(is_first) - 1
    # Only lines that each fill the span are moved, and not words with times of their own.
    spoken = np.bincount(group, (tokens.ends - tokens.starts)[order])
    crowded = (spoken > 1.5 * (end - start)[order[is_first]])[group]
    times = tokens.starts.copy()
    times[order[crowded]] = shares(np.ones_like(group), group, keys[is_first, :2])[0][crowded]
    return times


def _reordered(reference: _Side, hypothesis: _Side, shift: Floats) -> tuple[Ints, Ints]:
    """The hypothesis's tokens in their new order, and their matches' places in the reference's."""
    words = hypothesis.streams(hypothesis.times + shift)
    partners = matches(reference.streams(reference.times), words)
    is_matched, partners = partners != UNMATCHED, reference.by_speaker[partners]
    moments = reference.moments[partners]

    # An unmatched word moves as far as its nearest matched neighbours did, and stays between them.
    index = np.arange(len(partners))
    phrase = np.cumsum(~words.follows)
    before = np.maximum.accumulate(np.where(is_matched, index, 0))
    after = least_from_here(np.where(is_matched, index, index[-1]))
    has_before, has_after = (is_matched[own] & (phrase[own] == phrase) for own in (before, after))
    moved = moments - words.times
    times = words.times + np.select([has_before, has_after], [moved[before], moved[after]], 0)
    rank = np.argsort(reference.order)[partners]
    place = reference.moments[reference.order].searchsorted(times) - 0.5
    place = np.where(has_after, np.minimum(place, rank[after] - 0.25), place)
    place = np.where(has_before, np.maximum(place, rank[before] + 0.25), place)
    order = np.lexsort((times, np.where(is_matched, rank, place)))
    return hypothesis.by_speaker[order], np.where(is_matched, rank, UNMATCHED)[order]


def _align_matches(reference: Ints, hypothesis: Ints, partners: Ints) -> Edits:
    """The alignment in which a matched word is equal to its own match only.

    Otherwise, where two people say "yes" and the system heard one, either could get the word.
    """
    is_equal = (partners != UNMATCHED) & (reference[partners] == hypothesis)
    marked = reference.copy(), hypothesis.copy()
    own_codes = max(reference.max(), hypothesis.max()) + 1 + partners[is_equal]
    marked[0][partners[is_equal]] = marked[1][is_equal] = own_codes
    pairs = align_through(*marked, np.column_stack([partners[is_equal], np.flatnonzero(is_equal)]))
    equal = reference[pairs.reference] == hypothesis[pairs.hypothesis]
    return Edits(pairs.reference, pairs.hypothesis, equal)


def _anchors(reference: Ints, hypothesis: Ints) -> Ints:
    """Rising pairs of positions at which both sides have the same three words."""
    sides = triples(reference), triples(hypothesis)
    # Of a long text, both sides keep the same share of all possible triples.
    step = 1 + max(len(reference), len(hypothesis)) // _MOST_ANCHORS
    left, right = (np.flatnonzero(side % 8191 % step == 0) for side in sides)
    pairs = align(sides[0][left], sides[1][right])
    anchors = np.column_stack([left[pairs.reference], right[pairs.hypothesis]])[pairs.equal]
    is_chance = len(anchors) <= len(pairs.equal) // 20
    return anchors[:0] if is_chance else anchors


def _clock_difference(reference: _Side, hypothesis: _Side, anchors: Ints) -> Floats:
    """What to add to each hypothesis word's time, where the words themselves say that it is off.

    A late clock or a live log moves the times, but WER is not about times.
    """
    if not len(anchors):
        return np.zeros(len(hypothesis.times))
    times = hypothesis.times[hypothesis.order[anchors[:, 1]]]
    differences = reference.times[reference.order[anchors[:, 0]]] - times
    size = min(_CLOCK_WINDOW, len(anchors))
    when, medians = (
        np.sort(sliding_window_view(values, size)[:: _CLOCK_WINDOW // 4])[:, size // 2]
        for values in (times, differences)
    )
    medians[abs(medians) <= _CLOCK_NOISE] = 0
    return np.interp(hypothesis.times, np.maximum.accumulate(when), medians)
