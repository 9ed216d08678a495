"""Open formats that say who spoke when. A new one is a module here and a row below."""

from voxeval.converters.reader import GENERIC, Format

FORMATS = (
    Format("rttm", "RTTM", (".rttm",), "formats.rttm"),
    Format("captions", "Zoom or Teams VTT, SRT", (".vtt", ".srt"), "formats.captions"),
    Format("stm", "STM", (".stm",), "formats.stm"),
    Format("voxterm-events", "VoxTerm events", (".jsonl",), "formats.voxterm_events"),
    Format("seglst", "SegLST", (".json", ".jsonl", ".seglst"), "formats.seglst", breadth=GENERIC),
    Format(
        "reference-json",
        "VoxTerm reference JSON",
        (".json",),
        "formats.voxterm_reference",
        breadth=GENERIC,
    ),
    Format(
        "table",
        "a table headed start, end, speaker",
        (".csv", ".tsv"),
        "formats.spreadsheet",
        breadth=GENERIC,
    ),
    Format("audacity", "Audacity labels", (".tsv",), "formats.audacity", breadth=GENERIC),
)
