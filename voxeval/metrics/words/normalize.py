"""Text to the tokens that the word metrics compare."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache
from typing import Any

from voxeval.model.errors import InputError
from voxeval.model.user_code import failure, imported, is_code, name_of

Tokenizer = Callable[[str], list[str]]

FILLERS = frozenset(
    {"ah", "eh", "er", "erm", "hm", "hmm", "hmmm", "mhm", "mm", "mmm", "mmhmm", "uh", "uhh", "uhm"}
    | {"uhhuh", "um", "umm"}
)
_UNSPACED_SCRIPTS = (
    *("CJK UNIFIED", "CJK COMPATIBILITY IDEO", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA"),
    *("THAI", "LAO", "KHMER", "MYANMAR"),
)
_APOSTROPHES = "'’‘ʼ´`＇׳״"
_PLAIN = re.compile(r"[a-zA-Z ',.?!-]*")
_MARKUP = re.compile(r"\[[^\[\]]*\]|</?[^\s\d<>][^<>]*>")
_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:,\d{3})+(?!,?\d)")
# A mark between two digits, or a sign or a point in front of the first one.
_NUMBER_MARK = re.compile(r"((?<=\d)[-.,:/٫](?=\d)|(?<![\w.-])(?:-\.?|\.)(?=\d))")


def tokenizer(normalizer: str | Callable[[str], Any], drop_fillers: bool) -> Tokenizer:
    """The function that gives a text's tokens.

    Args:
        normalizer: `basic`, `characters`, `none`, `english`, a function, or `MODULE:FUNCTION`.
        drop_fillers: Whether to leave out um, uh and similar words.
    """
    split: Tokenizer
    if is_code(normalizer):
        split = _users_own(normalizer)
    elif normalizer == "english":
        split = _english()
    else:
        split = str.split if normalizer == "none" else _basic

    def tokens(text: str) -> list[str]:
        words = _without_fillers(split(text)) if drop_fillers else split(text)
        return list("".join(words)) if normalizer == "characters" else words

    return tokens if drop_fillers or normalizer == "characters" else split


class _Table(dict[int, str]):
    """A table for `str.translate` that works out each character when it first meets it."""

    def __init__(self, rule: Callable[[str], str]) -> None:
        self.rule = rule

    def __missing__(self, code: int) -> str:
        self[code] = self.rule(chr(code))
        return self[code]


def _visible(character: str) -> str:
    """The changes that must come before NFKC, which would hide what a character was."""
    if character in _APOSTROPHES or unicodedata.category(character) == "Cf":
        return ""
    if unicodedata.decomposition(character).startswith("<fraction>"):
        return " " + unicodedata.normalize("NFKC", character).replace("⁄", "/")  # 3½ is not 31/2
    return {"−": "-", "，": " "}.get(character, character)


def _spaced(character: str) -> str:
    if unicodedata.category(character).startswith("P"):
        return " "
    if unicodedata.name(character, "").startswith(_UNSPACED_SCRIPTS):
        return f" {character} "
    return character


_VISIBLE, _SPACED = _Table(_visible), _Table(_spaced)
_PLAIN_SPACED = bytes.maketrans(b",.?!-", b"     ")


def _basic(text: str) -> list[str]:
    if _PLAIN.fullmatch(text):  # the same result, several times faster
        return text.lower().encode().translate(_PLAIN_SPACED, b"'").decode().split()
    text = unicodedata.normalize("NFKC", text.translate(_VISIBLE)).casefold()
    text = _MARKUP.sub(" ", text.replace("i\u0307", "i"))  # case folding leaves İ its dot
    parts = _NUMBER_MARK.split(_THOUSANDS.sub(lambda number: number[0].replace(",", ""), text))
    parts[::2] = [part.translate(_SPACED) for part in parts[::2]]
    return "".join(parts).split()


def _without_fillers(words: list[str]) -> list[str]:
    plain = ["".join(_basic(word)) for word in words]
    return [
        word
        for word, own, previous in zip(words, plain, ["", *plain][:-1], strict=True)
        if own not in FILLERS and (previous, own) != ("uh", "huh")
    ]


@cache
def _english() -> Tokenizer:
    try:
        from whisper_normalizer.english import EnglishTextNormalizer
    except ImportError:
        raise InputError(
            "the english normaliser needs the extra `words`: pip install '.[words]' in the checkout"
        ) from None
    normalize = EnglishTextNormalizer()
    return lambda text: str(normalize(text)).split()


def _users_own(given: str | Callable[[str], Any]) -> Tokenizer:
    function = imported(given) if isinstance(given, str) else given
    title = f"the normaliser {name_of(given)}"

    def split(text: str) -> list[str]:
        try:
            result = function(text)
        except Exception as error:  # the user's code may raise anything
            raise InputError(f"{title} failed ({failure(error)})") from error
        if isinstance(result, str):
            return result.split()
        if isinstance(result, list | tuple) and all(isinstance(word, str) for word in result):
            return [word.strip() for word in result if word.strip()]
        raise InputError(
            f"{title} must return a string or a list of strings, not {type(result).__name__}"
        )

    return split
