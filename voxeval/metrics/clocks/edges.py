"""How far the edges of the clusters' turns lie from those of their speakers' turns."""

import numpy as np

from voxeval.metrics.core.overlay import TICKS
from voxeval.metrics.core.ranges import prefix_sums, totals
from voxeval.metrics.core.scoring import Scoring
from voxeval.model.units import Bools, Floats, Ints, Seconds

CLOSE: Seconds = 0.25  # two edges this near each other meet, or less for a short turn
_SLIGHTLY: Seconds = 0.03  # an edge this far off is late or early
_CLEAR_MAJORITY = 3.3  # in standard deviations


class Edges:
    """From each edge of a cluster's turn to the same edge of its speaker's overlapping turn.

    The methods give a value for each recording. `turns` counts the side that has fewer.
    """

    def __init__(self, scoring: Scoring) -> None:
        overlay, overlaps = scoring.overlay, scoring.overlay.overlaps
        reference, hypothesis, ticks = overlay.reference, overlay.hypothesis, overlay.ticks
        shared = scoring.sums[overlaps.stop] - scoring.sums[overlaps.fresh]
        right = np.flatnonzero(scoring.mapped[overlaps.link] & (shared > 0))
        spoken, predicted = overlaps.reference_turn[right], overlaps.hypothesis_turn[right]
        at_start = ticks[reference.first[spoken]] - ticks[hypothesis.first[predicted]]
        at_end = ticks[reference.stop[spoken]] - ticks[hypothesis.stop[predicted]]
        self._distances = np.append(at_start, at_end) / TICKS
        self._close = np.tile(np.minimum(shared[right] / TICKS / 8, CLOSE), 2)
        self._recording = np.tile(reference.recording[spoken], 2)
        self.turns: Ints = np.minimum(
            np.diff(reference.turn_offsets), np.diff(hypothesis.turn_offsets)
        )
        self._counts = np.bincount(self._recording, minlength=len(self.turns))

    def _how_many(self, edges: Bools) -> Floats:
        return totals(self._recording, edges, len(self.turns))

    def agree(self) -> Bools:
        """Whether far more edges meet than would by chance, which rules out a large offset."""
        widths = np.abs(self._distances) / self._close
        meeting = self._how_many(widths <= 1)
        by_chance = self._how_many((widths > 2) & (widths <= 3))  # a band that is just as wide
        needed: Floats = np.minimum(self.turns, np.maximum(self.turns / 4, 2 * by_chance) + 8)
        return meeting >= needed

    def lean(self) -> Bools:
        """Whether a clear majority of the edges is late, or is early."""
        late, early = (self._how_many(sign * self._distances >= _SLIGHTLY) for sign in (-1, 1))
        majority: Floats = 2 * np.maximum(late, early) - self._counts
        chance: Floats = np.sqrt(self._counts)
        return majority > _CLEAR_MAJORITY * chance

    def medians(self, wanted: Bools) -> Floats:
        """The wanted recordings' median distances. Adding one makes these turns overlap most."""
        own = wanted[self._recording]
        distances, counts = self._distances[own], self._counts[wanted]
        distances = np.append(distances[np.lexsort((distances, self._recording[own]))], 0)
        middle = prefix_sums(counts)[:-1] + counts // 2
        return np.where(counts > 0, (distances[middle - 1] + distances[middle]) / 2, 0.0)
