"""AssemblyAI's transcript, in milliseconds. Its utterances only repeat the words."""

from msgspec import Struct

from voxeval.converters.parsing.json_values import shaped
from voxeval.converters.parsing.values import Name, Time
from voxeval.converters.source import Source
from voxeval.converters.vendors.shared.items import Item
from voxeval.converters.vendors.shared.responses import (
    by_channel,
    only_status,
    saved_words,
    without_segments,
)
from voxeval.converters.vendors.shared.service import MILLISECOND, Service
from voxeval.model.recording import Recording

_SERVICE = Service("`speaker_labels`", MILLISECOND)
_SHORTEST_WORD = 10  # milliseconds


class _Word(Struct):
    text: str
    start: Time
    end: Time
    speaker: Name | None = None
    channel: Name | None = None


class _Utterance(Struct):
    words: list[_Word] = []


class _Transcript(Struct):
    status: str
    error: str | None = None
    words: list[_Word] | None = None
    utterances: list[_Utterance] | None = None


def matches(source: Source) -> bool:
    return without_segments(source).keys() >= {"audiourl", "status"} or bool(_only_words(source))


def _only_words(source: Source) -> dict[str, object] | None:
    match words := saved_words(source):
        case [{"start": int(start), "end": int(end), "confidence": _, "speaker": _}, *_]:
            texts = (word.get("text") if isinstance(word, dict) else None for word in words)
            are_words = all(isinstance(text, str) and " " not in text for text in texts)
            if are_words and end - start >= _SHORTEST_WORD:
                return {"status": "completed", "words": words}
    return None


def read(source: Source) -> list[Recording]:
    transcript = shaped(_only_words(source) or source.json, _Transcript)
    if transcript.status.lower() != "completed":
        raise only_status(transcript.status, transcript.error)
    words = transcript.words or []
    if transcript.utterances and all(word.speaker is None for word in words):
        words = [word for utterance in transcript.utterances for word in utterance.words] or words
    channels = by_channel(
        (word.channel, Item(word.text, word.start, word.end, word.speaker)) for word in words
    )
    return [_SERVICE.from_items(source, channels)]
