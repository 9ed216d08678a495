"""Which files an output may not replace: those that a run reads, and labels that lie among them."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from voxeval.converters.discovery import glob_matches, is_glob, split_glob
from voxeval.converters.sorting import stored_files
from voxeval.model.errors import InputError

_NEVER_LABELS = (".html", ".md", ".tex")
# How the JSON and CSV reports of every release begin.
_REPORT = re.compile(
    rb'\{\s*"schema": \d+,\s*"version": "[^"]*",\s*"task": '
    rb"|(experiment,system,)?session_id,(?=.*\brow\b)(?=.*\bpassed,settings\b)"
)


def check_replaceable(path: Path, inputs: Iterable[Path]) -> None:
    """Refuse an output that would destroy something. `inputs` are files, folders and globs."""
    if not os.path.exists(path):  # noqa: PTH110 (pathlib raises on a name that is too long)
        return
    remedy = "choose another name for the output"
    if not path.is_file():
        raise InputError(f"{path}: is not an ordinary file; {remedy}")
    places = list(dict.fromkeys(inputs))
    if _is_among(path, places):
        raise InputError(f"{path}: is an input of this run; {remedy}")
    if _may_be_labels(path) and any(_lies_in(path, place) for place in places):
        raise InputError(f"{path}: is an input folder's file, which may hold labels; {remedy}")
    if not os.access(path, os.W_OK):
        raise InputError(f"{path}: is read-only; {remedy}")


def _is_among(path: Path, others: Iterable[Path]) -> bool:
    return any(os.path.exists(other) and path.samefile(other) for other in others)  # noqa: PTH110


def _may_be_labels(path: Path) -> bool:
    real = path.resolve()
    if real.suffix.lower() in _NEVER_LABELS:
        return False
    with real.open("rb") as file:
        return not _REPORT.match(file.read(1 << 16))


def _lies_in(path: Path, place: Path) -> bool:
    """Whether it is below a folder that is read, or beside what a glob looks for."""
    if os.path.isfile(place):  # noqa: PTH113
        return False
    real, folders = path.resolve(), [place]
    if is_glob(place):
        folder, pattern = split_glob(place)
        if _is_among(real.parent, [folder, *glob_matches(folder, pattern.parent)]):
            return True
        folders = list(filter(Path.is_dir, glob_matches(folder, pattern)))
    is_below = any(_is_among(parent, folders) for parent in real.parents)
    return is_below or _is_among(path, stored_files(place))  # a link may lead out of the folder
