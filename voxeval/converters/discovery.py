"""From what a user names (a file, a folder or a glob) to files."""

import glob
import os
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import TypeAlias

from voxeval.model.errors import InputError, quoted

PathLike: TypeAlias = str | os.PathLike[str]

_ZOOM_CAPTIONS = ".cc.vtt"  # it lies beside the transcript, and names no speakers


def resolve(path: PathLike, folder: Path = Path()) -> Path:
    """A path as a manifest or config writes it: from that file's folder, with `~` expanded."""
    if "\0" in os.fspath(path):
        raise InputError(f"the path {quoted(os.fspath(path))} holds a NUL character; remove it")
    return folder / os.path.expanduser(path)  # noqa: PTH111 (pathlib raises on `~nobody`)


def find_files(place: PathLike, endings: Collection[str]) -> Iterator[tuple[Path, bool]]:
    """Each file, and whether the user named it or it was only found in a folder or by a glob."""
    if not os.fspath(place):
        raise InputError("a path is empty; name a file, a folder or a glob")
    path = resolve(place)
    if os.path.isdir(path):  # noqa: PTH112 (pathlib raises on a name that is too long)
        found = list(_walk(path))
    elif os.path.lexists(path) or not glob.has_magic(str(path)):
        yield path, True
        return
    else:
        found = []
        for match in map(Path, glob.glob(_pattern(path), recursive=True)):  # noqa: PTH207
            found += _walk(match) if match.is_dir() else [match]
        if not found:
            raise InputError(f"{path}: no file has that name or matches it as a glob")
        if path.suffix and not glob.has_magic(path.suffix):
            endings = {*endings, path.suffix.lower()}
    for file in sorted(set(found)):
        if file.suffix.lower() in endings and not file.name.lower().endswith(_ZOOM_CAPTIONS):
            yield file, False


def _pattern(path: Path) -> str:
    """The path as a glob, in which a folder that exists (`calls [2024]`) stands for itself."""
    folder = next((parent for parent in path.parents if os.path.isdir(parent)), Path())  # noqa: PTH112
    return str(Path(glob.escape(str(folder)), path.relative_to(folder)))


def _walk(folder: Path) -> Iterator[Path]:
    """Every file below `folder`, through links, leaving out hidden files and folders."""

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename}: cannot be read ({error.strerror})")

    seen = set()
    for root, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        real = os.path.realpath(root)
        folders[:] = [] if real in seen else sorted(f for f in folders if not f.startswith("."))
        if real not in seen:
            seen.add(real)
            yield from (Path(root, name) for name in names if not name.startswith((".", "~$")))
