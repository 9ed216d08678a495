"""How sure a pooled rate is, and whether two systems really differ.

Recordings are the unit, and every draw is seeded. Sources: Bisani and Ney, "Bootstrap estimates
for confidence intervals in ASR performance evaluation", ICASSP 2004; Holm, "A simple sequentially
rejective multiple test procedure", 1979.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from voxeval.model.units import Floats

LEAST_RECORDINGS = 5
RESAMPLES = 1_000
PERMUTATIONS = 9_999
_SEED = 0
_MOST_LOTS = 1_000
_CELLS_AT_ONCE = 500_000

Interval = list[float]  # low, high


class Sample(NamedTuple):
    """One metric's counts, a row for each recording, and the function that gives its value."""

    counts: Floats
    value: Callable[[Floats], Floats]


def intervals(samples: Sequence[Sample]) -> list[Interval | None]:
    """The 95% percentile bootstrap interval of each pooled value."""
    return list(map(_percentiles, _resampled(samples)))


def difference_intervals(pairs: Sequence[tuple[Sample, Sample]]) -> list[Interval | None]:
    """The same for differences, drawing the same recordings for both systems."""
    values = _resampled([sample for pair in pairs for sample in pair])
    return [_percentiles(a - b) for a, b in zip(values[::2], values[1::2], strict=True)]


def p_values(pairs: Sequence[tuple[Sample, Sample]]) -> list[float]:
    """How often swapping two systems on some recordings leaves them at least as far apart."""
    changes = [baseline.counts - system.counts for system, baseline in pairs]
    found = []
    for (system, baseline), moved in zip(pairs, _sums(_swaps, changes), strict=True):
        own, other, value = system.counts.sum(axis=0), baseline.counts.sum(axis=0), system.value
        observed = np.abs(value(own) - value(other))
        apart = np.abs(value(own + moved) - value(other - moved))
        as_far = np.count_nonzero(~(apart < observed - 1e-12))
        found.append(float((as_far + 1) / (len(moved) + 1)))  # the 1 is for swapping nothing
    return found


def least_p(recordings: int) -> float:
    """The smallest p-value that this many recordings can give."""
    return 2 * 0.5**recordings


def holm(p_values: Sequence[float]) -> list[float]:
    """Correct p-values for being tested together."""
    order = np.argsort(p_values, kind="stable")
    scaled = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    adjusted: list[float] = np.maximum.accumulate(scaled).clip(max=1)[np.argsort(order)].tolist()
    return adjusted


def _resampled(samples: Sequence[Sample]) -> list[Floats]:
    sums = _sums(_draws, [sample.counts for sample in samples])
    return [sample.value(own) for sample, own in zip(samples, sums, strict=True)]


def _sums(weights: Callable[[int], Iterator[Floats]], tables: Sequence[Floats]) -> list[Floats]:
    """Each table's rows summed under every set of weights, in one product for all tables."""
    if not tables:
        return []
    together = _in_lots(np.hstack(tables))
    sums = np.concatenate([block @ together for block in weights(len(together))])
    return np.split(sums, np.cumsum([table.shape[1] for table in tables[:-1]], dtype=int), axis=1)


def _in_lots(counts: Floats) -> Floats:
    """Deal a large corpus's recordings at random into lots, which are then drawn or swapped whole.

    Lots are as independent as recordings are, and the cost no longer grows with the corpus.
    """
    if len(counts) <= _MOST_LOTS:
        return counts
    shuffled = counts[np.random.default_rng(_SEED).permutation(len(counts))]
    return np.add.reduceat(shuffled, np.arange(_MOST_LOTS) * len(counts) // _MOST_LOTS)


def _swaps(recordings: int) -> Iterator[Floats]:
    """Every way to swap some recordings if there are few enough, or else a sample of the ways."""
    if 2**recordings <= PERMUTATIONS:
        yield ((np.arange(1, 2**recordings)[:, None] >> np.arange(recordings)) % 2).astype(float)
        return
    random = np.random.default_rng(_SEED)
    for draws in _blocks(PERMUTATIONS, recordings):
        yield random.integers(2, size=(draws, recordings), dtype=bool).astype(float)


def _draws(recordings: int) -> Iterator[Floats]:
    """How often each recording is drawn in each resample."""
    random = np.random.default_rng(_SEED)
    for draws in _blocks(RESAMPLES, recordings):
        picks = random.integers(recordings, size=(draws, recordings))
        picks += recordings * np.arange(draws)[:, None]
        yield np.bincount(picks.ravel(), minlength=picks.size).reshape(picks.shape).astype(float)


def _blocks(draws: int, recordings: int) -> Iterator[int]:
    size = max(1, _CELLS_AT_ONCE // recordings)
    return (min(size, draws - done) for done in range(0, draws, size))


def _percentiles(values: Floats) -> Interval | None:
    # Rounded, because the last bits of a matrix product differ between processors.
    defined = np.sort(values[~np.isnan(values)]).round(10)
    tail = len(defined) // 40
    return [float(defined[tail]), float(defined[-1 - tail])] if len(defined) else None
