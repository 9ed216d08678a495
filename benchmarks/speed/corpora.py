"""What diarization is timed on: corpora shaped like the public ones, or a real one."""

from collections.abc import Callable, Iterator, Mapping, Sized
from dataclasses import dataclass
from math import log
from pathlib import Path
from typing import Any, TypeAlias

from pyannote.core import Annotation, Segment, Timeline

import voxeval
from benchmarks import formats
from benchmarks.formats import Corpus
from benchmarks.speed.bench import Bench
from benchmarks.synthetic import Dice, Flaws, Turn, conversation, diarize
from voxeval.converters.loading import load_uem
from voxeval.model.options import Options
from voxeval.model.units import SAME_TIME, Span

Annotations: TypeAlias = dict[str, Annotation]
Inputs: TypeAlias = tuple[Annotations, Annotations, dict[str, Timeline] | None]

# These cut turns about as finely as pyannote 3.1 does on the real corpora.
AMI_FLAWS = Flaws(window=7000, split=0.1)
VOXCONVERSE_FLAWS = Flaws(window=9000, split=0.1)


@dataclass(frozen=True)
class Workload:
    """One corpus in the forms that the scorers take."""

    name: str
    arguments: list[object]  # for voxeval's command
    plain_arguments: list[object]  # for spyder's, which takes one file a side
    inputs: Callable[[], Inputs]  # new objects each time, since an Annotation caches its views


def speakers(count: int) -> list[str]:
    return [f"speaker{number}" for number in range(count)]


def meeting(dice: Dice, turns: int, text: bool = False) -> list[Turn]:
    """Like AMI's: four people and many backchannels, about 900 turns an hour."""
    return conversation(dice, speakers(4), turns, longest=18_000, backchannels=0.33, text=text)


def ami_like(bench: Bench) -> Corpus:
    """16 meetings of 200 to 740 turns, 7,500 in all."""
    dice, count, step = bench.dice("ami"), bench.size(16, 3), bench.size(36, 5)
    return {f"meeting{n}": meeting(dice, bench.size(200, 20) + step * n) for n in range(count)}


def voxconverse_like(bench: Bench) -> Corpus:
    """Mostly short recordings and a few long ones, 19,000 turns in all, with 2 to 20 speakers."""
    dice, count = bench.dice("voxconverse"), bench.size(232, 6)
    # The lengths are an exponential distribution's quantiles, so that no seed is an easy one.
    lengths = [-bench.size(83, 15) * log((n + 0.5) / count) for n in range(count)]
    lengths.sort(key=lambda _: dice.fraction())
    return {
        f"show{n}": conversation(
            dice, speakers(dice.mostly_small(2, 21)), 1 + int(length), longest=28_000
        )
        for n, length in enumerate(lengths)
    }


def system(dice: Dice, reference: Corpus, flaws: Flaws) -> Corpus:
    return {id: diarize(dice, turns, flaws) for id, turns in reference.items()}


def scattered(turns: list[Turn], clusters: int) -> list[Turn]:
    """As from a system that never recognises a voice."""
    return [turn._replace(speaker=str(n % clusters)) for n, turn in enumerate(turns)]


def score(
    reference: Annotations, hypothesis: Annotations, uem: Any, **options: Any
) -> voxeval.Report:
    return voxeval.score_diarization(reference, hypothesis, uem=uem, **options)


def annotations(corpus: Corpus) -> Annotations:
    return {
        id: Annotation.from_records(
            ((Segment(t.start / 1000, t.end / 1000), n, t.speaker) for n, t in enumerate(turns)), id
        )
        for id, turns in corpus.items()
    }


def in_memory(reference: Corpus, hypothesis: Corpus) -> Callable[[], Inputs]:
    return lambda: (annotations(reference), annotations(hypothesis), None)


def generated(bench: Bench, name: str, reference: Corpus, flaws: Flaws) -> Workload:
    hypothesis = system(bench.dice(name), reference, flaws)
    paths: list[object] = [
        bench.save(f"{name}/reference.rttm", formats.rttm(reference)),
        bench.save(f"{name}/hypothesis.rttm", formats.rttm(hypothesis)),
    ]
    name = _described(name, reference, hypothesis)
    return Workload(name, paths, paths, in_memory(reference, hypothesis))


def ami(bench: Bench) -> Workload:
    return generated(bench, "AMI-like", ami_like(bench), AMI_FLAWS)


def voxconverse(bench: Bench) -> Workload:
    return generated(bench, "VoxConverse-like", voxconverse_like(bench), VOXCONVERSE_FLAWS)


def copied(bench: Bench, work: Workload, times: int) -> list[Path]:
    """Each side as one RTTM file, which holds every recording many times under new ids."""
    paths = []
    for side, path in enumerate(work.plain_arguments[:2]):
        text = Path(str(path)).read_text("utf-8")
        copies = (text.replace("SPEAKER ", f"SPEAKER copy{n}-") for n in range(times))
        paths.append(bench.save(f"copies/{times}-{side}.rttm", "".join(copies)))
    return paths


def real(bench: Bench, reference: Path, hypothesis: Path, uem: Path | None) -> Workload:
    references, found = map(voxeval.load_annotations, (reference, hypothesis))
    spans = load_uem(uem, Options())[0] if uem else {}
    if unpaired := [id for id in references if id not in found or (uem and id not in spans)]:
        raise voxeval.InputError(f"the hypothesis or the UEM lacks the recording {unpaired[0]}")
    sides = [{id: list(_merged(side[id])) for id in references} for side in (references, found)]

    def inputs() -> Inputs:
        spoken, predicted = (
            {id: Annotation.from_records(iter(records), id) for id, records in side.items()}
            for side in sides
        )
        return spoken, predicted, _regions(spans) if uem else None

    arguments: list[object] = [reference, hypothesis]
    plain: list[object] = [
        bench.save(f"real/{number}.rttm", "".join(each.to_rttm() for each in side.values()))
        for number, side in enumerate(inputs()[:2])
    ]
    if uem:
        lines = (region.to_uem() for region in _regions(spans).values())
        arguments += "--uem", uem
        plain += "--uem", bench.save("real/all.uem", "".join(lines))
    return Workload(_described("The given corpus", *sides), arguments, plain, inputs)


def _regions(spans: Mapping[str, list[Span]]) -> dict[str, Timeline]:
    return {id: Timeline([Segment(*s) for s in own], id).support() for id, own in spans.items()}


def _merged(annotation: Annotation) -> Iterator[tuple[Segment, int, str]]:
    """A speaker's overlapping turns as one. voxeval does this; pyannote would count them twice."""
    for number, label in enumerate(annotation.labels()):
        turns: list[Segment] = []
        for turn in annotation.label_timeline(label):
            if turns and turn.start < turns[-1].end - SAME_TIME:
                turns[-1] |= turn
            else:
                turns.append(turn)
        yield from ((turn, number, "_".join(str(label).split())) for turn in turns)


def _described(name: str, *sides: Mapping[str, Sized]) -> str:
    turns = " + ".join(f"{sum(map(len, side.values())):,}" for side in sides)
    return f"{name} ({len(sides[0]):,} recordings, {turns} turns)"
