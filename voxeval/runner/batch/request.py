"""Turn configs into a study: choose systems and groups, and get each system's output."""

from collections.abc import Collection, Sequence
from pathlib import Path

from msgspec import Struct

from voxeval.model.errors import InputError, located, unknown
from voxeval.model.notes import Note
from voxeval.runner import selection
from voxeval.runner.batch import systems
from voxeval.runner.batch.plan import Plan, check_plan, make_plan
from voxeval.runner.gates import Gate
from voxeval.runner.study import Corpus, Study
from voxeval.runner.workers import Workers


class Request(Struct, frozen=True):
    """What `score_batch` was asked for, besides the configs."""

    run: bool
    force: bool
    systems: Collection[str]
    groups: Collection[str]
    metric: str | None
    max_regression: float | None
    pictures: bool
    anonymize: bool


def study_of(paths: Sequence[Path], request: Request, workers: Workers) -> Study:
    if not paths:
        raise InputError("name at least one config")
    if request.force and not request.run:
        raise InputError("--force remakes outputs, so it needs --run")
    plans = [_plan(path, request) for path in paths]
    _name_apart(plans)
    work = _chosen(plans, request)
    if request.run:
        for plan, name in work:
            systems.check_runnable(plan, name, plans)
    # Stored outputs come first, so that a wrong path does not wait for hours of commands.
    stored_first = sorted(
        work, key=lambda item: item[0].config.systems[item[1]].command is not None
    )
    found = {
        (plan, name): systems.collect(plan, name, request.run, request.force, workers)
        for plan, name in stored_first
    }
    unscored = [(p, name) for p in plans for name in p.config.systems if (p, name) not in found]
    inputs = [path for plan in plans for path in plan.corpus.inputs]
    inputs += [path for plan, name in unscored for path in systems.files_of(plan, name)]
    for plan, name in work:
        plan.corpus.systems[name] = found[plan, name]
        plan.corpus.inputs = inputs
    return [_finished(plan) for plan in plans if plan.corpus.systems]


def _plan(path: Path, request: Request) -> Plan:
    views = {"pictures": request.pictures, "anonymize": request.anonymize}
    plan = make_plan(path, views, may_import=request.run)
    plan.corpus.metric = request.metric or plan.corpus.metric
    if request.max_regression is not None:
        plan.corpus.gates.append(Gate(max_regression=request.max_regression))
    with located(path):
        check_plan(plan)
    return plan


def _name_apart(plans: Sequence[Plan]) -> None:
    """Configs with one name, such as `ami/c.toml` and `icsi/c.toml`, go by their folders too."""
    names = [plan.corpus.name for plan in plans]
    for plan in plans:
        if names.count(plan.corpus.name) > 1:
            plan.corpus.name = f"{plan.path.absolute().parent.name}/{plan.path.stem}"
    if len({plan.corpus.name for plan in plans}) < len(plans):
        raise InputError("two configs have the same name; give each its own `name`")


def _chosen(plans: Sequence[Plan], request: Request) -> list[tuple[Plan, str]]:
    """The systems to score. A chosen name need only be in one of the configs."""
    known_systems = dict.fromkeys(name for plan in plans for name in plan.config.systems)
    known_groups = dict.fromkeys(s.group for p in plans for s in p.corpus.sessions if s.group)
    for what, names, known in (
        ("system", request.systems, known_systems),
        ("group", request.groups, known_groups),
    ):
        for name in names:
            if name not in known:
                raise unknown(what, name, known)
    for plan in plans if request.groups else ():
        _keep_groups(plan.corpus, request.groups)
    work = [
        (plan, name)
        for plan in plans
        for name in plan.config.systems
        if plan.corpus.sessions and (not request.systems or name in request.systems)
    ]
    if not work:
        raise InputError("no config has both a chosen system and a chosen group")
    return work


def _keep_groups(corpus: Corpus, groups: Collection[str]) -> None:
    kept = [session for session in corpus.sessions if session.group in groups]
    if left_out := len(corpus.sessions) - len(kept):
        corpus.notes.append(Note("Recordings of other groups, in no total or gate here", left_out))
    corpus.sessions, corpus.left_out = kept, corpus.left_out + left_out


def _finished(plan: Plan) -> Corpus:
    corpus = plan.corpus
    with located(plan.path):
        selection.keep_paired(corpus)
    if corpus.baseline not in corpus.systems:
        if any(gate.max_regression is not None for gate in corpus.gates):
            raise InputError(
                f"a gate on regression needs the baseline; add --system {corpus.baseline}"
            )
        corpus.baseline = next(iter(corpus.systems))
        if len(corpus.systems) > 1:
            text = f"The config's baseline was not chosen; {corpus.baseline} stands in"
            corpus.notes.append(Note(text))
    return corpus
