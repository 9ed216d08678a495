"""Run a system's command on a session's audio, and remember what was made from what.

A command writes into a scratch folder, and its output moves into place only once it is whole and
readable. A hidden record beside the output says which command and audio made it.
"""

import hashlib
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec

from voxeval.converters.writing.safely import write_files
from voxeval.model.errors import InputError, quoted

State = Literal["absent", "foreign", "stale", "finished"]

_PLACEHOLDER = re.compile(r"\{(audio|output|session)\}")


class CommandFailed(Exception):
    """The command gave no usable output. Its arguments are the cause, and what it said."""


class _Record(msgspec.Struct):
    schema: int
    command: list[str]
    audio_path: str
    audio: str  # SHA-256
    audio_stat: tuple[int, int]  # size and time, which spare hashing an unchanged file
    output: str  # SHA-256
    seconds: float


@dataclass(frozen=True)
class Job:
    command: list[str]
    session: str
    audio: Path | None
    output: Path
    folder: Path  # to run in

    def state(self) -> State:
        if not self.output.exists():
            return "absent"
        record = self._record()
        if record is None or record.output != _digest(self.output):
            return "foreign"
        # Audio may be archived after a run; what was made from it still stands.
        same_audio = self._audio_path == record.audio_path
        if self.audio and self.audio.is_file():
            untouched = same_audio and _stat(self.audio) == record.audio_stat
            same_audio = untouched or _digest(self.audio) == record.audio
        return "finished" if same_audio and record.command == self.command else "stale"

    def seconds(self) -> float | None:
        record = self._record()
        return record.seconds if record else None

    def run(self, check_readable: Callable[[Path], object]) -> None:
        if self.audio is None or not self.audio.is_file():
            raise CommandFailed("its audio file is missing", str(self.audio))
        try:
            self.output.parent.mkdir(parents=True, exist_ok=True)
            audio, audio_stat = _digest(self.audio), _stat(self.audio)
            with tempfile.TemporaryDirectory(prefix=".running-", dir=self.output.parent) as scratch:
                draft = Path(scratch, self.output.name)
                seconds = self._execute(draft)
                try:
                    check_readable(draft)
                except InputError as error:
                    draft.replace(f"{self.output}.failed")  # it may have taken hours
                    reason = str(error).removeprefix(f"{draft}: ")
                    raise CommandFailed(
                        "its output is unreadable (kept as *.failed)", reason
                    ) from None
                made_from = self.command, self._audio_path, audio, audio_stat
                record = _Record(1, *made_from, _digest(draft), seconds)
                write_files({self._record_path: msgspec.json.encode(record).decode()})
                draft.replace(self.output)
                if any(Path(scratch).iterdir()):  # whatever else the command wrote beside it
                    extras = self.output.with_name(f".{self.output.name}.files")
                    shutil.copytree(scratch, extras, dirs_exist_ok=True)
        except OSError as error:
            raise CommandFailed(
                f"it could not be run ({error.strerror})", str(error.filename)
            ) from None

    def _execute(self, draft: Path) -> float:
        values = {"audio": str(self.audio), "output": str(draft), "session": self.session}
        arguments = [_PLACEHOLDER.sub(lambda found: values[found[1]], arg) for arg in self.command]
        prints_output = not any("{output}" in argument for argument in self.command)
        with tempfile.TemporaryFile() as log, tempfile.TemporaryFile() as printed:
            began = time.perf_counter()
            status = subprocess.run(
                arguments,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=printed if prints_output else log,
                stderr=log,
            ).returncode
            seconds = round(time.perf_counter() - began, 3)
            log.seek(max(0, log.seek(0, 2) - 2000))
            last_lines = log.read().decode(errors="replace").strip().splitlines()[-1:]
            said = "".join(quoted(line, limit=200) for line in last_lines)
            if status:
                raise CommandFailed(f"it exited with status {status}", said)
            if prints_output and printed.seek(0, 2):
                printed.seek(0)
                draft.write_bytes(printed.read())
        if not draft.is_file():
            raise CommandFailed("it wrote no output", said)
        return seconds

    @property
    def _audio_path(self) -> str:
        """From the config's folder where it lies inside, so that a project can be moved."""
        return str(self.audio).removeprefix(str(self.folder.absolute()))

    @property
    def _record_path(self) -> Path:
        return self.output.with_name(f".{self.output.name}.voxeval")

    def _record(self) -> _Record | None:
        try:
            return msgspec.json.decode(self._record_path.read_bytes(), type=_Record)
        except (OSError, msgspec.DecodeError):
            return None


def _stat(path: Path) -> tuple[int, int]:
    stat = path.stat()
    return stat.st_size, stat.st_mtime_ns


def _digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror})") from None
