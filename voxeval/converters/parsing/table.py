"""A CSV or TSV as spreadsheets save it: any separator, a title on top, columns in any order."""

import csv
import io
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from voxeval.converters.parsing.values import seconds, span
from voxeval.converters.source import Source
from voxeval.model.errors import InputError, located, quoted
from voxeval.model.units import Seconds, Span

SEPARATORS = "\t;,|"
_HEADER_WITHIN_LINES = 30
_HEADINGS = {
    "start": ("start", "starts", "start time", "starttime", "begin", "begin time", "onset", "from"),
    "end": ("end", "ends", "end time", "endtime", "stop", "stop time", "to"),
    "duration": ("duration", "dur"),
    "speaker": ("speaker", "speaker name", "speaker id", "speaker label", "spk", "label", "name"),
    "text": ("text", "words", "transcript", "transcription", "utterance", "content"),
    "recording": (
        *("session id", "session", "recording id", "recording", "file id", "file", "uri"),
        *("filename", "file name", "meeting id", "meeting"),
    ),
    "alignment-start": ("alignment start", "alignmentstart"),
    "alignment-end": ("alignment end", "alignmentend"),
}
_UNIT = re.compile(r" (?:in )?(?:(ms|msec|milliseconds)|s|secs?|seconds|(?:hh? )?mm ss\b.*)$")
_MAYBE_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")

Row = dict[str, str]


@dataclass
class Table:
    """The rows under a header, by line number, with cells under the names in `_HEADINGS`."""

    rows: dict[int, Row]
    units: dict[str, Seconds]  # each column, and what a bare number in it counts
    separator: str

    def times(self, row: Row) -> Span:
        start = self._time(row, "start")
        if "end" in self.units:
            return span(start, self._time(row, "end"))
        return span(start, start + self._time(row, "duration"))

    def _time(self, row: Row, column: str) -> Seconds:
        cell = row[column]
        if _MAYBE_THOUSANDS.fullmatch(cell) and self._decimal_marks != {cell[-4]}:
            whole = cell[:-4] + cell[-3:]
            raise InputError(
                f"{quoted(cell)} could be {cell.replace(',', '.')} or {whole}; "
                "write all times with a decimal point and no thousands separator"
            )
        return seconds(cell, self.units[column])

    @cached_property
    def _decimal_marks(self) -> set[str]:
        """The decimal marks that the times prove, or else the one that the separator implies."""
        cells = (row.get(c, "") for row in self.rows.values() for c in ("start", "end", "duration"))
        marks = {
            mark[1]
            for cell in cells
            if (mark := re.search(r"([.,])\d+$", cell)) and not _MAYBE_THOUSANDS.fullmatch(cell)
        }
        if marks or self.units["start"] != 1:
            return marks
        has_comma = any("," in row["start"] for row in self.rows.values())
        return {"," if self.separator == ";" and has_comma else "."}


def find_header(source: Source, needed: Collection[str]) -> tuple[int, str] | None:
    """The index of the first line that names times and the `needed` columns, and its separator."""
    for index, line in enumerate(islice(io.StringIO(source.text[:100_000]), _HEADER_WITHIN_LINES)):
        for separator in SEPARATORS:
            headings = {_heading(cell)[0] for cell in line.split(separator)}
            found = {name for name, spellings in _HEADINGS.items() if headings & set(spellings)}
            if found >= {"start", *needed} and found & {"end", "duration"}:
                return index, separator
    return None


def column_places(header: Iterable[str]) -> dict[str, tuple[int, Seconds]]:
    """For each known column that a header names, its place and the unit of its numbers."""
    headings = [_heading(cell) for cell in header]
    names = [name for name, _ in headings]
    places = {}
    for column, spellings in _HEADINGS.items():
        if found := next((spelling for spelling in spellings if spelling in names), None):
            if names.count(found) > 1:
                raise InputError(f"two columns are headed {found!r}; keep one")
            places[column] = names.index(found), headings[names.index(found)][1]
    return places


def read_table(source: Source, header_at: tuple[int, str]) -> Table:
    index, separator = header_at
    records = split_records(source.lines[index:], separator, index)
    header_line, header = next(records, (index + 1, []))
    with located("line", header_line):
        found = column_places(header)
    places = {column: at for column, (at, _) in found.items()}
    if "start" not in places or not places.keys() & {"end", "duration"}:
        raise InputError(f"line {header_line}: the header's quotes hide its time columns")
    units = {column: unit for column, (_, unit) in found.items()}
    other = "end" if "end" in units else "duration"
    if units["start"] != units[other]:
        raise InputError(
            f"line {header_line}: start and {other} have different units; give both one"
        )
    rows = {}
    for number, cells in records:
        if any(cells[len(header) :]):
            raise InputError(
                f"line {number}: has {len(cells)} cells under {len(header)} headings; "
                f"put quotes around any cell that holds {separator!r}"
            )
        if cells != header:  # tables pasted together repeat it
            rows[number] = {c: cells[at] if at < len(cells) else "" for c, at in places.items()}
    return Table(rows, units, separator)


def split_records(
    lines: list[str], separator: str, skipped: int
) -> Iterator[tuple[int, list[str]]]:
    # Programs write TSV without quoting, so there a quote opens a cell only if one closes it.
    quoting = separator != "\t" or all(map(_quotes_whole_cells, "\n".join(lines).split("\t")))
    reader = csv.reader(
        (line.rstrip(" ") + "\n" for line in lines),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoting else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    number = skipped + 1
    try:
        for record in reader:
            cells = [cell.strip() for cell in record]
            is_comment = cells and cells[0].startswith("#") and not any(cells[1:])
            is_rule = not any(cell.strip("-=:`") for cell in cells)  # or an empty row
            if not (is_rule or is_comment):
                yield number, cells
            number = skipped + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {number}: cannot be split ({error}); check its quotes") from None


def _quotes_whole_cells(text: str) -> bool:
    return '"' not in text or '"' not in re.sub(r'(?m)^ *"(?:[^"]|"")*+" *$', "", text)


def _heading(cell: str) -> tuple[str, Seconds]:
    """`Start_Time (ms)` is `start time`, in thousandths."""
    words = " ".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", cell).lower()))
    unit = _UNIT.search(words)
    return (words[: unit.start()], 0.001 if unit[1] else 1.0) if unit else (words, 1.0)
