"""Score many systems over configs, and compare each with a baseline."""

from collections.abc import Collection, Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

import voxeval
from voxeval.converters.sources import PathLike, resolve
from voxeval.metrics.columns import Column
from voxeval.metrics.counts import size_of
from voxeval.model.errors import InputError, a_few, unknown
from voxeval.model.notes import Note, gather
from voxeval.runner import comparison, gates, published
from voxeval.runner import systems as outputs
from voxeval.runner.comparison import Comparison, Regression
from voxeval.runner.evaluate import evaluate
from voxeval.runner.plan import Plan, make_plan
from voxeval.runner.result import SCHEMA, Check, Json, Report, Totals
from voxeval.runner.task import Session
from voxeval.runner.workers import Progress, Workers

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True)
class Experiment:
    """One config's result."""

    name: str
    column: Column  # that ranks the systems
    baseline: str
    systems: dict[str, Report]
    comparisons: list[Comparison]
    regressions: list[Regression]

    def ranking(self, group: str | None = None) -> dict[str, Totals]:
        """Each system's totals, best first. One that left recordings out of the rate comes last."""
        name = self.column.name

        def badness(item: tuple[str, Totals]) -> tuple[int, float]:
            value = size_of(item[1].scores.get(name))
            sign = 1 if self.column.better == "lower" else -1
            return item[1].unanswered[name], inf if value is None else sign * value

        totals = {n: r.groups[group] if group else r.total for n, r in self.systems.items()}
        return dict(sorted(totals.items(), key=badness))

    def to_dict(self) -> Json:
        systems = {name: report.to_dict() for name, report in self.systems.items()}
        for report in systems.values():
            report.setdefault("groups", {})
        return {
            "name": self.name,
            "metric": self.column.name,
            "baseline": self.baseline,
            "ranking": list(self.ranking()),
            "comparisons": msgspec.to_builtins(self.comparisons),
            "regressions": msgspec.to_builtins(self.regressions),
            "gates": [
                {"system": n} | gate for n, each in systems.items() for gate in each["gates"]
            ],
            "systems": systems,
        }


@dataclass(frozen=True, repr=False)
class Batch:
    experiments: list[Experiment]
    inputs: list[Path]  # which no output may replace

    @property
    def passed(self) -> bool:
        return all(report.passed for each in self.experiments for report in each.systems.values())

    def to_dict(self) -> Json:
        return {
            "schema": SCHEMA,
            "version": voxeval.__version__,
            "task": "batch",
            "passed": self.passed,
            "experiments": [experiment.to_dict() for experiment in self.experiments],
        }

    def __repr__(self) -> str:
        return f"<Batch { ({each.name: list(each.ranking()) for each in self.experiments}) }>"

    def to_frame(self) -> "DataFrame":
        from pandas import concat

        frames = {(e.name, n): r.to_frame() for e in self.experiments for n, r in e.systems.items()}
        return concat(frames, names=["experiment", "system"])


def score_batch(
    *configs: PathLike,
    run: bool = False,
    force: bool = False,
    systems: Collection[str] = (),
    groups: Collection[str] = (),
    pictures: bool = False,
    anonymize: bool = False,
    jobs: int | None = 1,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Batch:
    """Score the systems of each TOML config, or only the `systems` and `groups` named.

    With `run`, their commands make the outputs that are missing or out of date; with `force`, all.
    """
    if force and not run:
        raise InputError("--force remakes outputs, so it needs --run")
    workers = Workers(jobs, executor, progress)
    views = {"pictures": pictures, "anonymize": anonymize}
    plans = [make_plan(resolve(path), views) for path in configs]
    systems, groups = ([names] if isinstance(names, str) else names for names in (systems, groups))
    selections = _select(plans, systems, groups)
    work = [(plan, name, sessions) for plan, names, sessions in selections for name in names]
    if run:
        for plan, name, sessions in work:
            outputs.check_runnable(plan, name, sessions, plans)
    # Stored outputs come first, so that a wrong path does not wait for hours of commands.
    work.sort(key=lambda item: item[0].config.systems[item[1]].command is not None)
    found = {
        (plan, name): outputs.collect(plan, name, own, run, force, workers)
        for plan, name, own in work
    }
    reports = {}
    for plan, name, sessions in work:
        rivals = (h for key in found if key[0] is plan for h in found[key].hypotheses.values())
        reports[plan, name] = _report(plan, name, sessions, found[plan, name], workers, rivals)
    inputs = [path for report in reports.values() for path in report.inputs]
    for plan in plans:
        unscored = (name for name in plan.config.systems if (plan, name) not in reports)
        inputs += plan.inputs + [path for name in unscored for path in outputs.files_of(plan, name)]
    chosen = ((plan, {n: reports[plan, n] for n in names}) for plan, names, _ in selections)
    return Batch([_experiment(*each) for each in chosen], list(dict.fromkeys(inputs)))


def _select(
    plans: Sequence[Plan], systems: Collection[str], groups: Collection[str]
) -> list[tuple[Plan, list[str], list[Session[Any]]]]:
    """Each config's part in the choice. A name need only be in one of the configs."""
    known_systems = dict.fromkeys(name for plan in plans for name in plan.config.systems)
    known_groups = dict.fromkeys(s.group for plan in plans for s in plan.sessions if s.group)
    for what, chosen, known in (
        ("system", systems, known_systems),
        ("group", groups, known_groups),
    ):
        for name in chosen:
            if name not in known:
                raise unknown(what, name, known)
    selections = []
    for plan in plans:
        names = [name for name in plan.config.systems if not systems or name in systems]
        sessions = [session for session in plan.sessions if not groups or session.group in groups]
        if names and sessions:
            selections.append((plan, names, sessions))
    if not selections:
        raise InputError("no config has both a chosen system and a chosen group")
    return selections


def _report(
    plan: Plan,
    name: str,
    sessions: list[Session[Any]],
    output: outputs.Output,
    workers: Workers,
    rivals: Iterable[Any],
) -> Report:
    task, inputs = plan.task, plan.inputs + output.paths
    report = evaluate(
        task, sessions, output.hypotheses, workers, plan.notes + output.notes, inputs, rivals
    )
    rows = dict(zip((session.id for session in sessions), report.rows, strict=True))
    notes = gather((rows[id].id, n) for id, own in output.session_notes.items() for n in own)
    report.notes += [note.without_quote() for note in notes] if task.anonymize else notes
    for id, seconds in output.seconds.items():
        rows[id].facts["run_seconds"] = seconds
    if failed := [row.id for id, row in rows.items() if id in output.failed]:
        reason = f"the command failed on {a_few(failed, 10)}"
        report.checks.append(Check(False, reason, {"metric": None, "failed_sessions": failed}))
    if left_out := len(plan.sessions) - len(sessions):
        report.notes.append(Note("Recordings of other groups, in no total or gate here", left_out))
    for gate in plan.config.gates:
        in_scope = gate.group in report.groups if gate.group else report.total.sessions
        if gate.system in (None, name) and in_scope:
            report.checks.append(gates.check(gate, report, task.column(gate.metric)))
    if plan.config.published and report.total.sessions:
        report.published = published.compare(plan.config.published, report.total)
    return report


def _experiment(plan: Plan, reports: dict[str, Report]) -> Experiment:
    baseline = plan.config.baseline or next(iter(plan.config.systems))
    if baseline not in reports:
        baseline = next(iter(reports))
        for report in reports.values() if len(reports) > 1 else ():
            report.notes.append(Note(f"The config's baseline was not chosen; {baseline} stands in"))
    column = plan.task.column(plan.metric)
    others = [name for name in reports if name != baseline]
    return Experiment(
        plan.config.name or plan.path.stem,
        column,
        baseline,
        reports,
        [each for name in others for each in comparison.compare(reports, name, baseline)],
        [
            each
            for name in others
            for each in comparison.regressions(reports, name, baseline, column)
        ],
    )
