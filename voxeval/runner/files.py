"""The jobs that need no second side: converting files, and surveying them."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from msgspec import structs

from voxeval.converters.output import write_files
from voxeval.converters.sources import PathLike, load_diarization, load_speech
from voxeval.converters.writers import writer_for
from voxeval.metrics.survey import survey
from voxeval.model.errors import located
from voxeval.model.notes import Note, counted, gather
from voxeval.model.privacy import aliases, anonymized, name_hider, public_ids
from voxeval.model.recording import Recording


def convert(source: PathLike, output: Path, anonymize: bool = False) -> list[Note]:
    """Write `source` in the format that `output`'s name asks for, and say what changed."""
    write = writer_for(output)
    loaded = load_speech(source)
    recordings = list(loaded.recordings.values())
    if anonymize:
        ids = public_ids(loaded.recordings, (name for each in recordings for name in _names(each)))
        recordings = [_nameless(each, ids[each.id]) for each in recordings]
    with located(source):
        text, notes = write(recordings)
    write_files({output: text}, loaded.paths.values())
    clocks = sum(recording.wall_clock for recording in recordings)
    notes += counted("Recordings timed by wall-clock, which the output cannot mark", clocks)
    read = loaded.notes + gather((each.id, note) for each in recordings for note in each.notes)
    return [note.on("Input") for note in read] + notes


def _names(recording: Recording) -> dict[str, str]:
    return dict.fromkeys(recording.other_names, "someone") | aliases(recording, "speaker")


def _nameless(recording: Recording, id: str) -> Recording:
    """The words stay, since they are there to be scored, less the speakers' names among them."""
    hidden = replace(anonymized(recording, "speaker"), id=id)
    if not hidden.transcript:
        return hidden
    hide = name_hider(_names(recording))
    transcript = [structs.replace(line, text=hide(line.text or "")) for line in hidden.transcript]
    note = Note("speakers' names are replaced in the text too; other personal words stay")
    return replace(hidden, transcript=transcript, notes=[*hidden.notes, note])


def survey_files(*places: PathLike) -> list[dict[str, Any]]:
    """A row for each recording, the most speaker changes first."""
    rows = map(survey, load_diarization(*places).recordings.values())
    return sorted(rows, key=lambda row: (-row["speaker_changes"], row["session_id"]))
