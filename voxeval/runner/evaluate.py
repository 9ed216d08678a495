"""Score one system's hypotheses against the sessions, whichever the task."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from msgspec import structs, to_builtins

from voxeval.converters.formats import R
from voxeval.model.notes import Note, gather
from voxeval.model.privacy import public_ids
from voxeval.runner.result import Report, Row, Totals
from voxeval.runner.task import Session, Task
from voxeval.runner.workers import Workers


def evaluate(
    task: Task[R],
    sessions: Sequence[Session[R]],
    hypotheses: Mapping[str, R],
    workers: Workers,
    notes: Iterable[Note] = (),
    inputs: Iterable[Path] = (),
    rivals: Iterable[R] = (),
) -> Report:
    """`rivals` are other systems' hypotheses, whose names must hide the same ids as this one's."""
    ids = [session.id for session in sessions]
    pairs = list(zip(sessions, task.complete(hypotheses, ids), strict=True))
    if task.anonymize:
        known: Iterable[R] = chain((s.reference for s in sessions), hypotheses.values(), rivals)
        shown = public_ids(dict.fromkeys(ids), (n for each in known for n in task.names(each)))
        pairs = [(replace(s, reference=replace(s.reference, id=shown[s.id])), h) for s, h in pairs]
    rows: list[Row] = workers.map(task.score, pairs, [task.cost(*pair) for pair in pairs])
    for row, session in zip(rows, sessions, strict=True):
        if task.details:
            row.facts |= to_builtins(row.worst)
        _add_session(row, session, task.anonymize)
        if session.id not in hypotheses:
            row.notes.append(Note("Recordings with no hypothesis, scored as all missed", 1))
    if any("wer" in row.scores for row in rows):
        for row in rows:
            if "wer" not in row.scores:
                row.notes.append(Note("Recordings without text, left out of the word scores", 1))

    columns = [c for c in task.columns() if any(c.name in row.scores for row in rows)]
    groups = dict.fromkeys(row.group for row in rows if row.group)
    notes = [*notes, *gather((row.id, note) for row in rows for note in row.notes)]
    settings = {"engine": task.engine, **task.settings(rows)}
    settings["uem"] = any(session.uem is not None for session in sessions)
    return Report(
        task.name,
        settings,
        columns,
        rows,
        Totals.pool([row for row in rows if not row.separate], columns),
        {name: Totals.pool([row for row in rows if row.group == name], columns) for name in groups},
        [note.without_quote() for note in notes] if task.anonymize else notes,
        [*inputs, *(session.audio for session in sessions if session.audio)],
    )


def _add_session(row: Row, session: Session[R], anonymize: bool) -> None:
    row.group, row.separate = session.group, session.separate
    if session.group:
        row.facts["group"] = session.group
    if session.separate:
        row.facts["separate"] = True
        row.notes.append(Note("Recordings reported separately, outside the total", 1))
    if session.count_is_lower_bound:
        row.notes.append(Note("Reference: the speaker count is only a lower bound"))
    if session.paths:
        row.facts |= {key: None if anonymize else str(path) for key, path in session.paths.items()}
    if anonymize:
        return
    if session.notes and row.failure_modes:
        row.failure_modes = structs.replace(row.failure_modes, notes=list(session.notes))
    if session.audio and row.picture is not None:
        row.picture["audio"] = session.audio.absolute().as_uri()
