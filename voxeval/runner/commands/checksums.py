"""Tell whether a file or folder has changed, without reading a large one again."""

import hashlib
import os
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path

from msgspec import Struct

_LARGE = 1 << 20  # bytes
_MOST_FILES = 1000  # a folder with more is a data set, and not a model or a program


class Checksum(Struct, frozen=True):
    """`stamp` stands for the sizes and times of large content, which is read only if they move."""

    sha256: str
    stamp: str = ""


EMPTY = Checksum(hashlib.sha256().hexdigest())


def checksum(path: Path, earlier: Checksum | None = None) -> Checksum | None:
    """Of a file, or of all that a folder holds. None if there is nothing to read."""
    try:
        files = dict(islice(_files(path), _MOST_FILES + 1))
        if not files or len(files) > _MOST_FILES:
            return None
        names = tuple(sorted(files))
        if sum(stat.st_size for stat in files.values()) < _LARGE:
            return Checksum(_content(path, names))
        stamp = _hash([(name, *_size_and_times(files[name])) for name in names])
        if earlier and earlier.stamp == stamp:
            return earlier
        return Checksum(_large_content(path, names, stamp), stamp)
    except OSError:
        return None


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _files(path: Path) -> Iterator[tuple[str, os.stat_result]]:
    """Each file's name below the path, which is empty for the path itself."""
    if path.is_file():
        yield "", path.stat()
        return
    for entry in list(os.scandir(path)):
        if entry.name.startswith((".", "__pycache__")):
            continue
        if entry.is_file():
            yield entry.name, entry.stat()
        elif entry.is_dir(follow_symlinks=False):
            yield from ((f"{entry.name}/{name}", stat) for name, stat in _files(Path(entry)))


def _size_and_times(stat: os.stat_result) -> tuple[int, int, int]:
    return stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


def _content(path: Path, names: tuple[str, ...]) -> str:
    if names == ("",):
        return sha256(path)
    return _hash([(name, sha256(path / name)) for name in names])


@lru_cache(maxsize=1024)
def _large_content(path: Path, names: tuple[str, ...], stamp: str) -> str:
    """Read a model once, though every session's command names it. `stamp` is the cache's key."""
    return _content(path, names)


def _hash(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()
