"""Bytes to text."""

import codecs
import re
from contextlib import suppress

from voxeval.model.errors import InputError, UnknownFormatError, quoted
from voxeval.model.notes import Note

_UTF16_MARKS = codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE
_WORD = re.compile(rb"[A-Za-z\x80-\xff][@-~\x80-\xff]+")  # `£` alone tells no code page
# Two kana in a row. chardet takes a short text in kana for Cyrillic.
_KANA = re.compile(rb"(?:\x82[\x9f-\xf1]|\x83[\x40-\x96]|\x81\x5b){2}")
_LATIN_PAGES = "cp1252", "cp1250", "cp1254", "iso8859-2"
# Accents stand among plain letters. The bytes of other scripts stand together.
_OTHER_SCRIPT = re.compile(rb"[\x80-\xff]{3}|(?<![A-Za-z])[\x80-\xff].?[\x80-\xff](?![a-z])")
_WESTERN = "Windows-1252"
_WESTERN_ODDS = 1.5  # it is the commonest code page, so another must fit this many times better
_NOT_TEXT = "is not text; save it as UTF-8, or name its encoding with --encoding"


def decode(data: bytes, chosen: str | None) -> tuple[str, list[Note]]:
    """The text, in the `chosen` encoding or the detected one, and a note if that was a guess.

    One choice serves both sides, so it does not apply to a file that is plainly Unicode.
    """
    if chosen:
        _check_name(chosen)
    if b"\0" not in data:  # UTF-16 has NULs, and can pass for UTF-8
        with suppress(UnicodeError):
            return data.decode(), []
    encoding = chosen if chosen and not data.startswith(_UTF16_MARKS) else _detected(data)
    try:
        text = data.decode(encoding)
    except UnicodeError:
        raise InputError(f"is not valid {encoding} throughout; save it again as UTF-8") from None
    if "\0" in text:
        raise UnknownFormatError(_NOT_TEXT)
    note = Note(f"files that are not Unicode, read as {encoding} (--encoding changes this)", 1)
    return text, [] if chosen or encoding.lower().startswith("utf") else [note]


def _check_name(encoding: str) -> None:
    try:
        "a".encode(encoding)
    except (LookupError, ValueError):
        raise InputError(f"--encoding {quoted(encoding)} is unknown; try cp1252") from None


def _detected(data: bytes) -> str:
    import chardet

    sample, is_latin = data, False
    if b"\0" not in data:
        _refuse_damaged_utf8(data)
        sample = _words_beyond_ascii(data)
        if not sample:
            return _WESTERN
        if _KANA.search(sample):
            return "CP932"
        is_latin = not _OTHER_SCRIPT.search(sample)
    guesses = chardet.detect_all(
        sample,
        ignore_threshold=True,
        encoding_era=chardet.EncodingEra.MODERN_WEB,  # without the code pages of DOS and mainframes
        include_encodings=_LATIN_PAGES if is_latin else None,
        max_bytes=len(sample) + 1,
    )
    fits = {guess["encoding"]: guess["confidence"] for guess in guesses if guess["encoding"]}
    if not fits:
        raise UnknownFormatError(_NOT_TEXT)
    if is_latin and _WESTERN in fits:
        fits[_WESTERN] *= _WESTERN_ODDS
    return max(fits, key=lambda encoding: fits[encoding])


def _words_beyond_ascii(data: bytes) -> bytes:
    """Only these tell code pages apart. Times, keys and English words would outweigh them."""
    parts = b" ".join(part for part in data.split() if not part.isascii())
    return b"".join(word + b" " for word in _WORD.findall(parts) if not word.isascii())


def _refuse_damaged_utf8(data: bytes) -> None:
    """One stray byte would have every accent of the file read in some code page."""
    text = data.decode(errors="replace")
    non_ascii = len(text) - len(text.encode("ascii", errors="ignore"))
    if 0 < 3 * text.count("\ufffd") <= non_ascii:
        line = text.count("\n", 0, text.index("\ufffd")) + 1
        raise InputError(f"line {line}: has a byte that is not UTF-8, unlike the rest; retype it")
