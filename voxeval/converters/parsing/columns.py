"""Many lines of one form to arrays, without a step of Python for each line."""

import warnings
from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from typing import Any

import numpy as np

from voxeval.converters.parsing.turn_arrays import run_starts
from voxeval.model.units import Ints

_SAMPLE = 50  # lines, from which the columns' widths are guessed
_SPARE_WIDTH = 6


class Columns:
    """The fields of ASCII lines that all have as many fields, with white space between.

    Attributes:
        whole: For each line, whether all of its text fitted into the columns.

    Raises:
        ValueError: If the lines are not of that form, or a field in `numbers` is no number.
    """

    def __init__(self, lines: list[str], numbers: Sequence[int], unused: Sequence[int]) -> None:
        sample = [line.split() for line in lines[:: 1 + len(lines) // _SAMPLE]]
        widths = [max(map(len, column)) + _SPARE_WIDTH for column in zip(*sample, strict=True)]
        if not max(numbers) < len(widths) or sum(widths) > 500:
            raise ValueError("too few fields, or too wide ones")
        widths = [1 if place in unused else width for place, width in enumerate(widths)]
        kinds = ["f8" if place in numbers else f"S{width}" for place, width in enumerate(widths)]
        # `max_rows` spares numpy from growing the table, but makes it warn of blank lines.
        with warnings.catch_warnings(action="ignore"):
            self.table = np.loadtxt(
                lines, ",".join(kinds), comments=None, ndmin=1, max_rows=len(lines)
            )
        if len(self.table) < len(lines):
            raise ValueError("a line is blank")
        self.edges = np.cumsum([0, *(np.dtype(kind).itemsize for kind in kinds)]).tolist()
        texts = set(range(len(widths))) - {*numbers, *unused}
        last_bytes = [self.edges[place + 1] - 1 for place in texts]
        self.bytes = self.table.view(np.uint8).reshape(len(lines), -1)
        self.whole = self.bytes[:, last_bytes].max(axis=1) == 0

    def __getitem__(self, place: int) -> np.ndarray[Any, Any]:
        return self.table[f"f{place}"]

    def distinct(self, first: int, stop: int | None = None) -> tuple[list[bytes], Ints]:
        """The different values of some neighbouring text fields, and each line's index in them.

        NUL bytes stand between the fields of a value.
        """
        cells = self.bytes[:, self.edges[first] : self.edges[-1 if stop is None else stop]]
        joined = cells.view(f"S{cells.shape[1]}")[:, 0]
        # Neighbours are often equal, and then only the first needs to be looked up.
        firsts = run_starts(joined)
        index: dict[bytes, int] = defaultdict(count().__next__)
        codes = np.fromiter(map(index.__getitem__, joined[firsts].tolist()), np.int64, len(firsts))
        return list(index), np.repeat(codes, np.diff(firsts, append=len(joined)))
