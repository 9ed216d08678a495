"""Times for pieces of a transcript: the rows of a gold file, or an aligner's tokens."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from voxeval.model.notes import Note
from voxeval.model.recording import Recording
from voxeval.model.units import Floats, Ints


@dataclass(frozen=True)
class TimedText:
    """Piece `i` is the characters `first[i]:stop[i]`. Its times are NaN if it was not aligned."""

    id: str
    first: Ints
    stop: Ints
    starts: Floats
    ends: Floats
    notes: list[Note] = field(default_factory=list)
    origin: str = ""  # the file, for errors that only show beside the other side

    @classmethod
    def from_pieces(
        cls,
        id: str,
        pieces: Sequence[tuple[float, float, float, float]] | Sequence[float] = (),
        notes: Sequence[Note] = (),
    ) -> Self:
        """Build from (first, stop, start, end) rows, nested or flat. They take the text's order."""
        table = np.array(pieces, float).reshape(-1, 4)
        first, stop, starts, ends = table[np.lexsort(table.T[::-1])].T
        return cls(id, first.astype(np.int64), stop.astype(np.int64), starts, ends, list(notes))

    def ranges(self) -> list[str]:
        pairs = zip(self.first.tolist(), self.stop.tolist(), strict=True)
        return [f"{first}-{stop}" for first, stop in pairs]

    def to_recording(self) -> Recording:
        """The timed pieces as turns, each with its character range for a speaker."""
        timed = ~np.isnan(self.starts)
        names = [name for name, kept in zip(self.ranges(), timed.tolist(), strict=True) if kept]
        return Recording.from_turns(self.id, self.starts[timed], self.ends[timed], names)
