"""Which of a file's tiers are scored. `--tier` says words, phones, or a name."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

from voxeval.converters.aligners.labels import Item, tier_of
from voxeval.converters.parsing.values import clean_name
from voxeval.converters.source import Source
from voxeval.model.errors import InputError, a_few, quoted
from voxeval.model.notes import Note
from voxeval.model.options import Options
from voxeval.model.recording import Recording
from voxeval.model.tier import Kind

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("words", "word", "wrd", "ort", "ort-mau"), "words"),
    **dict.fromkeys(("phones", "phone", "phonemes", "phoneme", "phn", "mau"), "phones"),
}
_KIND = r"(?P<kind>words?|phones?|phonemes?)"
_WITH_SPEAKER = (
    re.compile(rf"(?P<speaker>.+?) ?[-_–] ?{_KIND}", re.IGNORECASE),  # MFA's `Ada - words`
    re.compile(rf"{_KIND}@(?P<speaker>.+)", re.IGNORECASE),  # ELAN's `words@Ada`
)
_NO_SUCH_TIER = Note("no tier has the name given with --tier, so the usual one was scored")

_Choice = tuple[dict[int, str], Kind, list[Note]]  # the speaker of each chosen tier, by its index


@lru_cache(maxsize=1024)
def role_of(name: str) -> tuple[Kind | None, str]:
    """What a tier's name says it holds, and whose that is."""
    name = clean_name(name).strip('"')
    for pattern in _WITH_SPEAKER:
        if found := pattern.fullmatch(name):
            return _KINDS[found["kind"].lower()], found["speaker"]
    kind = _KINDS.get(name.lower())
    return kind, "" if kind else name


def asked_kind(options: Options) -> Kind:
    """What a file is taken to hold if it does not say."""
    return "phones" if options.phone_map else role_of(options.tier or "")[0] or "words"


def from_tiers(
    source: Source, names: Sequence[str], items_of: Callable[[int], Iterable[Item]]
) -> Recording:
    """The recording of a file with these tiers. Only the chosen ones are read."""
    if not names:
        return Recording.from_turns(source.id)
    options = source.options
    names = tuple(map(clean_name, names))
    asked = options.tier or ("phones" if options.phone_map else "")
    speakers, kind, notes = _choose(names, clean_name(asked).lower(), asked_kind(options))
    tracks = [(speaker, items_of(index)) for index, speaker in speakers.items()]
    return Recording.from_tier(source.id, tier_of(tracks, kind, names), notes)


@lru_cache(maxsize=256)
def _choose(names: tuple[str, ...], asked: str, kind: Kind) -> _Choice:
    roles = list(map(role_of, names))
    named = [index for index, name in enumerate(names) if name.lower() == asked] if asked else []
    of_kind = [index for index, role in enumerate(roles) if role[0] == kind]
    notes = [] if named or asked in ("", "words", "phones") else [_NO_SUCH_TIER]
    if named and asked not in ("words", "phones"):
        chosen, kind = named, roles[named[0]][0] or kind
    elif of_kind:
        # Beside `words`, tiers such as `ORT` and `old-words` are not read.
        chosen = named or [index for index in of_kind if not roles[index][1]] or of_kind
        chosen = [index for index in chosen if names[index].lower() == kind] or chosen
    elif len(names) == 1 and not asked:
        chosen, kind = [0], roles[0][0] or kind
    else:
        wanted = f"named {quoted(asked)}" if notes else f"of {kind}"
        raise InputError(f"has no tier {wanted}; {_offer(names)}")
    speakers = {index: roles[index][1] for index in chosen}
    if max(Counter(speakers.values()).values()) > 1:
        raise InputError(f"has several tiers that could be meant; {_offer(names)}")
    return speakers, kind, notes


def _offer(names: Sequence[str]) -> str:
    rename = ", after giving each its own name" if len(set(names)) < len(names) else ""
    return f"its tiers are {a_few(map(quoted, names), 20)}; choose one with --tier{rename}"
