"""Write files whole or not at all, and never over an input."""

import os
import shutil
from collections.abc import Collection, Mapping
from pathlib import Path

from voxeval.converters.writing.protection import check_replaceable
from voxeval.model.errors import InputError


def write_files(texts: Mapping[Path, str], inputs: Collection[Path] = ()) -> None:
    """Write every text beside its path first, and move them into place only when all are there."""
    drafts: dict[Path, Path] = {}
    path = None
    try:
        for path, text in texts.items():
            check_replaceable(path, inputs)
            target = Path(os.path.realpath(path))
            draft = target.with_name(f".{os.urandom(16).hex()}.tmp")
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


def check_folder(path: Path) -> None:
    """Refuse, before the work, a file whose folder cannot be made or written."""
    folder = next(parent for parent in path.absolute().parents if os.path.lexists(parent))
    if not folder.is_dir():
        kind = "a link that leads to no folder" if folder.is_symlink() else "not a folder"
        raise InputError(f"{path}: cannot be written, because {folder} is {kind}")
    if not os.access(folder, os.W_OK | os.X_OK):
        raise InputError(f"{path}: cannot be written, because the folder {folder} is read-only")
