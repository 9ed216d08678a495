"""Compare reports that were scored apart, once it is sure that they can be compared."""

import re
from collections.abc import Collection, Mapping, Sequence

from msgspec.structs import replace

from voxeval.converters.discovery import PathLike
from voxeval.metrics.metric import Metric
from voxeval.metrics.registry import find_metric
from voxeval.model.errors import InputError, located
from voxeval.model.notes import Note
from voxeval.runner import gates
from voxeval.runner.compatibility import incomparable_metrics, matched
from voxeval.runner.inputs import system_names
from voxeval.runner.ranking import experiment_of
from voxeval.runner.results.decoding import load_report, needs_code
from voxeval.runner.results.leaderboard import Experiment, Leaderboard
from voxeval.runner.results.report import Report

_NAME = "Comparison"


def compare(
    reports: Mapping[str, Report | Leaderboard | PathLike] | Sequence[PathLike],
    *,
    baseline: str | None = None,
    metric: str | None = None,
    max_regression: float | None = None,
    code: Collection[str] = (),
) -> Leaderboard:
    """Rank and test reports of the same reference, without reading any labels.

    Args:
        reports: Reports or their JSON files, by system name; or a list of files, which are then
            named after themselves. A leaderboard stands for all its systems.
        baseline: The system to compare with. By default the first.
        metric: What ranks the systems. By default the DER with the smallest collar.
        max_regression: Fail a system that is worse than the baseline by more than this.
        code: `MODULE:CLASS` of your own metrics that the stored reports hold. Without it, they
            are not compared, because a file may not choose what is imported.

    Raises:
        InputError: If the references or the settings differ.
    """
    given = reports if isinstance(reports, Mapping) else system_names(reports, anonymize=False)
    results = {
        str(name): own if isinstance(own, Report | Leaderboard) else load_report(own)
        for name, own in given.items()
    }
    experiments = []
    for name, (systems, stored) in _by_corpus(results).items():
        if len(systems) < 2:
            raise InputError(f"{name}: a comparison needs at least two systems")
        own_baseline, own_metric = (stored.baseline, stored.metric.name) if stored else (None, None)
        choices = baseline or own_baseline, metric or own_metric
        experiments.append(_experiment(name, systems, *choices, max_regression, code))
    return Leaderboard(experiments, [path for result in results.values() for path in result.inputs])


def _by_corpus(
    results: Mapping[str, Report | Leaderboard],
) -> dict[str, tuple[dict[str, Report], Experiment | None]]:
    """Each corpus's systems. A lone leaderboard also gives its own choices."""
    if not results:
        raise InputError("a comparison needs at least two systems")
    boards = [result for result in results.values() if isinstance(result, Leaderboard)]
    if len(results) == len(boards) == 1:
        return {each.name: (each.systems, each) for each in boards[0].experiments}
    several_corpora = any(len(board.experiments) > 1 for board in boards)
    corpora: dict[str, dict[str, Report]] = {}
    for name, result in results.items():
        if isinstance(result, Report):
            corpora.setdefault(_NAME, {})[name] = result
            continue
        for each in result.experiments:
            systems = corpora.setdefault(each.name if several_corpora else _NAME, {})
            systems |= {f"{name}: {system}": report for system, report in each.systems.items()}
    return {name: (systems, None) for name, systems in corpora.items()}


def _experiment(
    name: str,
    reports: Mapping[str, Report],
    baseline: str | None,
    metric: str | None,
    max_regression: float | None,
    code: Collection[str],
) -> Experiment:
    first_name, first = next(iter(reports.items()))
    ready, notes = {}, []
    for system, report in reports.items():
        with located(f"{first_name} and {system} cannot be compared"):
            report = matched(first, report)
        if not report.passed:
            notes.append(Note(f"{system} failed its own gates when it was scored"))
        ready[system] = replace(_with_formulas(report, code), checks=[], benchmark=None)
    if len({tuple(row.group for row in report.rows) for report in ready.values()}) > 1:
        notes.append(Note("The reports have different groups, so no group is compared"))
        ready = {system: _without_groups(report) for system, report in ready.items()}
    left_out = incomparable_metrics(list(ready.values()))
    metrics = [each for report in ready.values() for each in report.metrics]
    ranking = find_metric(metrics, metric)
    if ranking.name in left_out and metric is None:
        ranking = next((m for m in metrics if m.headline and m.name not in left_out), ranking)
    if ranking.name in left_out:
        raise InputError(f"{ranking.name} cannot be compared: {left_out[ranking.name]}")
    for reason in dict.fromkeys(left_out.values()):
        names = dict.fromkeys(
            m.name for m in metrics if m.better and left_out.get(m.name) == reason
        )
        notes += [Note(f"Not compared, because {reason}: {', '.join(names)}")] if names else []
    limits = [] if max_regression is None else [gates.Gate(max_regression=max_regression)]
    for gate in limits:
        gates.validate(gate, ranking)
    return experiment_of(name, ready, baseline, ranking.name, limits, list(left_out), notes)


def _with_formulas(report: Report, code: Collection[str]) -> Report:
    """Outside metrics get their formulas back from pyannote.metrics, or from the code named."""

    def restored(metric: Metric) -> Metric:
        origin = metric.origin
        if origin is None or metric.formula.value is not needs_code:
            return metric
        if origin.code not in code and not re.fullmatch(
            r"pyannote\.metrics\.[a-z_]+:\w+", origin.code
        ):
            return metric
        from voxeval.metrics.pyannote_bridge.extra import formula_of

        return replace(metric, formula=formula_of(origin))

    return replace(report, metrics=list(map(restored, report.metrics)))


def _without_groups(report: Report) -> Report:
    return replace(report, groups={}, rows=[replace(row, group=None) for row in report.rows])
