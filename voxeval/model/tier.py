"""Timed pieces of text: words, phones, or the rows of a gold file."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from msgspec import Struct

from voxeval.model.units import Floats, Ints


class Tier(Struct, frozen=True):
    """Item `i` is the characters `first[i]:stop[i]`. Its times are NaN if it was not aligned."""

    first: Ints
    stop: Ints
    starts: Floats
    ends: Floats

    @classmethod
    def from_pieces(
        cls, pieces: Sequence[tuple[float, float, float, float]] | Sequence[float] = ()
    ) -> Self:
        """Build from (first, stop, start, end) rows, nested or flat. They take the text's order."""
        table = np.array(pieces, float).reshape(-1, 4)
        first, stop, starts, ends = table[np.lexsort(table.T[::-1])].T
        return cls(first.astype(np.int64), stop.astype(np.int64), starts, ends)

    def ranges(self) -> list[str]:
        pairs = zip(self.first.tolist(), self.stop.tolist(), strict=True)
        return [f"{first}-{stop}" for first, stop in pairs]

    def fingerprint(self) -> bytes:
        """Bytes that differ if any item differs."""
        return np.stack([self.first, self.stop, self.starts, self.ends]).round(3).tobytes()
