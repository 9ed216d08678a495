"""How time and memory grow with one recording's length and its number of clusters.

A long recording is one hour repeated. Its rates are then the hour's, which the peers can check.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from benchmarks.speed import corpora, peers
from benchmarks.speed.bench import Bench, call_megabytes
from benchmarks.speed.diarization import score
from benchmarks.speed.table import Differences, Row, compare, cost
from benchmarks.synthetic import Turn, diarize

_MOST_PER_STEP = 12


@dataclass(frozen=True)
class Step:
    name: str
    seconds: float
    megabytes: float
    differences: Differences


def growth(work: str, steps: Sequence[Step]) -> Iterator[Row]:
    """Each step has ten times more of something than the one before."""
    for old, new in pairwise(steps):
        checks = [step.differences for step in (old, new) if step.differences is not None]
        differences = [each for check in checks for each in check] if checks else None
        name = f"{work}, {new.name}"
        yield cost(name, new.seconds, old.name, old.seconds, differences, _MOST_PER_STEP)
        name = "The same, memory allocated"
        yield cost(name, new.megabytes, old.name, old.megabytes, None, _MOST_PER_STEP, "MB")


def scaling(bench: Bench) -> Iterator[Row]:
    dice = bench.dice("scaling")
    reference = corpora.meeting(dice, bench.size(900, 20))
    hypothesis = diarize(dice, reference, corpora.AMI_FLAWS)
    measure = _repeating(bench, reference, hypothesis)
    yield from growth("One recording", [measure(f"{hours} h", hours) for hours in (1, 10, 100)])

    steps = []
    for clusters in (20, 200):
        # A turn goes to one of many clusters, as from a system that never recognises a voice.
        names = [str(number) for number in range(clusters)]
        scattered = [t._replace(speaker=names[n % clusters]) for n, t in enumerate(hypothesis)]
        steps.append(_repeating(bench, reference, scattered)(f"{clusters} clusters", 10))
    yield from growth("One recording of 10 h", steps)


def _repeating(bench: Bench, *hour: list[Turn]) -> Callable[[str, int], Step]:
    period = max(turn.end for side in hour for turn in side) + 1000

    def inputs(times: int) -> Callable[[], corpora.Inputs]:
        shifts = range(0, times * period, period)
        sides = (
            [Turn(t.start + shift, t.end + shift, t.speaker) for shift in shifts for t in side]
            for side in hour
        )
        return corpora.in_memory(*({"long": turns} for turns in sides))

    _, expected = peers.stock(bench, inputs(1))

    def measure(name: str, times: int) -> Step:
        prepare = inputs(times)
        seconds, report = bench.time(score, prepare)
        differences = compare(peers.time_scores(report.to_dict()), expected)
        fresh = prepare()
        return Step(name, seconds, call_megabytes(lambda: score(*fresh)), differences)

    return measure
