"""Synthetic data as the text that real producers write. voxeval's own writers play no part."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from benchmarks.synthetic import Token, Turn

Corpus: TypeAlias = Mapping[str, Sequence[Turn]]

_WORDS_A_ROW = 10
_COLORS = ("#ff8800", "#44ccaa", "#aa88ff", "#ff6688", "#66aaff", "#cccc44")
_CLAMS = "http://mmif.clams.ai/vocabulary"
_TOKEN = "http://vocab.lappsgrid.org/Token"
_FRAME = f"{_CLAMS}/TimeFrame/v1"
_ALIGNMENT = f"{_CLAMS}/Alignment/v1"


def save(path: Path, text: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())  # as bytes, so that Windows adds no carriage returns
    return path


def rttm(corpus: Corpus) -> str:
    return "".join(
        f"SPEAKER {id} 1 {start / 1000:.3f} {(end - start) / 1000:.3f} <NA> <NA> "
        f"{speaker.replace(' ', '_')} <NA> <NA>\n"
        for id, turns in corpus.items()
        for start, end, speaker, _ in turns
    )


def seglst(id: str, turns: Sequence[Turn]) -> str:
    segments = (
        {
            "session_id": id,
            "speaker": turn.speaker,
            "start_time": turn.start / 1000,
            "end_time": turn.end / 1000,
            "words": " ".join(turn.words),
        }
        for turn in turns
    )
    return _listed(segments) + "\n"


def voxterm_reference(id: str, turns: Sequence[Turn]) -> str:
    segments = (
        {
            "start": turn.start / 1000,
            "end": turn.end / 1000,
            "speaker": turn.speaker,
            "text": " ".join(turn.words),
        }
        for turn in turns
    )
    speakers = sorted({turn.speaker for turn in turns})
    return with_list({"session_id": id, "speakers": speakers, "segments": None}, segments)


def voxterm_events(turns: Sequence[Turn]) -> str:
    """The log of VoxTerm's file transcriber, in which `t` is only when a line was written."""
    events: list[dict[str, Any]] = [
        {"kind": "session", "phase": "start", "model": "synthetic", "language": "en"},
        {"kind": "recording", "on": True},
        *_transcription(turns),
        {"kind": "recording", "on": False},
        {"kind": "session", "phase": "end"},
    ]
    return "".join(
        json.dumps({"t": 1_780_000_000 + number / 4} | event, separators=(",", ":")) + "\n"
        for number, event in enumerate(events)
    )


def _transcription(turns: Sequence[Turn]) -> Iterator[dict[str, Any]]:
    last = None
    for turn in turns:
        label = f"Speaker {turn.speaker}"
        who = {"speaker_id": int(turn.speaker), "color": _COLORS[int(turn.speaker) % len(_COLORS)]}
        yield {"kind": "vad", "on": True}
        if turn.speaker != last:
            yield {"kind": "speaker", "label": label, **who}
        yield {
            "kind": "text",
            "speaker": label,
            **who,
            "text": " ".join(turn.words),
            "confidence": "",
            "overlap": False,
            "audio_offset": turn.start // 10 / 100,
            "audio_end": turn.end // 10 / 100,
        }
        yield {"kind": "vad", "on": False}
        last = turn.speaker


def gold_tsv(truth: Sequence[Token]) -> str:
    lines = ["start\tend\talignment-start\talignment-end\n"]
    for index in range(0, len(truth), _WORDS_A_ROW):
        row = truth[index : index + _WORDS_A_ROW]
        times = [time for token in row for time in token.times or ()]
        lines.append(f"{clock(times[0])}\t{clock(times[-1])}\t{row[0].offset}\t{row[-1].stop}\n")
    return "".join(lines)


def mmif(id: str, tokens: Sequence[Token]) -> str:
    """As CLAMS's Gentle wrapper writes it: an unaligned word is a Token with no Alignment."""
    annotations = []
    for number, token in enumerate(tokens, 1):
        word, frame = f"t{number}", f"tf{number}"
        place = {"start": token.offset, "end": token.stop, "document": "d2"}
        annotations.append(_typed(_TOKEN, word, word=token.word, **place))
        if token.times:
            annotations.append(_typed(_FRAME, frame, start=token.times[0], end=token.times[1]))
            annotations.append(_typed(_ALIGNMENT, f"a{number}", source=word, target=frame))
    contains = {
        _TOKEN: {},
        _FRAME: {"frameType": "speech", "timeUnit": "milliseconds", "document": "d1"},
        _ALIGNMENT: {"sourceType": _TOKEN, "targetType": _FRAME},
    }
    metadata = {"app": "http://example.org/synthetic-aligner/v1", "contains": contains}
    text = {"@value": _transcript(tokens)}
    whole = {
        "metadata": {"mmif": "http://mmif.clams.ai/1.0.0"},
        "documents": [
            _typed(f"{_CLAMS}/AudioDocument/v1", "d1", mime="audio", location=f"file:///{id}.wav"),
            _typed(f"{_CLAMS}/TextDocument/v1", "d2", text=text),
        ],
        "views": [{"id": "v_0", "metadata": metadata, "annotations": None}],
    }
    return with_list(whole, annotations)


def gentle(tokens: Sequence[Token]) -> str:
    words = []
    for token in tokens:
        word = {"word": token.word, "startOffset": token.offset, "endOffset": token.stop}
        if token.times:
            start, end = (time // 10 / 100 for time in token.times)
            word |= {"alignedWord": token.word.lower(), "start": start, "end": end}
        words.append({"case": "success" if token.times else "not-found-in-audio"} | word)
    return with_list({"transcript": _transcript(tokens), "words": None}, words)


def textgrid(tokens: Sequence[Token]) -> str:
    """Praat's short layout, with one tier of words."""
    timed = [(*token.times, token.word) for token in tokens if token.times]
    intervals, reached = [], 0
    for start, end, word in timed:
        if start > reached:
            intervals.append((reached, start, ""))
        intervals.append((max(start, reached), max(end, reached + 10), word))
        reached = intervals[-1][1]
    extent = f"0\n{reached / 1000}\n"
    return (
        f'File type = "ooTextFile"\nObject class = "TextGrid"\n\n{extent}<exists>\n1\n'
        f'"IntervalTier"\n"words"\n{extent}{len(intervals)}\n'
    ) + "".join(f'{start / 1000}\n{end / 1000}\n"{word}"\n' for start, end, word in intervals)


def _typed(kind: str, id: str, /, **properties: object) -> dict[str, object]:
    return {"@type": kind, "properties": {"id": id, **properties}}


def _transcript(tokens: Sequence[Token]) -> str:
    return " ".join(token.word for token in tokens)


def clock(ms: int) -> str:
    return f"{ms // 3_600_000:02}:{ms // 60_000 % 60:02}:{ms // 1000 % 60:02}.{ms % 1000:03}"


def _listed(items: Iterable[object]) -> str:
    """One item a line, which keeps a file short and its diffs readable."""
    return "[\n" + ",\n".join(map(json.dumps, items)) + "\n]"


def with_list(whole: object, items: Iterable[object]) -> str:
    """`whole` as JSON, with the items in the place of its closing None."""
    before, _, after = json.dumps(whole).rpartition("null")
    return f"{before}{_listed(items)}{after}\n"
