"""JSON text to typed values, with the place of whatever is wrong."""

import json
from collections import Counter
from typing import Any, TypeVar

import msgspec

from voxeval.model.errors import InputError, quoted

T = TypeVar("T")

TOO_DEEP = "is nested too deeply to be read; real files have about five levels"


def first_json_value(text: str) -> tuple[Any, bool]:
    """Parse one value, with keys in lower case, and tell whether more text follows it."""
    try:
        value, end = _DECODER.raw_decode(text, len(text) - len(text.lstrip()))
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " if "\n" in text else ""
        raise InputError(
            f"{line}column {error.colno}: not valid JSON ({error.msg}); "
            "look there for a comment, a spare comma, a wrong quote or a cut-off end"
        ) from None
    except RecursionError:
        raise InputError(TOO_DEEP) from None
    except ValueError as error:
        raise InputError(str(error)) from None
    return value, bool(text[end:].strip())


def shaped(value: object, shape: type[T]) -> T:
    """Check parsed values against a type. `12.0` and `"12"` both pass for 12."""
    try:
        return msgspec.convert(value, shape, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InputError(str(error)) from None


def _fold_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    folded = {key.strip().lower(): value for key, value in pairs}
    if len(folded) == len(pairs):
        return folded
    key, uses = Counter(key for key, _ in pairs).most_common(1)[0]
    if uses > 1:
        raise InputError(f"the key {quoted(key)} stands twice in one object; keep one")
    return folded | dict(pairs)  # keys that differ only in case are data, such as speakers' names


_DECODER = json.JSONDecoder(object_pairs_hook=_fold_keys)
