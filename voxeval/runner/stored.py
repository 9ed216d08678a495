"""Compare reports that were scored apart, once it is sure that they can be compared."""

import os
import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any, cast

from msgspec.structs import replace

from voxeval.converters.discovery import PathLike
from voxeval.metrics.metric import Metric
from voxeval.model.errors import InputError, located
from voxeval.model.notes import Note
from voxeval.runner import gates
from voxeval.runner.compatibility import incomparable_metrics, matched
from voxeval.runner.inputs import system_names
from voxeval.runner.ranking import experiment_of
from voxeval.runner.results.decoding import load_report, needs_code
from voxeval.runner.results.leaderboard import Experiment, Leaderboard, metrics_of
from voxeval.runner.results.report import Report, measured_metric

Stored = Report | Leaderboard | PathLike

_NAME = "Comparison"
_TOO_FEW = "a comparison needs at least two systems"
_STOCK_CLASS = re.compile(r"pyannote\.metrics\.[a-z_]+:\w+")


def compare(
    reports: Mapping[str, Stored] | Iterable[Stored] | Stored,
    *,
    baseline: str | None = None,
    metric: str | None = None,
    max_regression: float | None = None,
    code: Collection[str] = (),
) -> Leaderboard:
    """Rank and test reports of the same reference, without reading any labels.

    Args:
        reports: Reports or their JSON files, by system name or in a list. In a list, files are
            named after themselves and reports are numbered. A leaderboard stands for all its
            systems.
        baseline: The system to compare with. By default the first.
        metric: What ranks the systems. By default the DER with the smallest collar.
        max_regression: Fail a system that is worse than the baseline by more than this.
        code: `MODULE:CLASS` of your own metrics that the stored reports hold. Without it, they
            are not compared, because a file may not choose what is imported.

    Raises:
        InputError: If the references or the settings differ.
    """
    results = {
        name: given if isinstance(given, Report | Leaderboard) else load_report(given)
        for name, given in _named(reports).items()
    }
    limits = [] if max_regression is None else [gates.regression_gate(max_regression)]
    first = next(iter(results.values()), None)
    experiments = []
    if isinstance(first, Leaderboard) and len(results) == 1:  # it keeps its own choices
        if all(len(each.systems) < 2 for each in first.experiments):
            raise InputError(_TOO_FEW)
        for each in first.experiments:
            own_baseline, own_metric = baseline or each.baseline, metric or each.metric.name
            experiments.append(
                _experiment(each.name, each.systems, own_baseline, own_metric, limits, code)
            )
    else:
        for name, systems in _by_corpus(results).items():
            if len(systems) < 2:
                raise InputError(_TOO_FEW if name == _NAME else f"{name}: {_TOO_FEW}")
            experiments.append(_experiment(name, systems, baseline, metric, limits, code))
    return Leaderboard(experiments, [path for result in results.values() for path in result.inputs])


def _named(given: Mapping[str, Stored] | Iterable[Stored] | Stored) -> Mapping[str, Stored]:
    if isinstance(given, Mapping):
        return {str(name): each for name, each in given.items()}
    is_one = isinstance(given, Report | Leaderboard | str | os.PathLike)
    items: list[Any] = [given] if is_one else list(cast("Iterable[Stored]", given))
    if any(isinstance(each, Report | Leaderboard) for each in items):
        return {f"system_{number}": each for number, each in enumerate(items, 1)}
    return system_names(items, anonymize=False)


def _by_corpus(results: Mapping[str, Report | Leaderboard]) -> dict[str, dict[str, Report]]:
    """Each corpus's systems. A leaderboard's baseline comes before its other systems."""
    boards = [result for result in results.values() if isinstance(result, Leaderboard)]
    several_corpora = any(len(board.experiments) > 1 for board in boards)
    corpora: dict[str, dict[str, Report]] = {}
    for name, result in results.items():
        if isinstance(result, Report):
            corpora.setdefault(_NAME, {})[name] = result
            continue
        for each in result.experiments:
            systems = corpora.setdefault(each.name if several_corpora else _NAME, {})
            for system in (each.baseline, *each.systems):
                systems[f"{name}: {system}"] = each.systems[system]
    return corpora or {_NAME: {}}


def _experiment(
    name: str,
    reports: Mapping[str, Report],
    baseline: str | None,
    metric: str | None,
    limits: list[gates.Gate],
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
    metrics = list(metrics_of(ready.values()).values())
    ranking = measured_metric(metrics, first.options, metric)
    if ranking.name in left_out and not metric:
        ranking = next((m for m in metrics if m.headline and m.name not in left_out), ranking)
    if ranking.name in left_out:
        raise InputError(f"{ranking.name} cannot be compared: {left_out[ranking.name]}")
    for gate in limits:
        gates.validate(gate, ranking)
    notes += _notes_on(left_out, metrics)
    return experiment_of(name, ready, baseline, ranking.name, limits, list(left_out), notes)


def _notes_on(left_out: Mapping[str, str], metrics: Iterable[Metric]) -> list[Note]:
    """One note for each reason why metrics are not compared."""
    by_reason: dict[str, list[str]] = {}
    for metric in metrics:
        if metric.better and metric.name in left_out:
            by_reason.setdefault(left_out[metric.name], []).append(metric.name)
    return [
        Note(f"Not compared, because {reason}: {', '.join(names)}")
        for reason, names in by_reason.items()
    ]


def _with_formulas(report: Report, code: Collection[str]) -> Report:
    """Outside metrics get their formulas back from pyannote.metrics, or from the code named."""

    def restored(metric: Metric) -> Metric:
        origin = metric.origin
        if origin is None or metric.formula.value is not needs_code:
            return metric
        if origin.code not in code and not _STOCK_CLASS.fullmatch(origin.code):
            return metric
        from voxeval.metrics.pyannote_bridge.extra import formula_of

        return replace(metric, formula=formula_of(origin))

    return replace(report, metrics=list(map(restored, report.metrics)))


def _without_groups(report: Report) -> Report:
    return replace(report, groups={}, rows=[replace(row, group=None) for row in report.rows])
