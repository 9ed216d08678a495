"""One input file, as bytes, text or JSON. Every reader starts from here."""

import logging
import re
from codecs import BOM_UTF16_LE
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from bs4.dammit import UnicodeDammit

from voxeval.converters.parsing.json_values import first_json_value
from voxeval.converters.parsing.values import clean_name
from voxeval.model.errors import InputError
from voxeval.model.options import Options
from voxeval.model.units import MAX_FILE_BYTES

_ENDING = re.compile(
    r"((^|\.)transcript\.vtt|(^|-)events\.jsonl|(^|-)reference\.json|\.seglst\.jsonl?"
    r"|\.(vtt|srt|rttm|jsonl?|[ct]sv))(\.txt)?$"  # Notepad adds `.txt` to a name
    r"|\.[^.]*$",
    re.IGNORECASE,
)
_NON_ASCII = bytes(range(128, 256))
# Pieces of UTF-8, or words of another script. Read as Windows-1252, they would be scored as errors.
_NOT_WESTERN = re.compile(rb"[\xc2\xc3][\x80-\xbf]|\xe2\x80|[\xa1-\xfe]{4}")

# The decoder takes an empty file for a failure, and would print a warning about it.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


@dataclass
class Source:
    path: Path
    data: bytes
    options: Options

    @classmethod
    def read(cls, path: Path, options: Options | None = None) -> Self:
        try:
            size = path.stat().st_size
            with path.open("rb") as file:
                # A pipe has no size, so the limit must bound the read too.
                data = b"" if size > MAX_FILE_BYTES else file.read((size or MAX_FILE_BYTES) + 1)
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", None) or error
            raise InputError(f"cannot be read ({reason}); check the path") from None
        if max(size, len(data)) > MAX_FILE_BYTES:
            raise InputError(f"is over the limit of {MAX_FILE_BYTES >> 20} MiB a file; split it")
        if path.suffix.lower() == ".jsonl":
            # A log can be cut off inside a character, which would spoil decoding all of it.
            data = data.rstrip(_NON_ASCII)
        if data == BOM_UTF16_LE:  # an empty file from PowerShell, too short for the decoder
            data = b""
        return cls(path, data, options or Options())

    @property
    def id(self) -> str:
        """The name less its format's ending. A bare `transcript.vtt` goes by its folder."""
        return clean_name(_ENDING.sub("", self.path.name) or self.path.absolute().parent.name)

    @cached_property
    def text(self) -> str:
        decoded = UnicodeDammit(self.data, user_encodings=["utf-8", "windows-1252", "latin-1"])
        text = decoded.unicode_markup or ""
        garbled = decoded.original_encoding == "windows-1252" and _NOT_WESTERN.search(self.data)
        if garbled or decoded.original_encoding == "latin-1" or "\0" in text:
            raise InputError("is not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8")
        # Files joined end to end keep their byte-order marks.
        return text.replace("\r\n", "\n").replace("\r", "\n").replace("\ufeff", "")

    @property
    def lines(self) -> list[str]:
        return self.text.split("\n")  # not splitlines(), which also cuts at U+2028 inside a name

    @property
    def is_blank(self) -> bool:
        return not self.text or self.text.isspace()

    @cached_property
    def json_head(self) -> tuple[Any, bool]:
        """The first JSON value, and whether more follow it, as they do in JSON Lines."""
        return first_json_value(self.text)

    @property
    def json(self) -> Any:
        value, more = self.json_head
        if more:
            raise InputError("has more text after its JSON value; keep one value in a file")
        return value

    @property
    def keys(self) -> set[str]:
        """The keys of the top object, or of the first item of a list: the shape of the JSON."""
        if not self.path.suffix.lower().startswith(".json") and not _opens_json(self.text):
            return set()
        value = self.json_head[0]
        if isinstance(value, list) and value:
            value = value[0]
        return set(value) if isinstance(value, dict) else set()


def _opens_json(text: str) -> bool:
    return re.match(r'\s*(\[\s*)?\{\s*"', text) is not None
