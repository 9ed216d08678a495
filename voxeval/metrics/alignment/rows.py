"""Forced alignment scored as diarization, in which each gold row's character range is a speaker."""

from typing import Any

import numpy as np
from msgspec.structs import replace

from voxeval.metrics.alignment.places import RowRun
from voxeval.metrics.core.overlay import Overlay, Side, in_seconds, maxima, totals
from voxeval.metrics.core.ranges import expand
from voxeval.metrics.core.scoring import Scoring
from voxeval.model.errors import InputError, located
from voxeval.model.recording import Pair
from voxeval.model.tier import Tier
from voxeval.model.units import SAME_TIME, Bools, Floats, Ints, Seconds

DRIFT: Seconds = 0.25  # starts this far off, the same way...
DRIFT_ROWS = 3  # ...in this many rows running, are a drift
_ROWS_TO_TELL = 20


def match(pair: Pair) -> tuple[Tier, Tier]:
    """The gold rows, and the same rows with the aligner's times."""
    gold, tokens = (
        [*side.tiers, Tier.from_pieces()][0] for side in (pair.reference, pair.hypothesis)
    )
    if np.isnan(gold.starts).any() or not len(gold.first):
        raise InputError(f"{pair.reference.origin}: a gold file needs rows, each with its times")
    with located(pair.hypothesis.origin):
        return gold, align_rows(gold, tokens)


def align_rows(gold: Tier, tokens: Tier) -> Tier:
    """The gold rows with the aligner's times: from the first to the last timed token in each."""
    _check_same_text(gold, tokens)
    row, token = expand(*np.searchsorted(tokens.first, [gold.first, gold.stop]))
    inside = (tokens.stop[token] <= gold.stop[row]) & ~np.isnan(tokens.starts[token])
    row, token = row[inside], token[inside]
    rows, first, count = np.unique(row, return_index=True, return_counts=True)
    starts, ends = np.full((2, len(gold.first)), np.nan)
    starts[rows], ends[rows] = tokens.starts[token[first]], tokens.ends[token[first + count - 1]]
    unaligned = ~(ends - starts > SAME_TIME)
    starts[unaligned] = ends[unaligned] = np.nan
    return replace(gold, starts=starts, ends=ends)


def _check_same_text(gold: Tier, tokens: Tier) -> None:
    """On the right text nearly every row starts where a token does; on another, under a fifth."""
    if len(gold.first) < _ROWS_TO_TELL or not len(tokens.first):
        return
    agree = np.isin(gold.first, tokens.first)
    # An aligner that gave up part of the way is still on the right text.
    reached = agree[(gold.first >= tokens.first[0]) & (gold.first <= tokens.first[-1])]
    if agree.mean() < 0.5 and not (len(reached) >= _ROWS_TO_TELL and reached.mean() >= 0.9):
        raise InputError(
            f"its character offsets refer to another text: only {agree.mean():.0%} of the gold "
            "rows start where a token does; align the transcript that the gold file was made from"
        )


def errors_by_name(scoring: Scoring) -> Floats:
    """DER with no mapping: a segment is right only under its own label."""
    overlay = scoring.overlay
    names = overlay.reference.names, overlay.hypothesis.names
    links = zip(overlay.overlaps.speaker.tolist(), overlay.overlaps.cluster.tolist(), strict=True)
    same = np.array([names[0][ours] == names[1][theirs] for ours, theirs in links], bool)
    return replace(scoring, mapped=same).errors()


def boundary_errors(gold: Tier, predicted: Tier) -> tuple[Floats, Floats]:
    """Predicted less gold, for starts and for ends. NaN where a row was not aligned."""
    return (predicted.starts - gold.starts).round(6), (predicted.ends - gold.ends).round(6)


def segmentation(overlay: Overlay) -> dict[str, tuple[float, float]]:
    """pyannote's segmentation coverage and purity, for an overlay of one recording.

    Each side's boundaries cut the gold's speech into pieces. The score is the share of each piece
    that the other side's largest piece in it takes.
    """
    size, hypothesis = len(overlay.ticks), overlay.hypothesis
    outside = overlay.reference.active == 0
    outside[: hypothesis.first.min(initial=size)] = True
    outside[hypothesis.stop.max(initial=0) :] = True
    weights = overlay.region * ~outside
    cuts = _cuts(overlay.reference, outside), _cuts(hypothesis, outside)
    cell = np.cumsum(cuts[0] | cuts[1], dtype=np.int64)
    cell_length = totals(cell, weights, size + 1)[cell]
    largest = [maxima(np.cumsum(own), cell_length, size + 1).sum() for own in cuts]
    coverage, purity, total = in_seconds(np.array([*largest, weights.sum()]))
    return {"coverage": (coverage, total), "purity": (purity, total)}


def _cuts(side: Side, outside: Bools) -> Bools:
    cuts = outside | np.roll(outside, 1)
    cuts[side.first] = cuts[side.stop] = True
    return cuts


def row_details(gold: Tier, predicted: Tier) -> list[dict[str, Any]]:
    keys = "start", "end", "predicted_start", "predicted_end", "start_error_ms", "end_error_ms"
    errors = ((error * 1000).round(3) for error in boundary_errors(gold, predicted))
    table = np.column_stack([gold.starts, gold.ends, predicted.starts, predicted.ends, *errors])
    cells = np.where(np.isnan(table), None, table.round(9).astype(object)).tolist()  # type: ignore[call-overload]
    return [
        {"index": index, "characters": characters} | dict(zip(keys, row, strict=True))
        for index, (characters, row) in enumerate(zip(gold.ranges(), cells, strict=True))
    ]


def worst_rows(id: str, gold: Tier, predicted: Tier, limit: int) -> list[RowRun]:
    """Rows by their larger boundary error; a row that was not aligned costs its length."""
    at_start, at_end = boundary_errors(gold, predicted)
    offsets = np.where(np.abs(at_start) >= np.abs(at_end), at_start, at_end)
    cost = np.where(np.isnan(offsets), gold.ends - gold.starts, np.abs(offsets))
    worst = np.argsort(-cost, kind="stable")[:limit]
    return [
        _run(id, gold, worst[i : i + 1], offsets, cost) for i in np.flatnonzero(cost[worst] > 0)
    ]


def drifts(id: str, gold: Tier, predicted: Tier, limit: int) -> list[RowRun]:
    offsets = boundary_errors(gold, predicted)[0]
    rows = np.flatnonzero(~np.isnan(offsets))  # a row left out does not end a drift
    direction = np.sign(offsets[rows]) * (np.abs(offsets[rows]) > DRIFT)
    edges = np.flatnonzero(np.diff(direction, prepend=0, append=0))
    cost = np.abs(offsets)
    runs = [
        _run(id, gold, rows[first:stop], offsets, cost)
        for first, stop in zip(edges[:-1].tolist(), edges[1:].tolist(), strict=True)
        if stop - first >= DRIFT_ROWS and direction[first]
    ]
    return sorted(runs, key=lambda run: -run.seconds)[:limit]


def _run(id: str, gold: Tier, rows: Ints, offsets: Floats, cost: Floats) -> RowRun:
    offset = round(float(offsets[rows].mean()), 6)
    kind = "late" if offset > 0 else "early" if offset < 0 else "unaligned"
    return RowRun(
        session_id=id,
        kind=kind,
        start=float(gold.starts[rows].min()),
        end=float(gold.ends[rows].max()),
        seconds=round(float(cost[rows].sum()), 6),
        rows=len(rows),
        characters=f"{gold.first[rows[0]]}-{gold.stop[rows[-1]]}",
        offset=None if kind == "unaligned" else offset,
    )
