"""Take people's names out of a recording before anything is computed from it or written."""

import re
from collections.abc import Iterable
from dataclasses import replace

from msgspec import structs

from voxeval.model.recording import UNATTRIBUTED, Recording

_LETTERS = re.compile(r"[^\W\d_]+")
_NOT_PERSONAL = {"speaker", "spk", "sid", "label"}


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


def name_parts(name: str) -> set[str]:
    """The words of a display name that could identify someone."""
    words = (word.strip("()[],.|") for word in name.replace("_", " ").split())
    return {word for word in words if len(word) > 2 and word.lower() not in _NOT_PERSONAL}


def names_someone(text: str, names: Iterable[str]) -> bool:
    """Whether an id such as `ada-interview` gives away one of the speakers."""
    words = set(_LETTERS.findall(text.casefold()))
    return any(part.casefold() in words for name in names for part in name_parts(name))
