"""Take people's names out of a recording before anything is computed from it or written."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from itertools import count

from msgspec import structs

from voxeval.model.recording import UNATTRIBUTED, Recording

# `\w` leaves out the vowel signs of the Indic scripts, which would cut a name into single letters.
_LETTERS = re.compile(r"(?:[^\W\d_]|[\u0900-\u0963\u0970-\u0dff])+")
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])")
_PATH_OR_TITLE = re.compile(r"[\s/\\]")
_NOT_PERSONAL = {
    *("speaker", "spk", "sid", "label", "unattributed", "peer"),
    *("zoom", "user", "audio", "shared", "by", "the", "she", "her", "he", "him", "they", "them"),
}


def aliases(recording: Recording, prefix: str) -> dict[str, str]:
    """Numbered stand-ins, in the names' own order so that no tie is settled differently."""
    names = {*recording.speakers, *(line.speaker for line in recording.transcript or ())}
    people = sorted(names - {UNATTRIBUTED})
    width = max(2, len(str(len(people))))
    return {name: f"{prefix}_{number:0{width}}" for number, name in enumerate(people, 1)}


def anonymized(recording: Recording, prefix: str) -> Recording:
    alias = aliases(recording, prefix)
    transcript = recording.transcript and [
        structs.replace(line, speaker=alias.get(line.speaker, UNATTRIBUTED))
        for line in recording.transcript
    ]
    speakers = [alias.get(name, UNATTRIBUTED) for name in recording.speakers]
    return replace(recording, speakers=speakers, transcript=transcript)


def public_ids(ids: Collection[str], names: Iterable[str]) -> dict[str, str]:
    """Each id, or a number for one that is a path, a title, or like `ada-call` holds a name."""
    parts = {_folded(part) for name in set(names) for part in _name_parts(name)}
    # A short name inside a longer word is chance, except in a script without spaces.
    short = {part for part in parts if len(part) < 4 and part.isascii()}
    long = parts - short

    def is_telling(id: str) -> bool:
        plain, words = _folded(id), _LETTERS.findall(_folded(_WORD_START.sub(" ", id)))
        named = not short.isdisjoint(words) or any(part in plain for part in long)
        return named or _PATH_OR_TITLE.search(id) is not None

    numbered = (id for number in count(1) if (id := f"recording_{number}") not in ids)
    return {id: spare if is_telling(id) else id for id, spare in zip(ids, numbered, strict=False)}


def name_hider(alias: Mapping[str, str]) -> Callable[[str], str]:
    """A function that replaces each word of a name, in what was said, with that name's alias.

    It goes by spelling alone, so a speaker called Will takes the verb with him.
    """
    stand_ins = {
        _folded(part): stand_in
        for name, stand_in in alias.items()
        for part in _name_parts(name)
        if name.islower() or not part.islower()  # not the `van` of `Ada van Quill`
    }
    # Chinese, Japanese and Korean names stand inside longer runs of letters.
    unspaced = {
        part: stand_in
        for name, stand_in in alias.items()
        for part in _name_parts(name)
        if unicodedata.east_asian_width(part[0]) == "W"
    }

    def hide(text: str) -> str:
        text = unicodedata.normalize("NFC", text)
        for part, stand_in in unspaced.items():
            text = text.replace(part, f" {stand_in} ")
        return _LETTERS.sub(lambda word: stand_ins.get(_folded(word[0]), word[0]), text)

    return hide


def _name_parts(name: str) -> list[str]:
    """The words of a display name that could identify someone."""
    words = _LETTERS.findall(name)
    return [word for word in words if len(word) > 1 and word.lower() not in _NOT_PERSONAL]


def _folded(text: str) -> str:
    """`Inés` as a file name or a recogniser may spell it: `ines`."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
