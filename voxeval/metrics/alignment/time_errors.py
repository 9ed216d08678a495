"""Forced alignment scored as diarization, in which each gold row is a speaker who speaks once.

Source: the CLAMS project's evaluation, github.com/clamsproject/aapb-evaluations.
"""

from itertools import pairwise

import numpy as np

from voxeval.metrics.alignment.gold_table import GoldTable, gold_table
from voxeval.metrics.context import Context, once
from voxeval.metrics.core.ranges import totals
from voxeval.metrics.core.segmentation import pieces
from voxeval.metrics.formulas import counts
from voxeval.model.recording import Pair, Recording
from voxeval.model.units import Bools, Floats


def errors_by_row(context: Context) -> Floats:
    """DER's seconds with no mapping: a segment is right only on its own row."""
    rows = gold_table(context)
    in_gold, predicted = rows.lasts & ~rows.is_open, rows.predicted_lasts & ~rows.is_open
    total = rows.sums((rows.ends - rows.starts) * in_gold)
    said = rows.sums(np.where(predicted, rows.predicted_ends - rows.predicted_starts, 0))
    overlap = np.minimum(rows.ends, rows.predicted_ends)
    overlap -= np.maximum(rows.starts, rows.predicted_starts)
    correct = rows.sums(np.where(in_gold & predicted, overlap.clip(0), 0))
    paired = _paired_time(rows, in_gold, predicted)
    seconds = counts(total - paired, said - paired, paired - correct, total).round(8)
    return np.where(seconds > 0, seconds, 0.0)


def _paired_time(rows: GoldTable, in_gold: Bools, predicted: Bools) -> Floats:
    """Each recording's seconds, times the smaller of the two sides' numbers of active rows."""
    gold_times = rows.starts[in_gold], rows.ends[in_gold]
    predicted_times = rows.predicted_starts[predicted], rows.predicted_ends[predicted]
    times = np.concatenate([*gold_times, *predicted_times])
    recording = np.concatenate([rows.recording[own] for own in (in_gold,) * 2 + (predicted,) * 2])
    order = np.lexsort([times, recording])
    sizes = [len(own) for own in (*gold_times, *predicted_times)]
    active = [np.repeat(steps, sizes)[order].cumsum() for steps in ([1, -1, 0, 0], [0, 0, 1, -1])]
    seconds = np.diff(times[order], append=0) * np.minimum(*active)
    return totals(recording[order], seconds, len(rows.matches))


@once
def rows_as_speakers(context: Context, with_open_rows: bool) -> Context:
    """The same batch for the diarization code. A row's number is its speaker's name."""
    rows = gold_table(context)
    kept = ~rows.is_open | with_open_rows
    gold = _recordings(rows, rows.starts, rows.ends, rows.lasts & kept)
    predicted = _recordings(
        rows, rows.predicted_starts, rows.predicted_ends, rows.predicted_lasts & kept
    )
    return Context(list(map(Pair, gold, predicted)), context.options)


def _recordings(rows: GoldTable, starts: Floats, ends: Floats, kept: Bools) -> list[Recording]:
    chosen = np.flatnonzero(kept)
    starts, ends, names = starts[chosen], ends[chosen], list(map(str, chosen.tolist()))
    labels = np.arange(len(chosen))
    return [
        Recording(
            "", starts[first:stop], ends[first:stop], labels[: stop - first], names[first:stop]
        )
        for first, stop in pairwise(np.searchsorted(chosen, rows.edges).tolist())
    ]


@once
def segmentation(context: Context) -> Floats:
    """pyannote's segmentation scores: for each recording, the covered, pure and total seconds."""
    return pieces(context.overlay, tolerance=0.0)[:, [1, 0, 2]]
