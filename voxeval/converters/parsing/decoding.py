"""Bytes to text."""

import codecs
import re

from voxeval.model.errors import InputError, UnknownFormatError, quoted
from voxeval.model.notes import Note

_BYTE_ORDER_MARKS = codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE
_WORD = re.compile(rb"[A-Za-z\x80-\xff][@-~\x80-\xff]*")
_NOT_ONLY_ACCENTS = re.compile(rb"\0|[\x80-\xff]{2}")  # as in UTF-8, UTF-16 and other scripts
_LATIN_PAGES = "cp1252", "cp1250", "cp1254", "iso8859-2"
_NOT_TEXT = "is not text; save it as UTF-8, or name its encoding with --encoding"


def decode(data: bytes, chosen: str | None) -> tuple[str, list[Note]]:
    """The text, in the `chosen` encoding or the detected one, and a note if that was a guess.

    One choice serves both sides, so it does not apply to a file that is plainly Unicode.
    """
    if chosen:
        _check_name(chosen)
    if data.isascii() and b"\0" not in data:
        return data.decode("ascii"), []
    encoding = _detected(data)
    is_unicode = encoding.lower().startswith(("utf", "ascii"))
    if chosen and not (encoding.lower() == "utf-8" or data.startswith(_BYTE_ORDER_MARKS)):
        encoding = chosen
    elif not encoding:
        raise UnknownFormatError(_NOT_TEXT)
    elif not is_unicode:
        _refuse_damaged_utf8(data)
    try:
        text = data.decode(encoding)
    except UnicodeError:
        raise InputError(f"is not valid {encoding} throughout; save it again as UTF-8") from None
    if "\0" in text:
        raise UnknownFormatError(_NOT_TEXT)
    note = Note(f"files that are not Unicode, read as {encoding} (--encoding changes this)", 1)
    return text, [] if is_unicode or chosen else [note]


def _check_name(encoding: str) -> None:
    try:
        "a".encode(encoding)
    except (LookupError, ValueError):
        raise InputError(f"--encoding {quoted(encoding)} is unknown; try cp1252") from None


def _detected(data: bytes) -> str:
    import chardet

    era = chardet.EncodingEra.MODERN_WEB  # without the code pages of DOS and of mainframes
    sample = data if b"\0" in data else _words_beyond_ascii(data)  # UTF-16 has NULs
    pages = None if _NOT_ONLY_ACCENTS.search(sample) else _LATIN_PAGES
    found = chardet.detect(
        sample, encoding_era=era, include_encodings=pages, max_bytes=len(sample) + 1
    )
    return found["encoding"] or ""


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
