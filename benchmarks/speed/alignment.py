"""Forced alignment: many short files, and one long one."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import voxeval
from benchmarks import formats
from benchmarks.speed import peers
from benchmarks.speed.bench import Bench
from benchmarks.speed.scaling import Step, growth, step
from benchmarks.speed.table import Row, amount, compare, speedup
from benchmarks.synthetic import Token, align, reading

Writer = Callable[[Sequence[Token]], str]

_WORDS_AN_HOUR = 9000


def textgrids(bench: Bench) -> Iterator[Row]:
    """Like TIMIT: 6,300 sentences, each with a tier of words and a tier of phones."""
    dice, count = bench.dice("textgrids"), bench.size(6300, 5)
    for number in range(count):
        truth = reading(dice, dice.between(5, 12))
        for side, tokens in (("gold", truth), ("aligned", align(dice, truth, unaligned=0))):
            bench.save(f"textgrids/{side}/{number}.TextGrid", formats.long_textgrid(tokens))
    gold, aligned = (bench.folder / "textgrids" / side for side in ("gold", "aligned"))
    seconds, scores = bench.scoring("forced-alignment", gold, aligned)
    peer_seconds, expected = peers.aligner_script(bench, "praatio", gold, aligned)
    name, peer = f"{count:,} short TextGrids a side, whole command", "praatio + pyannote.metrics"
    yield speedup(name, seconds, peer, peer_seconds, compare(scores, expected), at_least=5)
    phones = bench.command("forced-alignment", gold, aligned, "--tier", "phones")
    yield Row("The same, phones", amount(phones))


def long_alignments(bench: Bench) -> Iterator[Row]:
    dice = bench.dice("alignment")
    truth = reading(dice, bench.size(_WORDS_AN_HOUR, 100))
    aligned = align(dice, truth, drift=3000)  # so far that `der_remapped` has to search

    def saved(writers: dict[str, Writer], hours: int) -> list[Path]:
        sides = zip(writers.items(), _repeated(truth, aligned, hours), strict=True)
        return [bench.save(f"long/{name}", write(tokens)) for (name, write), tokens in sides]

    def rows(name: str, writers: dict[str, Writer], tier: str | None = None) -> Iterator[Row]:
        steps: list[Step] = []
        for hours in (1, 10):
            score = partial(voxeval.score_forced_alignment, *saved(writers, hours), tier=tier)
            steps.append(step(bench, f"{hours} h", score))
        yield from growth(f"Alignment of {name}", steps, {"der": steps[0].scores["der"]})

    mmif: dict[str, Writer] = {"a.tsv": formats.gold_tsv, "a.mmif": partial(formats.mmif, "a")}
    yield from rows("MMIF", mmif)
    yield from rows("one word a row", mmif | {"a.tsv": partial(formats.gold_tsv, words_a_row=1)})
    grids: dict[str, Writer] = dict.fromkeys(["a.TextGrid", "b.TextGrid"], formats.long_textgrid)
    yield from rows("words in TextGrids", grids)
    yield from rows("phones in TextGrids", grids, "phones")

    hour = saved(mmif, 1)
    seconds, scores = bench.scoring("forced-alignment", *hour)
    peer_seconds, expected = peers.aligner_script(bench, "mmif", *hour)
    name, peer = "An hour of MMIF, whole command", "mmif-python + pyannote.metrics"
    yield speedup(name, seconds, peer, peer_seconds, compare(scores, expected))


def _repeated(truth: list[Token], aligned: list[Token], times: int) -> Iterator[list[Token]]:
    period = max(token.times[1] for token in truth + aligned if token.times) + 1000
    for tokens in (truth, aligned):
        yield [
            Token(
                word,
                offset + n * (truth[-1].stop + 1),
                span and (span[0] + n * period, span[1] + n * period),
            )
            for n in range(times)
            for word, offset, span in tokens
        ]
