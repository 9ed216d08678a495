"""Make one output.

The command writes into a scratch folder, and its output moves into place only once it is whole and
readable.
"""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import IO

from voxeval.model.errors import InputError, quoted
from voxeval.model.units import Seconds
from voxeval.runner.commands import record
from voxeval.runner.commands.checksums import EMPTY, Checksum, checksum, sha256
from voxeval.runner.commands.command import Command
from voxeval.runner.commands.process import run_program


class CommandFailed(Exception):
    """The command gave no usable output. Its arguments are the cause, and what it said."""


def make_output(command: Command, check_readable: Callable[[Path], object]) -> None:
    """Run the command, and keep its output with a record of what it was made from."""
    earlier = record.read_record(command)
    earlier_audio = Checksum(earlier.audio, earlier.audio_stamp) if earlier else None
    audio = checksum(command.audio, earlier_audio) if command.audio else None
    if audio is None:
        raise CommandFailed("its audio file is missing or unreadable", str(command.audio))
    before = record.named_checksums(command, earlier.files if earlier else {})
    output = command.output
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".running-", dir=output.parent) as scratch:
            draft = Path(scratch, output.name)
            seconds = _execute(command, draft)
            _keep(draft, output, check_readable)
            after = record.named_checksums(command, before)
            made = record.Record(
                schema=record.SCHEMA,
                command=command.arguments,
                audio_path=record.audio_path(command),
                audio=audio.sha256,
                audio_stamp=audio.stamp,
                output=sha256(output),
                seconds=seconds,
                files=after | before,
                changes=_changes(before, after, earlier.changes if earlier else {}),
            )
            record.write_record(command, made)
            if any(Path(scratch).iterdir()):  # whatever else the command wrote beside it
                extras = output.with_name(f".{output.name}.files")
                shutil.copytree(scratch, extras, dirs_exist_ok=True, ignore_dangling_symlinks=True)
    except OSError as error:
        cause = f"its files could not be stored ({error.strerror or 'a copy failed'})"
        raise CommandFailed(cause, str(output.parent)) from None


def _execute(command: Command, draft: Path) -> Seconds:
    arguments = [command.filled(argument, draft) for argument in command.arguments]
    with tempfile.TemporaryFile() as log, tempfile.TemporaryFile() as printed:
        stdout = printed if command.prints_output else log
        try:
            status, seconds = run_program(arguments, command.folder, stdout, log, command.timeout)
        except subprocess.TimeoutExpired:
            cause = f"it ran past its timeout of {command.timeout:g} s"
            raise CommandFailed(cause, _last_line(log)) from None
        except OSError as error:
            raise CommandFailed(f"it could not be run ({error.strerror})", arguments[0]) from None
        said = _last_line(log)
        if status < 0:
            raise CommandFailed(f"it was killed by signal {-status}", said)
        if status > 0:
            raise CommandFailed(f"it exited with status {status}", said)
        printed.seek(0)
        if content := printed.read():
            draft.write_bytes(content)
    if draft.is_symlink():  # it would break on leaving the scratch folder
        if not draft.is_file():
            raise CommandFailed("its output is a link that leads to no file", str(draft.readlink()))
        content = draft.read_bytes()
        draft.unlink()
        draft.write_bytes(content)
    if not draft.is_file():
        raise CommandFailed("it wrote a folder" if draft.is_dir() else "it wrote no output", said)
    return seconds


def _last_line(log: IO[bytes]) -> str:
    log.seek(max(0, log.seek(0, os.SEEK_END) - 2000))
    lines = log.read().decode(errors="replace").strip().splitlines()
    return quoted(lines[-1], limit=200) if lines else ""


def _keep(draft: Path, output: Path, check_readable: Callable[[Path], object]) -> None:
    try:
        check_readable(draft)
    except InputError as error:
        draft.replace(f"{output}.failed")  # it may have taken hours
        reason = str(error).removeprefix(f"{draft}: ")
        raise CommandFailed("its output is unreadable (kept as *.failed)", reason) from None
    draft.replace(output)


def _changes(
    before: dict[str, Checksum], after: dict[str, Checksum], earlier: dict[str, int]
) -> dict[str, int]:
    """A file that was absent or empty until the command ran is taken to be the command's own."""
    changes = {}
    for text in after:
        if before.get(text) != after[text]:
            is_own = before.get(text, EMPTY) == EMPTY
            changes[text] = record.CHANGES_OF_OWN_FILE if is_own else earlier.get(text, 0) + 1
    return changes
