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
        files = sorted(islice(_files(path), _MOST_FILES + 1))
        if not 0 < len(files) <= _MOST_FILES:
            return None
        stats = [file.stat() for file in files]
        if sum(stat.st_size for stat in stats) < _LARGE:
            return Checksum(_content(path, files))
        facts = [(stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for stat in stats]
        stamp = _hash((facts, _names(path, files)))
        if earlier and earlier.stamp == stamp:
            return earlier
        return Checksum(_large_content(path, tuple(files), stamp), stamp)
    except (OSError, ValueError):  # most arguments are no paths at all
        return None


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _files(path: Path) -> Iterator[Path]:
    if path.is_file():
        yield path
    for root, folders, names in os.walk(path):
        folders[:] = [name for name in folders if not name.startswith((".", "__pycache__"))]
        shown = (Path(root, name) for name in names if not name.startswith("."))
        yield from filter(Path.is_file, shown)


def _content(path: Path, files: list[Path]) -> str:
    if files == [path]:
        return sha256(path)
    return _hash((_names(path, files), list(map(sha256, files))))


@lru_cache(maxsize=1024)
def _large_content(path: Path, files: tuple[Path, ...], stamp: str) -> str:
    """Every session's command names the same model."""
    return _content(path, list(files))


def _names(path: Path, files: list[Path]) -> list[str]:
    return [file.relative_to(path).as_posix() for file in files]


def _hash(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()
