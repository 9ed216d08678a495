"""Speaker labels that people make in a spreadsheet with a header."""

from collections import defaultdict

from voxeval.converters.parsing.table import find_header, read_table
from voxeval.converters.parsing.values import clean_name, typed_name, unify_case
from voxeval.converters.source import Source
from voxeval.model.errors import InputError, UnknownFormatError, located
from voxeval.model.notes import Note, counted
from voxeval.model.recording import Recording, Utterance


def matches(source: Source) -> bool:
    return find_header(source, ["speaker"]) is not None


def read(source: Source) -> list[Recording]:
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
    return [typed_recording(id, rows) for id, rows in utterances.items()]


def typed_recording(id: str, utterances: list[Utterance]) -> Recording:
    utterances, notes = unify_case(utterances)
    blank = sum(utterance.text == "" for utterance in utterances)
    if 2 * blank <= len(utterances):
        notes += counted("rows with blank text scored as having no words", blank)
        return Recording.from_utterances(id, utterances, notes=notes)
    if blank < len(utterances):
        notes.append(Note("rows with blank text, so no word is scored", blank))
    return Recording.from_utterances(id, utterances, notes=notes, transcript=None)
