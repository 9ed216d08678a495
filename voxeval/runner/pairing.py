"""Which hypothesis and which UEM go with each reference. Ids match whole, or not at all."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from voxeval.converters.formats import R
from voxeval.converters.sources import Loaded
from voxeval.model.errors import InputError, a_few, quoted
from voxeval.model.notes import Note
from voxeval.model.recording import Recording
from voxeval.model.units import Span
from voxeval.runner.task import Session


def match(
    sessions: Sequence[Session[R]], reference_name: str, hypotheses: Loaded[R]
) -> tuple[dict[str, R], list[Note]]:
    """The hypotheses by session id, and notes on those that belong to no session."""
    found = hypotheses.recordings
    if len(sessions) == len(found) == 1:
        session, only = sessions[0], next(iter(found.values()))
        differ = session.id_among(found) != only.id and all(
            isinstance(side, Recording) and side.id_is_written for side in (session.reference, only)
        )
        note = Note("The two files name different recordings; scored as one", quote=only.id)
        return {session.id: only}, [note] if differ else []
    ids = {s.id: s.id_among(found) for s in sessions}
    matched = {id: found[theirs] for id, theirs in ids.items() if theirs in found}
    if not matched:
        raise InputError(
            f"no recording id in common: {reference_name} has {a_few(map(quoted, ids))}, and "
            f"{hypotheses.name} has {a_few(map(quoted, found))}; give both sides the same ids"
        )
    used = set(ids.values())
    spare = tuple(id for id in found if id not in used)
    note = Note("Hypotheses with no reference, not scored", len(spare), quote=a_few(spare))
    return matched, [note] if spare else []


def only_recording(loaded: Loaded[R], id: str | None) -> R:
    """The recording that a session's own file holds, under the session's id."""
    found = loaded.recordings
    if id in found:
        return found[id]
    if len(found) > 1:
        raise InputError(
            f"{loaded.name}: holds {len(found)} recordings ({a_few(found)}), none of them with the "
            "session's id; give the session one of those ids, or a file of its own"
        )
    recording = next(iter(found.values()))
    return replace(recording, id=id or recording.id)


def with_uem(
    sessions: Sequence[Session[R]], spans: Mapping[str, list[Span]], name: object
) -> list[Session[R]]:
    ids = [session.id_among(spans) for session in sessions]
    if lacking := [id for id in ids if id not in spans]:
        raise InputError(
            f"{name}: has no span for {a_few(map(quoted, lacking))}; "
            "a UEM must list every reference recording"
        )
    return [replace(session, uem=spans[id]) for session, id in zip(sessions, ids, strict=True)]
