"""Find the worst rows and the runs of drift of a batch."""

from collections.abc import Sequence

import numpy as np

from voxeval.metrics.alignment.findings import RowRun
from voxeval.metrics.alignment.gold_table import gold_table
from voxeval.metrics.context import Context
from voxeval.metrics.row import WORST, Places
from voxeval.model.units import Floats, Ints, Seconds

DRIFT: Seconds = 0.25  # starts this far off, the same way...
DRIFT_ROWS = 3  # ...in this many consecutive rows, are a drift
_LONGEST_TEXT = 60


def places(context: Context) -> list[Places]:
    """Each recording's places."""
    worst_rows: list[list[RowRun]] = [[] for _ in context.pairs]
    drift: list[list[RowRun]] = [[] for _ in context.pairs]
    _add_worst_rows(context, worst_rows)
    _add_drifts(context, drift)
    return [Places(worst_rows=a, drift=b) for a, b in zip(worst_rows, drift, strict=True)]


def _add_worst_rows(context: Context, found: list[list[RowRun]]) -> None:
    """Rows by their larger boundary error. A row that was not aligned costs its length."""
    rows = gold_table(context)
    at_end = np.abs(rows.end_errors) > np.abs(rows.start_errors)
    offsets = np.where(at_end, rows.end_errors, rows.start_errors)
    lengths = np.nan_to_num(rows.known_ends - rows.starts).round(6)
    costs = np.where(rows.aligned, np.abs(offsets), lengths)
    for row in _costliest(context, costs, rows.recording):
        run = _run(context, [row], costs[row], offsets[row], "end" if at_end[row] else "start")
        found[rows.recording[row]].append(run)


def _add_drifts(context: Context, found: list[list[RowRun]]) -> None:
    rows = gold_table(context)
    aligned = np.flatnonzero(rows.aligned)  # a row left out does not end a drift
    offsets, recording = rows.start_errors[aligned], rows.recording[aligned]
    direction = np.sign(offsets) * (np.abs(offsets) > DRIFT)
    firsts = np.flatnonzero(np.diff(3 * recording + direction, prepend=-2))
    sizes, sums = np.diff(firsts, append=len(aligned)), np.add.reduceat(offsets, firsts)
    costs = np.abs(sums * direction[firsts]).round(6) * (sizes >= DRIFT_ROWS)
    for run in _costliest(context, costs, recording[firsts]):
        own = aligned[firsts[run] : firsts[run] + sizes[run]].tolist()
        drift = _run(context, own, costs[run], sums[run] / sizes[run], "start")
        found[rows.recording[own[0]]].append(drift)


def _costliest(context: Context, costs: Floats, recording: Ints) -> list[int]:
    """The worst of each recording if a report keeps those, or else only the worst of all."""
    by_recording = context.options.details or context.options.pictures
    groups = recording * by_recording
    order = np.lexsort([-costs, groups])
    rank = np.arange(len(order)) - np.searchsorted(groups, groups)
    chosen: list[int] = order[(rank < WORST) & (costs[order] > 0)].tolist()
    return chosen


def _run(context: Context, own: list[int], cost: float, offset: float, edge: str) -> RowRun:
    rows = gold_table(context)
    index = rows.recording[own[0]]
    gold, first, last = rows.matches[index].gold, *(own[n] - rows.edges[index] for n in (0, -1))
    aligned = bool(rows.aligned[own[0]])
    offsets, texts = gold.offsets, rows.matches[index].texts(slice(first, last + 1))
    return RowRun(
        session_id=context.pairs[index].reference.id,
        kind="unaligned" if not aligned else "late" if offset > 0 else "early",
        start=float(rows.starts[own].min()),
        end=float(np.fmax(rows.known_ends[own], rows.starts[own]).max()),
        seconds=float(cost),
        rows=len(own),
        characters="" if offsets is None else f"{offsets[first, 0]}-{offsets[last, 1]}",
        offset=round(float(offset), 6) if aligned else None,
        edge=edge if aligned else None,
        text="" if context.options.anonymize else _shortened(texts),
    )


def _shortened(texts: Sequence[str]) -> str:
    """A long text's beginning and end, since that is where the boundaries are."""
    text, half = " ".join(" ".join(texts).split()), _LONGEST_TEXT // 2 - 2
    if len(text) <= _LONGEST_TEXT:
        return text
    return f"{text[:half].rsplit(' ', 1)[0]} … {text[-half:].split(' ', 1)[-1]}"
