"""Write files whole or not at all, and never over an input."""

import os
import shutil
import uuid
from collections.abc import Iterable, Mapping
from pathlib import Path

from voxeval.model.errors import InputError


def write_files(texts: Mapping[Path, str], inputs: Iterable[Path] = ()) -> None:
    """Write every text beside its path first, and move them into place only when all are there."""
    drafts: dict[Path, Path] = {}
    path = None
    try:
        for path, text in texts.items():
            target = Path(os.path.realpath(path))
            if target.exists():
                _check_replaceable(path, inputs)
            draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
            drafts[draft] = target
            with draft.open("x", encoding="utf-8", errors="replace", newline="") as file:
                if target.exists():
                    shutil.copymode(target, draft)  # a private file stays private
                file.write(text)
        for draft, path in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror})") from None
    finally:
        for draft in drafts:
            if os.path.lexists(draft):
                draft.unlink()


def _check_replaceable(path: Path, inputs: Iterable[Path]) -> None:
    if not path.is_file():
        raise InputError(f"{path}: is not an ordinary file; choose another name for the output")
    if any(source.exists() and path.samefile(source) for source in inputs):
        raise InputError(f"{path}: is an input of this run; choose another name for the output")
