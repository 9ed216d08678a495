"""The table that picks a reader. A new format is one module and one row here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from voxeval.converters import (
    diarist,
    gentle,
    gold,
    labels,
    mmif,
    pyannoteai,
    rttm,
    seglst,
    stm,
    voxterm_events,
    voxterm_reference,
    vtt,
    whisperx,
)
from voxeval.converters.source import Source
from voxeval.model.errors import InputError, UnknownFormatError
from voxeval.model.recording import Recording
from voxeval.model.timed_text import TimedText

R = TypeVar("R", Recording, TimedText)

# These say nothing of what is inside: Kaldi's RTTM has no ending, and anything may be `.txt`.
VAGUE_ENDINGS = ("", ".txt")


@dataclass(frozen=True)
class Format(Generic[R]):
    name: str
    endings: tuple[str, ...]
    matches: Callable[[Source], bool]
    read: Callable[[Source], list[R]]


# The first match wins, so a particular shape stands before a general one.
DIARIZATION: Sequence[Format[Recording]] = (
    Format("RTTM", (".rttm",), rttm.matches, rttm.read),
    Format("Zoom or Teams VTT, SRT", (".vtt", ".srt"), vtt.matches, vtt.read),
    Format("STM", (".stm",), lambda _: False, stm.read),
    Format("VoxTerm events", (".jsonl",), voxterm_events.matches, voxterm_events.read),
    Format("diarist JSON", (".json",), diarist.matches, diarist.read),
    Format("WhisperX JSON", (".json",), whisperx.matches, whisperx.read),
    Format("pyannoteAI JSON", (".json",), pyannoteai.matches, pyannoteai.read),
    Format("SegLST", (".json", ".jsonl", ".seglst"), seglst.matches, seglst.read),
    Format("VoxTerm reference JSON", (".json",), voxterm_reference.matches, voxterm_reference.read),
    Format(
        "a table headed start, end, speaker",
        (".csv", ".tsv"),
        labels.is_table,
        labels.read_spreadsheet,
    ),
    Format("Audacity labels", (".tsv",), labels.is_audacity, labels.read_audacity),
)
ALIGNMENT: Sequence[Format[TimedText]] = (
    Format("gold TSV", (".tsv", ".csv"), gold.matches, gold.read),
    Format("MMIF", (".mmif", ".json"), mmif.matches, mmif.read),
    Format("Gentle JSON", (".json",), gentle.matches, gentle.read),
)


def pick(source: Source, formats: Sequence[Format[R]]) -> Format[R]:
    """By the file's ending where that settles it, and otherwise by its shape."""
    ending = source.path.suffix.lower()
    by_name = [format for format in formats if ending in format.endings]
    if len(by_name) == 1 and ending != ".json":
        return by_name[0]  # its reader will say exactly what is wrong
    try:
        for format in by_name or formats:
            if format.matches(source):
                return format
    except InputError as error:
        if by_name:
            raise
        raise UnknownFormatError(str(error)) from None
    known = "; ".join(format.name for format in by_name or formats)
    raise UnknownFormatError(f"has no format that is known here. Known: {known}")
