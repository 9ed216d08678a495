"""What a page can hold besides the blocks that every view has. `page/parts.html` draws each."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from msgspec import Struct

from voxeval.report.blocks import Block, Table


class Link(NamedTuple):
    text: str
    address: str  # empty if it leads nowhere


class Mark(NamedTuple):
    """A shape between two fractions of a chart's width. Its kind is a class of the style sheet."""

    kind: str
    start: float
    end: float


class Chart(Struct, frozen=True):
    """A last column of a table, with the marks of each row, all on one scale."""

    rows: list[list[Mark]]
    legend: dict[str, str] = {}  # by kind of mark


class Sheet(Struct, frozen=True):
    """A table that can be sorted.

    Attributes:
        links: The address to which each row leads.
        corpus: Set if the rows are this corpus's recordings, whose order the viewer then follows.
        flagged: The rows whose figures include recordings without output.
        tones: `better` or `worse`, by row and column.
    """

    table: Table
    links: Sequence[str] = ()
    chart: Chart | None = None
    corpus: str | None = None
    flagged: set[int] = set()
    tones: dict[tuple[int, int], str] = {}


class Tiles(Struct, frozen=True):
    items: list[tuple[str, str, str]]  # title, value, remark


class Bar(Struct, frozen=True):
    """A whole and its parts."""

    marks: list[Mark]
    items: list[tuple[str, str, str]]  # kind, title, value


class Caution(Struct, frozen=True):
    text: str


class Outcome(Struct, frozen=True):
    """The result of all gates. Each failure has links to the recordings that caused it."""

    failures: list[tuple[str, list[Link]]]
    passes: list[str]


class Index(Struct, frozen=True):
    """A line for each corpus: its link, whether it passed its gates, and its sections."""

    lines: list[tuple[Link, bool | None, list[Link]]]


class Anchor(Struct, frozen=True):
    address: str


class Choice(Struct, frozen=True):
    """Several tables, of which the reader sees one."""

    label: str
    options: dict[str, Sheet]


Part: TypeAlias = Block | Sheet | Tiles | Bar | Caution | Outcome | Index | Anchor | Choice


class View(Struct, frozen=True):
    """What one address shows. It begins with a heading."""

    address: str
    parts: Sequence[Part]
