"""The one-to-one mapping of clusters to speakers that shares the most time."""

from functools import lru_cache
from itertools import islice, pairwise

import numpy as np

from voxeval.metrics.core.overlay import Overlay, Side, maxima, totals
from voxeval.metrics.core.ranges import prefix_sums
from voxeval.model.units import Bools, Floats, Ints

_LARGEST_DENSE = 50_000  # cells


def best_mapping(overlay: Overlay, shared: Floats, sums: Ints | None = None) -> Bools:
    """Which links the best mapping holds. A pair that shares nothing is never mapped.

    Two mappings can be equally good for DER and differ in JER. Given the prefix `sums` of the
    weights, the solver gets the very matrix that pyannote.metrics gives it, and so picks the
    same unless rounding noise in pyannote's sums has broken the tie.
    """
    overlaps = overlay.overlaps
    rows, heights = _places(overlay, overlay.reference, sums)
    columns, widths = _places(overlay, overlay.hypothesis, sums)
    live = np.flatnonzero(shared > 0)
    rows, columns, gains = (
        rows[overlaps.speaker[live]],
        columns[overlaps.cluster[live]],
        shared[live],
    )
    bounds = np.searchsorted(overlaps.recording[live], np.arange(len(heights) + 1)).tolist()
    mapped = np.zeros(len(shared), bool)
    for shape, (first, stop) in zip(
        zip(heights, widths, strict=True), pairwise(bounds), strict=True
    ):
        own = slice(first, stop)
        mapped[live[own]] = assign(rows[own], columns[own], gains[own], shape)
    return mapped


def assign(rows: Ints, columns: Ints, gains: Floats, shape: tuple[int, int]) -> Bools:
    """Choose cells, no two in a row or column, with the greatest sum. All gains are positive."""
    from scipy.optimize import linear_sum_assignment

    if shape[0] * shape[1] > _LARGEST_DENSE:
        return _assign_sparse(rows, columns, gains, shape)
    matrix = np.zeros(shape)
    matrix[rows, columns] = gains
    matrix[linear_sum_assignment(matrix, maximize=True)] = -1
    return matrix[rows, columns] < 0


def _assign_sparse(rows: Ints, columns: Ints, gains: Floats, shape: tuple[int, int]) -> Bools:
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    # A cell worth more than its best rivals in its row and column together is in every optimum.
    # That settles most of a forced alignment, and leaves little for the quadratic solver.
    chosen = gains > _best_rival(rows, gains, shape[0]) + _best_rival(columns, gains, shape[1])
    rest = np.flatnonzero(~np.isin(rows, rows[chosen]) & ~np.isin(columns, columns[chosen]))
    if len(rest):
        rows = np.unique(rows[rest], return_inverse=True)[1]
        columns = np.unique(columns[rest], return_inverse=True)[1]
        # The solver must match every row, so each gets a spare column that gains nothing.
        spare = np.arange(rows.max() + 1)
        cells = np.append(rows, spare), np.append(columns, columns.max() + 1 + spare)
        values = np.append(gains[rest], np.zeros(len(spare))) + 1
        graph = csr_array((values, tuple(index.astype(np.int32) for index in cells)))
        chosen[rest] = min_weight_full_bipartite_matching(graph, maximize=True)[1][rows] == columns
    return chosen


def _best_rival(groups: Ints, gains: Floats, size: int) -> Floats:
    """For each cell, the greatest other gain in its group."""
    best = maxima(groups, gains, size)[groups]
    is_sole_best = (gains == best) & (totals(groups, gains == best, size)[groups] == 1)
    return np.where(is_sole_best, maxima(groups, gains * ~is_sole_best, size)[groups], best)


def _places(overlay: Overlay, side: Side, sums: Ints | None) -> tuple[Ints, list[int]]:
    """Each speaker's row in its recording's matrix, and the number of rows in each matrix."""
    if sums is None:
        places = np.arange(len(side.names)) - side.offsets[side.speaker_recording]
        return places, np.diff(side.offsets).tolist()
    present = side.speech(sums) > 0
    counts = np.diff(prefix_sums(present.astype(np.int64))[side.offsets]).tolist()
    places = np.zeros(len(present), np.int64)
    is_reference = side is overlay.reference
    places[present] = np.concatenate([_renamed_order(count, is_reference) for count in counts])
    return places, counts


@lru_cache(maxsize=256)
def _renamed_order(count: int, is_reference: bool) -> Ints:
    """pyannote renames speakers A, B, ... and clusters 0, 1, ..., then sorts those as text."""
    from pyannote.core.utils.generators import int_generator, string_generator

    names = list(map(str, islice(string_generator() if is_reference else int_generator(), count)))
    return np.argsort(np.argsort(np.array(names, str)))
