"""How sure a pooled rate is, and whether two systems really differ. Recordings are the unit.

`terms` is always recordings x metrics x (part, whole). Every draw is seeded.
"""

from collections.abc import Iterator

import numpy as np

from voxeval.model.units import Bools, Floats

LEAST_RECORDINGS = 5
RESAMPLES = 1_000
PERMUTATIONS = 9_999
_SEED = 0
_CELLS_AT_ONCE = 500_000

Interval = list[float]  # low, high


def intervals(terms: Floats) -> list[Interval | None]:
    """The 95% percentile bootstrap interval of each pooled rate."""
    return _percentiles(_resampled_rates(terms))


def difference_intervals(terms: Floats, baseline: Floats) -> list[Interval | None]:
    """The same for the difference of two systems' rates, drawing the same recordings for both."""
    ours, theirs = np.split(_resampled_rates(np.hstack([terms, baseline])), 2, axis=1)
    return _percentiles(ours - theirs)


def p_values(terms: Floats, baseline: Floats) -> list[float]:
    """How often swapping the two systems on some recordings parts them as far as they are."""
    ours, theirs = terms.sum(axis=0), baseline.sum(axis=0)
    observed = np.abs(_rates(ours) - _rates(theirs))
    as_far, tried = np.zeros(terms.shape[1]), 0
    for swapped in _swaps(len(terms)):
        moved = np.tensordot(swapped.astype(float), baseline - terms, axes=1)
        apart = np.abs(_rates(ours + moved) - _rates(theirs - moved))
        as_far += (~(apart < observed - 1e-12)).sum(axis=0)
        tried += len(swapped)
    values: list[float] = ((as_far + 1) / (tried + 1)).tolist()  # the one is swapping nothing
    return values


def _swaps(recordings: int) -> Iterator[Bools]:
    """Every way to swap some recordings if there are few enough, or else a sample of them."""
    if 2**recordings <= PERMUTATIONS:
        yield (np.arange(1, 2**recordings)[:, None] >> np.arange(recordings)) % 2 == 1
        return
    random = np.random.default_rng(_SEED)
    for draws in _blocks(PERMUTATIONS, recordings):
        yield random.integers(2, size=(draws, recordings), dtype=bool)


def _resampled_rates(terms: Floats) -> Floats:
    random, count = np.random.default_rng(_SEED), len(terms)
    sums = []
    for draws in _blocks(RESAMPLES, count):
        picks = random.integers(count, size=(draws, count))
        picks += count * np.arange(draws)[:, None]
        times_drawn = np.bincount(picks.ravel(), minlength=picks.size).reshape(picks.shape)
        sums.append(np.tensordot(times_drawn.astype(float), terms, axes=1))
    return _rates(np.concatenate(sums))


def _blocks(draws: int, recordings: int) -> Iterator[int]:
    size = max(1, _CELLS_AT_ONCE // recordings)
    return (min(size, draws - done) for done in range(0, draws, size))


def _rates(sums: Floats) -> Floats:
    rates: Floats = sums[..., 0] / np.where(sums[..., 1] > 0, sums[..., 1], np.nan)
    return rates


def _percentiles(samples: Floats) -> list[Interval | None]:
    found: list[Interval | None] = []
    # Rounded, since the last bits of a matrix product differ between processors.
    for column in np.sort(samples, axis=0).round(10).T:
        defined = column[~np.isnan(column)].tolist()
        tail = len(defined) // 40
        found.append([defined[tail], defined[-1 - tail]] if defined else None)
    return found
