"""Which files of a folder are read, and in what order."""

from glob import has_magic
from pathlib import Path

from voxeval.converters.discovery import PathLike, ending_of, find_files
from voxeval.converters.ids import ZOOM_SAVED_CAPTIONS, id_of
from voxeval.converters.reader import Format
from voxeval.converters.recognition import ENDINGS
from voxeval.converters.refusals import MEDIA_ENDINGS, binary_kind
from voxeval.model.errors import InputError
from voxeval.model.recording import Recording

_ZOOM_CAPTIONS = ".cc.vtt"  # it lies beside the transcript, and names no speakers
# Systems leave these beside their output, also when they fail to write any.
_NEVER_LABELS = {
    *MEDIA_ENDINGS,
    *(".uem", ".log", ".err", ".png", ".jpg", ".svg", ".html", ".npy", ".npz", ".pt", ".ark"),
}
# A file gives way to one of the same id that has a fuller format. Corpora ship RTTM beside their
# other forms, and Whisper writes each result in all its formats. But among references, a text
# beside a JSON file may be its corrected copy, so there the user must choose.
_Endings = dict[str, tuple[str, ...]]
_BESIDE_RTTM: _Endings = dict.fromkeys((".textgrid", ".eaf", ".lab", ".ref"), (".rttm",))
_GIVES_WAY_TO: dict[str, _Endings] = {
    "reference": _BESIDE_RTTM,
    "hypothesis": {
        **_BESIDE_RTTM,
        **dict.fromkeys((".vtt", ".srt", ".csv", ".tsv"), (".json",)),
        **dict.fromkeys((".txt", ".aud"), (".json", ".rttm")),
    },
}


def stored_files(place: PathLike) -> list[Path]:
    """The files that `place` would be read from, if there are any."""
    try:
        paths, named_outright = find_files(place)
    except InputError:
        return []
    return paths if named_outright else sorted_out(place, paths, None)[0]


def sorted_out(
    place: PathLike, paths: list[Path], chosen: Format | None
) -> tuple[list[Path], dict[Path, InputError]]:
    """Of a folder's files, those to read, and why each other that may hold labels is not read."""
    endings = {path: ending_of(path.name) for path in paths}
    present = set(endings.values()) - _NEVER_LABELS
    wanted = {*ENDINGS, *glob_ending(place)}
    if chosen:
        wanted = present.intersection(chosen.endings) or present
    offered, unread = [], {}
    for path, ending in endings.items():
        if ending == ".vtt" and path.name.lower().endswith(_ZOOM_CAPTIONS):
            unread[path] = InputError(f"{path}: names no speakers; use Zoom's .transcript.vtt")
        elif ending in wanted:
            offered.append(path)
        elif ending in present:
            kind = binary_kind(b"", ending) or f"has an unknown ending; try the glob '*{ending}'"
            unread[path] = InputError(f"{path}: {kind}")
    return offered, unread


def glob_ending(place: PathLike) -> list[str]:
    """The ending that a glob such as `*.out` asks for."""
    ending = ending_of(Path(place).name)
    return [ending] if ending and has_magic(str(place)) and not has_magic(ending) else []


def fullest_first(paths: list[Path], side: str) -> tuple[list[Path], list[Path]]:
    """The files that are always read, and those that may only repeat one of them."""
    groups: tuple[list[Path], list[Path]] = [], []
    for path in paths:
        groups[ending_of(path.name) in _GIVES_WAY_TO[side]].append(path)
    return groups


def repeats(paths: list[Path], read: dict[Path, list[Recording]], side: str) -> set[Path]:
    """Those of `paths` whose recording has been read from a fuller file."""
    if not (paths and read):
        return set()
    # An id from a file's name holds only in its folder: each folder may have a `transcript.json`.
    known = {
        (None if recording.id_is_written else path.parent, recording.id, ending_of(path.name))
        for path, recordings in read.items()
        for recording in recordings
        if not recording.is_empty
    }
    return {
        path
        for path in paths
        for ending in _GIVES_WAY_TO[side][ending_of(path.name)]
        if known & {(None, id_of(path), ending), (path.parent, id_of(path), ending)}
    }


def untimed_copies(read: dict[Path, list[Recording]]) -> set[Path]:
    """Zoom and Teams put a transcript without end times beside the one that has them."""
    untimed = {path for path, recordings in read.items() if recordings[0].untimed}
    timed = [path for path in read if ending_of(path.name) in (".vtt", ".srt")] if untimed else []
    known = {(path.parent, id) for path in timed for id in (id_of(path), ZOOM_SAVED_CAPTIONS)}
    return {path for path in untimed if (path.parent, id_of(path)) in known}
