"""From reports, fresh or stored, to a leaderboard. Nothing here needs the labels."""

from collections.abc import Iterable, Mapping, Sequence

from voxeval.metrics.metric import Metric
from voxeval.metrics.registry import find_metric, own_metrics
from voxeval.model.errors import InputError, unknown
from voxeval.model.notes import Note
from voxeval.runner import gates
from voxeval.runner.gates import Gate
from voxeval.runner.results import comparison
from voxeval.runner.results.leaderboard import Experiment
from voxeval.runner.results.report import Report


def experiment_of(
    name: str,
    reports: Mapping[str, Report],
    baseline: str | None = None,
    metric: str | None = None,
    limits: Iterable[Gate] = (),
    left_out: Sequence[str] = (),
    notes: Sequence[Note] = (),
) -> Experiment:
    """Rank reports of the same recordings, and test each against the baseline.

    Args:
        limits: Gates. Only their `max_regression` is checked here.
        left_out: Metrics not to compare.
    """
    baseline = baseline or next(iter(reports))
    if baseline not in reports:
        raise unknown("baseline", baseline, reports)
    measured = {each.name: each for report in reports.values() for each in report.metrics}
    metrics = [each for each in measured.values() if each.name not in left_out]
    # A metric that the options allow but no system has must fail its gate, not look misspelt.
    known = [*own_metrics(reports[baseline].options), *metrics]
    ranking = ranking_metric(known if metric else metrics, metric)
    if ranking.name not in measured:
        needs = "text" if ranking.needs == "words" else "times"
        raise InputError(f"{ranking.name} was not measured, as it needs {needs} on both sides")
    others = [system for system in reports if system != baseline]
    checks = {
        system: [
            gates.check_regression(
                gate, reports, system, baseline, find_metric(known, gate.metric or ranking.name)
            )
            for gate in limits
            if gate.max_regression is not None and gate.applies_to(system, reports[system])
        ]
        for system in others
    }
    return Experiment(
        name,
        ranking,
        baseline,
        dict(reports),
        comparison.comparisons(reports, baseline, metrics),
        [
            r
            for system in others
            for r in comparison.regressions(reports, system, baseline, ranking)
        ],
        checks,
        list(notes),
        list(left_out),
    )


def ranking_metric(metrics: Iterable[Metric], name: str | None) -> Metric:
    metric = find_metric(metrics, name)
    if not metric.better:
        raise InputError(f"`metric`: {metric.name} is no score to rank systems by")
    return metric
