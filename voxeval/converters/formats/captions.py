"""WebVTT and SRT with speakers: Zoom's `Name: text`, and Teams' `<v Name>text</v>`."""

import html
import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from voxeval.converters.parsing.json_values import first_json_value
from voxeval.converters.parsing.values import clean_name, span, speaker_name
from voxeval.converters.source import Source
from voxeval.model.errors import InputError, located, quoted
from voxeval.model.recording import UNATTRIBUTED, Recording, Utterance

_TIMING = re.compile(r"(-?\d[-\d:.,]*)\s*-->\s*(\S+)")
_UNPADDED = re.compile(r"-?\d+:(\d:\d+|\d+:\d)\.")
_NOTHING_TO_PAD = re.compile(r"\d:[1-5]\d:[1-5]\d\.")  # but for the hour
_SIDE_BLOCK = re.compile(r"(WEBVTT|NOTE|STYLE|REGION)(\s|$)", re.IGNORECASE)
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s([^<>]*)>", re.IGNORECASE)
_JSON_CUE = re.compile(r'\{\s*"')
_TAG = re.compile(r"</?(?:[vcibu]|lang|ruby|rt|font)(?:[.\s][^<>]*)?>|<[\d:.]+>", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w{1,8};")
_PREFIX = re.compile(r"(.+?):(?:\s|$)")
_LONGEST_NAME = 48
_LEAST_NAMED = 0.1  # captions without speakers still have the odd colon


def matches(source: Source) -> bool:
    head = source.text[:200].lstrip().split("\n")[:2]  # SRT opens with a number and its times
    return head[0].upper().startswith("WEBVTT") or any(map(_TIMING.match, head))


def read(source: Source) -> list[Recording]:
    cues = list(_cues(source))
    tagged = any(_VOICE.search(text) or _JSON_CUE.match(text) for *_, text in cues)
    prefixes = Counter(_split_prefix(_plain(text))[0] for *_, text in cues)
    utterances = []
    for number, start, end, text in cues:
        with located("line", number):
            voices = _teams_voices(text) if tagged else [_zoom_voice(_plain(text), prefixes)]
        utterances += [Utterance(start, end, name, words) for name, words in voices]
    if sum(cue.speaker != UNATTRIBUTED for cue in utterances) < _LEAST_NAMED * len(utterances):
        raise InputError(
            "its cues name no speakers, like Zoom's closed captions (.cc.vtt); "
            "use the .transcript.vtt of the same recording"
        )
    return [Recording.from_utterances(source.id, utterances, captions=True)]


def _cues(source: Source) -> Iterator[tuple[int, float, float, str]]:
    """Each cue's line number, times and text. Text outside any cue is an error, never dropped."""
    lines = [line.strip() for line in source.lines]
    timings = {i: found.groups() for i, line in enumerate(lines) if (found := _TIMING.match(line))}
    _check_no_cue(lines, 0, min(timings, default=len(lines)), is_header=bool(timings))
    # Teams writes 2.080 s as `0:0:2.80`: unpadded, the last field counts milliseconds.
    written = [time for times in timings.values() for time in times]
    unpadded = any(map(_UNPADDED.match, written)) or (
        _VOICE.search(source.text) and all(map(_NOTHING_TO_PAD.match, written))
    )
    for index, following in pairwise([*timings, len(lines) + 1]):
        stop = index + 1
        while stop < min(following, len(lines)) and lines[stop]:
            stop += 1
        _check_no_cue(lines, stop, following)
        if stop == following and lines[stop - 1].isdigit():
            stop -= 1  # no blank line before the next cue's number
        start, end = timings[index]
        with located("line", index + 1):
            times = span(_padded(start), _padded(end)) if unpadded else span(start, end)
        yield index + 1, *times, " ".join(lines[index + 1 : stop])


def _check_no_cue(lines: list[str], first: int, stop: int, is_header: bool = False) -> None:
    """Between cues there may be only notes, styles and the next cue's id."""
    in_side_block = False
    for index in range(first, min(stop, len(lines))):
        line = lines[index]
        in_side_block = bool(line) and (in_side_block or _SIDE_BLOCK.match(line) is not None)
        is_cue_id = index == stop - 1 and stop < len(lines)
        is_title = is_header and "->" not in line and not re.search(r"\d:\d\d[.,]\d", line)
        if line and not (in_side_block or is_cue_id or is_title):
            shown = index + 1 if line.isdigit() and "".join(lines[index + 1 : index + 2]) else index
            raise InputError(
                f"line {shown + 1}: {quoted(lines[shown])} belongs to no cue; "
                "a cue starts with a line like 00:00:01.250 --> 00:00:03.750"
            )


def _padded(time: str) -> str:
    clock, point, milliseconds = time.partition(".")
    return clock + point + milliseconds.zfill(3) if point else time


def _split_prefix(text: str) -> tuple[str, str]:
    prefix = _PREFIX.match(text)
    return (clean_name(prefix[1]), text[prefix.end() :]) if prefix else ("", text)


def _zoom_voice(text: str, prefixes: Counter[str]) -> tuple[str, str]:
    name, words = _split_prefix(text)
    parts = name.split()
    sentence = len(parts) >= 3 and 2 * sum(part.islower() for part in parts) > len(parts)
    if not name or (prefixes[name] == 1 and (sentence or len(name) > _LONGEST_NAME)):
        return UNATTRIBUTED, text
    return UNATTRIBUTED if name == "(unattributed)" else name, words.lstrip()


def _teams_voices(text: str) -> list[tuple[str, str]]:
    if _JSON_CUE.match(text):
        cue = first_json_value(text)[0]
        return [(speaker_name(str(cue.get("speakername") or "")), str(cue.get("spokentext") or ""))]
    before, *rest = _VOICE.split(text)
    names = [speaker_name(_plain(name)) for name in rest[::2]]
    if not names:
        return [(UNATTRIBUTED, _plain(text))]
    return list(zip(names, map(_plain, [f"{before} {rest[1]}", *rest[3::2]]), strict=True))


def _plain(text: str) -> str:
    # Zoom leaves `&` raw, so only a whole entity is one.
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), _TAG.sub("", text)).strip()
