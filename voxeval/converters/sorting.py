"""Which files of a folder are read, and in what order."""

from collections import defaultdict
from glob import has_magic
from pathlib import Path

from voxeval.converters.discovery import PathLike, ending_of, find_files
from voxeval.converters.ids import id_of
from voxeval.converters.reader import Format
from voxeval.converters.recognition import ENDINGS, VAGUE_ENDINGS
from voxeval.converters.refusals import MEDIA_ENDINGS, binary_kind
from voxeval.model.errors import InputError
from voxeval.model.recording import Recording

_ZOOM_CAPTIONS = ".cc.vtt"  # it lies beside the transcript, and names no speakers
# Systems leave these beside their output, also when they fail to write any.
_NEVER_LABELS = {
    *MEDIA_ENDINGS,
    *(".uem", ".log", ".err", ".png", ".jpg", ".svg", ".html", ".npy", ".npz", ".pt", ".ark"),
}
_PLAIN_TEXT = (*VAGUE_ENDINGS, ".lab", ".ref", ".aud")
# Whisper writes each result in all its formats, and corpora ship RTTM beside its TextGrids.
_GIVES_WAY_TO = {
    **dict.fromkeys((".vtt", ".srt", ".csv", ".tsv"), ".json"),
    **dict.fromkeys((".textgrid", ".eaf"), ".rttm"),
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


def fullest_first(paths: list[Path]) -> list[list[Path]]:
    """The files in groups. A file of a later group may only repeat one of an earlier group."""
    groups = defaultdict(list)
    for path in paths:
        ending = ending_of(path.name)
        groups[2 if ending in _PLAIN_TEXT else 1 if ending in _GIVES_WAY_TO else 0].append(path)
    return [groups[rank] for rank in sorted(groups)]


def repeats(paths: list[Path], read: dict[Path, list[Recording]]) -> set[Path]:
    """Those of `paths` whose recording has been read from a fuller file."""
    if not read:
        return set()
    endings = defaultdict(set)  # by folder and id; an id written in a file holds in any folder
    for path, recordings in read.items():
        for each in recordings:
            if not each.is_empty:
                folder = None if each.id_is_written else path.parent
                endings[folder, each.id].add(ending_of(path.name))
    found = set()
    for path in paths:
        id, ending = id_of(path), ending_of(path.name)
        others = endings[path.parent, id] | endings[None, id]
        if others and (ending in _PLAIN_TEXT or _GIVES_WAY_TO[ending] in others):
            found.add(path)
    return found
