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
        columns = [
            c for c in reports[system].columns if _comparable(c, ours) and _comparable(c, theirs)
        ]
        if not columns:
            continue
        pair = [terms(rows, [column.name for column in columns]) for rows in (ours, theirs)]
        intervals, p_values = statistics.difference_intervals(*pair), statistics.p_values(*pair)
        for index, column in enumerate(columns):
            (part, whole), (their_part, their_whole) = (own[:, index].T for own in pair)
            difference = float(part.sum() / whole.sum() - their_part.sum() / their_whole.sum())
            enough = ((whole > 0) | (their_whole > 0)).sum() >= statistics.LEAST_RECORDINGS
            bounds, p = (intervals[index], p_values[index]) if enough else (None, None)
            verdict = _verdict(column, difference, p)
            comparisons.append(
                Comparison(system, baseline, column.name, group, difference, bounds, p, verdict)
            )
    return comparisons


def _comparable(column: Column, rows: Sequence[Row]) -> bool:
    """A ratio that is defined, and from which the system has not dropped any recording."""
    found = (row.scores[column.name].terms for row in rows if column.name in row.scores)
    return (
        column.better is not None
        and any(ratio and ratio[1] for ratio in found)
        and not any(column.name in row.unanswered for row in rows)
    )


def _verdict(column: Column, difference: float, p_value: float | None) -> str:
    if p_value is None:
        return "too few recordings"
    if p_value >= SIGNIFICANCE:
        return "no clear difference" if difference else "no difference"
    is_better = (difference < 0) == (column.better == "lower")
    return "significantly better" if is_better else "significantly worse"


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
