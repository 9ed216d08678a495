"""Text to the tokens that the word metrics compare."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache

from voxeval.model.errors import InputError

NORMALIZERS = ("basic", "none", "english")
FILLERS = frozenset(
    {"ah", "eh", "er", "erm", "hm", "hmm", "hmmm", "mhm", "mm", "mmm", "mmhmm", "uh", "uhh", "uhm"}
    | {"uhhuh", "um", "umm"}
)
_UNSPACED_SCRIPTS = ("CJK UNIFIED", "CJK COMPATIBILITY IDEO", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA")
_BREAK = re.compile(r"\.\.+|--+|[–—―]")  # these part words; a hyphen or apostrophe joins them

Tokenizer = Callable[[str], list[str]]


@cache
def tokenizer(normalizer: str, drop_fillers: bool) -> Tokenizer:
    split = (
        _english() if normalizer == "english" else _basic if normalizer == "basic" else str.split
    )
    if not drop_fillers:
        return split
    return lambda text: [token for token in split(text) if "".join(_basic(token)) not in FILLERS]


class _Characters(dict[int, str]):
    """A table for `str.translate` that works out each character when it first meets it."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if unicodedata.category(character).startswith("P"):
            character = ""
        elif unicodedata.name(character, "").startswith(_UNSPACED_SCRIPTS):
            character = f" {character} "
        self[code] = character
        return character


_CHARACTERS = _Characters()


def _basic(text: str) -> list[str]:
    text = _BREAK.sub(" ", unicodedata.normalize("NFKC", text))
    return text.casefold().translate(_CHARACTERS).split()


def _english() -> Tokenizer:
    try:
        from whisper_normalizer.english import EnglishTextNormalizer
    except ImportError:
        raise InputError(
            "the english normaliser needs the extra `words`: pip install '.[words]' in the checkout"
        ) from None
    normalize = EnglishTextNormalizer()
    return lambda text: str(normalize(text)).split()
