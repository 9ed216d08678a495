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
    new, old = reports[system], reports[baseline]
    rows = new.scope(group)[1]
    answered = [
        index for index in rows if new.rows[index].has_output and old.rows[index].has_output
    ]
    tested, pairs = [], []
    for metric in metrics:
        own, other = _sample(new, metric, group), _sample(old, metric, group)
        if metric.better and own and other:
            tested.append(metric)
            pairs.append((own, other))
    intervals, p_values = statistics.difference_intervals(pairs), statistics.p_values(pairs)
    for metric, (own, other), interval, p in zip(tested, pairs, intervals, p_values, strict=True):
        difference = pooled_difference(new, old, metric, rows)
        found = Comparison(system, baseline, metric.name, group, difference, None, None, "")
        same_sign = np.sign(pooled_difference(new, old, metric, answered)) == np.sign(difference)
        if not (same_sign and is_fair(new, old, metric, group)):
            yield structs.replace(found, verdict="incomplete")
            continue
        recordings = int(np.count_nonzero(own.counts.any(axis=1) | other.counts.any(axis=1)))
        if recordings >= statistics.LEAST_RECORDINGS:
            found = structs.replace(found, interval=interval, p_value=p)
        if statistics.least_p(recordings) >= SIGNIFICANCE:
            found = structs.replace(found, verdict="too few recordings")
        yield found


def _sample(report: Report, metric: Metric, group: str | None) -> statistics.Sample | None:
    """A metric's counts in a group, if the report has them and their total is defined."""
    total, rows = report.scope(group)
    if total.values.get(metric.name) is None:
        return None
    counts = report.scores[metric.name].counts
    if counts is None:
        return None
    return statistics.Sample(counts[rows], metric.formula.value)


def is_fair(system: Report, baseline: Report, metric: Metric, group: str | None) -> bool:
    """Whether both are complete on the metric, and were measured on much the same speech."""
    total, rows = system.scope(group)
    base, _ = baseline.scope(group)
    own, other = (report.scores[metric.name].measured[rows] for report in (system, baseline))
    if metric.name in total.incomplete | base.incomplete or (own != other).any():
        return False
    # An offset leaves out the speech before a system began.
    main = next((each.name for each in system.metrics if each.ranks), "")
    less, more = sorted(each.parts.get(main, {}).get("total", 0) for each in (total, base))
    return less >= more / 2 or not less


def pooled_difference(system: Report, baseline: Report, metric: Metric, rows: list[int]) -> float:
    """The system's pooled value on these rows minus the baseline's. NaN if undefined."""

    def pooled(report: Report) -> float:
        counts = report.scores[metric.name].counts
        return np.nan if counts is None else float(metric.formula.value(counts[rows].sum(axis=0)))

    difference = pooled(system) - pooled(baseline)
    return 0.0 if abs(difference) < 1e-12 else difference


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
    reports: Mapping[str, Report], system: str, baseline: str, metric: Metric
) -> list[Regression]:
    """The recordings that worsened most."""
    worst = paired_values(reports[system], reports[baseline], metric)[:_REGRESSIONS]
    return [
        Regression(system, id, metric.name, old, new)
        for id, old, new in worst
        if metric.sign * (new - old) > _NOISE
    ]


def cause_changes(system: Report, baseline: Report, group: str | None = None) -> dict[str, float]:
    """How much each cause adds to the system's DER over the baseline's, the largest first."""
    new, old = (report.scope(group)[0].findings.cause_shares() for report in (system, baseline))
    if not (new and old):
        return {}
    changes = {name: new.get(name, 0) - old.get(name, 0) for name in new | old}
    return dict(sorted(changes.items(), key=lambda item: -abs(item[1])))
