"""Pair by text: one Levenshtein alignment of the normalised words, with ties settled by time."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, compress

import numpy as np
from rapidfuzz.distance import Levenshtein

from voxeval.metrics.alignment.chain import MOST_CANDIDATES, best_chain
from voxeval.metrics.alignment.paired import Paired, row_times
from voxeval.metrics.words.edits import align
from voxeval.metrics.words.normalize import tokenizer
from voxeval.model.tier import Tier
from voxeval.model.units import Bools, Floats, Ints

Words = Sequence[tuple[int, ...]]  # the numbers of each item's words

_UNKNOWN_WORD = "<unk>"  # an aligner's label for a word that its dictionary lacks
_EDIT = 2**40  # outweighs any sum of milliseconds
_LIKELY_EDITS = 64  # an aligner is given the text, and a small guess makes the search fast
_ANCHORS_AWAY, _WORDS_AWAY = 3, 300  # how far a tie may move a pair


def words_of(tier: Tier) -> Words:
    return list(map(_numbered_words, tier.texts or ()))


def word_count(tier: Tier) -> int:
    return sum(map(len, words_of(tier)))


@lru_cache(maxsize=2**17)
def _numbered_words(text: str) -> tuple[int, ...]:
    """A word's number is its 64-bit hash, so no table of all words is needed."""
    words = [_UNKNOWN_WORD] if text.lower() == _UNKNOWN_WORD else tokenizer("basic", False)(text)
    return tuple(hash(word) for word in words if any(map(str.isalnum, word)))  # `♪` is not said


def pair_words(gold: Tier, prediction: Tier, exact: bool) -> Paired:
    """With `exact`, a substituted word gives its row no time."""
    written, heard = words_of(gold), words_of(prediction)
    count = sum(map(len, written))
    if written == heard and (prediction.ends >= prediction.starts).all():
        return Paired(prediction.starts, prediction.ends, 0, count, count, count)
    (reference, row_of), (hypothesis, item_of) = flat(written), flat(heard)
    starts, ends = gold.starts[row_of], gold.ends[row_of]
    middles = ((prediction.starts + prediction.ends) / 2)[item_of]

    def distance(i: Ints, j: Ints) -> Ints:
        """Milliseconds by which a word lies outside a gold row. 0 for a word without times."""
        outside: Floats = np.fmax(np.maximum(starts[i] - middles[j], middles[j] - ends[i]), 0)
        return np.rint(outside * 1000).astype(np.int64)

    def gain(i: Ints, j: Ints) -> Ints:
        """A pair of equal words saves two edits, and any other pair saves one."""
        return np.where(reference[i] == hypothesis[j], 2 * _EDIT, _EDIT) - distance(i, j)

    cheapest = align(reference, hypothesis, _LIKELY_EDITS)
    i, j = cheapest.reference, cheapest.hypothesis
    if len(i) < max(len(reference), len(hypothesis)) or (reference != hypothesis).any():
        is_anchor = cheapest.equal & (distance(i, j) == 0)
        i, j = best_chain(*_band(i, j, is_anchor, len(reference), len(hypothesis)), gain)
    equal = reference[i] == hypothesis[j]
    if exact:
        i, j = i[equal], j[equal]
    times = row_times(len(written), row_of[i], prediction, item_of[j])
    return Paired(*times, edits(gold, prediction), count, len(i), int(equal.sum()))


def edits(gold: Tier, prediction: Tier) -> int:
    """The word errors. A word that got no time counts as deleted."""
    timed = compress(words_of(prediction), (~np.isnan(prediction.starts)).tolist())
    reference = list(chain.from_iterable(words_of(gold)))
    return Levenshtein.distance(
        reference, list(chain.from_iterable(timed)), score_hint=_LIKELY_EDITS
    )


def flat(words: Words) -> tuple[Ints, Ints]:
    """All the words, and the item of each."""
    sizes = np.fromiter(map(len, words), np.int64, len(words))
    return np.fromiter(chain.from_iterable(words), np.int64), np.arange(len(words)).repeat(sizes)


def _band(i: Ints, j: Ints, is_anchor: Bools, rows: int, columns: int) -> tuple[Ints, Ints]:
    """Where an equally cheap alignment may lie.

    The `the` after a skipped passage pairs as cheaply with any `the` inside that passage. So the
    search is wide between anchors, which are equal words at the right time, and narrow at them.
    """
    every_row = np.arange(rows)
    anchors = np.concatenate([[0], j[is_anchor], [columns]])
    passed = np.searchsorted(i[is_anchor], every_row)
    first = anchors[np.maximum(passed + 1 - _ANCHORS_AWAY, 0)]
    stop = anchors[np.minimum(passed + 1 + _ANCHORS_AWAY, len(anchors) - 1)]
    path = np.append(j, columns)[np.searchsorted(i, every_row)]
    reach = max(1, min(_WORDS_AWAY, MOST_CANDIDATES // (10 * rows + 1)))
    return np.maximum(first, path - reach), np.minimum(stop, path + reach)
