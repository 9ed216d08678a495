"""Where an aligner went wrong."""

from msgspec import Struct

from voxeval.model.units import Seconds


class RowRun(Struct, frozen=True):
    """Gold rows in which the aligner went wrong."""

    session_id: str
    kind: str  # early, late or unaligned
    start: Seconds
    end: Seconds
    seconds: Seconds  # the rows' summed error, which ranks them
    rows: int
    characters: str
    offset: Seconds | None  # predicted minus gold
