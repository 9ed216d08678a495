"""Find the shift that puts each hypothesis on its reference's clock.

Most recordings are ruled out on the overlay that is there already. For the others, the edges vote
for a rough offset. It is then refined, and kept only if scoring with it removes errors.
"""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from voxeval.metrics.clocks.live_logs import likely_shift
from voxeval.metrics.clocks.shifting import shifted
from voxeval.metrics.clocks.votes import LEAST_TURNS, voted_offsets
from voxeval.metrics.context import Context
from voxeval.metrics.core.overlay import TICKS, totals
from voxeval.metrics.core.ranges import prefix_sums
from voxeval.metrics.core.scoring import Scoring
from voxeval.model.options import Options
from voxeval.model.recording import Pair
from voxeval.model.units import Bools, Floats, Seconds

_LEAST_SHIFT: Seconds = 0.09  # a smaller one is a system's habit, not another clock
_SLIGHTLY: Seconds = 0.03  # an edge this far off is late or early
_LEAST_GAIN = 0.05  # of the errors that a shift leaves
_CLOSE: Seconds = 0.25  # two edges this near each other agree
_CLEAR_MAJORITY = 3.0  # in standard deviations
_MOST_STEPS = 8


class Shift(Struct, frozen=True, gc=False):
    """Seconds to add to a hypothesis, with DER's errors before and after, and its total after."""

    seconds: Seconds
    errors_before: Seconds
    errors: Seconds
    total: Seconds


def with_found_offsets(pairs: Sequence[Pair]) -> list[Pair]:
    """Replace each offset `auto` with seconds."""
    wanted = [
        replace(pair, reference=pair.reference.as_reference(), offset=None)
        for pair in pairs
        if pair.offset == "auto"
    ]
    # The same offset, whatever the rules of scoring are.
    found = iter(best_shifts(Context(wanted, Options())) if wanted else ())
    return [replace(p, offset=next(found).seconds) if p.offset == "auto" else p for p in pairs]


def best_shifts(context: Context) -> list[Shift]:
    """Each recording's best shift. It is 0 unless the turns show clearly that it is another."""
    scoring = _scoring(context)
    before = _unshifted(scoring)
    edges = _Edges(scoring)
    guesses = np.full(len(before), np.nan)
    if (doubtful := edges.are_enough() & ~edges.agree()).any():
        guesses = voted_offsets(scoring.overlay, doubtful)
    if (is_near := edges.lean() & np.isnan(guesses)).any():
        guesses[is_near] = edges.medians()[is_near]
    guesses[np.abs(guesses) < _LEAST_SHIFT] = np.nan
    for index, pair in enumerate(context.pairs):
        if pair.wall_clock and np.isnan(guesses[index]):
            guesses[index] = likely_shift(pair)
    chosen = np.flatnonzero(~np.isnan(guesses)).tolist()
    found = list(before)
    for index, after in _refined(context, {index: guesses[index] for index in chosen}).items():
        errors, left_out = before[index].errors, before[index].total - after.total
        # Speech that the shift leaves out counts as missed here, so that hiding it wins nothing.
        gain = errors - after.errors - max(left_out, 0)
        if abs(after.seconds) >= _LEAST_SHIFT and gain > _LEAST_GAIN * after.errors + 1e-6:
            found[index] = replace(after, errors_before=errors)
    return found


def _refined(context: Context, guesses: dict[int, Seconds]) -> dict[int, Shift]:
    """Score at each guess, and step to the median distance of the edges, until that is 0."""
    found = {}
    for _ in range(_MOST_STEPS):
        if not guesses:
            break
        tried = {index: round(float(guess), 3) for index, guess in guesses.items()}
        pairs = [shifted(_without_text(context.pairs[i]), guess) for i, guess in tried.items()]
        scoring = _scoring(Context(pairs, context.options))
        steps = _Edges(scoring).medians().tolist()
        guesses = {}
        for index, scored, step in zip(tried, _unshifted(scoring), steps, strict=True):
            found[index] = replace(scored, seconds=tried[index])
            if abs(step) >= 0.001:
                guesses[index] = tried[index] + step
    return found


def _without_text(pair: Pair) -> Pair:
    return replace(pair, hypothesis=replace(pair.hypothesis, transcript=None))


def _scoring(context: Context) -> Scoring:
    return context.scoring(0.0, context.options.skip_overlap)


def _unshifted(scoring: Scoring) -> list[Shift]:
    counts = scoring.errors()
    errors, total = counts[:, :3].sum(axis=1).round(9).tolist(), counts[:, 3].tolist()
    return list(map(Shift, [0.0] * len(errors), errors, errors, total))


class _Edges:
    """From each edge of a cluster's turn to the same edge of its speaker's overlapping turn.

    Adding the median of these distances makes those turns overlap most.
    """

    def __init__(self, scoring: Scoring) -> None:
        overlay, overlaps = scoring.overlay, scoring.overlay.overlaps
        reference, hypothesis, ticks = overlay.reference, overlay.hypothesis, overlay.ticks
        shared = scoring.sums[overlaps.stop] - scoring.sums[overlaps.fresh]
        right = np.flatnonzero(scoring.mapped[overlaps.link] & (shared > 0))
        spoken, predicted = overlaps.reference_turn[right], overlaps.hypothesis_turn[right]
        at_start = ticks[reference.first[spoken]] - ticks[hypothesis.first[predicted]]
        at_end = ticks[reference.stop[spoken]] - ticks[hypothesis.stop[predicted]]
        self._distances = np.stack([at_start, at_end]) / TICKS
        self._shared = shared[right] / TICKS
        self._recording = reference.recording[spoken]
        self._turns = np.minimum(np.diff(reference.turn_offsets), np.diff(hypothesis.turn_offsets))
        self._counts = 2 * np.bincount(self._recording, minlength=len(self._turns))

    def _how_many(self, edges: Bools) -> Floats:
        return totals(self._recording, edges.sum(axis=0), len(self._turns))

    def are_enough(self) -> Bools:
        return self._turns >= LEAST_TURNS

    def agree(self) -> Bools:
        """Whether far more edges meet than would by chance, so that no large offset is possible."""
        close = self._how_many(np.abs(self._distances) <= np.minimum(_CLOSE, self._shared / 8))
        return close >= np.minimum(self._turns, self._turns / 2 + 4)

    def lean(self) -> Bools:
        """Whether a clear majority of the edges is late, or is early."""
        late, early = (self._how_many(sign * self._distances >= _SLIGHTLY) for sign in (-1, 1))
        majority: Floats = 2 * np.maximum(late, early) - self._counts
        chance: Floats = np.sqrt(self._counts)
        return majority > _CLEAR_MAJORITY * chance

    def medians(self) -> Floats:
        distances = self._distances.ravel()
        distances = np.append(distances[np.lexsort((distances, np.tile(self._recording, 2)))], 0)
        middle = prefix_sums(self._counts)[:-1] + self._counts // 2
        return np.where(self._counts > 0, (distances[middle - 1] + distances[middle]) / 2, 0.0)
