"""Synthetic speech, as each speech service would respond to it.

Each writer takes words as `Turn`s, with times in milliseconds and speakers "0", "1" and "2".
"""

import json
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from benchmarks import service_examples
from benchmarks.synthetic import Turn

Turns = Sequence[Turn]
Run = tuple[int, int, str, list[Turn]]  # start, end, speaker, words
Json = dict[str, Any]


def text(words: Turns) -> str:
    return " ".join(said for word in words for said in word.words)


def runs(words: Turns) -> Iterator[Run]:
    """A vendor's own segments, which span the pauses."""
    for speaker, own in groupby(words, lambda word: word.speaker):
        run = list(own)
        yield run[0].start, run[-1].end, speaker, run


def words_by_turn(words: Turns, turns: Turns) -> Iterator[Run]:
    """A diarizer's segments, which are the turns."""
    ordered = sorted(words)
    starts = [word.start for word in ordered]
    for start, end, speaker, _ in turns:
        inside = ordered[bisect_left(starts, start) : bisect_left(starts, end)]
        yield start, end, speaker, [word for word in inside if word.speaker == speaker]


def timed(
    word: Turn, name: str = "text", start: str = "start", end: str = "end", per_unit: int = 1000
) -> Json:
    return {name: text([word]), start: word.start / per_unit, end: word.end / per_unit}


def amazon_old(words: Turns) -> Json:
    segments = [
        {"start_time": str(start / 1000), "end_time": str(end / 1000), "speaker_label": speaker}
        for start, end, speaker, _ in runs(words)
    ]
    output: Json = json.loads(service_examples.amazon(words))
    for item in output["results"]["items"]:
        del item["speaker_label"]
    output["results"]["items"].append({"type": "punctuation", "alternatives": [{"content": "."}]})
    output["results"]["speaker_labels"] = {"segments": segments}
    return output


def google_v1(words: Turns) -> Json:
    def item(word: Turn) -> Json:
        start = {"seconds": str(word.start // 1000), "nanos": word.start % 1000 * 10**6}
        return {"word": text([word]), "startTime": start, "endTime": f"{word.end / 1000}s"}

    results: list[Json] = [
        {"alternatives": [{"transcript": text(run), "words": [item(word) for word in run]}]}
        for *_, run in runs(words)
    ]
    closing = [item(word) | {"speakerTag": int(word.speaker) + 1} for word in words]
    results.append({"alternatives": [{"words": closing}]})
    return {"name": "1", "done": True, "response": {"results": results}}


def google_v2(words: Turns) -> Json:
    def item(word: Turn) -> Json:
        start = {"start_offset": f"{word.start / 1000}s"} if word.start else {}
        end = {"end_offset": f"{word.end / 1000}s"}
        return {"word": text([word]), "speaker_label": word.speaker} | start | end

    results = [{"alternatives": [{"words": list(map(item, run))}]} for *_, run in runs(words)]
    file = {"transcript": {"results": results}}
    return {"results": {"gs://bucket/rec.wav": file | {"inline_result": file}}}


def azure_batch(words: Turns) -> Json:
    def ticks(start: int, end: int) -> Json:
        return {"offsetInTicks": start * 10_000, "durationInTicks": (end - start) * 10_000}

    def best(run: Turns) -> Json:
        items = [{"displayText": text([word])} | ticks(*word[:2]) for word in run]
        return {"display": text(run), "displayWords": items}

    phrases = [
        {"channel": 0, "speaker": int(speaker) + 1, "nBest": [best(run)]} | ticks(start, end)
        for start, end, speaker, run in runs(words)
    ]
    return {"recognizedPhrases": phrases}


def azure_fast(words: Turns) -> Json:
    def item(start: int, end: int, run: Turns) -> Json:
        return {"text": text(run), "offsetMilliseconds": start, "durationMilliseconds": end - start}

    phrases = [
        item(start, end, run)
        | {"speaker": int(speaker), "words": [item(*word[:2], [word]) for word in run]}
        for start, end, speaker, run in runs(words)
    ]
    return {"combinedPhrases": [{"text": text(words)}], "phrases": phrases}


def speechmatics(words: Turns) -> Json:
    def item(kind: str, content: str, start: int, end: int, speaker: str) -> Json:
        best = {"content": content, "speaker": f"S{speaker}"}
        times = {"start_time": start / 1000, "end_time": end / 1000}
        return {"type": kind, "alternatives": [best]} | times

    results = [item("word", text([word]), *word[:3]) for word in words]
    results.append(item("punctuation", ".", words[-1].end, words[-1].end + 900, words[-1].speaker))
    return {"format": "2.9", "results": results}


def elevenlabs(words: Turns) -> Json:
    items: list[Json] = []
    for word in words:
        who = {"speaker_id": f"speaker_{word.speaker}"}
        if items:
            pause = {"start": items[-1]["end"], "end": word.start / 1000} | who
            items.append({"type": "spacing", "text": " "} | pause)
            items.append({"type": "audio_event", "text": "(sigh)"} | pause)
        items.append(timed(word) | {"type": "word"} | who)
    return {"language_probability": 1, "text": text(words), "words": items}


def rev(words: Turns) -> Json:
    def elements(run: Turns) -> Iterator[Json]:
        for word in run:
            yield timed(word, "value", "ts", "end_ts") | {"type": "text"}
            yield {"type": "punct", "value": " "}

    monologues = [
        {"speaker": int(speaker), "elements": list(elements(run))}
        for *_, speaker, run in runs(words)
    ]
    return {"monologues": monologues}


def nemo(words: Turns) -> Json:
    items = [timed(w, "word", "start_time", "end_time") | {"speaker": w.speaker} for w in words]
    return {"status": "success", "session_id": "rec", "speaker_count": 3, "words": items}


def whisperx(words: Turns, turns: Turns, key: str = "word") -> Json:
    segments = [
        {"start": start / 1000, "end": end / 1000, "text": text(run), "speaker": speaker}
        | {"words": [timed(word, key) for word in run]}
        for start, end, speaker, run in words_by_turn(words, turns)
    ]
    return {"segments": segments, "language": "en"}


def diarist(words: Turns, turns: Turns) -> Json:
    segments = [
        {"start_ms": start, "end_ms": end, "text": text(run), "speaker_id": int(speaker)}
        | {"words": [timed(word, "text", "start_ms", "end_ms", 1) for word in run]}
        for start, end, speaker, run in words_by_turn(words, turns)
    ]
    return {"segments": segments}


def pyannoteai(words: Turns, turns: Turns) -> Json:
    def items(given: Turns) -> list[Json]:
        return [timed(each) | {"speaker": each.speaker} for each in given]

    output = {"diarization": items(turns), "wordLevelTranscription": items(words)}
    return {"jobId": "1", "status": "succeeded", "output": output}


def openai(turns: Turns) -> Json:
    kind = {"type": "transcript.text.segment"}
    return {"segments": [timed(turn) | kind | {"speaker": turn.speaker} for turn in turns]}


def whisper_cpp(turns: Turns) -> Json:
    segments = [
        {"offsets": {"from": t.start, "to": t.end}, "text": f" {text([t])}", "speaker": t.speaker}
        for t in turns
    ]
    return {"systeminfo": "", "transcription": segments}


def fluidaudio(turns: Turns) -> Json:
    segments = [
        {"speakerId": speaker, "startTimeSeconds": start / 1000, "endTimeSeconds": end / 1000}
        for start, end, speaker, _ in turns
    ]
    return {"audioFile": "rec.wav", "segments": segments}


def with_word_times(words: Turns, turns: Turns) -> Json:
    """By `FORMAT` or `FORMAT/variant`."""
    return {
        "deepgram": json.loads(service_examples.deepgram(words)),
        "assemblyai": json.loads(service_examples.assemblyai(words)),
        "amazon": json.loads(service_examples.amazon(words)),
        "amazon/old": amazon_old(words),
        "google/v1": google_v1(words),
        "google/v2": google_v2(words),
        "azure-batch": azure_batch(words),
        "azure-fast": azure_fast(words),
        "speechmatics": speechmatics(words),
        "elevenlabs": elevenlabs(words),
        "rev": rev(words),
        "nemo": nemo(words),
        "whisperx": whisperx(words, turns),
        "whisperx/timestamped": whisperx(words, turns, "text"),
        "diarist": diarist(words, turns),
        "pyannoteai": pyannoteai(words, turns),
    }
