"""What pairing one recording's gold with an aligner's output gives."""

import numpy as np
from msgspec import Struct

from voxeval.model.tier import Tier
from voxeval.model.units import SAME_TIME, Bools, Floats, Ints


class Paired(Struct, frozen=True):
    """The aligner's times for each gold row, and how far its labels differ.

    Attributes:
        starts, ends: NaN for a row that was not aligned.
        edits: Substitutions, deletions and insertions. NaN if a side has no text.
        labels: The gold's words or phones.
        pairs: How many words or phones were paired.
        equal: How many of those pairs have one label.
        substituted: For phones, the rows that are paired with another label.
    """

    starts: Floats
    ends: Floats
    edits: float = np.nan
    labels: int = 0
    pairs: int = 0
    equal: int = 0
    substituted: Bools | None = None


def row_times(size: int, rows: Ints, prediction: Tier, items: Ints) -> tuple[Floats, Floats]:
    """Each row runs from the first to the last of its timed items. `rows` is in rising order."""
    timed = ~np.isnan(prediction.starts[items])
    rows, items = rows[timed], items[timed]
    is_first, is_last = np.diff(rows, prepend=-1) > 0, np.diff(rows, append=size) > 0
    starts, ends = np.full((2, size), np.nan)
    starts[rows[is_first]] = prediction.starts[items[is_first]]
    ends[rows[is_last]] = prediction.ends[items[is_last]]
    backwards = ends < starts - SAME_TIME
    starts[backwards] = ends[backwards] = np.nan
    return starts, ends
