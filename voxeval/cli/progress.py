"""A progress bar on standard error, for a terminal only. It leaves nothing behind.

It is drawn here because importing rich takes longer than scoring a small corpus.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

_BAR_WIDTH = 20
_LONGEST_TEXT = 24  # so that the line does not wrap in a narrow terminal
_CLEAR_LINE = "\r\x1b[K"


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    _draw("Reading")
    try:
        yield _update
    finally:
        _draw("")


def _update(what: str, done: int, total: int) -> None:
    from voxeval.report.blocks import printable

    bar = "#" * (_BAR_WIDTH * done // max(total, 1))
    _draw(f"{printable(what)[:_LONGEST_TEXT]} [{bar:<{_BAR_WIDTH}}] {done}/{total}")


def _draw(line: str) -> None:
    click.echo(_CLEAR_LINE + line, nl=False, err=True)
