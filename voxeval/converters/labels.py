"""Speaker labels that people make: a spreadsheet with a header, or Audacity's label track."""

import re
from collections import defaultdict

from voxeval.converters.source import Source
from voxeval.converters.table import find_header, read_table
from voxeval.converters.values import clean_name, span, typed_name, unify_case
from voxeval.model.errors import InputError, UnknownFormatError, located
from voxeval.model.notes import Note, counted
from voxeval.model.recording import Recording, Utterance

_AUDACITY_LINE = re.compile(r'^(?:[ "]*-?\d[-+\d.,:eE]*(?<=\d)[ "]*\t){2}[^\t\n]*\t*$', re.M)


def is_table(source: Source) -> bool:
    return find_header(source, ["speaker"]) is not None


def read_spreadsheet(source: Source) -> list[Recording]:
    header = find_header(source, ["speaker"])
    if header is None:
        raise UnknownFormatError("has no header row that names start, end and speaker; add one")
    table = read_table(source, header)
    utterances: dict[str, list[Utterance]] = defaultdict(list)
    for number, row in table.rows.items():
        with located("line", number):
            id = clean_name(row.get("recording", source.id))
            if not id:
                raise InputError("names no recording; fill that column in every row")
            speaker = typed_name(row.get("speaker", ""))
            utterances[id].append(Utterance(*table.times(row), speaker, row.get("text")))
    return [_recording(id, rows) for id, rows in utterances.items()]


def is_audacity(source: Source) -> bool:
    # Any line will do: a slip in the first must give an error, not hide the file in a folder.
    return bool(_AUDACITY_LINE.search(source.text[:10_000])) and not find_header(source, ())


def read_audacity(source: Source) -> list[Recording]:
    utterances = []
    for number, line in enumerate(source.lines, 1):
        if line.strip() and not line.startswith(("\\", "#")):  # `\` gives a label's frequencies
            with located("line", number):
                cells = [cell.strip(' "') for cell in line.rstrip().split("\t")]
                if len(cells) != 3:
                    raise InputError(
                        f"has {len(cells)} cells; expected start, end and speaker with tabs "
                        "between, or a header row that names the columns"
                    )
                utterances.append(Utterance(*span(cells[0], cells[1]), typed_name(cells[2])))
    return [_recording(source.id, utterances)]


def _recording(id: str, utterances: list[Utterance]) -> Recording:
    utterances, notes = unify_case(utterances)
    blank = sum(utterance.text == "" for utterance in utterances)
    if 2 * blank <= len(utterances):
        notes += counted("rows with blank text scored as having no words", blank)
        return Recording.from_utterances(id, utterances, notes=notes)
    if blank < len(utterances):
        notes.append(Note("rows with blank text, so no word is scored", blank))
    return Recording.from_utterances(id, utterances, notes=notes, transcript=None)
