"""JSON text to typed values, with the place of whatever is wrong."""

import json
import re
from collections import Counter
from typing import Any, TypeVar

import msgspec

from voxeval.model.errors import InputError, quoted

T = TypeVar("T")

TOO_DEEP = "is nested too deeply to be read; real files have about five levels"
_KINDS = {
    "int": "a whole number",
    "float": "a number",
    "str": "text",
    "bool": "true or false",
    "array": "a list",
    "object": "an object with keys",
}


def first_json_value(text: str) -> tuple[Any, bool]:
    """Parse one value, with keys in lower case, and tell whether more text follows it."""
    try:
        value, end = _DECODER.raw_decode(text, len(text) - len(text.lstrip()))
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " if "\n" in text else ""
        raise InputError(
            f"{line}column {error.colno}: not valid JSON; "
            "look there for a comment, a spare comma, a wrong quote or a cut-off end"
        ) from None
    except RecursionError:
        raise InputError(TOO_DEEP) from None
    except InputError:
        raise
    except ValueError:
        raise InputError("holds a number with thousands of digits; correct it") from None
    return value, bool(text[end:].strip())


def shaped(value: object, shape: type[T]) -> T:
    """Check parsed values against a type. `12.0` and `"12"` both pass for 12."""
    try:
        return msgspec.convert(value, shape, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(in_plain_words(error)) from None
    except UnicodeError:
        raise InputError("holds half of a character, as a cut-off emoji is; remove it") from None


def in_plain_words(error: msgspec.MsgspecError) -> str:
    """Say what msgspec found, without its names for types and places."""
    if not isinstance(error, msgspec.ValidationError):
        return "not valid JSON; look for a comment, a spare comma, a wrong quote or a cut-off end"
    problem, _, path = str(error).partition(" - at ")
    steps = re.findall(r"\.([^.[`]+)|\[(\d+)\]", path)
    place = " ".join(f"`{key}`" if key else f"item {int(index) + 1}" for key, index in steps)
    if found := re.match(r"Object missing required field (`.*`)", problem):
        problem = f"has no {found[1]}"
    elif found := re.match(r"Object contains unknown field `(.*)`", problem):
        problem = f"has the unknown key {quoted(found[1])}"
    elif found := re.match(r"Expected `(.*?)`, got `(.*?)`", problem):
        kinds = dict.fromkeys(_KINDS.get(kind, kind) for kind in found[1].split(" | "))
        wanted = " or ".join(kind for kind in kinds if kind != "null") or "null"
        problem = f"must be {wanted}, not {_KINDS.get(found[2], found[2])}"
    elif found := re.match(r"Expected `(?:int|float)` ([<>]=? \S+)", problem):
        problem = f"must be a number {found[1]}"
    elif found := re.match(r"Expected `array` of (.*length.*)", problem):
        problem = f"must be a list of {found[1]}"
    elif found := re.match(r"Invalid (?:enum )?value (.*)", problem):
        problem = f"cannot be {found[1][:60]}"
    else:
        problem = "has a value that cannot be used there"
    return f"{place}: {problem}" if place else problem


def _fold_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    folded = {key.strip().lower(): value for key, value in pairs}
    if len(folded) == len(pairs):
        return folded
    key, uses = Counter(key for key, _ in pairs).most_common(1)[0]
    if uses > 1:
        raise InputError(f"the key {quoted(key)} stands twice in one object; keep one")
    return folded | dict(pairs)  # keys that differ only in case are data, such as speakers' names


_DECODER = json.JSONDecoder(object_pairs_hook=_fold_keys)
