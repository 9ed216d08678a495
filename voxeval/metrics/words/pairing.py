"""Who said which word: WER and WDER from one alignment, and cpWER and tcpWER.

cpWER and tcpWER give the same error counts as meeteval.
"""

from collections.abc import Sequence
from importlib.util import find_spec

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist
from scipy.optimize import linear_sum_assignment

from voxeval.metrics.core.mapping import assign
from voxeval.metrics.words.family import TCP_COLLAR
from voxeval.metrics.words.normalize import Tokenizer
from voxeval.metrics.words.tokens import Tokens, tokenize
from voxeval.model.recording import Pair
from voxeval.model.units import SAME_TIME, Bools, Floats, Ints, Seconds, Span

NEAR_CHANGE: Seconds = 1.0

Scores = dict[str, Sequence[float]]


def has_tcpwer() -> bool:
    return find_spec("meeteval") is not None


def edit_counts(
    errors: int, substitutions: int, reference: int, hypothesis: int
) -> Sequence[float]:
    """The fields of `WORD_EDITS`. The two lengths settle how the other errors divide."""
    insertions = (errors - substitutions + hypothesis - reference) // 2
    return errors, reference, insertions, errors - substitutions - insertions, substitutions


class WordAlignment:
    """Both sides' words in time order, paired by one alignment that ignores speakers."""

    def __init__(self, pair: Pair, split: Tokenizer) -> None:
        self.reference, self.hypothesis, self.vocabulary = tokenize(pair, split)
        reference, hypothesis = self.reference, self.hypothesis
        self.reference_order, self.hypothesis_order = reference.in_time, hypothesis.in_time
        ours, theirs = _align(*(side.codes[side.in_time] for side in (reference, hypothesis)))
        self.reference_index, self.hypothesis_index = (
            reference.in_time[ours],
            hypothesis.in_time[theirs],
        )  # the pairs

        shape = len(reference.names), max(len(hypothesis.names), 1)
        keys = (
            reference.speaker[self.reference_index] * shape[1]
            + hypothesis.speaker[self.hypothesis_index]
        )
        links, link, counts = np.unique(keys, return_inverse=True, return_counts=True)
        speakers, clusters = np.divmod(links, shape[1])
        mapped = assign(speakers, clusters, counts.astype(float), shape)
        self.wrong_speaker: Bools = ~mapped[link]
        self.speaker_of = dict(
            zip(clusters[mapped].tolist(), speakers[mapped].tolist(), strict=True)
        )

    def scores(self) -> Scores:
        reference, hypothesis, wrong = self.reference, self.hypothesis, self.wrong_speaker
        sizes = len(reference.codes), len(hypothesis.codes)
        substitutions = int(
            (reference.codes[self.reference_index] != hypothesis.codes[self.hypothesis_index]).sum()
        )
        errors = substitutions + sum(sizes) - 2 * len(wrong)
        near = self._near_change()
        scores: Scores = {
            "wer": edit_counts(errors, substitutions, *sizes),
            "word_coverage": (len(wrong), sizes[0]),
            "wder": (int(wrong.sum()), len(wrong)),
            "wder_near_change": (int(wrong[near].sum()), int(near.sum())),
            "cpwer": _cpwer(reference, hypothesis),
        }
        if has_tcpwer():
            scores["tcpwer"] = _tcpwer(reference, hypothesis)
        return scores

    def _near_change(self) -> Bools:
        """Which pairs have their reference word within a second of a speaker change."""
        tokens, order = self.reference, self.reference.in_time
        changed = np.flatnonzero(np.diff(tokens.speaker[order]))
        end, start = tokens.ends[order[changed]], tokens.starts[order[changed + 1]]
        changes = np.sort(np.minimum((end + start) / 2, start))
        reach = NEAR_CHANGE + SAME_TIME
        before = np.searchsorted(changes, tokens.starts[self.reference_index] - reach)
        return np.searchsorted(changes, tokens.ends[self.reference_index] + reach) > before


def _align(reference: Ints, hypothesis: Ints) -> tuple[Ints, Ints]:
    """The positions of the words that are paired, rightly or as substitutions."""
    ours, theirs = np.ones(len(reference), bool), np.ones(len(hypothesis), bool)
    for edit in Levenshtein.editops(reference.tolist(), hypothesis.tolist()):
        if edit.tag == "delete":
            ours[edit.src_pos] = False
        elif edit.tag == "insert":
            theirs[edit.dest_pos] = False
    return np.flatnonzero(ours), np.flatnonzero(theirs)


def _best_pairing(
    distances: Ints, ours: list[Ints], theirs: list[Ints]
) -> tuple[int, list[tuple[int, int]]]:
    """The pairing of speakers with the fewest errors. An unpaired one's words are all errors."""
    our_sizes = np.array([len(stream) for stream in ours], np.int64)
    their_sizes = np.array([len(stream) for stream in theirs], np.int64)
    saved = our_sizes[:, None] + their_sizes - distances
    rows, columns = linear_sum_assignment(saved, maximize=True)
    errors = our_sizes.sum() + their_sizes.sum() - saved[rows, columns].sum()
    return int(errors), list(zip(rows.tolist(), columns.tolist(), strict=True))


def _cpwer(reference: Tokens, hypothesis: Tokens) -> Sequence[float]:
    streams = reference.streams(), hypothesis.streams()
    ours = [reference.codes[stream].tolist() for stream in streams[0]]
    theirs = [hypothesis.codes[stream].tolist() for stream in streams[1]]
    distances = cdist(ours, theirs, scorer=Levenshtein.distance, dtype=np.int64)
    errors, pairs = _best_pairing(distances, *streams)
    edits = (Levenshtein.editops(ours[i], theirs[j]) for i, j in pairs)
    substitutions = sum(edit.tag == "replace" for own in edits for edit in own)
    return edit_counts(errors, substitutions, len(reference.codes), len(hypothesis.codes))


def _tcpwer(reference: Tokens, hypothesis: Tokens) -> Sequence[float]:
    """meeteval's distance, called directly: its top level is slow and stops at 20 speakers."""
    from meeteval.wer.matching.cy_levenshtein import time_constrained_levenshtein_distance

    streams = reference.streams(), hypothesis.streams()
    middles = (hypothesis.starts + hypothesis.ends) / 2
    windows = middles - TCP_COLLAR, middles + TCP_COLLAR
    ours = [_timed(reference, own, reference.starts, reference.ends) for own in streams[0]]
    theirs = [_timed(hypothesis, own, *windows) for own in streams[1]]

    def distance(i: int, j: int, gap: int = 1, substitution: int = 1) -> int:
        (words, spans, in_order), (their_words, their_spans, also_in_order) = ours[i], theirs[j]
        sides, costs = (words, their_words, spans, their_spans), (gap, gap, substitution)
        # Left to itself, it takes a window that opens before 0 for disorder, and goes quadratic.
        prune = in_order and also_in_order
        return int(time_constrained_levenshtein_distance(*sides, *costs, prune=prune))

    shape = len(ours), len(theirs)
    distances = np.array([distance(i, j) for i, j in np.ndindex(shape)], np.int64).reshape(shape)
    errors, pairs = _best_pairing(distances, *streams)
    # meeteval's alignment needs words x words of memory. Pricing a substitution a hair above
    # other errors counts them without it; the price is the highest that its 32 bits allow.
    price = 2**31 // (len(reference.codes) + len(hypothesis.codes) + 2)
    substitutions = sum(
        distance(i, j, price, price + 1) - price * distances[i, j] for i, j in pairs
    )
    return edit_counts(errors, int(substitutions), len(reference.codes), len(hypothesis.codes))


def _timed(
    tokens: Tokens, stream: Ints, starts: Floats, ends: Floats
) -> tuple[list[int], list[Span], bool]:
    """A speaker's words and times, and whether those times are in order."""
    spans = zip(starts[stream].tolist(), ends[stream].tolist(), strict=True)
    return tokens.codes[stream].tolist(), list(spans), bool((np.diff(starts[stream]) >= 0).all())
