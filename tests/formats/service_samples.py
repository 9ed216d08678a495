"""One synthetic conversation, as every speech service would write it.

Each writer takes words as `Turn`s, with times in milliseconds and speakers "0", "1" and "2".
"""

import json
from itertools import groupby

from benchmarks import service_examples
from benchmarks.synthetic import Turn

# Speaker 0 pauses for 0.3 s, which joins, and for 0.4 s, which does not.
WORDS = [
    Turn(start, end, speaker, (text,))
    for start, end, speaker, text in [
        (0, 400, "0", "Pour"),
        (700, 1000, "0", "twenty"),
        (1400, 2000, "0", "five"),
        (2000, 2500, "0", "cups"),
        (2500, 3100, "1", "green"),
        (3100, 4000, "1", "tea"),
        (61000, 61500, "2", "thanks"),
        (62000, 62800, "0", "enjoy"),
    ]
]
TURNS = [
    Turn(0, 1000, "0", ("Pour", "twenty")),
    Turn(1400, 2500, "0", ("five", "cups")),
    Turn(2500, 4000, "1", ("green", "tea")),
    Turn(61000, 61500, "2", ("thanks",)),
    Turn(62000, 62800, "0", ("enjoy",)),
]


def text(words):
    return " ".join(said for word in words for said in word.words)


def runs(words):
    """A vendor's own segments, which span the pauses: (start, end, speaker, words)."""
    for speaker, run in groupby(words, lambda word: word.speaker):
        run = list(run)
        yield run[0].start, run[-1].end, speaker, run


def words_by_turn(words, turns):
    """A diarizer's segments, which are the turns: (start, end, speaker, words)."""
    for start, end, speaker, _ in turns:
        yield (
            start,
            end,
            speaker,
            [w for w in words if w.speaker == speaker and start <= w.start < end],
        )


def timed(word, name="text", start="start", end="end", per_unit=1000):
    return {name: text([word]), start: word.start / per_unit, end: word.end / per_unit}


def amazon_old(words):
    segments = [
        {"start_time": str(start / 1000), "end_time": str(end / 1000), "speaker_label": speaker}
        for start, end, speaker, _ in runs(words)
    ]
    output = json.loads(service_examples.amazon(words))
    for item in output["results"]["items"]:
        del item["speaker_label"]
    output["results"]["items"].append({"type": "punctuation", "alternatives": [{"content": "."}]})
    output["results"]["speaker_labels"] = {"segments": segments}
    return output


def google_v1(words):
    def item(word):
        start = {"seconds": str(word.start // 1000), "nanos": word.start % 1000 * 10**6}
        return {"word": text([word]), "startTime": start, "endTime": f"{word.end / 1000}s"}

    results = [
        {"alternatives": [{"transcript": text(run), "words": [item(word) for word in run]}]}
        for *_, run in runs(words)
    ]
    closing = [item(word) | {"speakerTag": int(word.speaker) + 1} for word in words]
    results.append({"alternatives": [{"words": closing}]})
    return {"name": "1", "done": True, "response": {"results": results}}


def google_v2(words):
    def item(word):
        start = {"start_offset": f"{word.start / 1000}s"} if word.start else {}
        end = {"end_offset": f"{word.end / 1000}s"}
        return {"word": text([word]), "speaker_label": word.speaker} | start | end

    results = [{"alternatives": [{"words": list(map(item, run))}]} for *_, run in runs(words)]
    file = {"transcript": {"results": results}}
    return {"results": {"gs://bucket/rec.wav": file | {"inline_result": file}}}


def azure_batch(words):
    def ticks(start, end):
        return {"offsetInTicks": start * 10_000, "durationInTicks": (end - start) * 10_000}

    def best(run):
        items = [{"displayText": text([word])} | ticks(*word[:2]) for word in run]
        return {"display": text(run), "displayWords": items}

    phrases = [
        {"channel": 0, "speaker": int(speaker) + 1, "nBest": [best(run)]} | ticks(start, end)
        for start, end, speaker, run in runs(words)
    ]
    return {"recognizedPhrases": phrases}


def azure_fast(words):
    def item(start, end, run):
        return {"text": text(run), "offsetMilliseconds": start, "durationMilliseconds": end - start}

    phrases = [
        item(start, end, run)
        | {"speaker": int(speaker), "words": [item(*word[:2], [word]) for word in run]}
        for start, end, speaker, run in runs(words)
    ]
    return {"combinedPhrases": [{"text": text(words)}], "phrases": phrases}


def speechmatics(words):
    def item(kind, content, start, end, speaker):
        best = {"content": content, "speaker": f"S{speaker}"}
        times = {"start_time": start / 1000, "end_time": end / 1000}
        return {"type": kind, "alternatives": [best]} | times

    results = [item("word", text([word]), *word[:3]) for word in words]
    results.append(item("punctuation", ".", words[-1].end, words[-1].end + 900, words[-1].speaker))
    return {"format": "2.9", "results": results}


def elevenlabs(words):
    items = []
    for word in words:
        who = {"speaker_id": f"speaker_{word.speaker}"}
        if items:
            pause = {"start": items[-1]["end"], "end": word.start / 1000} | who
            items.append({"type": "spacing", "text": " "} | pause)
            items.append({"type": "audio_event", "text": "(sigh)"} | pause)
        items.append(timed(word) | {"type": "word"} | who)
    return {"language_probability": 1, "text": text(words), "words": items}


def rev(words):
    def elements(run):
        for word in run:
            yield timed(word, "value", "ts", "end_ts") | {"type": "text"}
            yield {"type": "punct", "value": " "}

    monologues = [
        {"speaker": int(speaker), "elements": list(elements(run))}
        for *_, speaker, run in runs(words)
    ]
    return {"monologues": monologues}


def nemo(words):
    items = [timed(w, "word", "start_time", "end_time") | {"speaker": w.speaker} for w in words]
    return {"status": "success", "session_id": "rec", "speaker_count": 3, "words": items}


def whisperx(words, turns, key="word"):
    segments = [
        {"start": start / 1000, "end": end / 1000, "text": text(run), "speaker": speaker}
        | {"words": [timed(word, key) for word in run]}
        for start, end, speaker, run in words_by_turn(words, turns)
    ]
    return {"segments": segments, "language": "en"}


def diarist(words, turns):
    segments = [
        {"start_ms": start, "end_ms": end, "text": text(run), "speaker_id": int(speaker)}
        | {"words": [timed(word, "text", "start_ms", "end_ms", 1) for word in run]}
        for start, end, speaker, run in words_by_turn(words, turns)
    ]
    return {"segments": segments}


def pyannoteai(words, turns):
    def items(given):
        return [timed(each) | {"speaker": each.speaker} for each in given]

    output = {"diarization": items(turns), "wordLevelTranscription": items(words)}
    return {"jobId": "1", "status": "succeeded", "output": output}


def openai(turns):
    kind = {"type": "transcript.text.segment"}
    return {"segments": [timed(turn) | kind | {"speaker": turn.speaker} for turn in turns]}


def whisper_cpp(turns):
    segments = [
        {"offsets": {"from": t.start, "to": t.end}, "text": f" {text([t])}", "speaker": t.speaker}
        for t in turns
    ]
    return {"systeminfo": "", "transcription": segments}


def fluidaudio(turns):
    segments = [
        {"speakerId": speaker, "startTimeSeconds": start / 1000, "endTimeSeconds": end / 1000}
        for start, end, speaker, _ in turns
    ]
    return {"audioFile": "rec.wav", "segments": segments}


def with_word_times(words, turns):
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


WITH_WORD_TIMES = with_word_times(WORDS, TURNS)
WITH_TEXT = WITH_WORD_TIMES | {"openai": openai(TURNS), "whisper-cpp": whisper_cpp(TURNS)}
RESPONSES = WITH_TEXT | {"fluidaudio": fluidaudio(TURNS)}


def without_speakers(value):
    if isinstance(value, list):
        return [without_speakers(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        key: without_speakers(item)
        for key, item in value.items()
        if key == "speaker_count" or not key.startswith("speaker")
    }
