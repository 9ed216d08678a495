"""STM: `file channel speaker start end <label> words`."""

import re
from collections import defaultdict

from voxeval.converters.parsing.values import clean_name, span
from voxeval.converters.source import Source
from voxeval.model.errors import InputError, located
from voxeval.model.notes import counted
from voxeval.model.recording import Recording, Utterance
from voxeval.model.units import Span

_UNSCORED = "IGNORE_TIME_SEGMENT_IN_SCORING"
_GAP = "inter_segment_gap"  # NIST's pseudo-speaker for silence
# A lone `<unk>` is a word; a label lists ids with commas, or is one id such as `<F0>`.
_LABEL = re.compile(r"^<(o|NA|[a-z]?\d+|(?:fe)?male|[^<>\s,]*,[^<>\s]*)>\s*", re.IGNORECASE)
_ALTERNATIVES = re.compile(r"\{([^{}/]*)/[^{}]*\}")


def matches(source: Source) -> bool:
    return False  # only its ending tells


def read(source: Source) -> list[Recording]:
    utterances: dict[str, list[Utterance]] = defaultdict(list)
    unscored: dict[str, list[Span]] = defaultdict(list)
    choices: dict[str, int] = defaultdict(int)
    for number, line in enumerate(source.lines, 1):
        fields = line.split(maxsplit=5)
        if not fields or fields[0].startswith((";", "#")):
            continue
        with located("line", number):
            if len(fields) < 5:
                raise InputError(
                    f"has only {len(fields)} fields; expected: file channel speaker start end words"
                )
            id, times = clean_name(fields[0]), span(fields[3], fields[4])
        text, count = _ALTERNATIVES.subn(_first_choice, _LABEL.sub("", "".join(fields[5:])))
        choices[id] += count
        if text.strip().upper() == _UNSCORED:
            unscored[id].append(times)
        elif fields[2].lower() != _GAP:
            utterances[id].append(Utterance(*times, clean_name(fields[2]), text.strip()))
    return [
        Recording.from_utterances(
            id,
            utterances[id],
            unscored=unscored[id],
            id_is_written=True,
            notes=counted("{ a / b } alternatives read as their first choice", count),
        )
        for id, count in choices.items()
    ]


def _first_choice(match: re.Match[str]) -> str:
    return "" if match[1].strip() == "@" else match[1]
