"""OpenAI's `diarized_json`, which times segments but not words."""

from msgspec import Struct

from voxeval.converters.parsing.json_values import shaped
from voxeval.converters.parsing.values import Name, Time
from voxeval.converters.source import Source
from voxeval.converters.vendors.shared.items import Segment
from voxeval.converters.vendors.shared.responses import failed, top
from voxeval.converters.vendors.shared.service import Service
from voxeval.model.recording import Recording

_SERVICE = Service("a diarizing model and `response_format=diarized_json`")


class _Segment(Struct):
    start: Time
    end: Time
    text: str | None = None
    speaker: Name | None = None


class _Response(Struct):
    segments: list[_Segment] | None = None
    error: object = None


def matches(source: Source) -> bool:
    match top(source):
        case {"segments": [{"type": "transcript.text.segment"}, *_]}:
            return True
        case {"text": _, "usage": _} as response:  # plain `json`, or nobody spoke
            return not response.get("segments") and "language" not in response
    return top(source).keys() == {"error"}  # several services answer so


def read(source: Source) -> list[Recording]:
    response = shaped(source.json, _Response)
    if response.segments is None:
        raise failed(response.error) if "error" in top(source) else _SERVICE.no_speakers()
    segments = [
        Segment(each.start, each.end, each.speaker, each.text) for each in response.segments
    ]
    return [_SERVICE.from_segments(source, {0: segments})]
