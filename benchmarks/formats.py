"""Synthetic data as the text that real producers write. voxeval's own writers play no part."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from benchmarks.synthetic import Token, Turn

Corpus: TypeAlias = Mapping[str, Sequence[Turn]]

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


def seglst(corpus: Corpus) -> str:
    segments = (
        {
            "session_id": id,
            "speaker": turn.speaker,
            "start_time": turn.start / 1000,
            "end_time": turn.end / 1000,
            "words": " ".join(turn.words),
        }
        for id, turns in corpus.items()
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


def gold_tsv(truth: Sequence[Token], words_a_row: int = 10) -> str:
    lines = ["start\tend\talignment-start\talignment-end\n"]
    for index in range(0, len(truth), words_a_row):
        row = truth[index : index + words_a_row]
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


def _intervals(tokens: Sequence[Token]) -> list[tuple[int, int, str]]:
    """As a TextGrid has them: with no gap and no overlap."""
    timed = [(*token.times, token.word) for token in tokens if token.times]
    intervals, reached = [], 0
    for start, end, word in timed:
        if start > reached:
            intervals.append((reached, start, ""))
        intervals.append((max(start, reached), max(end, reached + 10), word))
        reached = intervals[-1][1]
    return intervals


def textgrid(tokens: Sequence[Token]) -> str:
    """Praat's short layout, with one tier of words."""
    intervals = _intervals(tokens)
    extent = f"0\n{intervals[-1][1] / 1000}\n"
    return (
        f'File type = "ooTextFile"\nObject class = "TextGrid"\n\n{extent}<exists>\n1\n'
        f'"IntervalTier"\n"words"\n{extent}{len(intervals)}\n'
    ) + "".join(f'{start / 1000}\n{end / 1000}\n"{word}"\n' for start, end, word in intervals)


def long_textgrid(tokens: Sequence[Token]) -> str:
    """Praat's long layout, as MFA writes it. Each letter stands for a phone."""
    words = _intervals(tokens)
    phones = [
        (
            start + (end - start) * n // size,
            start + (end - start) * (n + 1) // size,
            word[n : n + 1],
        )
        for start, end, word in words
        for size in [len(word) or 1]
        for n in range(size)
    ]
    extent = ["xmin = 0", f"xmax = {words[-1][1] / 1000}"]
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", *extent]
    lines += "tiers? <exists>", "size = 2", "item []:"
    for place, (name, intervals) in enumerate({"words": words, "phones": phones}.items(), 1):
        head = ['class = "IntervalTier"', f'name = "{name}"', *extent]
        lines += f"    item [{place}]:", *(f"        {line}" for line in head)
        lines.append(f"        intervals: size = {len(intervals)}")
        for number, (start, end, text) in enumerate(intervals, 1):
            fields = f"xmin = {start / 1000}", f"xmax = {end / 1000}", f'text = "{text}"'
            lines += f"        intervals [{number}]:", *(f"            {line}" for line in fields)
    return " \n".join(lines) + " \n"


def elan(tokens: Sequence[Token]) -> str:
    slots, words = "", ""
    for number, (start, end, word) in enumerate(each for each in _intervals(tokens) if each[2]):
        for edge, time in (("s", start), ("e", end)):
            slots += f'<TIME_SLOT TIME_SLOT_ID="{edge}{number}" TIME_VALUE="{time}"/>\n'
        words += (
            f'<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a{number}" '
            f'TIME_SLOT_REF1="s{number}" TIME_SLOT_REF2="e{number}">'
            f"<ANNOTATION_VALUE>{word}</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION>\n"
        )
    return (
        f'<ANNOTATION_DOCUMENT><HEADER TIME_UNITS="milliseconds"/><TIME_ORDER>\n{slots}'
        f'</TIME_ORDER><TIER TIER_ID="words">\n{words}</TIER></ANNOTATION_DOCUMENT>\n'
    )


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
