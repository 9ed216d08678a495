"""The cues of WebVTT and SRT: their times, and their lines of text as written."""

import re
from collections.abc import Iterator
from itertools import pairwise

from msgspec import Struct

from voxeval.converters.parsing.values import seconds
from voxeval.model.errors import InputError, located, quoted
from voxeval.model.units import Seconds

TIMING = re.compile(r"(-?\d[-\d:.,]*)\s*-->\s*(\S+)")
_UNPADDED = re.compile(r"-?\d+:(\d:\d+|\d+:\d)\.")
_NOTHING_TO_PAD = re.compile(r"\d:[1-5]\d:[1-5]\d\.")  # only its hour could be padded
_SIDE_BLOCK = re.compile(r"(WEBVTT|NOTE|STYLE|REGION)(\s|$)", re.IGNORECASE)


class Cue(Struct, gc=False):
    line_number: int
    start: Seconds
    end: Seconds
    lines: list[str]


def cues_of(written: list[str], is_teams: bool) -> Iterator[Cue]:
    """Each cue in a file's lines. Text outside any cue is an error, and is never dropped."""
    lines = [line.strip() for line in written]
    timings = {i: found.groups() for i, line in enumerate(lines) if (found := TIMING.match(line))}
    _check_no_cue(lines, 0, min(timings, default=len(lines)), is_header=bool(timings))
    # Teams writes 2.080 s as `0:0:2.80`: unpadded, the last field counts milliseconds.
    times = [time for both in timings.values() for time in both]
    unpadded = any(map(_UNPADDED.match, times)) or (
        is_teams and all(map(_NOTHING_TO_PAD.match, times))
    )

    def is_text(index: int) -> bool:
        """In WebVTT a line of spaces belongs to the cue, but editors leave them between cues."""
        if lines[index] or not written[index]:
            return bool(lines[index])
        after = "".join(lines[index + 1 : index + 2])
        opens_block = index + 1 in timings or index + 2 in timings or _SIDE_BLOCK.match(after)
        return bool(after) and not opens_block

    for index, following in pairwise([*timings, len(lines) + 1]):
        stop = index + 1
        while stop < min(following, len(lines)) and is_text(stop):
            stop += 1
        _check_no_cue(lines, stop, following)
        if stop == following and lines[stop - 1].isdigit() and index and lines[index - 1].isdigit():
            stop -= 1  # no blank line before the next cue's number
        with located("line", index + 1):
            start, end = (seconds(_padded(time) if unpadded else time) for time in timings[index])
        yield Cue(index + 1, start, end, [line for line in lines[index + 1 : stop] if line])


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
