"""The best way to pair the items of two sequences without changing their order."""

from collections.abc import Callable

import numpy as np

from voxeval.metrics.core.ranges import prefix_sums
from voxeval.model.errors import InputError
from voxeval.model.units import Ints

MOST_CANDIDATES = 50_000_000  # about 40 hours of phones
_CANDIDATES_AT_ONCE = 200_000
_NEVER = -(2**62)


def best_chain(first: Ints, stop: Ints, gain: Callable[[Ints, Ints], Ints]) -> tuple[Ints, Ints]:
    """The pairs (row, column), both rising, whose gains have the greatest sum.

    Row `i` may pair only with the columns `first[i]:stop[i]`. Neither bound may fall from one row
    to the next. The work follows the size of that band, and not rows times columns.
    """
    edges = prefix_sums(stop - first)
    if edges[-1] > MOST_CANDIDATES:
        raise InputError(
            f"over {MOST_CANDIDATES:,} pairs of items are near each other, which is the limit; "
            "check that the times are seconds, or split the recording"
        )
    totals = _gains(first, edges, gain)
    gains = totals.copy()
    bands = list(zip(first.tolist(), stop.tolist(), edges.tolist(), strict=False))

    # `best[j]` is the best sum with the rows so far and the first `j` columns.
    best, reached = np.zeros(stop.max(initial=0) + 1, np.int64), 0
    for low, high, cell in bands:
        stale = best[reached : high + 1]
        np.maximum.accumulate(stale, out=stale)
        own, after = totals[cell : cell + high - low], best[low + 1 : high + 1]
        own += best[low:high]
        np.maximum(after, own, out=after)
        reached = low

    pairs, wanted, limit = [], int(best.max()), len(best)
    for row in reversed(range(len(bands))):
        low, high, cell = bands[row]
        candidates = totals[cell : cell + max(min(high, limit) - low, 0)].tolist()
        if wanted in candidates:
            place = candidates.index(wanted)
            wanted, limit = wanted - int(gains[cell + place]), low + place
            pairs.append((row, limit))
    rows, columns = np.array(pairs[::-1], np.int64).reshape(-1, 2).T
    return rows, columns


def _gains(first: Ints, edges: Ints, gain: Callable[[Ints, Ints], Ints]) -> Ints:
    """Each candidate's gain, row after row. One that gains nothing is never chosen."""
    gains = np.empty(edges[-1], np.int64)
    for begin in range(0, len(gains), _CANDIDATES_AT_ONCE):
        cells = np.arange(begin, min(begin + _CANDIDATES_AT_ONCE, len(gains)))
        rows = np.searchsorted(edges, cells, "right") - 1
        found = gain(rows, first[rows] + cells - edges[rows])
        gains[cells] = np.where(found > 0, found, _NEVER)
    return gains
