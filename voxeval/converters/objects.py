"""Recordings from the Python objects that users hold. Nothing here imports pandas or pyannote."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import timedelta
from numbers import Real
from typing import Any

from voxeval.converters.milliseconds import in_seconds
from voxeval.converters.parsing.headings import column_places, has_time_columns, names_a_unit
from voxeval.converters.parsing.values import (
    as_text,
    clean_name,
    has_unit,
    seconds,
    span,
    speaker_name,
)
from voxeval.model.errors import InputError, located, quoted
from voxeval.model.options import ALIGNMENT, Options
from voxeval.model.recording import UNATTRIBUTED, Recording, Utterance
from voxeval.model.units import Seconds

_NO_ID = "recording"


def without_protocol(given: Any) -> tuple[Any, dict[str, Any] | None]:
    """The annotations and UEMs of a pyannote.database protocol's files. Anything else is kept."""
    if _is_protocol_file(given):
        given = [given]
    elif hasattr(given, "__next__"):  # `protocol.test()` can be walked only once
        given = list(given)
    if not (isinstance(given, list | tuple) and given and _is_protocol_file(given[0])):
        return given, None
    annotations = {file["uri"]: file["annotation"] for file in given}
    if len(annotations) < len(given):
        raise InputError("two of the protocol's files have the same `uri`")
    regions = {file["uri"]: file["annotated"] for file in given if "annotated" in file}
    return annotations, regions or None


def names_its_recordings(given: Any) -> bool:
    """Whether ids are given on purpose, so that they must match the other side's."""
    has_column = _is_frame(given) and "recording" in column_places(map(str, given.columns))
    return has_column or isinstance(given, Mapping)


def by_recording(given: Any) -> dict[str, Any]:
    """Divide an object into its recordings. Most hold just one."""
    if _is_frame(given):
        place = column_places(map(str, given.columns)).get("recording")
        if place is None or given.empty:
            return {_NO_ID: given}
        groups = given.groupby(
            given.iloc[:, place[0]].map(lambda id: clean_name(as_text(id))).to_numpy()
        )
        return dict(list(groups))
    if isinstance(given, list | tuple) and given and hasattr(_turns(given[0]), "itertracks"):
        found = {_turns(each).uri: each for each in given}
        if None in found or len(found) < len(given):
            raise InputError("each Annotation in a list needs a `uri` of its own")
        return found
    return {getattr(_turns(given), "uri", None) or _NO_ID: given}


def recording(given: Any, options: Options) -> Recording:
    """From an `Annotation`, a pipeline's output, a DataFrame, or a list of tuples."""
    given = _turns(given)
    if hasattr(given, "itertracks"):
        return Recording.from_annotation(given.uri or _NO_ID, given)
    if _is_frame(given):
        rows: list[Any] = _frame_rows(given, options)
    elif isinstance(given, Iterable) and not isinstance(given, bytes | Mapping):
        rows = list(given)
    else:
        raise TypeError(
            f"expected a path, Annotation, DataFrame, list or dict, not {type(given).__name__}"
        )
    utterances = []
    for number, row in enumerate(rows, 1):
        with located("item", number):
            utterances.append(_utterance(row, options))
    found = Recording.from_utterances(_NO_ID, utterances, unit_is_written=_gives_unit(given, rows))
    return in_seconds([found], options)[0]


def _gives_unit(given: Any, rows: list[Any]) -> bool:
    if _is_frame(given):
        start = column_places(map(str, given.columns))["start"][0]
        if names_a_unit(str(given.columns[start])):
            return True
        times = given.iloc[:1, start].tolist()
    else:
        times = [next(iter(row)) for row in rows[:1]]
    return any(isinstance(time, timedelta) or has_unit(time) for time in times)


def _utterance(row: Any, options: Options) -> Utterance:
    label = "text" if options.task == ALIGNMENT else "speaker"
    if isinstance(row, str | Mapping) or not hasattr(row, "__len__") or len(row) not in (3, 4):
        raise InputError(f"expected (start, end, {label}), not {quoted(row)}")
    start, end, name, *text = row
    times = span(_time(start), _time(end))
    if options.task == ALIGNMENT and not text:
        return Utterance(*times, UNATTRIBUTED, as_text(name))
    words = as_text(text[0]) if text and text[0] is not None else None
    return Utterance(*times, speaker_name(name), words)


def _frame_rows(frame: Any, options: Options) -> list[tuple[Any, ...]]:
    """Columns are found by the same headings as in a spreadsheet."""
    places = column_places(map(str, frame.columns))
    label = "text" if options.task == ALIGNMENT else "speaker"
    if not (has_time_columns(places) and label in places):
        raise InputError(f"a DataFrame needs the columns start, end (or duration) and {label}")
    columns: dict[str, list[Any]] = defaultdict(lambda: [None] * len(frame))
    for name, (place, unit) in places.items():
        column = frame.iloc[:, place]
        cells = column.astype(object).where(column.notna(), None).tolist()
        is_time = name in ("start", "end", "duration")
        columns[name] = [_time(cell, unit) for cell in cells] if is_time else cells
    if "end" not in places:
        columns["end"] = [a + b for a, b in zip(columns["start"], columns["duration"], strict=True)]
    return list(zip(*(columns[name] for name in ("start", "end", "speaker", "text")), strict=True))


def _time(value: Any, unit: Seconds = 1.0) -> Seconds:
    if isinstance(value, timedelta):
        return seconds(value.total_seconds())
    return seconds(float(value) if isinstance(value, Real) else value, unit)  # numpy's numbers


def _turns(given: Any) -> Any:
    return getattr(given, "speaker_diarization", given)  # pyannote.audio 4 wraps its Annotation


def _is_frame(given: Any) -> bool:
    return hasattr(given, "iloc")


def _is_protocol_file(given: Any) -> bool:
    return isinstance(given, Mapping) and "uri" in given and "annotation" in given
