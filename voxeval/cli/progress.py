"""A progress bar on standard error, for a terminal only and for long work only."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

_QUIET_SECONDS = 0.5


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None] | None]:
    began = time.monotonic()
    with ExitStack() as stack:

        @cache
        def bar() -> "Progress":
            from rich import progress
            from rich.console import Console

            shown = progress.Progress(
                progress.TextColumn("{task.description}", markup=False),
                progress.BarColumn(),
                progress.MofNCompleteColumn(),
                console=Console(stderr=True),
                transient=True,
                auto_refresh=False,  # its thread would make forking workers unsafe
            )
            shown.add_task("")
            return stack.enter_context(shown)

        def update(what: str, done: int, total: int) -> None:
            from voxeval.report.blocks import printable

            if time.monotonic() - began > _QUIET_SECONDS or what.startswith("Running"):
                task = bar().task_ids[0]
                bar().update(task, description=printable(what), completed=done, total=total)
                bar().refresh()

        yield update if sys.stderr.isatty() else None
