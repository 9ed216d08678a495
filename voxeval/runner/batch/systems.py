"""Get one system's hypotheses for a plan's sessions, running its command where asked."""

from pathlib import Path

from voxeval.converters.loading import Loaded, stored_files
from voxeval.model.errors import InputError, located, quoted
from voxeval.model.notes import Note
from voxeval.model.options import checked_offset
from voxeval.runner import pairing
from voxeval.runner.batch.config import SESSION, SystemEntry
from voxeval.runner.batch.plan import Plan
from voxeval.runner.commands.job import CommandFailed, Job
from voxeval.runner.inputs import read_side
from voxeval.runner.study import Session, System
from voxeval.runner.workers import Workers

_FOREIGN = Note(
    "Outputs that the command did not make, scored as they are (--force remakes them)", 1
)
_MISNAMED = Note("Outputs that name another session inside, scored by their file name", 1)
_STALE = Note("Outputs of another command or audio, not scored (--run remakes them)", 1)


def check_runnable(plan: Plan, name: str, plans: list[Plan]) -> None:
    """Refuse before anything runs, since a batch may take hours."""
    system = plan.config.systems[name]
    if system.command is None:
        return
    with located(f"{plan.path}: [systems.{name}]"):
        if not system.command or any("\0" in argument for argument in system.command):
            raise InputError("`command` must list a program and its arguments")
        if SESSION not in system.hypothesis and len(plan.sessions) > 1:
            raise InputError(f"`hypothesis` needs {SESSION} in it to name each output")
        if any(
            other.hypothesis == system.hypothesis and other.command != system.command
            for each in plans
            for other in each.config.systems.values()
        ):
            raise InputError("writes to the same `hypothesis` as another system; give each its own")
        inputs = {path.resolve() for path in plan.corpus.inputs}
        inputs |= {session.audio.resolve() for session in plan.sessions if session.audio}
        for session in plan.corpus.sessions:
            if session.audio is None:
                raise InputError(f"the session {quoted(session.id)} has no `audio` to run on")
            # An id may come from a file that someone else wrote.
            if ".." in session.id.replace("\\", "/").split("/") or session.id.startswith("-"):
                raise InputError(f"the id {quoted(session.id)} is unsafe in a path or a command")
            if _path(system, session).resolve() in inputs:
                raise InputError(f"would write over the input {_path(system, session)}")


def collect(plan: Plan, name: str, run: bool, force: bool, workers: Workers) -> System:
    """A system's output for the plan's chosen sessions."""
    system, sessions = plan.config.systems[name], plan.corpus.sessions
    with located(f"{plan.path}: [systems.{name}]"):
        offset = checked_offset(system.offset, plan.config.task)
        if SESSION not in system.hypothesis and not (system.command and len(plan.sessions) == 1):
            output = pairing.match(plan.sessions, plan.references, _load(plan, system.hypothesis))
            output.offset = offset
            return output
        output, ids = System(offset=offset), {session.id for session in plan.sessions}
        for done, session in enumerate(sessions):
            workers.report(f"Running {name}" if run else f"Reading {name}", done, len(sessions))
            path = _path(system, session)
            usable = path.exists()
            if system.command:
                job = Job(system.command, session.id, session.audio, path, plan.path.parent)
                try:
                    usable = _bring_up_to_date(job, plan, output, run, force)
                except KeyboardInterrupt as interrupt:
                    interrupt.add_note(f"while running {name} on {session.id}")
                    raise
            if usable:
                loaded = _load(plan, path)
                output.hypotheses[session.id] = pairing.only_recording(loaded, session.id)
                output.inputs += loaded.paths.values()
                if session.id not in loaded.recordings and not ids.isdisjoint(loaded.recordings):
                    output.session_notes.setdefault(session.id, []).append(_MISNAMED)
        if not output.hypotheses and not output.failed:
            remedy = (
                "make them with --run" if system.command else "check the pattern (it is no glob)"
            )
            raise InputError(f"no session has a current file at {system.hypothesis}; {remedy}")
        return output


def files_of(plan: Plan, name: str) -> list[Path]:
    """A system's stored outputs, which a report must not replace even if it is not scored."""
    places = {_path(plan.config.systems[name], session) for session in plan.sessions}
    return [file for place in places for file in stored_files(place)]


def _load(plan: Plan, place: str | Path) -> Loaded:
    return read_side(place, plan.corpus.options, "hypothesis")


def _path(system: SystemEntry, session: Session) -> Path:
    return Path(system.hypothesis.replace(SESSION, session.id))


def _bring_up_to_date(job: Job, plan: Plan, output: System, run: bool, force: bool) -> bool:
    """Run the job if it needs it, and tell whether its output may be scored."""
    state = job.state()
    notes = output.session_notes.setdefault(job.session, [])
    if run and (force or state in ("absent", "stale")):
        try:
            job.run(lambda path: pairing.only_recording(_load(plan, path), job.session))
        except CommandFailed as failure:
            cause, said = failure.args
            notes.append(Note(f"The command failed, as {cause}", 1, quote=said))
            output.failed.add(job.session)
            return False
        state = "finished"
    if state == "finished":
        output.seconds[job.session] = job.seconds()
    elif state != "absent":
        notes.append(_FOREIGN if state == "foreign" else _STALE)
    return state in ("finished", "foreign")
