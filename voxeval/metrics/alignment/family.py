"""DER by gold row, and the errors of the boundaries.

Source: the CLAMS project's evaluation, github.com/clamsproject/aapb-evaluations.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from msgspec.structs import replace

from voxeval.metrics.alignment import rows
from voxeval.metrics.context import Context, once
from voxeval.metrics.core.overlay import Overlay
from voxeval.metrics.formulas import DEVIATION, MEDIAN, NUMBER, TIME_ERRORS, counts
from voxeval.metrics.metric import Compute, Metric, twin
from voxeval.model.options import Options
from voxeval.model.recording import Pair, Recording
from voxeval.model.tier import Tier
from voxeval.model.units import Floats

TOLERANCES_MS = (10, 25, 50, 100)


def metrics(options: Options) -> list[Metric]:
    parts = {"missed": "Miss", "false_alarm": "FA", "confusion": "Conf."}
    by_name = _on_rows(lambda context: rows.errors_by_name(context.plain))
    remapped = _on_rows(lambda context: context.plain.errors())
    time: dict[str, Any] = {"table": "Time", "better": "lower", "formula": TIME_ERRORS}
    found = [
        Metric(
            "der",
            by_name,
            "DER",
            **time,
            stock=_on_rows(twin("errors_by_name")),
            headline=True,
            ranks=True,
            parts=parts,
        ),
        Metric(
            "der_remapped",
            remapped,
            "DER remapped",
            **time,
            stock=_on_rows(twin("errors", 0.0, False)),
            headline=True,
        ),
        Metric("evaluation_ratio", _aligned, "Rows aligned", "Time", "higher", headline=True),
        *(_segmentation(kind) for kind in ("coverage", "purity") if options.segmentation),
        Metric("gold_rows", lambda context: _aligned(context)[:, 1:], formula=NUMBER, unit=""),
        Metric("aligned_rows", lambda context: _aligned(context)[:, :1], formula=NUMBER, unit=""),
        *_boundaries("start"),
        *_boundaries("end"),
    ]
    return [replace(metric, needs="tiers") for metric in found]


@once
def matches(context: Context) -> list[tuple[Tier, Tier]]:
    """Each recording's gold rows, and the same rows with the aligner's times."""
    return [rows.match(pair) for pair in context.pairs]


@once
def rows_as_speakers(context: Context) -> Context:
    pairs = [
        Pair(Recording.from_tier(pair.reference.id, gold), Recording.from_tier("", predicted))
        for pair, (gold, predicted) in zip(context.pairs, matches(context), strict=True)
    ]
    return Context(pairs, context.options)


def _on_rows(compute: Compute) -> Compute:
    return lambda context: compute(rows_as_speakers(context))


def _aligned(context: Context) -> Floats:
    return np.array(
        [((~np.isnan(own.starts)).sum(), len(own.starts)) for _, own in matches(context)], float
    )


def _segmentation(kind: str) -> Metric:
    def compute(context: Context) -> Floats:
        return np.array([rows.segmentation(Overlay([pair]))[kind] for pair in context.pairs])

    stock = _on_rows(twin("segmentation", kind))
    return Metric(
        f"segmentation_{kind}", _on_rows(compute), f"Segm. {kind}", "Time", "higher", stock=stock
    )


@once
def _signed_ms(context: Context, edge: str) -> list[Floats]:
    errors = (rows.boundary_errors(*match)[edge == "end"] for match in matches(context))
    return [(own[~np.isnan(own)] * 1000).round(3) for own in errors]


def _boundaries(edge: str) -> list[Metric]:
    table = f"{edge.capitalize()} error"

    def sizes(context: Context) -> list[Floats]:
        return list(map(np.abs, _signed_ms(context, edge)))

    def mean(of: Callable[[Floats], Floats], context: Context) -> Floats:
        return np.array([(of(own).sum(), len(own)) for own in _signed_ms(context, edge)], float)

    def within(limit: float, context: Context) -> Floats:
        return counts([(own <= limit).sum() for own in sizes(context)], _aligned(context)[:, 1])

    def metric(key: str, compute: Compute, title: str, better: Any, **more: Any) -> Metric:
        name, path = f"{edge}_{key.replace('/', '_')}", ("boundaries", edge, *key.split("/"))
        return Metric(
            name, compute, title, table, better, key=path, long_title=f"{table}: {title}", **more
        )

    error: dict[str, Any] = {"unit": "ms", "coverage": "evaluation_ratio"}
    return [
        metric("mean_ms", partial(mean, np.abs), "Mean", "lower", **error),
        metric("median_ms", sizes, "Median", "lower", formula=MEDIAN, **error),
        metric("std_ms", sizes, "St. dev.", "lower", formula=DEVIATION, **error),
        metric("bias_ms", partial(mean, np.positive), "Bias", None, **error),
        *(
            metric(f"within/{ms}", partial(within, ms), f"≤{ms}ms", "higher")
            for ms in TOLERANCES_MS
        ),
    ]
