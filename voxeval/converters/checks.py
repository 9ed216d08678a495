"""What holds for the recordings of every format: the limits, and times that are not seconds."""

import numpy as np
from msgspec.structs import replace

from voxeval.converters.parsing.values import check_text
from voxeval.model.errors import InputError, quoted
from voxeval.model.notes import Note
from voxeval.model.options import DIARIZATION, Options
from voxeval.model.recording import UNATTRIBUTED, Recording
from voxeval.model.units import MAX_SPEAKERS, Seconds

_SUSPECT_TURN: Seconds = 100  # a median turn this long is rare, and would be short in milliseconds
_IMPOSSIBLE_TURN: Seconds = 1000
_IMPOSSIBLE_LENGTH: Seconds = 10 * 3600
_IMPOSSIBLE_WORD: Seconds = 40
_WORDS_A_SECOND = 0.3, 30  # anybody's speech is well inside this


def checked(recordings: list[Recording], options: Options) -> list[Recording]:
    """One file's recordings, ready to be scored."""
    for recording in recordings:
        check_limits(recording, options)
    if _turns_are_milliseconds(recordings) or _words_are_milliseconds(recordings):
        recordings = list(map(_from_milliseconds, recordings))
    if "detection" in options.metrics:
        # A detector names nobody, and as a reference its speech must still be scored.
        return [
            replace(each, speakers=["speech"]) if each.speakers == [UNATTRIBUTED] else each
            for each in recordings
        ]
    return recordings


def check_limits(recording: Recording, options: Options) -> None:
    if len(recording.speakers) > MAX_SPEAKERS and options.task == DIARIZATION:
        raise InputError(
            f"the recording {quoted(recording.id)} has {len(recording.speakers):,} speakers, over "
            f"the limit of {MAX_SPEAKERS:,}; check that the right column names the speaker"
        )
    for utterance in recording.transcript or ():
        check_text(utterance.text or "")
    for tier in recording.tiers:
        check_text(max(tier.texts or (), key=len, default=""))


def _turns_are_milliseconds(recordings: list[Recording]) -> bool:
    """Whole numbers that, as seconds, would be impossible.

    Raises:
        InputError: If they are, but no words show that they are milliseconds.
    """
    spoken = [each for each in recordings if len(each.ends)]
    if not spoken or spoken[0].unit_is_written or spoken[0].ends.item(0) % 1:
        return False
    starts = np.concatenate([each.starts for each in spoken])
    ends = np.concatenate([each.ends for each in spoken])
    if (starts % 1).any() or (ends % 1).any():
        return False
    usual = float(np.median(ends - starts))
    if usual < _SUSPECT_TURN:
        return False
    lines = [line for each in spoken for line in each.transcript or () if line.text]
    words = sum(_word_count(line.text or "") for line in lines)
    milliseconds = sum(line.end - line.start for line in lines)
    slowest, fastest = _WORDS_A_SECOND
    words_agree = words > 2 and slowest * milliseconds <= 1000 * words <= fastest * milliseconds
    has_parts = any(line.words for line in lines)  # they were joined into turns as seconds
    if words_agree and not has_parts:
        return True
    is_impossible = usual >= _IMPOSSIBLE_TURN or ends.max() >= _IMPOSSIBLE_LENGTH
    words_deny = 1000 * words > fastest * milliseconds
    if words_agree or (is_impossible and not words_deny and _has_several_turns(spoken)):
        raise InputError(
            f"its times are whole numbers, and in seconds a usual turn would last {usual:,.0f} s, "
            "so they seem to be milliseconds; divide them by 1,000, or name the unit in the "
            "headings or keys (start_ms, end_ms); if they are seconds, write start_s and end_s, "
            "or give one time a fraction"
        )
    return False


def _words_are_milliseconds(recordings: list[Recording]) -> bool:
    """The same for the words or phones of a forced alignment."""
    tiers = [tier for each in recordings for tier in each.tiers if len(tier.ends) > 2]
    if not tiers or not tiers[0].texts or tiers[0].ends[0] % 1 > 0:
        return False
    starts = np.concatenate([tier.starts for tier in tiers])
    ends = np.concatenate([tier.ends for tier in tiers])
    words = sum(_word_count(text) for tier in tiers for text in tier.texts or ())
    per_word = float(np.nansum(ends - starts)) / max(1, words)
    if per_word < _IMPOSSIBLE_WORD or (starts % 1 > 0).any() or (ends % 1 > 0).any():
        return False
    if tiers[0].kind == "words" and per_word <= 1000:  # any longer, and they may count samples
        return True
    raise InputError(
        f"its times are whole numbers, and in seconds an item would last {per_word:,.0f} s, "
        "so they seem to be milliseconds or samples; convert them to seconds"
    )


def _word_count(text: str) -> int:
    """Roughly. Chinese and Japanese have no spaces, so there the bytes are counted."""
    return max(len(text.split()), len(text.encode()) // 9)


def _has_several_turns(recordings: list[Recording]) -> bool:
    """A baseline may well give a whole hour to one speaker, or to all."""
    return any(len(set(each.starts.tolist())) > 2 for each in recordings)


def _from_milliseconds(recording: Recording) -> Recording:
    transcript = recording.transcript and [
        replace(line, start=line.start / 1000, end=line.end / 1000) for line in recording.transcript
    ]
    note = Note("times read as milliseconds, since nobody speaks as slowly as seconds would mean")
    return replace(
        recording,
        starts=recording.starts / 1000,
        ends=recording.ends / 1000,
        transcript=transcript,
        tiers=[replace(t, starts=t.starts / 1000, ends=t.ends / 1000) for t in recording.tiers],
        unscored=[(start / 1000, end / 1000) for start, end in recording.unscored],
        notes=[*recording.notes, note],
    )
