"""A progress bar on standard error, for a terminal only. It leaves nothing behind."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

    from voxeval.report.blocks import printable

    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        console=Console(stderr=True),
        transient=True,
        auto_refresh=False,  # its thread would make forking workers unsafe
    )
    task = bar.add_task("Reading", total=None)

    def update(what: str, done: int, total: int) -> None:
        bar.update(task, description=printable(what), completed=done, total=total, refresh=True)

    with bar:
        yield update
