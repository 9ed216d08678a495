"""Read one side of an evaluation: every file that a user names, as recordings by id."""

import os
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from msgspec import Struct
from msgspec.structs import replace

from voxeval.converters.discovery import PathLike, ending_of, find_files, resolve
from voxeval.converters.formats import uem
from voxeval.converters.ids import folder_ids, id_of, short_id
from voxeval.converters.recognition import VAGUE_ENDINGS, format_named
from voxeval.converters.side_files import Files
from voxeval.converters.sorting import glob_ending, sorted_out
from voxeval.converters.source import Source
from voxeval.model.errors import InputError, UnknownFormatError, a_few, located, quoted
from voxeval.model.notes import Note
from voxeval.model.options import ALIGNMENT, Options
from voxeval.model.recording import Recording
from voxeval.model.units import Span

if TYPE_CHECKING:
    from pyannote.core import Annotation

Side = Literal["reference", "hypothesis"]

_PLACEHOLDER_IDS = "<NA>", "waveform"  # what pyannote writes for audio that has no name


class Loaded(Struct):
    """One side of an evaluation.

    Attributes:
        name: What the user called it, for messages.
        paths: The file of each recording.
        passed_over: Why a file in a folder was not read, by the id that it would have had.
        named_outright: It is one file or one object, and not a folder, a glob or a dict.
    """

    name: str
    recordings: dict[str, Recording] = {}
    paths: dict[str, Path] = {}
    notes: list[Note] = []
    passed_over: dict[str, InputError] = {}
    named_outright: bool = False

    def add(self, recording: Recording, path: Path) -> None:
        if known := self.recordings.get(recording.id):
            if known.is_empty and recording.is_empty and path.suffix != self.paths[known.id].suffix:
                return  # Whisper writes silence in all its formats too
            raise InputError(
                f"{self.paths[recording.id]} and {path} both give the recording "
                f"{quoted(recording.id)}; keep one, or choose with a glob such as '*.rttm'"
            )
        self.recordings[recording.id], self.paths[recording.id] = recording, path


def load(place: PathLike, options: Options, side: Side = "reference") -> Loaded:
    """Read a file, folder or glob of any format that the options' task can score."""
    paths, named_outright = find_files(place)
    if options.task == ALIGNMENT and not named_outright:
        from voxeval.converters.aligners.folders import wanted_files

        paths = wanted_files(paths, options)
    loaded = Loaded(os.fspath(place), named_outright=named_outright)
    name = options.reference_format if side == "reference" else options.hypothesis_format
    chosen = format_named(name, options.task) if name else None
    offered, unread = (paths, {}) if named_outright else sorted_out(place, paths, chosen)
    files = Files(options, chosen, side)
    files.read(offered, named_outright)
    if named_outright and files.unread:
        raise files.unread[paths[0]]
    found, unread = files.recordings, unread | files.unread
    notable = [
        path for path in offered if path in unread and ending_of(path.name) not in VAGUE_ENDINGS
    ]
    if not found:
        example = "".join(f" ({unread[path]})" for path in [*notable, *unread][:1])
        raise UnknownFormatError(f"{loaded.name}: holds no file of a known format{example}")
    _add_by_id(loaded, found, unread, options)
    loaded.recordings = with_tiers(loaded.recordings, options, side)
    loaded.notes += [Note(text, count) for text, count in files.notes.items()]
    loaded.notes += _note_on(notable, "files of no known format passed over")
    repeated = sorted(files.repeated)
    loaded.notes += _note_on(repeated, "files passed over for a fuller one of the same recording")
    return loaded


def _note_on(paths: list[Path], text: str) -> list[Note]:
    return [Note(text, len(paths), quote=a_few(path.name for path in paths))] if paths else []


def _add_by_id(
    loaded: Loaded,
    found: dict[Path, list[Recording]],
    unread: dict[Path, InputError],
    options: Options,
) -> None:
    names = {path.name for path in found} if unread else set()
    paths = [*found, *(path for path in unread if path.name in names)]
    folders = folder_ids(paths, resolve(loaded.name), options)
    whole_ids: dict[str, str] = {}
    for path, recordings in found.items():
        origin = str(path)
        for recording in recordings:
            id = recording.id
            if id in _PLACEHOLDER_IDS and len(recordings) == 1 and len(found) > 1:
                id = folders.get(path) or id_of(path)
            elif folders and not recording.id_is_written:
                id = folders[path]
            short = short_id(id, options)
            if options.id_pattern and whole_ids.setdefault(short, id) != id:
                raise InputError(
                    f"--id-pattern makes {quoted(short)} of both {quoted(whole_ids[short])} and "
                    f"{quoted(id)}; let it keep what tells them apart"
                )
            loaded.add(replace(recording, id=short, origin=origin), path)
    for path, error in unread.items():
        loaded.passed_over.setdefault(short_id(folders.get(path) or id_of(path), options), error)


def with_tiers(found: dict[str, Recording], options: Options, side: Side) -> dict[str, Recording]:
    """For forced alignment, give each recording the tier that is scored."""
    if options.task != ALIGNMENT:
        return found
    from voxeval.converters.aligners.completion import completed

    return completed(found, options, side == "reference")


def load_uem(place: PathLike, options: Options) -> tuple[dict[str, list[Span]], list[Path]]:
    """The spans to score in each recording, and the files that gave them."""
    spans: dict[str, list[Span]] = defaultdict(list)
    paths, named_outright = find_files(place)
    if not named_outright:
        endings = {".uem", *glob_ending(place)}
        paths = [path for path in paths if ending_of(path.name) in endings]
    for path in paths:
        with located(path):
            found = uem.read(Source.read(path, options))
        for id, own in found.items():
            spans[short_id(id, options)] += own
    return dict(spans), paths


def load_speech(place: PathLike, options: Options | None = None) -> Loaded:
    """Any known format outside an evaluation, where a caption without a name is nobody's turn."""
    options = options or Options()
    try:
        loaded = load(place, options)
    except UnknownFormatError as error:
        try:
            loaded = load(place, replace(options, task=ALIGNMENT))
        except UnknownFormatError:
            raise error from None
        loaded.recordings |= {id: r.with_items_as_turns() for id, r in loaded.recordings.items()}
    refuse_untimed(loaded)
    loaded.recordings |= {id: r.as_reference() for id, r in loaded.recordings.items() if r.captions}
    return loaded


def refuse_untimed(loaded: Loaded) -> None:
    """For a job that would pass on, or describe, times that the file does not give."""
    for id, recording in loaded.recordings.items():
        if recording.untimed:
            raise InputError(
                f"{loaded.paths[id]}: gives no end times, so it serves only to score words; "
                "use the meeting's .vtt transcript"
            )


def load_annotations(path: PathLike) -> "dict[str, Annotation]":
    """Read a file, folder or glob of any known format as `{recording id: Annotation}`.

    Gold alignment rows and aligned tokens are labelled by character range, as in `0-82`.
    """
    return {id: found.to_annotation() for id, found in load_speech(path).recordings.items()}
