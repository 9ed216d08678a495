"""What speech services and diarizers write. A new one is a module here and a row below."""

from voxeval.converters.reader import BOTH_TASKS, COMMON, Format

_JSON = (".json",)

FORMATS = (
    Format("amazon", "Amazon Transcribe", _JSON, "vendors.amazon", BOTH_TASKS),
    Format("assemblyai", "AssemblyAI", _JSON, "vendors.assemblyai", BOTH_TASKS),
    Format("azure-batch", "Azure batch", _JSON, "vendors.azure_batch", BOTH_TASKS),
    Format("azure-fast", "Azure fast", _JSON, "vendors.azure_fast", BOTH_TASKS),
    Format("deepgram", "Deepgram", _JSON, "vendors.deepgram", BOTH_TASKS),
    Format("diarist", "diarist", _JSON, "vendors.diarist", BOTH_TASKS),
    Format("elevenlabs", "ElevenLabs Scribe", _JSON, "vendors.elevenlabs", BOTH_TASKS),
    Format("fluidaudio", "FluidAudio", _JSON, "vendors.fluidaudio"),
    Format("google", "Google Speech-to-Text", _JSON, "vendors.google", BOTH_TASKS),
    Format("nemo", "NeMo", _JSON, "vendors.nemo", BOTH_TASKS),
    Format("openai", "OpenAI", _JSON, "vendors.openai"),
    Format("pyannoteai", "pyannoteAI", _JSON, "vendors.pyannoteai", BOTH_TASKS),
    Format("rev", "Rev AI", _JSON, "vendors.rev", BOTH_TASKS),
    Format("speechmatics", "Speechmatics", _JSON, "vendors.speechmatics", BOTH_TASKS),
    Format("whisper-cpp", "whisper.cpp", (".json", ".csv"), "vendors.whispercpp", BOTH_TASKS),
    Format("whisperx", "WhisperX", _JSON, "vendors.whisperx", BOTH_TASKS, COMMON),
)
