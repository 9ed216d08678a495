"""A config checked and made ready: its task, and its sessions with their references read once."""

import dataclasses
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from math import isfinite
from pathlib import Path
from typing import Any

from voxeval.converters.sources import Loaded, load_uem
from voxeval.converters.values import span
from voxeval.metrics.columns import strictest_der
from voxeval.model.errors import InputError, located, unknown
from voxeval.model.notes import Note
from voxeval.runner import pairing, published
from voxeval.runner.alignment import ForcedAlignment
from voxeval.runner.config import Config, SessionEntry, read_config
from voxeval.runner.diarization import Diarization
from voxeval.runner.gates import Gate
from voxeval.runner.task import Session, Task

SESSION = "{session}"


@dataclass(eq=False)
class Plan:
    path: Path
    config: Config
    task: Task[Any]
    inputs: list[Path]
    sessions: list[Session[Any]] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)

    @property
    def metric(self) -> str:
        """What systems are ranked by."""
        return self.config.metric or strictest_der(self.task.columns()).name


def make_plan(path: Path, view_options: dict[str, Any]) -> Plan:
    config, inputs = read_config(path)
    with located(path):
        plan = Plan(path, config, _task(config, view_options), inputs)
        plan.sessions = _sessions(plan)
        _check(plan)
    return plan


def _task(config: Config, view_options: dict[str, Any]) -> Task[Any]:
    kinds: list[type[Task[Any]]] = [Diarization, ForcedAlignment]
    keys = {kind.name: {each.name for each in dataclasses.fields(kind)} for kind in kinds}
    given = {key: getattr(config, key, None) for own in keys.values() for key in own}
    options: dict[str, Any] = {key: value for key, value in given.items() if value is not None}
    misplaced = options.keys() - keys[config.task]
    if config.task == ForcedAlignment.name:
        tables = [config.corpus, *config.sessions.values()]
        misplaced |= {"uem" for table in tables if table and table.uem is not None}
        misplaced |= {"published"} if config.published else set()
    if misplaced:
        raise InputError(f"`{min(misplaced)}` does not apply to the task {config.task}; remove it")
    return next(kind for kind in kinds if kind.name == config.task)(**options, **view_options)


def _sessions(plan: Plan) -> list[Session[Any]]:
    cache: dict[str, Loaded[Any]] = {}

    def load(place: str) -> Loaded[Any]:
        if place not in cache:
            cache[place] = plan.task.load(place)
            plan.inputs += dict.fromkeys(cache[place].paths.values())
            plan.notes += [note.on("Reference") for note in cache[place].notes]
        return cache[place]

    sessions: dict[str, Session[Any]] = {}
    if corpus := plan.config.corpus:
        with located("[corpus]"):
            found = [
                Session(reference, audio=_audio(corpus.audio, id), group=corpus.group)
                for id, reference in sorted(load(corpus.reference).recordings.items())
            ]
            if corpus.audio and SESSION not in corpus.audio and len(found) > 1:
                raise InputError(f"`audio` needs {SESSION} in it to name each recording's file")
            found = _with_uem_file(plan, found, corpus.uem) if corpus.uem else found
            sessions = {session.id: session for session in found}
    for id, entry in plan.config.sessions.items():
        with located(f"[sessions.{id}]"):
            if entry.reference and id in sessions:
                raise InputError("the corpus has this recording too; drop `reference` or rename it")
            if entry.reference:
                loaded = load(entry.reference)
                own_id = id if id in loaded.recordings else next(iter(loaded.recordings))
                sessions[id] = Session(pairing.only_recording(loaded, id), id_in_file=own_id)
            elif id not in sessions:
                raise InputError("needs a `reference`, or the id of a recording of the corpus")
            sessions[id] = _described(plan, sessions[id], entry)
    return list(sessions.values())


def _described(plan: Plan, session: Session[Any], entry: SessionEntry) -> Session[Any]:
    if isinstance(entry.uem, str):
        session = _with_uem_file(plan, [session], entry.uem)[0]
    elif entry.uem is not None:
        spans: list[Any] = entry.uem
        spans = spans if spans and isinstance(spans[0], tuple) else [tuple(spans)]
        if not all(isinstance(each, tuple) and len(each) == 2 for each in spans):
            raise InputError("`uem` must be [start, end], a list of those, or a path")
        session = replace(session, uem=[span(*each) for each in spans])
    return replace(
        session,
        audio=_audio(entry.audio, session.id) or session.audio,
        notes=[entry.notes] if entry.notes else [],
        group=entry.group or session.group,
        separate=entry.separate,
        count_is_lower_bound=entry.speaker_count == "lower-bound",
    )


def _with_uem_file(plan: Plan, sessions: list[Session[Any]], place: str) -> list[Session[Any]]:
    spans, paths = load_uem(place)
    plan.inputs += paths
    return pairing.with_uem(sessions, spans, place)


def _audio(pattern: str | None, id: str) -> Path | None:
    return Path(pattern.replace(SESSION, id)) if pattern else None


def _check(plan: Plan) -> None:
    config = plan.config
    if not config.systems:
        raise InputError("names no system; add a [systems.NAME] table with its `hypothesis`")
    if all(session.separate for session in plan.sessions):
        raise InputError(
            "has nothing to total; add a [corpus], or a session that is not `separate`"
        )
    if config.baseline is not None and config.baseline not in config.systems:
        raise unknown("baseline", config.baseline, config.systems)
    if config.published:
        published.benchmark(config.published)
    if not plan.task.column(plan.metric).better:
        raise InputError(f"`metric`: {plan.metric} is no score to rank systems by")
    groups = {session.group for session in plan.sessions if session.group}
    for number, gate in enumerate(config.gates, 1):
        with located("gate", number):
            _check_gate(plan, gate, groups)


def _check_gate(plan: Plan, gate: Gate, groups: Collection[str]) -> None:
    column = plan.task.column(gate.metric)
    limits = [limit for limit in (gate.min, gate.max) if limit is not None]
    if not limits or not all(map(isfinite, limits)):
        raise InputError("needs a number for `max` or `min`")
    # An error rate can pass 1, but a limit of 10 is a percentage that would pass everything.
    if column.unit == "%" and max(limits) >= 2:
        raise InputError(f"rates are fractions; write {max(limits) / 100:g} for {max(limits):g}%")
    if limits != sorted(limits):
        raise InputError("`min` is above `max`, which nothing can meet")
    if gate.metric.endswith("bias_ms") and len(limits) < 2:
        raise InputError("a bias has a sign, so it needs both `min` and `max`")
    if gate.group is not None and gate.group not in groups:
        raise unknown("group", gate.group, sorted(groups))
    if gate.system is not None and gate.system not in plan.config.systems:
        raise unknown("system", gate.system, plan.config.systems)
