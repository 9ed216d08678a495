"""Draw a document in a terminal of up to 100 columns. No number is ever cut short."""

import shutil
import sys
from collections.abc import Iterator, Sequence

from rich import box, table
from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.text import Text

from voxeval.report.blocks import Block, Bullets, Heading, Paragraph, Table, Verdict, printable

_WIDEST, _NARROWEST = 100, 60
_GAP = 2
_LABEL_WIDTH = 34  # that the first column may keep before numbers move to a second table


def render(blocks: Sequence[Block]) -> str:
    columns = shutil.get_terminal_size().columns if sys.stdout.isatty() else _WIDEST
    console = Console(width=max(_NARROWEST, min(columns, _WIDEST)), highlight=False)
    with console.capture() as captured:
        for before, block in zip([None, *blocks], blocks, strict=False):
            follows_title = isinstance(before, Heading) and before.level > 1
            same_list = isinstance(block, Verdict) and isinstance(before, Verdict)
            if before and not follows_title and not same_list and not isinstance(block, Bullets):
                console.print()
            for part in _draw(block, console.width):
                console.print(part)
    return "".join(f"{line.rstrip()}\n" for line in captured.get().splitlines())


def _draw(block: Block, width: int) -> Iterator[RenderableType]:
    match block:
        case Heading(text, level):
            yield _text(text, "bold underline" if level == 1 else "bold")
        case Paragraph(text):
            yield _text(text, "dim")
        case Bullets(items):
            yield _hanging([(Text("-"), item) for item in items])
        case Verdict(passed, reason):
            label = Text("PASS", "bold green") if passed else Text("FAIL", "bold red")
            yield _hanging([(label, reason)])
        case Table():
            for number, columns in enumerate(_column_sets(block, width)):
                yield from [Text()] * bool(number)
                yield _table(block, columns)


def _text(text: str, style: str = "") -> Text:
    return Text(printable(text), style, overflow="fold")


def _hanging(items: list[tuple[Text, str]]) -> table.Table:
    grid = table.Table.grid(padding=(0, 1))
    for label, text in items:
        grid.add_row(label, _text(text))
    return grid


def _widths(block: Table, width: int) -> list[int]:
    """Each column's widest cell. Long headings wrap at their spaces only if the table needs it."""
    body = [
        max((cell_len(printable(row[column])) for row in block.rows + block.footer), default=0)
        for column in range(len(block.headers))
    ]
    whole = list(map(max, body, map(cell_len, block.headers)))
    if sum(whole) + _GAP * (len(whole) - 1) <= width:
        return whole
    words = [[text] if len(text) <= 10 else text.split() for text in block.headers]
    return [max(cells, *map(cell_len, own)) for cells, own in zip(body, words, strict=True)]


def _column_sets(block: Table, width: int) -> list[dict[int, int | None]]:
    """Columns with their fixed widths, in as many tables as fit. Each repeats the first column."""
    sets: list[dict[int, int | None]] = []
    widths, room = _widths(block, width), 0
    for column in range(1, len(block.headers)):
        fixed = None if column in block.text_columns else min(widths[column], _LABEL_WIDTH)
        needed = _GAP + (fixed or min(widths[column], 12))
        if needed > room:
            sets.append({0: None})
            room = width - min(widths[0], _LABEL_WIDTH)
        sets[-1][column] = fixed
        room -= needed
    return sets


def _table(block: Table, columns: dict[int, int | None]) -> table.Table:
    drawn = table.Table(box=box.HORIZONTALS, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    for column, width in columns.items():
        drawn.add_column(
            _text(block.headers[column]),
            justify="left" if column in block.text_columns else "right",
            width=width,
            overflow="fold",
        )
    for row in block.rows:
        drawn.add_row(*(_text(row[column]) for column in columns))
    drawn.add_section()
    for number, row in enumerate(block.footer):
        drawn.add_row(
            *(_text(row[column]) for column in columns), style="dim" if number else "bold"
        )
    return drawn
