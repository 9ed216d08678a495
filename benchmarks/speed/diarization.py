"""Cases that score whole corpora: in memory, as a command, and many systems at once."""

import json
from collections.abc import Iterator
from dataclasses import replace

from pyannote.core import Timeline

import voxeval
from benchmarks import formats
from benchmarks.speed import corpora, peers
from benchmarks.speed.bench import FLOOR, Bench, command_megabytes
from benchmarks.speed.corpora import AMI_FLAWS, VOXCONVERSE_FLAWS, Annotations, Workload
from benchmarks.speed.peers import SPYDER, SPYDER_ROUNDING, STOCK, time_scores
from benchmarks.speed.table import Row, amount, compare, cost, missing, speedup, verdict
from benchmarks.synthetic import Flaws, Turn
from voxeval import Report


def score(
    reference: Annotations, hypothesis: Annotations, uem: dict[str, Timeline] | None
) -> Report:
    return voxeval.score_diarization(reference, hypothesis, uem=uem)


def ami_workload(bench: Bench) -> Workload:
    return corpora.generated(bench, "AMI-like", corpora.ami_like(bench), AMI_FLAWS)


def voxconverse_workload(bench: Bench) -> Workload:
    reference = corpora.voxconverse_like(bench)
    return corpora.generated(bench, "VoxConverse-like", reference, VOXCONVERSE_FLAWS)


def ami(bench: Bench) -> Iterator[Row]:
    return corpus(bench, ami_workload(bench), faster=200, of_floor=1.3)


def voxconverse(bench: Bench) -> Iterator[Row]:
    return corpus(bench, voxconverse_workload(bench), faster=75, of_floor=1.7)


def corpus(
    bench: Bench, work: Workload, faster: float | None = None, of_floor: float | None = None
) -> Iterator[Row]:
    ours, report = bench.time(score, work.inputs)
    theirs, expected = peers.stock(bench, work.inputs)
    differences = compare(time_scores(report.to_dict()), expected)
    yield speedup(f"{work.name}, in memory", ours, STOCK, theirs, differences, faster)

    ours, printed = bench.scoring("diarization", *work.arguments)
    scores, name = time_scores(printed), "The same, whole command"
    yield cost(name, ours, FLOOR, bench.floor(), compare(scores, expected), of_floor)
    if peers.installed("spyder"):
        theirs, expected = peers.spyder(bench, work.plain_arguments)
        yield speedup(name, ours, SPYDER, theirs, compare(scores, expected, SPYDER_ROUNDING))
    else:
        yield missing(name, "spy-der")


def large(bench: Bench) -> Iterator[Row]:
    """930,000 turns, both sides together."""
    reference = corpora.voxconverse_like(bench, recordings=5800, mean_turns=81)
    work = corpora.generated(bench, "Large", reference, Flaws(window=30_000, split=0.1))
    command, name = ("diarization", *work.arguments), f"{work.name}, whole command"
    if peers.installed("spyder"):
        as_table, _ = bench.command(*command)
        as_json, printed = bench.command(*command, "--json")
        theirs, expected = peers.spyder(bench, work.plain_arguments)
        differences = compare(time_scores(json.loads(printed)), expected, SPYDER_ROUNDING)
        yield speedup(name, as_table, SPYDER, theirs, differences, at_least=2)
        yield speedup("The same with `--json`", as_json, SPYDER, theirs, differences)
    else:
        yield replace(missing(name, "spy-der"), ours=amount(bench.command(*command)[0]))
    name = "The same, peak memory"
    if peak := command_megabytes(*command):
        yield Row(name, amount(peak, "MB"), target=verdict("under 1 GB", peak < 1000))
    else:
        yield Row(name, "not measured on this system")


def batch(bench: Bench) -> Iterator[Row]:
    reference = corpora.voxconverse_like(bench)
    bench.save("batch/reference.rttm", formats.rttm(reference))
    lines, systems = ['corpus.reference = "reference.rttm"'], {}
    for number in range(10):
        name, flaws = f"system{number}", replace(VOXCONVERSE_FLAWS, confusion=0.02 + number / 100)
        systems[name] = corpora.system(bench.dice(name), reference, flaws)
        bench.save(f"batch/{name}.rttm", formats.rttm(systems[name]))
        lines.append(f'systems.{name}.hypothesis = "{name}.rttm"')
    config = bench.save("batch/batch.toml", "\n".join(lines))
    two = {name: corpora.in_memory(reference, systems[name]) for name in ("system0", "system9")}
    del systems  # the collector would walk their turns during every timed run

    stock = {name: peers.stock(bench, inputs) for name, inputs in two.items()}
    theirs = sum(seconds for seconds, _ in stock.values())
    in_process, result = bench.time(lambda: voxeval.score_batch(config))
    for name, ours, printed in (
        ("Ten systems on VoxConverse-like, `voxeval batch`", *bench.scoring("batch", config)),
        ("The same, `score_batch` in one process", in_process, result.to_dict()),
    ):
        reports = printed["experiments"][0]["systems"]
        differences = [
            difference
            for system, (_, expected) in stock.items()
            for difference in compare(time_scores(reports[system]), expected)
        ]
        yield speedup(name, ours, f"{STOCK} on two", theirs, differences, at_least=10)


def manifest(bench: Bench) -> Iterator[Row]:
    """VoxTerm's logs, with text: every metric at once."""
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
    path = bench.save("manifest.json", text)

    theirs, expected = peers.stock(bench, corpora.in_memory(reference, logged))
    ours, report = bench.time(lambda: voxeval.score_manifest(path))
    name = f"Manifest of 4 VoxTerm logs ({sum(map(len, reference.values())):,} turns), with words"
    differences = compare(time_scores(report.to_dict()), expected)
    yield speedup(name, ours, f"{STOCK} without words", theirs, differences)
    ours, printed = bench.scoring("diarization", path)
    differences = compare(time_scores(printed), expected)
    yield cost("The same, whole command", ours, FLOOR, bench.floor(), differences)
