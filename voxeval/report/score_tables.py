"""One system's scores as tables: the headline, each recording, and each group."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from voxeval.metrics.metric import Metric
from voxeval.metrics.row import Row
from voxeval.report.blocks import (
    Block,
    Heading,
    Paragraph,
    Table,
    interval,
    percent,
)
from voxeval.runner.results.report import Report
from voxeval.runner.results.totals import Total, defined, shown_parts


def headline(report: Report) -> list[Block]:
    """The totals that most readers came for."""
    total = report.total
    metrics = [m for m in report.metrics if m.headline and m.name in total.values]
    rows = [[_total_cell(total, metric) for metric in metrics]]
    if any(metric.name in total.intervals for metric in metrics):
        rows.append([interval(total.intervals.get(metric.name), metric) for metric in metrics])
    labels = ["Total", "95% interval"][: len(rows)]
    found = Table(
        ["", *(metric.heading for metric in metrics)],
        [[label, *cells] for label, cells in zip(labels, rows, strict=True)],
        bold={(0, column) for column in range(1, len(metrics) + 1)},
    )
    return [found, *_gaps(total, metrics)] if metrics else []


def table_names(report: Report) -> list[str]:
    return list(dict.fromkeys(metric.table for metric in _tabled_metrics(report)))


def table(report: Report, name: str, shown: Sequence[int]) -> list[Block]:
    """The metrics of one table: a line for each of the `shown` rows, and the totals."""
    metrics, total = (
        [metric for metric in _tabled_metrics(report) if metric.table == name],
        report.total,
    )
    in_percent = all(metric.unit == "%" for metric in metrics)

    def line(
        label: str, cell: Callable[[Metric], str], parts: Callable[[Metric], list[str]] = _blank
    ) -> list[str]:
        return [label, *(text for metric in metrics for text in (cell(metric), *parts(metric)))]

    def bound(label: str, side: int) -> list[str]:
        bounds = total.intervals
        return line(label, lambda m: m.shown(bounds[m.name][side]) if m.name in bounds else "")

    def heading(metric: Metric) -> str:
        return metric.title if in_percent or not metric.unit else f"{metric.title} ({metric.unit})"

    footer = [
        line(
            "Total", lambda m: _total_cell(total, m), lambda m: _shares(m, total.parts.get(m.name))
        )
    ]
    if len(report.rows) > 1:
        footer.append(
            line("Mean", lambda m: m.shown(total.mean[m.name]) if m.name in total.mean else "")
        )
    if any(metric.name in total.intervals for metric in metrics):
        footer += [bound("95% from", 0), bound("95% to", 1)]
    columns = [column for metric in metrics for column in _columns(report, metric, shown)]
    rows = [
        [row_label(report.rows[index]), *cells]
        for index, *cells in zip(shown, *columns, strict=True)
    ]
    headers = line(
        "Recording", heading, lambda metric: list(metric.parts.values()) if metric.ranks else []
    )
    ids = [report.rows[index].session_id for index in shown]
    blocks: list[Block] = [
        Heading(f"{name}, in percent" if in_percent else name),
        Table(headers, rows, footer, recordings=ids),
    ]
    return blocks + _gaps(total, metrics)


def row_label(row: Row) -> str:
    return row.session_id if row.has_output else f"{row.session_id} (no output)"


def groups(report: Report) -> list[Block]:
    if not report.groups:
        return []
    metrics = [metric for metric in report.metrics if metric.headline or metric.by_group]
    rows = [
        [name, str(total.sessions), *map(total.shown, metrics)]
        for name, total in report.groups.items()
    ]
    headers = ["Group", "Recordings", *(metric.heading for metric in metrics)]
    return [Heading("Groups"), Table(headers, rows)]


def _tabled_metrics(report: Report) -> list[Metric]:
    """The metrics of the tables, without those that are undefined on every recording."""
    return [
        metric
        for metric in report.metrics
        if metric.table and (metric.ranks or not np.isnan(report.scores[metric.name].values).all())
    ]


def _gaps(total: Total, metrics: Sequence[Metric]) -> list[Block]:
    gaps = dict.fromkeys(total.incomplete[m.name] for m in metrics if m.name in total.incomplete)
    return [Paragraph(f"* No fair score: {gap}.") for gap in gaps]


def _blank(metric: Metric) -> list[str]:
    return [""] * len(metric.parts) if metric.ranks else []


def _total_cell(total: Total, metric: Metric) -> str:
    mark = "*" if metric.name in total.incomplete else ""
    return metric.shown(total.values.get(metric.name)) + mark


def _shares(metric: Metric, parts: Mapping[str, float] | None) -> list[str]:
    return list(map(percent, metric.shares(parts))) if metric.ranks else []


def _columns(report: Report, metric: Metric, shown: Sequence[int]) -> list[Sequence[str]]:
    """A metric's column, and the columns of its parts."""
    scores, formula = report.scores[metric.name], metric.formula
    values = list(map(defined, scores.values[shown].tolist()))
    if formula.of_one and formula.whole_numbers:
        return [[f"{value:+.0f}" if value else "0" for value in values]]
    columns: list[Sequence[str]] = [list(map(metric.shown, values))]
    if metric.ranks and metric.parts and scores.counts is not None:
        shares = (_shares(metric, parts) for parts in shown_parts(metric, scores.counts[shown]))
        columns += zip(*shares, strict=True)
    return columns
