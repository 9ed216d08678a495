"""Segments as JSON objects: SegLST, VoxTerm's reference JSON, lhotse, LinTO and their like.

They stand in a list, one on each line, or under a key such as `segments`. Their own keys have
the same spellings as a table's headings.
"""

from collections import defaultdict
from typing import Any

from msgspec import Struct

from voxeval.converters.parsing.headings import (
    column_places,
    columns_named,
    has_time_columns,
    names_a_unit,
)
from voxeval.converters.parsing.json_values import first_json_value, shaped
from voxeval.converters.parsing.records import (
    column_to_align,
    needs_speakers,
    no_speakers,
    recordings_of,
)
from voxeval.converters.parsing.values import (
    Name,
    as_text,
    clean_name,
    has_unit,
    seconds,
    span,
    speaker_name,
    typed_name,
)
from voxeval.converters.source import Source
from voxeval.model.errors import InputError, UnknownFormatError, located
from voxeval.model.options import ALIGNMENT
from voxeval.model.recording import UNATTRIBUTED, Recording, Utterance

_LIST_KEYS = ("segments", "utterances", "turns", "supervisions", "sentences")
_KEYS_OF_PROGRAMS = {"confidence", "score", "words", "tokens", "avg_logprob", "language"}

_Record = dict[str, Any]


class _Heading(Struct):
    session_id: Name | None = None
    speakers: Any = None


class _Layout:
    """Which keys hold what, in all the records of one file."""

    def __init__(self, records: list[_Record], source: Source) -> None:
        keys = _usable_keys(records)
        places = column_places(keys)
        self.keys = {column: keys[place] for column, (place, _) in places.items()}
        self.units = {column: unit for column, (_, unit) in places.items()}
        if not has_time_columns(places):
            raise InputError("its segments have no times; give each a `start_time` and `end_time`")
        self.last = "end" if "end" in places else "duration"
        if self.units["start"] != self.units[self.last]:
            raise InputError(f"start and {self.last} have different units; give both one")
        start = self.keys["start"]
        self.unit_is_written = names_a_unit(start) or has_unit(records[0].get(start))
        # VoxTerm's reference JSON is written by hand, so a blank or a backwards time is an error.
        spelling = [self.keys.get(column) for column in ("start", "end", "speaker")]
        self.typed = spelling == ["start", "end", "speaker"] and not (
            _KEYS_OF_PROGRAMS & {*keys, *source.keys}
        )
        if source.options.task == ALIGNMENT:
            self.typed = False
            self.keys["text"] = self.keys[column_to_align(places, source.options)]
            if self.keys.get("speaker") == self.keys["text"]:  # `label` can be either
                del self.keys["speaker"]
        elif "speaker" not in places and needs_speakers(source):
            raise no_speakers("give each segment a `speaker`")

    def utterance(self, record: _Record) -> Utterance:
        start, end = self._time(record, "start"), self._time(record, self.last)
        if self.last == "duration":
            end += start
        text = _text(record.get(self.keys.get("text", "")))
        if self.typed or text is None:
            start, end = span(start, end)
        return Utterance(start, end, self._speaker(record), text)

    def is_blank(self, record: _Record) -> bool:
        """Typed labels keep a turn of nobody, but not one with no speaker and no words at all."""
        return (
            self.typed and "text" in record and not record["text"] and record.get("speaker") is None
        )

    def name(self, record: _Record, column: str) -> Name | None:
        key = self.keys.get(column, "")
        value = record.get(key)
        if isinstance(value, bool) or not isinstance(value, str | int | float | None):
            raise InputError(f"`{key}` must be text or a number")
        return value

    def _speaker(self, record: _Record) -> str:
        name = self.name(record, "speaker")
        if not self.typed:
            return speaker_name(name)
        if name is None and "speaker" in record:
            return UNATTRIBUTED
        return typed_name("" if name is None else name)

    def _time(self, record: _Record, column: str) -> float:
        if self.keys[column] not in record:
            raise InputError(f"has no `{self.keys[column]}`")
        return seconds(record[self.keys[column]], self.units[column])


def matches(source: Source) -> bool:
    if not source.is_json:
        return False
    records = _listed(source.json_head[0])
    if not records:
        return records == []
    keys = records[0].keys() if isinstance(records[0], dict) else set()
    columns = columns_named(keys)
    is_alone = records == [source.json_head[0]] and not source.json_head[1]
    if is_alone and not columns_named(keys - {"name"}) & {"speaker", "text"}:
        return False  # many files give a name, a start and an end of their own
    return "start" in columns or {"session_id", "words"} <= keys


def read(source: Source) -> list[Recording]:
    _refuse_cuts(source)
    place, numbered = _numbered(source)
    top = source.json_head[0]
    is_wrapped = isinstance(top, dict) and place == "segment"
    heading = shaped(top, _Heading) if is_wrapped else _Heading()
    file_id = "" if heading.session_id is None else clean_name(heading.session_id)
    for number, record in numbered.items():
        if not isinstance(record, dict):
            raise InputError(f"{place} {number}: must be an object with start, end and speaker")
    if not numbered:
        return recordings_of(source, {file_id: []}, typed=False)
    layout = _Layout(list(numbered.values()), source)
    utterances: dict[str, list[Utterance]] = defaultdict(list)
    for number, record in numbered.items():
        try:
            name = layout.name(record, "recording")
            id = file_id or ("" if name is None else clean_name(name))
            if not layout.is_blank(record):
                utterances[id].append(layout.utterance(record))
            if "" in utterances and len(utterances) > 1:
                key = layout.keys["recording"]
                raise InputError(f"some segments have a `{key}` and some none; give all one")
        except InputError as error:
            raise InputError(f"{place} {number}: {error}") from None
    listed = heading.speakers if isinstance(heading.speakers, list) else []
    return recordings_of(
        source,
        utterances,
        typed=layout.typed,
        unit_is_written=layout.unit_is_written,
        listed=[clean_name(name) for name in listed if isinstance(name, str | int | float)],
    )


def _refuse_cuts(source: Source) -> None:
    top, has_more = source.json_head
    is_whole_recording = isinstance(top, dict) and not has_more and not top.get("start")
    if source.keys >= {"supervisions", "start"} and not is_whole_recording:
        raise UnknownFormatError(
            "holds lhotse's cuts, whose times count from each cut; use its supervisions manifest"
        )


def _usable_keys(records: list[_Record]) -> list[str]:
    """The keys of all the records. Those of SegLST and reference JSON outrank other spellings."""
    keys = dict.fromkeys(key for record in records for key in record)
    if keys.keys() >= {"session_id", "start_time", "end_time", "words"}:
        return [key for key in keys if key not in ("start", "end", "text")]
    if keys.keys() >= {"start", "end", "speaker"}:
        # `"file": "call.wav"` in every segment is a remark, and not an id.
        named = keys.keys() & {"file", "meeting"}
        remarks = [key for key in named if len({str(each.get(key)) for each in records}) == 1]
        return [key for key in keys if key not in remarks and not names_a_unit(key)]
    return list(keys)


def _listed(value: Any) -> list[Any] | None:
    """The records that a JSON value holds. An object that lists none may itself be one."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else None
    lists = [value[key] for key in _LIST_KEYS if isinstance(value.get(key), list)]
    return lists[0] if lists else [value]


def _numbered(source: Source) -> tuple[str, dict[int, Any]]:
    """What to call a record in messages, and the records by number."""
    value = source.json_head[0]
    records = _listed(value)
    if records is None:
        raise InputError("holds no segments; expected a list of objects with start and end")
    if records != [value]:
        return "segment", dict(enumerate(_listed(source.json) or (), 1))
    if not source.json_head[1]:
        return "line", {1: value}
    numbered = {}
    for number, line in enumerate(source.lines, 1):
        if line.strip():
            with located("line", number):
                numbered[number], more = first_json_value(line)
                if more:
                    raise InputError("has more text after its JSON value; keep one on a line")
    return "line", numbered


def _text(value: Any) -> str | None:
    if isinstance(value, list):  # `words`, one by one
        words = (w.get("word", w.get("text")) if isinstance(w, dict) else w for w in value)
        return " ".join(word for word in words if isinstance(word, str))
    if isinstance(value, bool | dict):
        raise InputError("its words must be text")
    return None if value is None else as_text(value)
