"""ElevenLabs Scribe's transcript. Spaces and sounds have times and speakers, but are not speech."""

from voxeval.converters.parsing.values import Name, Time
from voxeval.converters.source import Source
from voxeval.converters.vendors.shared.items import Item
from voxeval.converters.vendors.shared.responses import (
    AnyCase,
    any_case,
    by_channel,
    saved_words,
    top,
    unfinished,
)
from voxeval.converters.vendors.shared.service import Service
from voxeval.model.recording import Recording

_SERVICE = Service("`diarize=true`")


class _Word(AnyCase):
    text: str
    type: str = "word"
    start: Time | None = None
    end: Time | None = None
    speaker_id: Name | None = None


class _Transcript(AnyCase):
    words: list[_Word] | None = None
    text: str | None = None
    channel_index: int | None = None


class _Response(_Transcript):
    transcripts: list[_Transcript] | None = None  # one for each channel


def matches(source: Source) -> bool:
    match top(source):
        case {"languageprobability": _, "words": [] | [{"type": _}, *_]}:
            return True
        case {"transcripts": [{"words": _}, *_]} | {"message": _, "requestid": _}:
            return not top(source).keys() & {"errcode", "segments"}
    return bool(_only_words(source))


def _only_words(source: Source) -> dict[str, object] | None:
    match words := saved_words(source):
        case [{"type": "word" | "spacing" | "audio_event", "text": _, "speaker_id": _}, *_]:
            return {"words": words}
    return None


def read(source: Source) -> list[Recording]:
    response = any_case(source, _Response, _only_words(source))
    if response.words is None and not response.transcripts:
        raise unfinished()
    channels = by_channel(
        (transcript.channel_index or number, item)
        for number, transcript in enumerate(response.transcripts or [response])
        for item in _items(transcript)
    )
    return [_SERVICE.from_items(source, channels)]


def _items(transcript: _Transcript) -> list[Item]:
    words = [word for word in transcript.words or () if word.type != "audio_event"]
    # Every space is an item, unless a script has filtered those out.
    filtered = " " in (transcript.text or " ") and all(word.type != "spacing" for word in words)
    spaced = None if filtered else False
    return [Item(word.text, word.start, word.end, word.speaker_id, spaced) for word in words]
