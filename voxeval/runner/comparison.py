"""Is a system really better than the baseline, and on which recordings is it worse?"""

from collections.abc import Sequence

from msgspec import Struct

from voxeval.metrics import statistics
from voxeval.metrics.columns import Column
from voxeval.metrics.counts import size_of
from voxeval.runner.result import Report, Row, terms

SIGNIFICANCE = 0.05
_REGRESSIONS = 5


class Comparison(Struct, frozen=True):
    system: str
    baseline: str
    metric: str
    group: str | None  # None for the overall total
    difference: float  # the system's pooled rate less the baseline's
    interval: statistics.Interval | None
    p_value: float | None
    verdict: str


class Regression(Struct, frozen=True):
    system: str
    session_id: str
    metric: str
    baseline_value: float
    value: float


def compare(reports: dict[str, Report], system: str, baseline: str) -> list[Comparison]:
    comparisons = []
    for group in (None, *reports[system].groups):
        ours, theirs = (
            [row for row in reports[name].rows if not row.separate and group in (None, row.group)]
            for name in (system, baseline)
        )
        columns = [c for c in reports[system].columns if _comparable(c, ours, theirs)]
        if not columns:
            continue
        pair = [terms(rows, [column.name for column in columns]) for rows in (ours, theirs)]
        intervals, p_values = statistics.difference_intervals(*pair), statistics.p_values(*pair)
        sums = [own.sum(axis=0).tolist() for own in pair]
        for column, interval, p_value, a, b in zip(
            columns, intervals, p_values, *sums, strict=True
        ):
            difference = a[0] / a[1] - b[0] / b[1]
            enough = sum(column.name in row.scores for row in ours) >= statistics.LEAST_RECORDINGS
            bounds, p = (interval, p_value) if enough else (None, None)
            verdict = _verdict(column, difference, p)
            comparisons.append(
                Comparison(system, baseline, column.name, group, difference, bounds, p, verdict)
            )
    return comparisons


def _comparable(column: Column, ours: Sequence[Row], theirs: Sequence[Row]) -> bool:
    """A ratio, defined for both systems and measured on the same recordings."""
    found = [[row.scores.get(column.name) for row in rows] for rows in (ours, theirs)]
    return (
        column.better is not None
        and all(any(each and each.terms and each.terms[1] for each in own) for own in found)
        and [each is None for each in found[0]] == [each is None for each in found[1]]
    )


def _verdict(column: Column, difference: float, p_value: float | None) -> str:
    if p_value is None:
        return "too few recordings"
    if p_value >= SIGNIFICANCE:
        return "no clear difference" if difference else "no difference"
    return "significantly " + (
        "better" if (difference < 0) == (column.better == "lower") else "worse"
    )


def paired_values(ours: Report, theirs: Report, metric: str) -> list[tuple[str, float, float]]:
    """(id, the baseline's value, the system's) for each compared recording that has both."""
    found = []
    for row, base in zip(ours.rows, theirs.rows, strict=True):
        old, new = (size_of(each.scores.get(metric)) for each in (base, row))
        if old is not None and new is not None and not row.separate:
            found.append((row.id, old, new))
    return found


def regressions(
    reports: dict[str, Report], system: str, baseline: str, column: Column
) -> list[Regression]:
    """The recordings that got most worse."""
    sign = 1 if column.better == "lower" else -1
    values = paired_values(reports[system], reports[baseline], column.name)
    worse = [(id, old, new) for id, old, new in values if sign * (new - old) > 1e-9]
    worse.sort(key=lambda item: sign * (item[1] - item[2]))
    return [Regression(system, id, column.name, old, new) for id, old, new in worse[:_REGRESSIONS]]
