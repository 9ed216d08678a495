"""The jobs that need no second side: converting files, and surveying them."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from msgspec import structs

from voxeval.converters.output import write_files
from voxeval.converters.sources import PathLike, load_diarization, speech
from voxeval.converters.writers import writer_for
from voxeval.metrics.survey import survey
from voxeval.model.errors import located
from voxeval.model.notes import Note, counted, gather
from voxeval.model.privacy import aliases, anonymized, name_parts, names_someone
from voxeval.model.recording import Recording


def convert(source: PathLike, output: Path, anonymize: bool = False) -> list[Note]:
    """Write `source` in the format that `output`'s name asks for, and say what changed."""
    write = writer_for(output)
    loaded = load_diarization(source)
    recordings = [speech(recording) for recording in loaded.recordings.values()]
    if anonymize:
        recordings = [_nameless(each, number) for number, each in enumerate(recordings, 1)]
    with located(source):
        text, notes = write(recordings)
    write_files({output: text}, loaded.paths.values())
    clocks = sum(recording.wall_clock for recording in recordings)
    notes += counted("Recordings timed by wall-clock, which the output cannot mark", clocks)
    read = loaded.notes + gather((each.id, note) for each in recordings for note in each.notes)
    return [note.on("Input") for note in read] + notes


def _nameless(recording: Recording, number: int) -> Recording:
    """The words stay, since they are there to be scored, less the speakers' names among them."""
    spoken = {
        part: alias
        for name, alias in aliases(recording, "speaker").items()
        for part in name_parts(name)
        if not part.islower()  # `Zoom user` must not take the word `user` with it
    }
    hidden = anonymized(recording, "speaker")
    if names_someone(recording.id, recording.speakers):
        hidden = replace(hidden, id=f"recording_{number}")
    if not hidden.transcript:
        return hidden
    transcript = [
        structs.replace(
            line, text=re.sub(r"\w+", lambda w: spoken.get(w[0], w[0]), line.text or "")
        )
        for line in hidden.transcript
    ]
    note = Note("speakers' names are replaced in the text too; other personal words stay")
    return replace(hidden, transcript=transcript, notes=[*hidden.notes, note])


def survey_files(*places: PathLike) -> list[dict[str, Any]]:
    """A row for each recording, the most speaker changes first."""
    rows = map(survey, load_diarization(*places).recordings.values())
    return sorted(rows, key=lambda row: (-row["speaker_changes"], row["session_id"]))
