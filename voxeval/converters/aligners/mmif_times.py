"""The times of MMIF TimeFrames, in whichever unit they are written."""

import re
from functools import cached_property
from typing import Any

import msgspec

from voxeval.converters.aligners.mmif_graph import Annotation, Graph, Properties, View, type_name
from voxeval.converters.parsing.values import seconds
from voxeval.model.errors import InputError, quoted
from voxeval.model.units import Seconds, Span

_UNITS = {
    **dict.fromkeys(("m", "ms", "msec", "millisecond", "milliseconds"), 0.001),
    **dict.fromkeys(("s", "se", "sec", "second", "seconds", "i", "iso", "isoformat"), 1.0),
}
_FRAMES = ("f", "fr", "frame", "frames")
_FRAME_RATE = re.compile(r"fps|frames?[-_]?(rate|per[-_]?second)", re.IGNORECASE)


class Clock:
    def __init__(self, graph: Graph, text: str) -> None:
        self._graph, self._text = graph, text

    def span(self, view: View, frame: Annotation) -> Span:
        """From `start` and `end`, or from the earliest to the latest of the frame's `targets`."""
        times: list[Seconds] = []
        pending, seen = [(view, frame)], {id(frame)}
        for holder, item in pending:
            values = item.properties
            if values.targets:
                if values.start is not None or not isinstance(values.targets, list):
                    raise InputError("needs `start` and `end`, or a list of `targets`; not both")
                for found in (self._graph.find(target, holder) for target in values.targets):
                    if id(found[1]) not in seen:
                        seen.add(id(found[1]))
                        pending.append(found)
            elif item.type == "TimePoint":
                times.append(seconds(values.time_point, self.unit(holder, values, item.type)))
            elif item.type == "TimeFrame":
                unit = self.unit(holder, values, item.type)
                times += seconds(values.start, unit), seconds(values.end, unit)
                if item is frame:
                    # Whisper ends some words before they start, so that is no error.
                    return times[0], times[1]
        if not times:
            raise InputError("its `targets` lead to no time")
        return min(times), max(times)

    def unit(self, view: View, values: Properties, type: str) -> Seconds:
        defaults = view.defaults.get(type, {})
        written = values.time_unit or values.unit or defaults.get("timeUnit", defaults.get("unit"))
        name = "milliseconds" if written is None else str(written).strip().lower()
        if name in _FRAMES:
            return 1 / self._frame_rate(values.document or defaults.get("document"))
        if name not in _UNITS:
            raise InputError(
                f"unknown time unit {quoted(written)}; known are seconds, milliseconds and frames"
            )
        return _UNITS[name]

    def _frame_rate(self, document: object) -> float:
        rates = self._frame_rates.get(str(document))
        if rates is None:  # the frames name no video, so the file must know just one rate
            rates = set().union(*self._frame_rates.values())
        if len(rates) != 1:
            found = "several frame rates" if rates else "no frame rate"
            raise InputError(f"times are in frames, with {found}; set `fps` on the VideoDocument")
        return next(iter(rates))

    @cached_property
    def _frame_rates(self) -> dict[str, set[float]]:
        """Rates by video. Few files need them, so only those pay for reading every property."""
        try:
            mmif = msgspec.json.decode(self._text)
        except msgspec.DecodeError as error:
            raise InputError(f"not valid MMIF ({error})") from None
        holders = [(self._graph.documents, mmif.get("documents", []))]
        for view, written in zip(self._graph.views, mmif["views"], strict=True):
            holders.append((view, written.get("annotations", [])))
        rates: dict[str, set[float]] = {}
        for view, annotations in holders:
            for item in annotations:
                kind = type_name(item["@type"])
                if kind in ("VideoDocument", "Annotation"):
                    values = view.defaults.get(kind, {}) | item["properties"]
                    video = values.get("id" if kind == "VideoDocument" else "document")
                    found = {_rate(v) for key, v in values.items() if _FRAME_RATE.fullmatch(key)}
                    if found or kind == "VideoDocument":
                        rates.setdefault(str(video), set()).update(found)
        return rates


def _rate(value: Any) -> float:
    frames, _, per = str(value).partition("/")  # ffprobe writes 30000/1001
    try:
        rate = float(frames) / float(per or 1)
    except (ValueError, ZeroDivisionError):
        rate = 0
    if not 0.01 < rate < 1e6:
        raise InputError(f"{quoted(value)} is not a frame rate")
    return rate
