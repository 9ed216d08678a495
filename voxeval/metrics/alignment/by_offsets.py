"""Pair by character offsets: a gold row takes the tokens inside its range."""

import numpy as np

from voxeval.metrics.core.ranges import expand
from voxeval.model.tier import parting_place
from voxeval.model.units import Bools, Ints

_ROWS_TO_TELL = 20


def tokens_inside(rows: Ints, tokens: Ints) -> tuple[Ints, Ints]:
    """Every (row, token) where the token lies inside the row. Both hold (first, stop)."""
    row, token = expand(*np.searchsorted(tokens[:, 0], rows.T))
    inside = tokens[token, 1] <= rows[row, 1]
    return row[inside], token[inside]


def parting_row(rows: Ints, tokens: Ints) -> int | None:
    """The row from which the two sides' offsets refer to different texts, if there is one."""
    first, stop = np.searchsorted(tokens[:, 0], rows.T)
    gap = tokens[np.minimum(first, len(tokens) - 1), 0] - rows[:, 0]
    fits = gap == 0
    # A row whose first word the aligner left out says nothing: that leaves a wider gap.
    cuts_token = _cuts(tokens, first, rows[:, 0]) | _cuts(tokens, stop, rows[:, 1])
    telling = np.flatnonzero((stop > first) & (fits | cuts_token | (gap == 1)))
    place = parting_place(~fits[telling])
    if place is not None:
        return int(telling[place])
    return int(fits.argmin()) if _few_fit(rows, tokens, fits) else None


def _cuts(tokens: Ints, following: Ints, offsets: Ints) -> Bools:
    """Whether each offset is inside the token before `following`."""
    stops: Ints = tokens[following - 1, 1]
    return (following > 0) & (stops > offsets)


def _few_fit(rows: Ints, tokens: Ints, fits: Bools) -> bool:
    """On the right text nearly every row starts where a token does; on another, under a fifth."""
    # An aligner that gave up part of the way is still on the right text.
    reached = fits[(rows[:, 0] >= tokens[0, 0]) & (rows[:, 0] <= tokens[-1, 0])]
    gave_up = reached.sum() >= 0.9 * len(reached) > 0
    return len(rows) >= _ROWS_TO_TELL and bool(fits.mean() < 0.5) and not gave_up
