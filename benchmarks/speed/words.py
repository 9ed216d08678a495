"""The word metrics. voxeval's time includes WER, WDER and its time metrics."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import voxeval
from benchmarks import formats
from benchmarks.speed import corpora, peers
from benchmarks.speed.bench import Bench
from benchmarks.speed.scaling import Step, growth, repeated, step
from benchmarks.speed.table import Row, amount, compare, cost, speedup
from benchmarks.synthetic import Flaws, Turn, conversation, diarize

_FLAWS = Flaws(word_errors=0.2, split=0.1)


def words(bench: Bench) -> Iterator[Row]:
    """Like NOTSOFAR-1: 40 meetings of six minutes, with 60,000 words in all."""
    dice, turns = bench.dice("words"), bench.size(265, 10)
    reference = {
        f"meeting{n}": conversation(
            dice, corpora.speakers(5), turns, longest=8000, backchannels=0.3, text=True
        )
        for n in range(bench.size(40, 2))
    }
    sides = reference, corpora.system(dice, reference, _FLAWS)
    paths = [bench.save(f"words/{n}.json", formats.seglst(side)) for n, side in enumerate(sides)]
    return transcripts(bench, "NOTSOFAR-like", *paths)


def transcripts(bench: Bench, name: str, reference: Path, hypothesis: Path) -> Iterator[Row]:
    seconds, scores = bench.scoring("diarization", reference, hypothesis, "--normalize", "none")
    peer_seconds, expected = peers.meeteval(bench, reference, hypothesis)
    name = f"{name} ({scores['cpwer total']:,.0f} words), whole command"
    peer = "meeteval's cpWER, then tcpWER"
    yield speedup(name, seconds, peer, peer_seconds, compare(scores, expected), at_least=5)


def long_transcripts(bench: Bench) -> Iterator[Row]:
    dice = bench.dice("long transcripts")
    said = corpora.meeting(dice, bench.size(900, 20), text=True)
    heard = diarize(dice, said, _FLAWS)

    def saved(hypothesis: list[Turn], hours: int) -> list[Path]:
        sides = enumerate(repeated([said, hypothesis], hours))
        return [bench.save(f"long/{n}.json", formats.seglst({"call": own})) for n, own in sides]

    def measured(name: str, hypothesis: list[Turn], hours: int) -> Step:
        score = partial(voxeval.score_diarization, *saved(hypothesis, hours), normalize="none")
        return step(bench, name, score)

    def tcpwer_errors(hypothesis: list[Turn]) -> dict[str, float]:
        """The hours lie too far apart for a word to match in the next one."""
        errors = peers.meeteval(bench, *saved(hypothesis, 1))[1]["tcpwer errors"]
        return {"tcpwer errors": 10 * (errors or 0)}

    hour, ten = measured("1 h", heard, 1), measured("10 h", heard, 10)
    yield from growth("Words from files", [hour, ten], tcpwer_errors(heard))
    for name, hypothesis in {
        "segments that overlap their speaker's next": [t._replace(end=t.end + 9000) for t in heard],
        "1,000 clusters": corpora.scattered(heard, 1000),
    }.items():
        seconds = measured(name, hypothesis, 10).seconds
        yield cost(f"Words, 10 h, {name}", seconds, "without", ten.seconds, at_most=3)

    captions = "".join(
        f"[{turn.speaker}] {formats.clock(turn.start)[:8]}\n{' '.join(turn.words)}\n\n"
        for turn in repeated([said, heard], 10)[0]
    )
    paths = bench.save("long/captions.txt", captions), saved(heard, 10)[1]
    seconds, scores = bench.scoring("diarization", *paths, runs=3)
    differences = compare(scores, {"cpwer errors": ten.scores["cpwer errors"]})
    name = "Words, 10 h, against captions with no end times, whole command"
    yield Row(name, amount(seconds), differences=differences)


def manifest(bench: Bench) -> Iterator[Row]:
    """VoxTerm's logs, with text: every default metric at once."""
    dice = bench.dice("manifest")
    reference = {f"s{n}": corpora.meeting(dice, bench.size(450, 20), text=True) for n in range(4)}
    heard = corpora.system(dice, reference, Flaws(window=6000, hears_overlap=False))
    # As the log will hold them: only turns with words, to a hundredth of a second.
    logged = {
        id: [Turn(t.start // 10 * 10, t.end // 10 * 10, *t[2:]) for t in turns if t.words]
        for id, turns in heard.items()
    }
    sessions = []
    for id, turns in reference.items():
        events = bench.save(f"{id}-events.jsonl", formats.voxterm_events(logged[id]))
        labels = bench.save(f"{id}-reference.json", formats.voxterm_reference(id, turns))
        sessions.append({"events": events.name, "reference": labels.name})
    # Any accuracy passes, since a failed gate would look like a failed command.
    text = json.dumps({"target_segment_accuracy": 1e-9, "sessions": sessions})
    seconds, scores = bench.scoring("diarization", bench.save("manifest.json", text))
    stock_seconds, expected = peers.stock(bench, corpora.in_memory(reference, logged))
    name, peer = "Manifest of 4 VoxTerm logs, whole command", f"{peers.STOCK} without words"
    yield speedup(name, seconds, peer, stock_seconds, compare(scores, expected))
