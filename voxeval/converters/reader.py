"""A row of the table of formats."""

from importlib import import_module

from msgspec import Struct

from voxeval.converters.source import Source
from voxeval.model.options import ALIGNMENT, DIARIZATION, Task
from voxeval.model.recording import Recording

BOTH_TASKS = DIARIZATION, ALIGNMENT


class Format(Struct, frozen=True):
    """One input format. Its module is imported only when a file may have this format.

    Attributes:
        name: For `--reference-format` and `--hypothesis-format`.
        title: For messages.
        endings: Of its files' names, in lower case.
        module: Below `voxeval.converters`. It has `matches(source)` and `read(source)`.
        tasks: That can score it.
    """

    name: str
    title: str
    endings: tuple[str, ...]
    module: str
    tasks: tuple[Task, ...] = (DIARIZATION,)

    def matches(self, source: Source) -> bool:
        """Whether the file has what only this format has."""
        return bool(import_module(f"voxeval.converters.{self.module}").matches(source))

    def read(self, source: Source) -> list[Recording]:
        return list(import_module(f"voxeval.converters.{self.module}").read(source))
