"""Which metric tells wrong speakers from other differences, when the reference is Zoom's cues?

    python -m benchmarks.coarse_cues [REFERENCE.json]

An exact reference (SegLST with text, or else synthetic calls) is made as coarse as Zoom's
transcript. Systems that each differ from it in one known way are scored against the result.
"""

import json
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import voxeval
from benchmarks.formats import Corpus
from benchmarks.synthetic import NAMES, Dice, Turn, conversation

METRICS = ("der@0", "der@0.25", "jer", "segment_accuracy", "cpwer", "wder")

Change = Callable[[Sequence[Turn]], list[Turn]]


def one_at_a_time(turns: Sequence[Turn]) -> list[Turn]:
    """Whoever began first keeps the floor. The words said under them are lost."""
    kept, free = [], 0
    for start, end, speaker, words in sorted(turns):
        if end > max(start, free):
            lost = round(len(words) * max(0, free - start) / (end - start))
            kept += [Turn(max(start, free), end, speaker, words[lost:])] if words[lost:] else []
            free = end
    return kept


def as_cues(turns: Sequence[Turn]) -> list[Turn]:
    """No overlap, and pauses of up to a second inside cues of up to 25 s."""
    cues: list[Turn] = []
    for turn in one_at_a_time(turns):
        last = cues[-1] if cues else Turn(0, 0, "")
        is_near = turn.start - last.end <= 1000 and turn.end - last.start <= 25_000
        if turn.speaker == last.speaker and is_near:
            cues[-1] = last._replace(end=turn.end, words=last.words + turn.words)
        else:
            cues.append(turn)
    return cues


def _shortened(turns: Sequence[Turn]) -> list[Turn]:
    margins = (min(300, (turn.end - turn.start) // 4) for turn in turns)
    return [
        turn._replace(start=turn.start + margin, end=turn.end - margin)
        for turn, margin in zip(turns, margins, strict=True)
    ]


def _misheard(turns: Sequence[Turn]) -> list[Turn]:
    dice = Dice("misheard", turns[0])
    return [
        turn._replace(words=tuple(dice.word() if dice.chance(0.1) else w for w in turn.words))
        for turn in turns
    ]


def _confused(share: float, turns: Sequence[Turn]) -> list[Turn]:
    dice = Dice("confused", turns[0])
    speakers = sorted({turn.speaker for turn in turns})
    changed = []
    for turn in turns:
        other = dice.pick([name for name in speakers if name != turn.speaker] or speakers)
        changed.append(turn._replace(speaker=other) if dice.chance(share) else turn)
    return changed


SYSTEMS: dict[str, Change] = {
    "Exactly right": list,
    "Times 0.3 s tighter at each end": _shortened,
    "Leaves out overlapped speech": one_at_a_time,
    "Mishears 10% of the words": _misheard,
    "Wrong speaker for 5% of segments": partial(_confused, 0.05),
    "Wrong speaker for 10% of segments": partial(_confused, 0.1),
    "10% wrong, and leaves out overlap": lambda turns: _confused(0.1, one_at_a_time(turns)),
}


def synthetic_calls() -> Corpus:
    return {f"call-{n}": conversation(Dice(n), NAMES[:4], 200, text=True) for n in range(10)}


def read_seglst(path: Path) -> Corpus:
    corpus = defaultdict(list)
    for segment in json.loads(path.read_bytes()):
        start, end = (round(float(segment[key]) * 1000) for key in ("start_time", "end_time"))
        if words := tuple(segment["words"].split()):
            corpus[segment["session_id"]].append(Turn(start, end, segment["speaker"], words))
    return corpus


def table(corpus: Corpus) -> str:
    """Rows of Markdown, in percent."""

    def side(change: Change) -> dict[str, list[tuple[float, float, str, str]]]:
        return {
            id: [
                (t.start / 1000, t.end / 1000, t.speaker, " ".join(t.words)) for t in change(turns)
            ]
            for id, turns in corpus.items()
        }

    lines = []
    for name, change in SYSTEMS.items():
        report = voxeval.score_diarization(side(as_cues), side(change))
        rates = (f"{100 * (report[metric] or 0):.1f}" for metric in METRICS)
        lines.append(f"| {name} | {' | '.join(rates)} |")
    return "\n".join(lines)


if __name__ == "__main__":
    print(f"| System | {' | '.join(METRICS)} |")
    print(table(read_seglst(Path(sys.argv[1])) if sys.argv[1:] else synthetic_calls()))
