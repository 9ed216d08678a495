"""Many systems on one corpus: scored together, from a config, and from stored reports."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import voxeval
from benchmarks import formats
from benchmarks.speed import corpora, peers
from benchmarks.speed.bench import Bench, scores_of
from benchmarks.speed.table import Row, compare, cost, size, speedup


def systems(bench: Bench) -> Iterator[Row]:
    corpus, ten = corpora.voxconverse_like(bench), bench.size(10, 2)
    reference = bench.save("systems/reference.rttm", formats.rttm(corpus))
    hypotheses, reports = [], []
    for number in range(5 * ten):
        flaws = replace(corpora.VOXCONVERSE_FLAWS, confusion=0.02 + number / 500)
        heard = corpora.system(bench.dice("system", number), corpus, flaws)
        hypotheses.append(bench.save(f"systems/{number}.rttm", formats.rttm(heard)))
        reports.append(hypotheses[-1].with_suffix(".json"))
        voxeval.write_report(voxeval.score_diarization(reference, hypotheses[-1]), reports[-1])
    stock_seconds, expected = peers.stock(bench, corpora.in_memory(corpus, heard))

    def differences(leaderboard: Any) -> list[str]:
        """Of the last system, which stock pyannote.metrics has scored."""
        return compare(scores_of(leaderboard.experiments[0].systems[hypotheses[-1].stem]), expected)

    for name, command, paths in (
        ("Fifty systems on VoxConverse-like", ["diarization", reference], hypotheses),
        ("`compare` of their stored reports", ["compare"], reports),
    ):
        seconds, of_ten = (bench.command(*command, *own) for own in (paths, paths[:ten]))
        stored = bench.save("systems/board.json", bench.run(*command, *paths, "--json"))
        found = differences(voxeval.load_report(stored))
        yield cost(f"{name}, whole command", seconds, "ten", of_ten, found, at_most=5)

    lines = [f'systems.{path.stem}.hypothesis = "{path.name}"' for path in hypotheses[-ten:]]
    text = "\n".join(['corpus.reference = "reference.rttm"', *lines])
    config = bench.save("systems/batch.toml", text)
    seconds, leaderboard = bench.time(partial(voxeval.score_batch, config))
    peer = f"{peers.STOCK} on one"
    yield speedup("Ten, `score_batch`", seconds, peer, stock_seconds, differences(leaderboard))
    yield speedup("Ten, `voxeval batch`", bench.command("batch", config), peer, stock_seconds)

    twelve, page = ("diarization", reference, *hypotheses[:12]), bench.folder / "page.html"
    seconds = bench.command(*twelve, "-o", page)
    yield cost("A page of twelve, whole command", seconds, "without it", bench.command(*twelve))
    yield size("The same, the page's size", page.stat().st_size / 1e6, under=10)
