"""Is a system really better than the baseline, and on which recordings is it worse?"""

from collections.abc import Iterator, Mapping, Sequence
from math import isnan

import numpy as np
from msgspec import Struct, structs

from voxeval.metrics.core import statistics
from voxeval.metrics.metric import Metric
from voxeval.runner.results.report import Report

SIGNIFICANCE = 0.05
_REGRESSIONS = 5
_NOISE = 1e-9


class Comparison(Struct, frozen=True):
    """One system against the baseline, on one metric.

    Attributes:
        group: None for the overall total.
        difference: The system's pooled value minus the baseline's.
        interval: The 95% interval of the difference.
        p_adjusted: `p_value` with Holm's correction for the number of systems. It decides.
    """

    system: str
    baseline: str
    metric: str
    group: str | None
    difference: float
    interval: statistics.Interval | None
    p_value: float | None
    verdict: str
    p_adjusted: float | None = None


class Regression(Struct, frozen=True):
    """A recording on which a system is worse than the baseline."""

    system: str
    session_id: str
    metric: str
    baseline_value: float
    value: float


def comparisons(
    reports: Mapping[str, Report], baseline: str, metrics: Sequence[Metric]
) -> list[Comparison]:
    """Every other system against the baseline, overall and in each group."""
    found = [
        comparison
        for system in reports
        if system != baseline
        for group in (None, *reports[baseline].groups)
        for comparison in _tested(reports, system, baseline, group, metrics)
    ]
    families: dict[tuple[str, str | None], list[int]] = {}
    for index, each in enumerate(found):
        if each.p_value is not None:
            families.setdefault((each.metric, each.group), []).append(index)
    signs = {metric.name: metric.sign for metric in metrics}
    for indexes in families.values():
        adjusted = statistics.holm([found[index].p_value or 0 for index in indexes])
        for index, p in zip(indexes, adjusted, strict=True):
            each = found[index]
            verdict = each.verdict or _verdict(signs[each.metric] * each.difference, p)
            found[index] = structs.replace(each, verdict=verdict, p_adjusted=p)
    return found


def _tested(
    reports: Mapping[str, Report],
    system: str,
    baseline: str,
    group: str | None,
    metrics: Sequence[Metric],
) -> Iterator[Comparison]:
    """The verdict stays empty where the corrected p-value has to decide it."""
    sides = reports[system], reports[baseline]
    (total, rows), (base, _) = (report.scope(group) for report in sides)
    pairs = {}
    for metric in metrics:
        counts = [
            report.scores[metric.name].counts for report in sides if metric.name in report.scores
        ]
        samples = [
            statistics.Sample(own[rows], metric.formula.value) for own in counts if own is not None
        ]
        values = total.values.get(metric.name), base.values.get(metric.name)
        if metric.better and len(samples) == 2 and None not in values:
            pairs[metric.name] = samples[0], samples[1]
    intervals = statistics.difference_intervals(list(pairs.values()))
    p_values = statistics.p_values(list(pairs.values()))
    answered = [index for index in rows if all(report.rows[index].has_output for report in sides)]
    by_name = {metric.name: metric for metric in metrics}
    for (name, pair), interval, p in zip(pairs.items(), intervals, p_values, strict=True):
        difference = pooled_difference(*sides, by_name[name], rows)
        recordings = int(np.count_nonzero(pair[0].counts.any(axis=1) | pair[1].counts.any(axis=1)))
        has_test, verdict = recordings >= statistics.LEAST_RECORDINGS, ""
        on_answered = pooled_difference(*sides, by_name[name], answered)
        if name in total.incomplete | base.incomplete or np.sign(on_answered) != np.sign(
            difference
        ):
            has_test, verdict = False, "incomplete"
        elif statistics.least_p(recordings) >= SIGNIFICANCE:
            verdict = "too few recordings"
        untested = Comparison(system, baseline, name, group, difference, None, None, verdict)
        yield structs.replace(untested, interval=interval, p_value=p) if has_test else untested


def pooled_difference(system: Report, baseline: Report, metric: Metric, rows: list[int]) -> float:
    """The system's pooled value on these rows minus the baseline's. NaN if undefined."""
    counts = (report.scores[metric.name].counts for report in (system, baseline))
    new, old = (
        np.nan if own is None else float(metric.formula.value(own[rows].sum(axis=0)))
        for own in counts
    )
    return 0.0 if abs(new - old) < 1e-12 else new - old


def _verdict(worsening: float, p: float) -> str:
    if p >= SIGNIFICANCE:
        return "no clear difference" if worsening else "no difference"
    return "significantly worse" if worsening > 0 else "significantly better"


def paired_values(
    system: Report, baseline: Report, metric: Metric, group: str | None = None
) -> list[tuple[str, float, float]]:
    """(id, the baseline's value, the system's) where both exist, the worst first."""
    if metric.name not in system.scores or metric.name not in baseline.scores:
        return []
    old, new = (report.scores[metric.name].sizes(metric).tolist() for report in (baseline, system))
    found = [
        (system.rows[index].session_id, old[index], new[index])
        for index in system.scope(group)[1]
        if not isnan(old[index] + new[index])
    ]
    return sorted(found, key=lambda item: metric.sign * (item[1] - item[2]))


def regressions(
    reports: Mapping[str, Report],
    system: str,
    baseline: str,
    metric: Metric,
    group: str | None = None,
) -> list[Regression]:
    """The recordings that got most worse."""
    worst = paired_values(reports[system], reports[baseline], metric, group)[:_REGRESSIONS]
    return [
        Regression(system, id, metric.name, old, new)
        for id, old, new in worst
        if metric.sign * (new - old) > _NOISE
    ]


def cause_changes(system: Report, baseline: Report, group: str | None = None) -> dict[str, float]:
    """How much each cause adds to the system's DER over the baseline's, the largest first."""
    new, old = (report.scope(group)[0].findings.cause_shares() for report in (system, baseline))
    changes = {name: new.get(name, 0) - old.get(name, 0) for name in new | old if new and old}
    return dict(sorted(changes.items(), key=lambda item: -abs(item[1])))
