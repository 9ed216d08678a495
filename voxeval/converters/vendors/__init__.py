"""What speech services and diarizers write. A new one is a module here and a row below."""

from voxeval.converters.reader import Format

FORMATS = (
    Format("diarist", "diarist JSON", (".json",), "vendors.diarist"),
    Format("whisperx", "WhisperX JSON", (".json",), "vendors.whisperx"),
    Format("pyannoteai", "pyannoteAI JSON", (".json",), "vendors.pyannoteai"),
)
