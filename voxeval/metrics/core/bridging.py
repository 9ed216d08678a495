"""Join each speaker's turns over short pauses."""

import numpy as np

from voxeval.model.units import SAME_TIME, Floats, Ints, Seconds


def joined(starts: Floats, ends: Floats, speakers: Ints, pause: Seconds) -> tuple[Ints, Floats]:
    """The joined turns: the index of each one's first turn, and its end."""
    order = np.lexsort((starts, speakers))
    # With starts and ends sorted apart, a speaker is silent where an end precedes the next start.
    ends = ends[np.lexsort((ends, speakers))]
    opens = np.diff(speakers[order], prepend=-1) > 0
    opens[1:] |= starts[order[1:]] - ends[:-1] > pause + SAME_TIME
    return order[opens], ends[np.roll(opens, -1)]
