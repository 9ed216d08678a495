"""A table that gives each recording a group: a column of ids, and a column of groups."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from voxeval.converters.parsing.table import SEPARATORS, split_records
from voxeval.converters.parsing.values import clean_name
from voxeval.converters.source import Source
from voxeval.model.errors import InputError, a_few, located, quoted, unknown
from voxeval.model.options import Options

_Rows = dict[int, list[str]]


def read(path: Path, column: str | None, ids: Collection[str], options: Options) -> dict[str, str]:
    """The group of each id. The column of ids is the one that holds the most of `ids`."""
    with located(path):
        rows, id_place = _rows(Source.read(path, options).lines, ids)
        listed = {n: row for n, row in rows.items() if row[id_place:] and row[id_place] in ids}
        above = (row for number, row in rows.items() if number < min(listed))
        header = next((row for row in above if sum(map(bool, row)) > 1), [])
        place = _group_place(header, listed, id_place, column)
        groups: dict[str, str] = {}
        for number, row in listed.items():
            group = "".join(row[place : place + 1])
            if groups.setdefault(row[id_place], group) != group:
                raise InputError(f"line {number}: gives {quoted(row[id_place])} a second group")
        return groups


def _rows(lines: list[str], ids: Collection[str]) -> tuple[_Rows, int]:
    for separator in SEPARATORS:
        with suppress(InputError):  # quotes make sense under the right separator only
            rows = {n: list(map(clean_name, row)) for n, row in split_records(lines, separator, 0)}
            places = [at for row in rows.values() for at, cell in enumerate(row) if cell in ids]
            if places:
                return rows, max(sorted(set(places)), key=places.count)
    raise InputError(
        f"has no column with the recordings' ids, such as {a_few(map(quoted, ids), 1)}"
    )


def _group_place(header: list[str], rows: _Rows, id_place: int, column: str | None) -> int:
    headings = [heading.lower() for heading in header]
    filled = {at for row in rows.values() for at, cell in enumerate(row) if cell} - {id_place}
    wanted = (column or "group").lower()
    if wanted in headings:
        return headings.index(wanted)
    if column:
        raise unknown("column", column, headings)
    if len(filled) != 1:
        raise InputError(
            "does not show which column holds the groups; head it `group`, or write FILE.csv:COLUMN"
        )
    return filled.pop()
