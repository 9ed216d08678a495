"""`--transcript`: the words that character offsets point to."""

import re

import numpy as np
from msgspec.structs import replace

from voxeval.model.errors import InputError
from voxeval.model.tier import Tier, parting_place

# Two letters or digits of a script that puts spaces between its words.
_INSIDE_A_WORD = re.compile(r"(?:(?=[\0-\u08ff])[^\W_]){2}")
_ROWS_TO_TELL = 5


def with_texts(tier: Tier, text: str) -> Tier:
    """The tier with each item's piece of `text`, if that is the text which it was made from."""
    ranges = [] if tier.offsets is None else tier.offsets.tolist()
    cuts_word = np.array([_cuts(text, first) or _cuts(text, stop) for first, stop in ranges], bool)
    row = parting_place(cuts_word)
    if row is None and len(ranges) >= _ROWS_TO_TELL and cuts_word.mean() > 0.5:
        row = int(cuts_word.argmax())
    if row is None:
        row = next((row for row, (first, _) in enumerate(ranges) if first > len(text)), None)
    if row is not None:
        raise InputError(
            f"from row {row + 1} on (characters {tier.labels()[row]}), the offsets do not fit the "
            "words of this text; give the transcript that they were counted in"
        )
    return replace(tier, texts=[text[first:stop].strip() for first, stop in ranges])


def _cuts(text: str, offset: int) -> bool:
    return offset > 0 and _INSIDE_A_WORD.match(text, offset - 1) is not None
