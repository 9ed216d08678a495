"""Forced alignment, on an hour of MMIF and on that hour ten times over."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import voxeval
from benchmarks import formats
from benchmarks.speed import peers
from benchmarks.speed.bench import FLOOR, Bench, call_megabytes
from benchmarks.speed.scaling import Step, growth
from benchmarks.speed.table import Row, Scores, amount, compare, cost, missing, speedup
from benchmarks.synthetic import Token, align, reading


def alignment(bench: Bench) -> Iterator[Row]:
    dice = bench.dice("alignment")
    truth = reading(dice, bench.size(9000, 100))
    aligned = align(dice, truth, drift=3000)  # enough for the two DERs to differ
    hour, ten = (_save(bench, truth, aligned, times) for times in (1, 10))
    score = partial(voxeval.score_forced_alignment, *hour)
    ours, report = bench.time(score)
    expected = _ders(report.to_dict())

    name = f"Forced alignment, 1 h ({amount(hour[1].stat().st_size / 1e6, 'MB')} of MMIF)"
    if peers.installed("mmif"):
        theirs, found = peers.clams(bench, *hour)
        differences = compare(expected, found)
        yield speedup(name, ours, "mmif-python + pyannote", theirs, differences, at_least=100)
    else:
        yield replace(missing(name, "mmif-python"), ours=amount(ours))
    seconds, printed = bench.scoring("forced-alignment", *hour)
    differences = compare(_ders(printed), expected)
    yield cost("The same, whole command", seconds, FLOOR, bench.floor(), differences)

    steps = [Step("1 h", ours, call_megabytes(score), None)]
    score = partial(voxeval.score_forced_alignment, *ten)
    ours, report = bench.time(score)
    differences = compare(_ders(report.to_dict()), expected)
    steps.append(Step("10 h", ours, call_megabytes(score), differences))
    yield from growth("Forced alignment", steps)


def _save(bench: Bench, truth: list[Token], aligned: list[Token], times: int) -> tuple[Path, Path]:
    period = max(token.times[1] for token in truth + aligned if token.times) + 1000

    def repeated(tokens: list[Token]) -> list[Token]:
        return [
            Token(
                word,
                offset + n * (truth[-1].stop + 1),
                span and (span[0] + n * period, span[1] + n * period),
            )
            for n in range(times)
            for word, offset, span in tokens
        ]

    return (
        bench.save(f"alignment/{times}.tsv", formats.gold_tsv(repeated(truth))),
        bench.save(f"alignment/{times}.mmif", formats.mmif("news", repeated(aligned))),
    )


def _ders(report: Any) -> Scores:
    return {name: report["aggregate"][name]["rate"] for name in ("der", "der_remapped")}
