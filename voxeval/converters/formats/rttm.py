"""RTTM: `SPEAKER file channel start duration <NA> <NA> speaker <NA> <NA>`.

Corpora run to a million lines, nearly all of one plain form. Those are read as arrays, with the
rules applied once to each different id and name. Any other line is read by itself.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import count

import numpy as np
from msgspec.structs import replace

from voxeval.converters.formats import rttm_lines as rules
from voxeval.converters.parsing.columns import Columns
from voxeval.converters.parsing.turn_arrays import recordings_of_arrays
from voxeval.converters.parsing.values import clean_name
from voxeval.converters.source import Source
from voxeval.model.errors import InputError
from voxeval.model.recording import Recording
from voxeval.model.units import MAX_SECONDS, Ints, Span

_TURN_LINE = re.compile(
    r"^[ \t]*(SPEAKER|SPKR-INFO|LANGUAGE)([ \t]+\S+){2}[ \t]+[-\d.<]\S*[ \t]+[-\d.<]", re.I | re.M
)
_SPEAKER_LINE = re.compile(r"^[ \t]*SPEAKER\s", re.IGNORECASE | re.MULTILINE)
_LANGUAGE_LINE = re.compile(r"^[ \t]*LANGUAGE(?=\s)", re.IGNORECASE | re.MULTILINE)
_BLOCK = 2**20  # characters at a time: they stay in the cache, and an odd line slows only its block
_NONE = -1


def matches(source: Source) -> bool:
    return _TURN_LINE.search(source.text[:10_000]) is not None


def read(source: Source) -> list[Recording]:
    return read_many([source])[0]


def read_many(sources: Sequence[Source]) -> list[list[Recording]]:
    """Each file's recordings. Small files are much quicker to read together."""
    texts = [_turns_as_speakers(source.text).rstrip() for source in sources]
    sizes = [text.count("\n") + 1 for text in texts]
    lines = _Lines(sum(sizes))
    lines.read("\n".join(texts))
    files = np.repeat(np.arange(len(sources)), sizes)
    return lines.recordings(files, len(sources))


def _turns_as_speakers(text: str) -> str:
    """Language diarization has its own line type, which counts where there are no speakers."""
    return text if _SPEAKER_LINE.search(text) else _LANGUAGE_LINE.sub("SPEAKER", text)


class _Lines:
    """What each line says. Its id and its name are numbers, or `_NONE`."""

    def __init__(self, size: int) -> None:
        self.starts, self.ends = np.zeros(size), np.zeros(size)
        self.ids, self.names = np.full(size, _NONE), np.full(size, _NONE)
        self.id_numbers: dict[str, int] = defaultdict(count().__next__)
        self.name_numbers: dict[str, int] = defaultdict(count().__next__)

    def read(self, text: str) -> None:
        done = reached = 0
        while reached < len(text):
            stop = text.find("\n", reached + _BLOCK)
            stop = len(text) if stop < 0 else stop
            block = text[reached:stop]
            self._read_block(lines := block.split("\n"), done, block.isascii())
            done, reached = done + len(lines), stop + 1

    def _read_block(self, lines: list[str], first: int, is_ascii: bool) -> None:
        places = np.arange(first, first + len(lines))
        if not (is_ascii and self._read_plain(lines, places)):
            plain = [at for at, x in enumerate(lines) if x.startswith("SPEAKER") and x.isascii()]
            if 0 < len(plain) < len(lines):
                self._read_plain([lines[at] for at in plain], places[plain])
        for place in places[self.ids[places] == _NONE].tolist():
            try:
                self._read_line(lines[place - first].split(), place)
            except InputError as error:
                raise InputError(f"line {place + 1}: {error}") from None

    def _read_plain(self, lines: list[str], places: Ints) -> bool:
        """Take the lines that are plainly turns. False if they are not all of one form."""
        with suppress(ValueError), np.errstate(all="ignore"):  # and so InputError too
            if len(lines[0].split()) <= rules.SPEAKER:
                return False
            columns = Columns(lines, (rules.START, rules.DURATION))
            ids, id_of_line = columns.distinct(rules.ID, rules.ID + 1)
            names, name_of_line = columns.distinct(rules.SPEAKER)
            id_numbers = np.array([self.id_numbers[clean_name(id)] for (id,) in ids])
            name_numbers = np.array([self.name_numbers[rules.speaker(name)] for name in names])
            starts = columns[rules.START]
            ends = starts + columns[rules.DURATION]
            in_range = (starts >= 0) & (starts <= ends) & (ends <= MAX_SECONDS)
            plain = in_range & columns.whole & (columns[0] == b"SPEAKER")
            self.starts[places], self.ends[places] = starts, ends
            self.ids[places] = np.where(plain, id_numbers[id_of_line], _NONE)
            self.names[places] = np.where(plain, name_numbers[name_of_line], _NONE)
            return True
        return False

    def _read_line(self, fields: list[str], place: int) -> None:
        if rules.is_scored(fields):
            self.starts[place], self.ends[place] = rules.times(fields)
            self.ids[place] = self.id_numbers[clean_name(fields[rules.ID])]
            if fields[0].upper() == "SPEAKER":
                self.names[place] = self.name_numbers[rules.speaker(fields[rules.SPEAKER :])]

    def recordings(self, files: Ints, file_count: int) -> list[list[Recording]]:
        """A recording for each id of each file."""
        ids = list(self.id_numbers)
        used = np.flatnonzero(self.ids != _NONE)
        keys, owners = np.unique(files[used] * len(ids) + self.ids[used], return_inverse=True)
        is_turn = self.names[used] != _NONE
        turns, spans = used[is_turn], used[~is_turn]
        recordings = recordings_of_arrays(
            [ids[key % len(ids)] for key in keys.tolist()],
            owners[is_turn],
            self.starts[turns],
            self.ends[turns],
            self.names[turns],
            list(self.name_numbers),
        )
        unscored: dict[int, list[Span]] = defaultdict(list)
        for owner, place in zip(owners[~is_turn].tolist(), spans.tolist(), strict=True):
            unscored[owner].append((float(self.starts[place]), float(self.ends[place])))
        for owner, own in unscored.items():
            recordings[owner] = replace(recordings[owner], unscored=own)
        by_file: list[list[Recording]] = [[] for _ in range(file_count)]
        for key, recording in zip(keys.tolist(), recordings, strict=True):
            by_file[key // len(ids)].append(recording)
        return by_file
