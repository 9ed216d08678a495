"""How time and memory grow with one recording's length and its number of clusters.

A long recording is one hour repeated. Its rates are then the hour's, which the peers can check.
"""

import tracemalloc
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import voxeval
from benchmarks.speed import corpora, peers
from benchmarks.speed.bench import Bench, scores_of
from benchmarks.speed.table import Row, Scores, compare, cost
from benchmarks.synthetic import Turn, diarize

_MOST_PER_STEP = 12


@dataclass(frozen=True)
class Step:
    name: str
    seconds: float
    megabytes: float  # the peak of what Python and numpy allocate, without the imports' share
    scores: Scores


def step(
    bench: Bench,
    name: str,
    score: Callable[..., voxeval.Report],
    prepare: Callable[[], tuple[Any, ...]] = tuple,
) -> Step:
    seconds, report = bench.time(score, prepare, runs=5)
    arguments = prepare()
    tracemalloc.start()
    score(*arguments)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return Step(name, seconds, peak / 1e6, scores_of(report))


def growth(work: str, steps: Sequence[Step], expected: Scores) -> Iterator[Row]:
    """Each step has ten times more of something than the one before."""
    for old, new in pairwise(steps):
        name, differences = f"{work}, {new.name}", compare(new.scores, expected)
        yield cost(name, new.seconds, old.name, old.seconds, differences, _MOST_PER_STEP)
        name = "The same, memory allocated"
        yield cost(name, new.megabytes, old.name, old.megabytes, None, _MOST_PER_STEP, "MB")


def repeated(sides: Sequence[list[Turn]], times: int) -> list[list[Turn]]:
    period = max(turn.end for side in sides for turn in side) + 20_000
    shifts = range(0, times * period, period)
    return [
        [Turn(t.start + shift, t.end + shift, *t[2:]) for shift in shifts for t in side]
        for side in sides
    ]


def scaling(bench: Bench) -> Iterator[Row]:
    dice = bench.dice("scaling")
    reference = corpora.meeting(dice, bench.size(900, 20))
    hypothesis = diarize(dice, reference, corpora.AMI_FLAWS)

    def inputs(heard: list[Turn], hours: int) -> Callable[[], corpora.Inputs]:
        return corpora.in_memory(*({"long": own} for own in repeated([reference, heard], hours)))

    steps = [step(bench, f"{n} h", corpora.score, inputs(hypothesis, n)) for n in (1, 10, 100)]
    yield from growth("One recording", steps, peers.stock(bench, inputs(hypothesis, 1))[1])

    steps = []
    for count in (20, 200):
        scattered = corpora.scattered(hypothesis, count)
        steps.append(step(bench, f"{count} clusters", corpora.score, inputs(scattered, 10)))
    yield from growth("One recording of 10 h", steps, peers.stock(bench, inputs(scattered, 1))[1])
