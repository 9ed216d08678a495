"""Find the shift that puts each hypothesis on its reference's clock.

Most recordings are ruled out on the overlay that is there already. For the others, the edges vote
for a rough offset. It is then refined, and kept only if scoring with it removes errors.
"""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from voxeval.metrics.clocks.edges import CLOSE, Edges
from voxeval.metrics.clocks.live_logs import likely_shift
from voxeval.metrics.clocks.shifting import shifted
from voxeval.metrics.clocks.votes import LEAST_TURNS, voted_offsets
from voxeval.metrics.context import Context
from voxeval.metrics.core.scoring import Scoring
from voxeval.model.options import Options
from voxeval.model.recording import Pair
from voxeval.model.units import SAME_TIME, Seconds

_LEAST_SHIFT: Seconds = 0.09  # a smaller one is an error of the system, not another clock
_LEAST_GAIN = 0.02  # of the errors that a shift leaves
_LUCKY_TURNS = 8  # a shift can mend about this many turns by luck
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
    edges = Edges(scoring)
    guesses = _guesses(scoring, edges)
    found = list(before)
    for index, after in _refined(context, guesses).items():
        errors, left_out = before[index].errors, before[index].total - after.total
        # Speech that the shift leaves out counts as missed here, so that hiding it wins nothing.
        gain = errors - after.errors - max(left_out, 0)
        per_turn = min(after.errors / max(edges.turns[index], 1), abs(after.seconds))
        luck = 0 if context.pairs[index].wall_clock else _LUCKY_TURNS * per_turn
        least = _LEAST_GAIN * after.errors + luck + SAME_TIME
        if abs(after.seconds) >= _LEAST_SHIFT and gain > least:
            found[index] = replace(after, errors_before=errors)
    return found


def _guesses(scoring: Scoring, edges: Edges) -> dict[int, Seconds]:
    """A rough shift for each recording that may need one, by its index."""
    guesses = np.full(len(edges.turns), np.nan)
    if (doubtful := (edges.turns >= LEAST_TURNS) & ~edges.agree()).any():
        guesses = voted_offsets(scoring.overlay, doubtful)
    guesses[np.abs(guesses) < CLOSE] = np.nan  # the votes cannot tell so small an offset from none
    if (is_near := edges.lean() & np.isnan(guesses)).any():
        guesses[is_near] = edges.medians(is_near)
    found = {i: guess for i, guess in enumerate(guesses.tolist()) if abs(guess) >= _LEAST_SHIFT}
    for index, pair in enumerate(scoring.overlay.pairs):
        if pair.wall_clock and index not in found:
            found[index] = likely_shift(pair)
    return found


def _refined(context: Context, guesses: dict[int, Seconds]) -> dict[int, Shift]:
    """Score at each guess, and step to the median distance of the edges, until that is 0."""
    found = {}
    for _ in range(_MOST_STEPS):
        if not guesses:
            break
        tried = {index: round(guess, 3) for index, guess in guesses.items()}
        pairs = [shifted(_without_text(context.pairs[i]), guess) for i, guess in tried.items()]
        scoring = _scoring(Context(pairs, context.options))
        steps = Edges(scoring).medians(np.ones(len(pairs), bool)).tolist()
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
