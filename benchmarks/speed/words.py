"""The word metrics, on transcripts in which every word has its own times."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import voxeval
from benchmarks import formats
from benchmarks.speed import corpora, peers
from benchmarks.speed.bench import FLOOR, Bench
from benchmarks.speed.table import Row, Scores, amount, compare, cost, missing, speedup
from benchmarks.synthetic import Flaws, diarize, word_by_word


def words(bench: Bench) -> Iterator[Row]:
    """Both read the same files, and voxeval's time includes its time metrics."""
    for count in (bench.size(9000, 150), bench.size(36_000, 600)):
        dice = bench.dice("words", count)
        turns = corpora.meeting(dice, count // 5, text=True)  # more than enough
        said = sorted(word_by_word(turns))[:count]
        heard = word_by_word(diarize(dice, turns, Flaws(word_errors=0.15, split=0.1)))
        heard = sorted(word for word in heard if word.start < said[-1].end)
        reference = bench.save("words/reference.json", formats.seglst("call", said))
        hypothesis = bench.save("words/hypothesis.json", formats.seglst("call", heard))

        name = f"WER, WDER, cpWER and tcpWER on {len(said):,} timed words, from files"
        ours, report = bench.time(partial(voxeval.score_diarization, reference, hypothesis))
        if not peers.installed("meeteval"):
            yield replace(missing(name.replace(" and tcpWER", ""), "meeteval"), ours=amount(ours))
            continue
        theirs, expected = peers.meeteval(bench, reference, hypothesis)
        differences = compare(_errors(report.to_dict()), expected)
        yield speedup(name, ours, "meeteval's cpWER + tcpWER", theirs, differences, at_least=3)
        ours, printed = bench.scoring("diarization", reference, hypothesis)
        differences = compare(_errors(printed), expected)
        yield cost("The same, whole command", ours, FLOOR, bench.floor(), differences)


def _errors(report: Any) -> Scores:
    return {name: report["aggregate"]["words"][name]["errors"] for name in ("cpwer", "tcpwer")}
