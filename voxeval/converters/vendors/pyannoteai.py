"""pyannoteAI's job, and pyannote.audio's JSON, which is the same without the wrapper.

Its turns are a diarizer's own, overlap included, so they are never made from its words.
"""

from msgspec.structs import replace

from voxeval.converters.parsing.values import Name, Time, speaker_name
from voxeval.converters.source import Source
from voxeval.converters.vendors.shared.items import Item, Segment
from voxeval.converters.vendors.shared.responses import AnyCase, any_case, only_status, top
from voxeval.converters.vendors.shared.service import Service
from voxeval.model.options import ALIGNMENT
from voxeval.model.recording import Recording

_SERVICE = Service("diarization", unit=None)  # scripts copy the bare layout


class _Turn(AnyCase):
    start: Time
    end: Time
    speaker: Name | None
    text: str | None = None  # a turn of the diarization has none


class _Output(AnyCase):
    diarization: list[_Turn] | None = None
    word_level_transcription: list[_Turn] | None = None
    turn_level_transcription: list[_Turn] | None = None
    error: object = None


class _Job(_Output):
    status: str = ""
    output: _Output | None = None


def matches(source: Source) -> bool:
    job = top(source)
    is_job = "status" in job and ("output" in job or ("jobid" in job and "segments" not in job))
    return is_job or isinstance(job.get("diarization"), list)


def read(source: Source) -> list[Recording]:
    job = any_case(source, _Job)
    output = job.output or job
    if output.diarization is None:
        raise only_status(job.status, output.error)
    turns = [
        Segment(turn.start, turn.end, speaker_name(turn.speaker)) for turn in output.diarization
    ]
    if words := output.word_level_transcription:
        items = [Item(w.text or "", w.start, w.end, speaker_name(w.speaker)) for w in words]
        said = _SERVICE.from_items(source, {0: items})
        if source.options.task == ALIGNMENT:
            return [said]
    else:
        lines = [
            Segment(line.start, line.end, speaker_name(line.speaker), line.text or "")
            for line in output.turn_level_transcription or ()
        ]
        said = _SERVICE.from_segments(source, {0: lines})
    return [replace(_SERVICE.from_segments(source, {0: turns}), transcript=said.transcript)]
