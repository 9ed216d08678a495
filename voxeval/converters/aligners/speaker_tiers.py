"""Who spoke when, from a file that has a tier for each speaker."""

from collections.abc import Callable, Iterable, Sequence
from math import isnan

from voxeval.converters.aligners.choice import role_of
from voxeval.converters.aligners.labels import Item, is_silence, is_speech
from voxeval.converters.parsing.timed_words import SpokenWord, passages, turns
from voxeval.converters.parsing.values import clean_name, speaker_name
from voxeval.converters.source import Source
from voxeval.model.errors import InputError, UnknownFormatError, a_few, quoted
from voxeval.model.notes import Note, counted
from voxeval.model.recording import Recording, Utterance

NO_SPEAKERS = ("comment", "comments", "note", "notes", "noise", "noises", "music", "events")
_OF_NAMES = ("speaker", "speakers")  # the labels of such a tier are the speakers
_INITIALS = ("SP", "Sil")  # among names these are people, and not silence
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
    of_names = [index for index, name in enumerate(names) if name.lower() in _OF_NAMES]
    chosen = of_words or of_names or _speakers(names)
    written = [(index, *item) for index in chosen for item in items_of(index)]
    if {text for *_, text in written} == {"silent", "sounding"}:  # Praat's speech detector
        written = [item for item in written if item[3] == "sounding"]
    timed = sorted((item for item in written if not isnan(item[1])), key=lambda item: item[1])
    notes = counted("annotations without times left out", len(written) - len(timed))
    others = [name for i, name in enumerate(names) if i not in chosen and not roles[i][0]]
    if others:
        notes.append(Note("tiers that are no speaker's, not read", len(others), (), a_few(others)))
    if of_words:
        words = [
            SpokenWord(text, start, end, roles[index][1])
            for index, start, end, text in timed
            if is_speech(text, "words")
        ]
        transcript = passages(words) or None
        return Recording.from_utterances(
            source.id, turns(words), transcript=transcript, notes=notes
        )
    has_names = of_names or (len(chosen) == 1 and _are_names([text for *_, text in timed if text]))
    lines = [
        Utterance(start, end, speaker_name(text))
        if has_names
        else Utterance(start, end, names[index], text)
        for index, start, end, text in timed
        if not is_silence(text)
        or (blank_is_speech and not text)
        or (has_names and text in _INITIALS)
    ]
    if _only_marks(lines):
        lines = [Utterance(line.start, line.end, line.speaker) for line in lines]
    return Recording.from_utterances(source.id, lines, notes=notes)


def _speakers(names: list[str]) -> list[int]:
    """The indexes of the tiers that belong to a speaker."""
    has_words = any(role_of(name)[0] for name in names)  # then no tier is a speaker
    chosen = [i for i, name in enumerate(names) if name.lower() not in (*NO_SPEAKERS, *_UNNAMED)]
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


def _are_names(labels: list[str]) -> bool:
    """Whether a file's only tier says who speaks: a few short labels that come again and again."""
    distinct = set(labels)
    are_short = all(label.count(" ") < 3 and label[-1].isalnum() for label in distinct)
    return are_short and 2 <= len(distinct) <= len(labels) / 2


def _only_marks(utterances: list[Utterance]) -> bool:
    """Whether the labels just mark speech, as `x` or the speaker's name does, and are no words."""
    labels = {(line.speaker, line.text) for line in utterances}
    speakers = len({speaker for speaker, _ in labels})
    return len(labels) == speakers < len(utterances) or not any(text for _, text in labels)
