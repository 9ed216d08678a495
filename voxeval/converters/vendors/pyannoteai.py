"""pyannoteAI's job JSON, and pyannote.audio's, which is the same without the wrapper."""

from itertools import groupby

from msgspec import Struct

from voxeval.converters.parsing.json_values import shaped
from voxeval.converters.parsing.values import Name, Time, span, speaker_name
from voxeval.converters.source import Source
from voxeval.model.errors import InputError, located, quoted
from voxeval.model.recording import Recording, Utterance, Word


class _Item(Struct):
    start: Time
    end: Time
    speaker: Name | None
    text: str | None = None  # a turn of the diarization has none


class _Output(Struct):
    diarization: list[_Item]
    wordleveltranscription: list[_Item] | None = None
    turnleveltranscription: list[_Item] | None = None


def matches(source: Source) -> bool:
    return bool(source.keys & {"diarization", "jobid"}) or {"status", "output"} <= source.keys


def read(source: Source) -> list[Recording]:
    job = shaped(source.json, dict[str, object])
    fields = shaped(job.get("output") or job, dict[str, object])
    if "diarization" not in fields:
        raise InputError(
            f"the job has no `diarization` (status {quoted(job.get('status'))}); "
            "save it once it has succeeded"
        )
    output = shaped({key.replace("_", ""): value for key, value in fields.items()}, _Output)
    transcript = None
    if output.wordleveltranscription:
        transcript = _join(_utterances(output.wordleveltranscription, "word"))
    elif output.turnleveltranscription:
        transcript = _utterances(output.turnleveltranscription, "transcribed turn")
    turns = _utterances(output.diarization, "turn")
    return [Recording.from_utterances(source.id, turns, transcript=transcript)]


def _utterances(items: list[_Item], kind: str) -> list[Utterance]:
    utterances = []
    for number, item in enumerate(items, 1):
        with located(kind, number):
            times = span(item.start, item.end)
        utterances.append(Utterance(*times, speaker_name(item.speaker), item.text or ""))
    return utterances


def _join(words: list[Utterance]) -> list[Utterance]:
    """Runs of one speaker's words, so that a normaliser sees `twenty five` together."""
    joined = []
    for speaker, group in groupby(sorted(words, key=lambda w: w.start), lambda w: w.speaker):
        run = list(group)
        timed = [Word(word.text or "", (word.start, word.end)) for word in run]
        text = " ".join(word.text for word in timed)
        joined.append(Utterance(run[0].start, max(word.end for word in run), speaker, text, timed))
    return joined
