"""The checks that the recordings of every format go through."""

from msgspec.structs import replace

from voxeval.converters.milliseconds import in_seconds
from voxeval.converters.parsing.values import check_text
from voxeval.model.errors import InputError, quoted
from voxeval.model.options import DIARIZATION, Options
from voxeval.model.recording import UNATTRIBUTED, Recording
from voxeval.model.units import MAX_SPEAKERS


def checked(recordings: list[Recording], options: Options, is_seconds: bool) -> list[Recording]:
    """One file's recordings, ready to be scored. `is_seconds` is as in `Format`."""
    for recording in recordings:
        check_limits(recording, options)
    recordings = in_seconds(recordings, options, is_seconds)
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
