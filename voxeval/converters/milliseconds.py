"""Times that a file gives in milliseconds without saying so."""

import re

import numpy as np
from msgspec.structs import replace

from voxeval.model.errors import InputError, quoted
from voxeval.model.notes import Note
from voxeval.model.options import ALIGNMENT, Options
from voxeval.model.recording import Recording
from voxeval.model.units import Floats, Seconds

_SUSPECT_TURN: Seconds = 100  # a median turn this long is rare, and would be short in milliseconds
_IMPOSSIBLE_TURN: Seconds = 1000
_IMPOSSIBLE_LENGTH: Seconds = 10 * 3600
_IMPOSSIBLE_WORD: Seconds = 40
_WORDS_A_SECOND = 0.3, 9  # ordinary speech
_IMPOSSIBLE_WORDS_A_SECOND = 30
_IMPOSSIBLE_RATIO = 300  # between the lengths of one recording on the two sides
_EVENT = re.compile(r"\[.*\]|\(.*\)|<.*>")
_CONVERTED = Note("times read as milliseconds, since nobody speaks as slowly as seconds would mean")
_REMEDY = "divide them by 1,000, or name the unit in the headings or keys (start_ms, end_ms)"


def in_seconds(
    recordings: list[Recording], options: Options, is_seconds: bool = False
) -> list[Recording]:
    """One file's recordings, converted if its words prove that it counts milliseconds.

    Raises:
        InputError: If seconds are impossible, but nothing proves the unit.
    """
    if _turns_are_milliseconds(recordings, options, is_seconds) or _words_are_milliseconds(
        recordings
    ):
        return list(map(_from_milliseconds, recordings))
    return recordings


def check_same_unit(reference: Recording, hypothesis: Recording) -> None:
    """What one file leaves open, the other side can show: it is a thousand times shorter."""
    for long, short in (reference, hypothesis), (hypothesis, reference):
        if not (len(long.ends) and len(short.ends)):
            return
        if long.ends.item(-1) < _IMPOSSIBLE_RATIO * short.ends.item(-1):
            continue  # the usual case, found without a look at all the turns
        length, other_length = long.ends.max(), short.ends.max()
        if short.untimed or length < _IMPOSSIBLE_RATIO * other_length:
            continue
        if _CONVERTED in short.notes:  # its words were topics, and not what was said
            raise InputError(
                f"{short.origin or quoted(short.id)}: its words suggest milliseconds, but the "
                "other side suggests seconds; name the unit in the headings (start_s or start_ms)"
            )
        if long.unit_is_written:
            continue
        # A system that stopped early is also far shorter than its reference.
        if long is reference and not (_are_whole(long.starts, long.ends) and _starts(short) > 1):
            continue
        if np.median(long.ends - long.starts) >= _SUSPECT_TURN and _starts(long) > 1:
            raise InputError(
                f"{long.origin or quoted(long.id)}: ends at {length:,.0f} s and the other side at "
                f"{other_length:,.1f} s, so its times seem to be milliseconds; {_REMEDY}"
            )


def _turns_are_milliseconds(
    recordings: list[Recording], options: Options, is_seconds: bool
) -> bool:
    spoken = [each for each in recordings if len(each.ends)]
    if not spoken or spoken[0].unit_is_written or spoken[0].ends.item(0) % 1:
        return False
    starts = np.concatenate([each.starts for each in spoken])
    ends = np.concatenate([each.ends for each in spoken])
    if not _are_whole(starts, ends) or (usual := np.median(ends - starts)) < _SUSPECT_TURN:
        return False
    lines = [line for each in spoken for line in each.transcript or () if line.text]
    words = sum(_word_count(line.text or "") for line in lines)
    rate = 1000 * words / max(1, sum(line.end - line.start for line in lines))
    slowest, fastest = _WORDS_A_SECOND
    is_alignment = options.task == ALIGNMENT
    is_speech = is_alignment or (words > 2 and not all(_is_title(x.text or "") for x in lines))
    words_agree = is_speech and slowest <= rate <= fastest
    has_parts = any(line.words for line in lines)  # they were joined into turns as seconds
    if words_agree and words > 2 and not has_parts:
        return True
    # A baseline may well give a whole hour to one speaker, or to all.
    is_impossible = max(map(_starts, spoken)) > 2 and (
        (usual >= _IMPOSSIBLE_TURN and not is_seconds) or ends.max() >= _IMPOSSIBLE_LENGTH
    )
    if words_agree or (is_impossible and rate <= _IMPOSSIBLE_WORDS_A_SECOND):
        raise InputError(
            f"its times are whole numbers, and in seconds a usual turn would last {usual:,.0f} s, "
            f"so they seem to be milliseconds; {_REMEDY}; if they are seconds, write start_s and "
            "end_s, or give one time a fraction"
        )
    return False


def _words_are_milliseconds(recordings: list[Recording]) -> bool:
    """The same for the words or phones of a forced alignment."""
    tiers = [tier for each in recordings for tier in each.tiers if tier.texts]
    if not tiers or tiers[0].ends[0] % 1 > 0:
        return False
    starts = np.concatenate([tier.starts for tier in tiers])
    ends = np.concatenate([tier.ends for tier in tiers])
    words = sum(_word_count(text) for tier in tiers for text in tier.texts or ())
    per_word = float(np.nansum(ends - starts)) / max(1, words)
    if per_word < _IMPOSSIBLE_WORD or not _are_whole(starts, ends):
        return False
    if tiers[0].kind == "words" and words > 2 and per_word <= 1000:  # longer ones may be samples
        return True
    raise InputError(
        f"its times are whole numbers, and in seconds an item would last {per_word:,.0f} s, "
        "so they seem to be milliseconds or samples; convert them to seconds"
    )


def _are_whole(starts: Floats, ends: Floats) -> bool:
    return not ((starts % 1 > 0).any() or (ends % 1 > 0).any())  # NaN is an item without times


def _starts(recording: Recording) -> int:
    return len(np.unique(recording.starts))


def _is_title(text: str) -> bool:
    """`Closing remarks` or `[music]` describes a long turn, and is not what was said in it."""
    is_heading = text[:2].istitle() and text[-1].isalnum() and text.count(" ") < 3
    return is_heading or _EVENT.fullmatch(text) is not None


def _word_count(text: str) -> int:
    """Roughly. Chinese and Japanese have no spaces, so there the bytes are counted."""
    return max(len(text.split()), len(text.encode()) // 9)


def _from_milliseconds(recording: Recording) -> Recording:
    transcript = recording.transcript and [
        replace(line, start=line.start / 1000, end=line.end / 1000) for line in recording.transcript
    ]
    return replace(
        recording,
        starts=recording.starts / 1000,
        ends=recording.ends / 1000,
        transcript=transcript,
        tiers=[replace(t, starts=t.starts / 1000, ends=t.ends / 1000) for t in recording.tiers],
        unscored=[(start / 1000, end / 1000) for start, end in recording.unscored],
        notes=[*recording.notes, _CONVERTED],
    )
