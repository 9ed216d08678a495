"""The JSON of a response, and the refusals of one that holds no transcript."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, TypeVar

from msgspec import Struct

from voxeval.converters.parsing.headings import columns_named
from voxeval.converters.parsing.json_values import TOO_DEEP, shaped
from voxeval.converters.parsing.values import Name
from voxeval.converters.source import Source
from voxeval.model.errors import InputError, UnknownFormatError, quoted

T = TypeVar("T")

_FAILED = {"failed", "error", "rejected", "canceled", "cancelled", "deleted", "expired"}
_FINISHED = {"completed", "succeeded", "done", "transcribed"}


def _plain(key: str) -> str:
    return key.replace("_", "")


class AnyCase(Struct, rename=_plain):
    """Fields that one client library saves in camelCase and another in snake_case."""


def any_case(source: Source, shape: type[T], value: object = None) -> T:
    """The response, or `value` in its place, as `shape`, whose Structs are `AnyCase`."""
    try:
        return shaped(_plain_keys(value or source.json), shape)
    except RecursionError:
        raise InputError(TOO_DEEP) from None


def _plain_keys(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain_keys(item) for item in value]
    if isinstance(value, dict):
        # A key with a slash is the address of an audio file, and not a field.
        return {k if "/" in k else _plain(k): _plain_keys(item) for k, item in value.items()}
    return value


def top(source: Source) -> dict[str, Any]:
    """The top object, for recognition. Its keys are in lower case, without underscores."""
    value = source.json_head[0] if source.keys else None
    return {_plain(key): item for key, item in value.items()} if isinstance(value, dict) else {}


def without_segments(source: Source) -> dict[str, Any]:
    """`top`, for marks as common as `status`. A user's own labels may have those keys too."""
    return {} if "segments" in source.keys else top(source)


def saved_words(source: Source) -> list[Any]:
    """The words of a file that holds only a response's list of words, or of utterances."""
    value = source.json_head[0] if source.keys and not source.json_head[1] else None
    if isinstance(value, dict) and value.keys() <= {"text", "words", "utterances"}:
        value = value.get("words") or value.get("utterances")
    if not isinstance(value, list) or not all(isinstance(each, dict) for each in value):
        return []
    if value and "recording" in columns_named(value[0]):  # SegLST, whose segments are as meant
        return []
    if all(isinstance(each.get("words"), list) for each in value):
        return [word for each in value for word in each["words"]]
    return value


def by_channel(pairs: Iterable[tuple[Name | None, T]]) -> dict[Name, list[T]]:
    channels: dict[Name, list[T]] = defaultdict(list)
    for channel, item in pairs:
        channels[channel or 0].append(item)
    return channels


def failed(reason: object, status: object = None) -> InputError:
    """`reason` is the service's own message, or an object or a list that holds it."""
    if isinstance(reason, list) and reason:
        reason = reason[-1]
    if isinstance(reason, dict):
        reason = reason.get("message", reason)
    said = f" ({quoted(reason, 160)})" if reason else ""
    state = f" with the status {quoted(status)}" if status else ""
    return InputError(f"the job failed{said}{state}; run it again")


def unfinished(status: object = "pending") -> InputError:
    return InputError(
        f"the job has not finished (status {quoted(status)}); save its transcript once it has"
    )


def only_status(status: object, reason: object = None) -> InputError:
    """The error for a job's status object, saved in the place of its transcript."""
    if str(status).lower() in _FAILED:
        return failed(reason, status)
    if str(status).lower() in _FINISHED:  # it may lie beside the transcript, and is passed over
        return UnknownFormatError("is only the status of a finished job; save the job's transcript")
    return unfinished(status)
