"""Audacity's label track: start, end and label, with tabs between."""

import re

from voxeval.converters.formats.spreadsheet import typed_recording
from voxeval.converters.parsing.table import find_header
from voxeval.converters.parsing.values import span, typed_name
from voxeval.converters.source import Source
from voxeval.model.errors import InputError, located
from voxeval.model.recording import Recording, Utterance

_AUDACITY_LINE = re.compile(r'^(?:[ "]*-?\d[-+\d.,:eE]*(?<=\d)[ "]*\t){2}[^\t\n]*\t*$', re.M)


def matches(source: Source) -> bool:
    # Any line will do: a slip in the first must give an error, not hide the file in a folder.
    return bool(_AUDACITY_LINE.search(source.text[:10_000])) and not find_header(source, ())


def read(source: Source) -> list[Recording]:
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
    return [typed_recording(source.id, utterances)]
