"""From what a user names (a file, a folder or a glob) to files, and from their names to ids."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeAlias

from voxeval.converters.parsing.values import clean_name
from voxeval.model.errors import InputError, quoted

PathLike: TypeAlias = str | os.PathLike[str]

_NOT_OF_THE_ID = re.compile(
    r"((^|\.)transcript\.vtt|\.cc\.vtt|(^|-)events\.jsonl|(^|-)reference\.json|\.seglst\.jsonl?"
    r"|\.(vtt|srt|rttm|jsonl?|[ct]sv))(\.txt)?$"  # Notepad adds `.txt` to a name
    r"|\.[^.]*$",
    re.IGNORECASE,
)
_EMPTY_NAMES = ("transcript", "diarization", "output", "result", "meeting_saved_closed_caption")


def resolve(path: PathLike, folder: Path = Path()) -> Path:
    """A path as a manifest or config writes it: from that file's folder, with `~` expanded."""
    if "\0" in os.fspath(path):
        raise InputError(f"the path {quoted(os.fspath(path))} holds a NUL character; remove it")
    return folder / os.path.expanduser(path)  # noqa: PTH111 (pathlib raises on `~nobody`)


def find_files(place: PathLike) -> tuple[list[Path], bool]:
    """The files, and whether the user named just that one, rather than a folder or a glob."""
    if not os.fspath(place):
        raise InputError("a path is empty; name a file, a folder or a glob")
    path = resolve(place)
    if os.path.isdir(path):  # noqa: PTH112 (pathlib raises on a name that is too long)
        return list(_walk(path)), False
    if os.path.lexists(path) or not glob.has_magic(str(path)):
        return [path], True
    found: list[Path] = []
    for match in map(Path, sorted(glob.glob(_pattern(path), recursive=True))):  # noqa: PTH207
        found += _walk(match) if match.is_dir() else [match]
    if not found:
        raise InputError(f"{path}: no file has that name or matches it as a glob")
    return list(dict.fromkeys(found)), False


def ending_of(name: str) -> str:
    """`.rttm` for `a.RTTM` and for `a.rttm.gz`."""
    stem, dot, ending = name.lower().removesuffix(".gz").rpartition(".")
    return dot + ending if stem else ""


def id_of(path: Path) -> str:
    """A file's name without its format's ending. A bare `transcript.vtt` goes by its folder."""
    name = path.name[:-3] if path.name.lower().endswith(".gz") else path.name
    return clean_name(_NOT_OF_THE_ID.sub("", name) or path.absolute().parent.name)


def folder_ids(paths: Sequence[Path], top: Path) -> dict[Path, str]:
    """For files that all have one name, the nearest folders whose names tell them apart.

    A single file goes by its folder if that lies below `top`, and its own name says nothing.
    """
    if len(paths) == 1 and top in paths[0].parent.parents and id_of(paths[0]) in _EMPTY_NAMES:
        return {paths[0]: clean_name(paths[0].parent.name)}
    if len(paths) > 1 and all(path.name == paths[0].name for path in paths):
        for names in zip(*(reversed(path.absolute().parts) for path in paths), strict=False):
            if len(set(names)) > 1:
                return dict(zip(paths, map(clean_name, names), strict=True))
    return {}


def ids_with_folders(paths: Sequence[Path]) -> dict[Path, str]:
    """Such as `FCJF0_SA1`, if names repeat as in TIMIT, where every speaker's folder has an SA1."""
    if len({path.name for path in paths}) == len(paths):
        return {}
    return {path: f"{clean_name(path.absolute().parent.name)}_{id_of(path)}" for path in paths}


def _pattern(path: Path) -> str:
    """The path as a glob, in which a folder that exists (`calls [2024]`) stands for itself."""
    folder = next((parent for parent in path.parents if os.path.isdir(parent)), Path())  # noqa: PTH112
    return str(Path(glob.escape(str(folder)), path.relative_to(folder)))


def _walk(folder: Path) -> Iterator[Path]:
    """Every file below `folder`, in order and through links, without hidden files and folders."""

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename}: cannot be read ({error.strerror})")

    seen = set()
    for root, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        real = os.path.realpath(root)
        folders[:] = [] if real in seen else sorted(f for f in folders if not f.startswith("."))
        if real not in seen:
            seen.add(real)
            parent = Path(root)
            yield from (parent / name for name in sorted(names) if not name.startswith((".", "~$")))
