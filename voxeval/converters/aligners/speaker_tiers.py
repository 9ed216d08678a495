"""Who spoke when, from a file that has a tier for each speaker."""

from collections.abc import Callable, Iterable, Sequence
from math import isnan

from voxeval.converters.aligners.choice import role_of
from voxeval.converters.aligners.items import Item, by_start, is_silence, is_speech
from voxeval.converters.parsing.timed_words import SpokenWord, passages, turns
from voxeval.converters.parsing.values import clean_name
from voxeval.converters.source import Source
from voxeval.model.errors import InputError, UnknownFormatError, a_few, quoted
from voxeval.model.notes import Note
from voxeval.model.recording import Recording, Utterance

_NO_SPEAKERS = ("comment", "comments", "note", "notes", "noise", "noises", "music", "events")
_OF_NAMES = ("speaker", "speakers")  # the labels of such a tier are the speakers
_UNNAMED = ("text", "transcript", "transcription", "utterance", "utterances", "sentence", "phrase")


def from_speaker_tiers(
    source: Source,
    names: Sequence[str],
    items_of: Callable[[int], Iterable[Item]],
    blank_is_speech: bool = False,
) -> Recording:
    """A tier's name is its speaker. A tier such as `Ada - words` is joined into turns."""
    names = list(map(clean_name, names))
    roles = list(map(role_of, names))
    of_words = [index for index, (kind, name) in enumerate(roles) if kind == "words" and name]
    if of_words:
        words = [
            SpokenWord(text, start, end, roles[index][1])
            for index in of_words
            for start, end, text in items_of(index)
            if is_speech(text, "words") and not isnan(start)
        ]
        return Recording.from_utterances(
            source.id, turns(words), transcript=passages(words) or None
        )

    def spoken(index: int) -> list[Item]:
        timed = (item for item in items_of(index) if not isnan(item[0]))
        return by_start(i for i in timed if not is_silence(i[2]) or (blank_is_speech and not i[2]))

    utterances: list[Utterance] = []
    if chosen := [index for index, name in enumerate(names) if name.lower() in _OF_NAMES]:
        lines = (item for index in chosen for item in spoken(index) if item[2])
        utterances = [Utterance(start, end, clean_name(name)) for start, end, name in lines]
    else:
        chosen = _speakers(names)
        for index in chosen:
            utterances += (Utterance(*item[:2], names[index], item[2]) for item in spoken(index))
    utterances.sort(key=lambda line: line.start)
    others = [name for index, name in enumerate(names) if index not in chosen]
    notes = [Note("tiers that are no speaker's, not read", len(others), quote=a_few(others))]
    if _only_marks(utterances):
        utterances = [Utterance(line.start, line.end, line.speaker) for line in utterances]
    return Recording.from_utterances(source.id, utterances, notes=notes if others else [])


def _speakers(names: list[str]) -> list[int]:
    """The tiers that are people's."""
    has_words = any(role_of(name)[0] for name in names)  # then the others are other levels
    chosen = [i for i, name in enumerate(names) if name.lower() not in (*_NO_SPEAKERS, *_UNNAMED)]
    if names and (has_words or not chosen):
        raise UnknownFormatError(
            f"has no tier for each speaker, but {a_few(map(quoted, names), 20)}; "
            "to score words or phones, use `voxeval forced-alignment`"
        )
    if len({names[index] for index in chosen} - {""}) < len(chosen):
        raise InputError(
            f"its tiers are {a_few(map(quoted, names), 20)}; give each its speaker's own name"
        )
    return chosen


def _only_marks(utterances: list[Utterance]) -> bool:
    """Whether the labels just mark speech, as `x` or the speaker's name does, and are no words."""
    labels = {(line.speaker, line.text) for line in utterances}
    speakers = len({speaker for speaker, _ in labels})
    return len(labels) == speakers < len(utterances) or not any(text for _, text in labels)
