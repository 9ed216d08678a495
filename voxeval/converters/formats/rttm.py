"""RTTM: `SPEAKER file channel start duration <NA> <NA> speaker <NA> <NA>`."""

import re
from collections import defaultdict

from voxeval.converters.parsing.values import clean_name, seconds, span
from voxeval.converters.source import Source
from voxeval.model.errors import InputError, quoted
from voxeval.model.recording import Recording
from voxeval.model.units import MAX_SECONDS, Seconds, Span

_OTHER_TYPES = {
    *("SPKR-INFO", "SEGMENT", "NO_RT_METADATA", "LEXEME", "NON-LEX", "NON-SPEECH"),
    *("FILLER", "EDIT", "IP", "SU", "CB", "A/P"),
}
_EMPTY = re.compile(r"<?N/?A>?|NAN|NONE|NULL|-", re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?[\d.,]+(e[-+]?\d+)?\*?", re.IGNORECASE)
_TURN_LINE = re.compile(r"^[ \t]*(SPEAKER|SPKR-INFO)([ \t]+\S+){2}[ \t]+[-\d.<]", re.I | re.M)


def matches(source: Source) -> bool:
    return _TURN_LINE.search(source.text[:10_000]) is not None


def read(source: Source) -> list[Recording]:
    turns: dict[str, list[Seconds | str]] = defaultdict(list)  # start, end, speaker, start, ...
    unscored: dict[str, list[Span]] = defaultdict(list)
    ascii_only = source.text.isascii()
    for number, line in enumerate(source.lines, 1):
        fields = line.split()
        # Corpora run to a million lines, nearly all of this one plain form.
        try:
            kind, id, _, start_text, duration, _, _, speaker, confidence, _ = fields
            start = float(start_text)
            end = start + float(duration)
            plain = kind == "SPEAKER" and confidence == "<NA>" and (ascii_only or line.isascii())
            if plain and 0 <= start <= end <= MAX_SECONDS:
                turns[id] += start, end, speaker
                continue
        except ValueError:
            pass
        try:
            if _is_scored(fields):
                id, times = clean_name(fields[1]), _times(fields)
                if fields[0].upper() == "NOSCORE":
                    unscored[id].append(times)
                else:
                    turns[id] += *times, _speaker(fields)
        except InputError as error:
            raise InputError(f"line {number}: {error}") from None
    return [_recording(id, turns[id], unscored[id]) for id in {**turns, **unscored}]


def _recording(id: str, flat: list, unscored: list[Span]) -> Recording:  # type: ignore[type-arg]
    return Recording.from_turns(
        id, flat[0::3], flat[1::3], flat[2::3], unscored=unscored, id_is_written=True
    )


def _is_scored(fields: list[str]) -> bool:
    if not fields or fields[0].startswith((";", "#")) or fields[0].upper() in _OTHER_TYPES:
        return False
    if fields[0].upper() not in ("SPEAKER", "NOSCORE"):
        raise InputError(
            f"{quoted(fields[0])} is no RTTM line type; a turn starts with SPEAKER and a space, "
            "a comment with ;;"
        )
    if len(fields) < (8 if fields[0].upper() == "SPEAKER" else 5):
        raise InputError(
            f"has only {len(fields)} fields; expected "
            "SPEAKER file channel start duration <NA> <NA> speaker <NA> <NA>"
        )
    return True


def _times(fields: list[str]) -> Span:
    start = seconds(fields[3].rstrip("*"))
    duration = 0.0 if fields[4].upper() == "<NA>" else seconds(fields[4].rstrip("*"))
    return span(start, start + duration)


def _speaker(fields: list[str]) -> str:
    name, rest = fields[7:8], fields[8:]
    if len(rest) > 2 and [field.upper() for field in rest[-2:]] == ["<NA>", "<NA>"]:
        name, rest = fields[7:-2], []
    surplus = len(rest) > 2 or (len(name) > 1 and "<NA>" in map(str.upper, name))
    # Read as a name and a confidence, `Speaker 1` and `Speaker 2` would be one person.
    numbered = bool(rest) and rest[0].isdigit() and name[0].lower() in ("speaker", "spk")
    if (
        surplus
        or numbered
        or not all(_EMPTY.fullmatch(field) or _NUMBER.fullmatch(field) for field in rest)
    ):
        raise InputError(
            f"cannot tell the speaker in {quoted(' '.join(fields[7:]))}; a file id may hold no "
            "spaces, and a name with spaces needs <NA> <NA> after it"
        )
    return clean_name(" ".join(name))
