"""Synthetic calls, as Zoom's transcript and as three speech services' responses.

The flaws are dealt out by chance, and say nothing about the real services.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby

from benchmarks.formats import clock, with_list
from benchmarks.synthetic import NAMES, Dice, Turn, conversation, cut

_LATE_MS = 42_000  # the second call's own recording began this long before Zoom's
_LONGEST_CUE_MS = 12_000


def files(seed: int) -> Iterator[tuple[str, str]]:
    for name, late in (("review", 0), ("kickoff", _LATE_MS)):
        id, dice = f"synthetic-{name}", Dice(seed, "services", name)
        words = _speak(dice, conversation(dice, NAMES[:3], 14, longest=9000, text=True))
        yield f"services/zoom/{id}.transcript.vtt", zoom_vtt(zoom_cues(words))
        for service, write in {
            "deepgram": deepgram,
            "assemblyai": assemblyai,
            "amazon": amazon,
        }.items():
            heard = _hear(Dice(seed, name, service), words, *_FLAWS[service])
            moved = [word._replace(start=word.start + late, end=word.end + late) for word in heard]
            yield f"services/{service}/{id}.json", write(moved)


# The share of phrases given to a wrong speaker, and how much of each word's time is reported.
_FLAWS = {"deepgram": (0.08, 1.0), "assemblyai": (0.16, 1.0), "amazon": (0.03, 0.5)}


def _speak(dice: Dice, turns: Sequence[Turn]) -> list[Turn]:
    """One `Turn` for each word, in order of time. People pause now and then."""
    words = [word for turn in turns for word in cut(turn, len(turn.words))]
    return sorted(word for word in words if not dice.chance(0.1))


def _hear(dice: Dice, words: Sequence[Turn], confusion: float, kept: float) -> Iterator[Turn]:
    for first in range(0, len(words), 4):
        shift = dice.between(1, 2) if dice.chance(confusion) else 0
        for start, end, speaker, said in words[first : first + 4]:
            cluster = str((NAMES.index(speaker) + shift) % 3)
            text = (dice.word(),) if dice.chance(0.05) else said
            yield Turn(start, start + int((end - start) * kept), cluster, text)


def zoom_cues(words: Sequence[Turn]) -> list[Turn]:
    """One speaker at a time, with the pauses inside the cues."""
    cues: list[Turn] = []
    for speaker, run in groupby(words, lambda word: word.speaker):
        for number, word in enumerate(run):
            if number and word.end - cues[-1].start <= _LONGEST_CUE_MS:
                cues[-1] = cues[-1]._replace(end=word.end, words=cues[-1].words + word.words)
                continue
            start = max(word.start, cues[-1].end) if cues else word.start
            cues.append(Turn(start, max(word.end, start + 100), speaker, word.words))
    return cues


def zoom_vtt(cues: Sequence[Turn]) -> str:
    return "WEBVTT\n" + "".join(
        f"\n{number}\n{clock(start)} --> {clock(end)}\n{speaker}: {' '.join(words)}\n"
        for number, (start, end, speaker, words) in enumerate(cues, 1)
    )


def deepgram(words: Sequence[Turn]) -> str:
    items = (
        {"word": said[0], "start": start / 1000, "end": end / 1000, "speaker": int(speaker)}
        for start, end, speaker, said in words
    )
    return with_list({"results": {"channels": [{"alternatives": [{"words": None}]}]}}, items)


def assemblyai(words: Sequence[Turn]) -> str:
    items = (
        {"text": said[0], "start": start, "end": end, "speaker": chr(ord("A") + int(speaker))}
        for start, end, speaker, said in words
    )
    head = {"status": "completed", "audio_url": "https://example.org/synthetic.m4a"}
    return with_list(head | {"words": None}, items)


def amazon(words: Sequence[Turn]) -> str:
    items = (
        {
            "type": "pronunciation",
            "alternatives": [{"content": said[0]}],
            "start_time": str(start / 1000),
            "end_time": str(end / 1000),
            "speaker_label": f"spk_{speaker}",
        }
        for start, end, speaker, said in words
    )
    transcripts = [{"transcript": " ".join(word.words[0] for word in words)}]
    results = {"transcripts": transcripts, "items": None}
    return with_list({"status": "COMPLETED", "results": results}, items)
