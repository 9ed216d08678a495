"""The gold rows of a whole batch in one table, each with the aligner's times."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from voxeval.metrics.alignment.matching import Match, match
from voxeval.metrics.context import Context, once
from voxeval.metrics.core.ranges import prefix_sums
from voxeval.model.units import SAME_TIME, Bools, Floats, Ints, Seconds

_TOUCHING: Seconds = 0.0105  # AAPB's rows end 10 ms before the next one starts
_TIMES_THE_MEDIAN = 10


class GoldTable:
    """Recording `r` owns the rows `edges[r]:edges[r + 1]`, and has at least one.

    Attributes:
        predicted_starts, predicted_ends: NaN for a row that was not aligned.
        is_open: The row is a last one whose end was never annotated.
        known_ends: NaN for such a row.
        start_errors, end_errors: Predicted minus gold, in seconds. NaN if either is unknown.
    """

    def __init__(self, matches: Sequence[Match]) -> None:
        self.matches = matches
        sizes = np.array([len(each.gold.starts) for each in matches])
        self.edges = prefix_sums(sizes)
        self.slices = [slice(*bounds) for bounds in pairwise(self.edges.tolist())]
        self.recording: Ints = np.arange(len(matches)).repeat(sizes)
        self.starts = np.concatenate([each.gold.starts for each in matches])
        self.ends = np.concatenate([each.gold.ends for each in matches])
        self.predicted_starts = np.concatenate([each.paired.starts for each in matches])
        self.predicted_ends = np.concatenate([each.paired.ends for each in matches])
        self.aligned: Bools = ~np.isnan(self.predicted_starts)
        self.is_open = self._open_rows()
        self.known_ends = np.where(self.is_open, np.nan, self.ends)
        self.start_errors = (self.predicted_starts - self.starts).round(6)
        self.end_errors = (self.predicted_ends - self.known_ends).round(6)
        self.lasts: Bools = self.ends - self.starts > SAME_TIME
        self.predicted_lasts: Bools = self.predicted_ends - self.predicted_starts > SAME_TIME

    def sums(self, values: Floats | Bools) -> Floats:
        """For each recording, the sum over its rows."""
        return np.add.reduceat(values.astype(float), self.edges[:-1])

    def _open_rows(self) -> Bools:
        """Where only starts were annotated, the last row runs on to the end of the recording."""
        last, lengths = self.edges[1:] - 1, self.ends - self.starts
        has_gap = np.abs(np.roll(self.starts, -1) - self.ends) > _TOUCHING
        has_gap[last] = False
        # Over ten times the median is also over ten times the shortest, which is quick to find.
        is_long = lengths[last] > _TIMES_THE_MEDIAN * np.minimum.reduceat(lengths, self.edges[:-1])
        is_open = np.zeros(len(lengths), bool)
        for index in np.flatnonzero(is_long & (self.sums(has_gap) == 0)).tolist():
            if not self.matches[index].are_phones:  # a drawn-out last phone is ordinary
                own = lengths[self.slices[index]]
                is_open[last[index]] = own[-1] > _TIMES_THE_MEDIAN * np.median(own) > 0
        return is_open


@once
def gold_table(context: Context) -> GoldTable:
    return GoldTable([match(pair, context.options) for pair in context.pairs])
