"""From what a user names (a file, a folder or a glob) to files."""

import glob
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TypeAlias

from voxeval.model.errors import InputError, quoted

PathLike: TypeAlias = str | os.PathLike[str]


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
    if not is_glob(path):
        return [path], True
    found: list[Path] = []
    for match in sorted(glob_matches(*split_glob(path)), key=str):
        found += _walk(match) if match.is_dir() else [match]
    if not found:
        raise InputError(f"{path}: no file has that name or matches it as a glob")
    return list(dict.fromkeys(found)), False


def ending_of(name: str) -> str:
    """`.rttm` for `a.RTTM` and for `a.rttm.gz`."""
    stem, dot, ending = name.lower().removesuffix(".gz").rpartition(".")
    return dot + ending if stem else ""


def split_glob(place: Path) -> tuple[Path, Path]:
    """The deepest folder that exists, and the pattern below it: `calls [2024]` is no pattern."""
    folder = next((parent for parent in place.parents if os.path.isdir(parent)), Path())  # noqa: PTH112
    return folder, place.relative_to(folder)


def is_glob(place: Path) -> bool:
    return glob.has_magic(str(place)) and not os.path.lexists(place)


def glob_matches(folder: Path, pattern: Path) -> list[Path]:
    names = glob.glob(str(pattern), root_dir=folder, recursive=True)  # noqa: PTH207
    return [folder / name for name in names]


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
