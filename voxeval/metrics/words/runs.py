"""Match the hypothesis's words with reference words by runs of equal words, whoever said them."""

from bisect import bisect, insort
from collections import defaultdict

import numpy as np
from msgspec import Struct

from voxeval.model.units import Bools, Floats, Ints, Seconds

UNMATCHED = -1

_LONE_REACH: Seconds = 1.0
_RUN_REACH: Seconds = 5.0
_SURE_LENGTH = 4  # words in a row that are seldom equal by chance
_MOST_CODES = 2_000_003  # three codes below this fit in 63 bits
_LARGE_PRIME = 2**27 - 39
_TICKS = 100  # in a second
_MOST_NEIGHBOURS = 12  # equal words tried on each side of a word, which keeps repetitions cheap


class Streams(Struct, frozen=True):
    """One side's words, speaker after speaker.

    Attributes:
        codes, speaker, segment: As in `Tokens`.
        times: When each word starts.
        uncertainty: The length of its segment, within which that time may be only a guess.
        follows: It comes after a word of the same speaker, with no long pause between them.
    """

    codes: Ints
    speaker: Ints
    segment: Ints
    times: Floats
    uncertainty: Floats
    follows: Bools


def matches(reference: Streams, hypothesis: Streams) -> Ints:
    """For each hypothesis word, the position of its reference word, or `UNMATCHED`.

    The longest runs go first. A run that meets a taken word is cut there, and waits for the next
    round. The matches of one segment with one speaker never cross: swapped words stay an error.
    """
    words, partners = _candidates(reference, hypothesis)
    matched = [UNMATCHED] * len(hypothesis.codes)
    word_taken, partner_taken = bytearray(len(matched)), bytearray(len(reference.codes))
    accepted: dict[tuple[int, int], list[tuple[int, int]]] = defaultdict(list)
    main_speaker = _main_speakers(reference, hypothesis, words, partners)
    for shortest in (32, 8, 4, 2, 1):
        runs = _runs(reference, hypothesis, words, partners, shortest, main_speaker)
        for word, partner, length, speaker, first_segment, last_segment in runs:
            if 1 in word_taken[word : word + length]:
                continue
            if 1 in partner_taken[partner : partner + length]:
                continue
            first, last = accepted[first_segment, speaker], accepted[last_segment, speaker]
            if _crosses(first, word, partner) or _crosses(last, word, partner):
                continue
            insort(first, (word, partner))
            insort(last, (word, partner))
            word_taken[word : word + length] = b"\1" * length
            partner_taken[partner : partner + length] = b"\1" * length
            matched[word : word + length] = range(partner, partner + length)
        free = ~np.frombuffer(word_taken, bool)[words]
        free &= ~np.frombuffer(partner_taken, bool)[partners]
        words, partners = words[free], partners[free]
    return _continued(matched, partner_taken, reference, hypothesis)


def _crosses(group: list[tuple[int, int]], word: int, partner: int) -> bool:
    place = bisect(group, (word, partner))
    if place > 0 and group[place - 1][1] > partner:
        return True
    return place < len(group) and group[place][1] < partner


def _candidates(reference: Streams, hypothesis: Streams) -> tuple[Ints, Ints]:
    """Pairs of equal words that may match, sorted so that the pairs of a run are neighbours."""
    singles = _nearest(reference.codes, reference.times, hypothesis.codes, hypothesis.times)
    # Where times are far off, the nearest equal word may be another one. Three in a row are rarer.
    threes = _nearest(
        triples(reference.codes),
        reference.times[:-2],
        triples(hypothesis.codes),
        hypothesis.times[:-2],
    )
    size = len(hypothesis.codes)
    single, triple = ((partners - words) * size + words for words, partners in (singles, threes))
    keys = np.sort(np.concatenate([single, triple, triple + 1, triple + 2]))
    distances, words = np.divmod(keys[np.diff(keys, prepend=keys[:1] - 1) > 0], size)
    return words, words + distances


def triples(codes: Ints) -> Ints:
    """A code for every three words in a row."""
    return (codes[:-2] * _MOST_CODES + codes[1:-1]) * _MOST_CODES + codes[2:]


def _nearest(codes: Ints, times: Floats, asked: Ints, asked_times: Floats) -> tuple[Ints, Ints]:
    """For each asked word: the equal words within a second, and the next one on each side."""
    keys, wanted = _sort_keys(codes, times), _sort_keys(asked, asked_times)
    order, asked_order = np.argsort(keys, kind="stable"), np.argsort(wanted)
    keys, wanted = keys[order], wanted[asked_order]
    place = keys.searchsorted(wanted)
    first = np.maximum(keys.searchsorted(wanted - _TICKS), place - _MOST_NEIGHBOURS)
    stop = np.minimum(keys.searchsorted(wanted + _TICKS), place + _MOST_NEIGHBOURS)
    first, stop = np.maximum(first - 1, 0), np.minimum(stop + 1, len(keys))
    counts = stop - first
    words = np.repeat(asked_order, counts)
    partners = order[np.arange(len(words)) + np.repeat(stop - np.cumsum(counts), counts)]
    equal = asked[words] == codes[partners]
    return words[equal], partners[equal]


def _sort_keys(codes: Ints, times: Floats) -> Ints:
    """One number that sorts by the word, and then by its time. Two words seldom share a place."""
    keys: Ints = (codes % _LARGE_PRIME << 36) + (times * _TICKS).astype(np.int64)
    return keys


def _continues(reference: Streams, hypothesis: Streams, words: Ints, partners: Ints) -> Bools:
    """Which pairs are in one run with the pair before them."""
    cluster, speaker = hypothesis.speaker[words], reference.speaker[partners]
    continues = np.zeros(len(words), bool)
    continues[1:] = (words[1:] == words[:-1] + 1) & (partners[1:] == partners[:-1] + 1)
    continues[1:] &= (cluster[1:] == cluster[:-1]) & (speaker[1:] == speaker[:-1])
    # A run that goes on into the next segment, but jumps in time, goes on by chance.
    jumps = abs(np.diff(hypothesis.times[words] - reference.times[partners])) > _LONE_REACH
    continues[1:] &= ~jumps | (np.diff(hypothesis.segment[words]) == 0)
    return continues


def _main_speakers(reference: Streams, hypothesis: Streams, words: Ints, partners: Ints) -> Ints:
    """For each cluster, the speaker with whom it shares the most words in runs."""
    in_run = _continues(reference, hypothesis, words, partners)
    speakers = reference.speaker[-1] + 1
    links = hypothesis.speaker[words[in_run]] * speakers + reference.speaker[partners[in_run]]
    links, counts = np.unique(links, return_counts=True)
    cluster, speaker = np.divmod(links, speakers)
    order = np.lexsort((-counts, cluster))
    clusters, best = np.unique(cluster[order], return_index=True)
    main = np.full(hypothesis.speaker[-1] + 1, UNMATCHED)
    main[clusters] = speaker[order[best]]
    return main


def _runs(
    reference: Streams,
    hypothesis: Streams,
    words: Ints,
    partners: Ints,
    shortest: int,
    main_speaker: Ints,
) -> list[list[int]]:
    """The runs that are near enough in time: the longest, a cluster's own speaker, the nearest."""
    heads = np.flatnonzero(~_continues(reference, hypothesis, words, partners))
    lengths = np.diff(heads, append=len(words))
    distance = np.minimum.reduceat(abs(hypothesis.times[words] - reference.times[partners]), heads)
    long = lengths >= shortest
    word, partner = words[heads[long]], partners[heads[long]]
    lengths, distance, last = lengths[long], distance[long], word + lengths[long] - 1

    is_whole = _is_whole_segment(hypothesis.segment, word, last)
    reach = np.where(is_whole | (lengths > 1), _RUN_REACH, _LONE_REACH)
    is_sure = lengths >= _SURE_LENGTH
    reach += np.where(is_sure | is_whole, hypothesis.uncertainty[word], 0)
    reach += np.where(is_sure, reference.uncertainty[partner], 0)
    speaker = reference.speaker[partner]
    is_other = speaker != main_speaker[hypothesis.speaker[word]]
    order = np.lexsort((distance, is_other, distance > _LONE_REACH, -lengths))
    columns = word, partner, lengths, speaker, hypothesis.segment[word], hypothesis.segment[last]
    runs: list[list[int]] = np.array(columns).T[order[(distance <= reach)[order]]].tolist()
    return runs


def _is_whole_segment(segment: Ints, first: Ints, last: Ints) -> Bools:
    padded = np.concatenate([[-1], segment, [-1]])
    whole: Bools = (padded[first] != segment[first]) & (padded[last + 2] != segment[last])
    return whole


def _continued(
    partners: list[int], taken: bytearray, reference: Streams, hypothesis: Streams
) -> Ints:
    """Let each unmatched word continue its neighbour's run, if that reference word is free."""
    unmatched = [word for word, partner in enumerate(partners) if partner == UNMATCHED]
    word_follows = [*hypothesis.follows.tolist(), False]
    partner_follows = [*reference.follows.tolist(), False]
    for word in unmatched:
        if word_follows[word] and partners[word - 1] != UNMATCHED:
            partner = partners[word - 1] + 1
            if partner_follows[partner] and not taken[partner]:
                partners[word], taken[partner] = partner, True
    for word in reversed(unmatched):
        if partners[word] == UNMATCHED and word_follows[word + 1] and partners[word + 1] > 0:
            partner = partners[word + 1] - 1
            if partner_follows[partner + 1] and not taken[partner]:
                partners[word], taken[partner] = partner, True
    return np.array(partners)
