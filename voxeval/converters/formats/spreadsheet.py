"""Labels in a table with a header, as people make them in a spreadsheet."""

from collections import defaultdict

from voxeval.converters.parsing.records import (
    column_to_align,
    needs_speakers,
    no_speakers,
    recordings_of,
)
from voxeval.converters.parsing.table import Row, find_header, read_table
from voxeval.converters.parsing.values import clean_name, speaker_name, typed_cell, typed_name
from voxeval.converters.source import Source
from voxeval.model.errors import InputError, UnknownFormatError, located
from voxeval.model.options import ALIGNMENT
from voxeval.model.recording import UNATTRIBUTED, Recording, Utterance


def matches(source: Source) -> bool:
    if source.is_json or not find_header(source, ()):
        return False
    return bool(find_header(source, ["speaker"]) or not find_header(source, ["alignment-start"]))


def read(source: Source) -> list[Recording]:
    header = find_header(source, ["speaker"]) or find_header(source, ())
    if header is None:
        raise UnknownFormatError("has no header row that names start, end and speaker; add one")
    table = read_table(source, header)
    is_alignment = source.options.task == ALIGNMENT
    if "speaker" not in table.units and needs_speakers(source):
        raise no_speakers("head their column `speaker`")
    column = column_to_align(table.units, source.options) if is_alignment else ""
    utterances: dict[str, list[Utterance]] = defaultdict(list)
    for number, row in table.rows.items():
        with located("line", number):
            id = clean_name(typed_cell(row.get("recording", "")))
            if not id and "recording" in row:
                raise InputError("names no recording; fill that column in every row")
            said = _aligned(row, column) if is_alignment else _spoken(row)
            utterances[id].append(Utterance(*table.times(row), *said))
    return recordings_of(
        source, utterances, typed=not is_alignment, unit_is_written=table.unit_is_written
    )


def _spoken(row: Row) -> tuple[str, str | None]:
    speaker = typed_name(row["speaker"]) if "speaker" in row else UNATTRIBUTED
    return speaker, typed_cell(row["text"]) if "text" in row else None


def _aligned(row: Row, column: str) -> tuple[str, str]:
    speaker = None if column == "label" else row.get("speaker")  # `label` is a speaker heading too
    return speaker_name(speaker), typed_cell(row[column])
