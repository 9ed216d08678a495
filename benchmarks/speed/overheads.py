"""What is paid besides the scores: the failure modes, the HTML report and starting up."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from time import perf_counter
from typing import Any
from unittest.mock import patch

import voxeval
from benchmarks import formats
from benchmarks.speed import corpora
from benchmarks.speed.bench import FLOOR, VOXEVAL, Bench, python
from benchmarks.speed.diarization import ami_workload, score, voxconverse_workload
from benchmarks.speed.table import Row, amount, compare, cost, verdict
from voxeval.metrics.diagnoses import describe
from voxeval.metrics.diagnoses.stretches import ErrorMap

_DIAGNOSIS = (describe, "failure_modes"), (ErrorMap, "__init__"), (ErrorMap, "worst")
_HEAVY = "pyannote.metrics", "scipy", "pandas"


def failure_modes(bench: Bench) -> Iterator[Row]:
    """No option turns them off, so their calls are timed inside ordinary runs."""
    for work in (ami_workload(bench), voxconverse_workload(bench)):
        runs = [_split_time(work.inputs()) for _ in range(bench.size(5, 1))]
        diagnosis, rest = map(min, zip(*runs, strict=True))
        name = f"Failure modes on {work.name}"
        yield cost(name, diagnosis, "the rest of the scoring", rest, at_most=0.25)


def _split_time(inputs: corpora.Inputs) -> tuple[float, float]:
    spent: list[tuple[str, float]] = []

    def timed(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any, **options: Any) -> Any:
            began = perf_counter()
            result = function(*arguments, **options)
            spent.append((name, perf_counter() - began))
            return result

        return call

    with ExitStack() as stack:
        for owner, name in _DIAGNOSIS:
            stack.enter_context(patch.object(owner, name, timed(name, getattr(owner, name))))
        began = perf_counter()
        score(*inputs)
        whole = perf_counter() - began
    if len(dict(spent)) != len(_DIAGNOSIS):
        raise RuntimeError("the failure modes are computed elsewhere now; update _DIAGNOSIS")
    diagnosis = sum(seconds for _, seconds in spent)
    return diagnosis, whole - diagnosis


def html(bench: Bench) -> Iterator[Row]:
    work, page = voxconverse_workload(bench), bench.folder / "report.html"
    plain, _ = bench.command("diarization", *work.arguments)
    ours, _ = bench.command("diarization", *work.arguments, "-o", page)
    size = amount(page.stat().st_size / 1e6, "MB")
    name = f"HTML report of {work.name}, {size}, whole command"
    yield cost(name, ours, "without `-o report.html`", plain)

    scoring, report = bench.time(
        lambda ref, hyp, _: voxeval.score_diarization(ref, hyp, pictures=True), work.inputs
    )
    ours, _ = bench.time(lambda: voxeval.write_report(report, page))
    yield cost("The same, `write_report` alone", ours, "scoring with pictures", scoring)


def start_up(bench: Bench) -> Iterator[Row]:
    corpus = corpora.ami_like(bench)
    source = bench.save("start-up/reference.rttm", formats.rttm(corpus))
    converted = source.with_name("converted.json")
    turns = {"turns": sum(map(len, corpus.values()))}

    light = partial(_light, bench, bench.floor())
    yield light("`--help`", "--help")[0]
    yield light("`published`", "published")[0]
    row, _ = light("`convert` of AMI-like RTTM to SegLST", "convert", source, converted)
    found = len(json.loads(converted.read_bytes()))
    yield replace(row, differences=compare({"turns": found}, turns))
    row, printed = light("`survey` of AMI-like RTTM", "survey", source, "--json")
    found = sum(each["segments"] for each in json.loads(printed))
    yield replace(row, differences=compare({"turns": found}, turns))


def _light(bench: Bench, floor: float, name: str, *arguments: object) -> tuple[Row, str]:
    """A command that scores nothing, with what it printed."""
    seconds, printed = bench.command(*arguments)
    imports = python("-X", "importtime", *VOXEVAL, *arguments).stderr
    heavy = [each for each in _HEAVY if re.search(rf"\| +{re.escape(each)}\b", imports)]
    target = verdict(f"no import of {', '.join(heavy or _HEAVY)}", not heavy)
    return replace(cost(name, seconds, FLOOR, floor), target=target), printed
