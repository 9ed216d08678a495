"""A document as plain blocks, which the terminal, Markdown and HTML each draw in their own way."""

import re
from dataclasses import dataclass, field
from typing import TypeAlias

from voxeval.metrics.columns import Column
from voxeval.model.units import Seconds

# Control characters, and those that reorder or break a line.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2


@dataclass(frozen=True)
class Table:
    headers: list[str]
    rows: list[list[str]]
    footer: list[list[str]] = field(default_factory=list)
    text_columns: tuple[int, ...] = (0,)  # the others hold numbers


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Bullets:
    items: list[str]


@dataclass(frozen=True)
class Verdict:
    passed: bool
    reason: str


Block: TypeAlias = Heading | Table | Paragraph | Bullets | Verdict


def section(title: str, items: list[str]) -> list[Block]:
    return [Heading(title), Bullets(items)] if items else []


def printable(text: str) -> str:
    """Spell out what a terminal or a viewer would act on."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def number(value: float | None, column: Column | None = None, sign: str = "") -> str:
    """A value in its column's unit. Without a column it is a rate, shown in percent."""
    if value is None:
        return "-"
    if column is None or column.unit == "%":
        return f"{100 * value:{sign}.2f}"
    if isinstance(value, int):
        return f"{value:+}" if value and not column.is_sum else str(value)
    return f"{value:{sign}.{1 if column.unit else 2}f}"


def interval(bounds: list[float] | None, column: Column, sign: str = "") -> str:
    return " to ".join(number(bound, column, sign) for bound in bounds) if bounds else "-"


def clock(time: Seconds, digits: int = 1) -> str:
    minutes, seconds = divmod(round(abs(time), digits), 60)
    hours, minutes = divmod(int(minutes), 60)
    prefix = f"{hours}:{minutes:02}" if hours else str(minutes)
    return f"{'-' * (time < 0)}{prefix}:{seconds:0{digits + 3}.{digits}f}"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
