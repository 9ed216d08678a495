"""Files that repeat one piece many times, on which a careless reader takes quadratic time."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import voxeval
from benchmarks.speed.bench import Bench
from benchmarks.speed.table import Row, cost

_CUE = "WEBVTT\n\n00:00.000 --> 00:01.000"
_UNTIMED = '{"word": "a", "speaker": "A"}, {"word": "b"}, '
# A file's name, its beginning, the piece, and its end.
_FILES = (
    ("a.vtt", _CUE + " ", "1", "\nA: x"),
    ("a.vtt", _CUE + "\nA: x", "\n", ""),
    ("a.vtt", _CUE + "\nA: ", "<v ", ""),
    ("a.stm", "r 1 a 0 1 ", "{ /", ""),
    ("a.stm", "r 1 a 0 1 ", "{ a / b } ", ""),
    ("a.srt", "1\n00:00,000 --> 00:01,000\n", "(", ""),
    ("a.srt", "1\n00:00,000 --> 00:01,000\nA: ", "{\\", ""),
    ("a.lab", "0 1 a\n", "1,", ""),
    ("a.txt", "[a] 10:00:00\n", "  ", "x"),
    ("a.rttm", "", " \n", "x"),
    ("a.tsv", "start\tend\tspeaker\n", '"""\n', ""),
    ("a.csv", "start,end,speaker\n0,", "1.", ",a"),
    ("a.rttm", "SPEAKER r 1 0 1 <NA> <NA> a ", "1", "x"),
    ("a.json", '{"segments": [{"start": 0, "end": 1, "words": [', _UNTIMED, '{"word": ""}]}]}'),
)
_FAR_FROM_QUADRATIC = 30  # which would be 100


def odd_files(bench: Bench) -> Iterator[Row]:
    times = bench.size(4000, 4)
    for name, before, piece, after in _FILES:
        seconds = [
            bench.time(partial(_read, bench.save(name, before + piece * count + after)), runs=3)[0]
            for count in (times, 10 * times)
        ]
        work = f"{name} with `{piece[:12]!r}` {10 * times:,} times"
        yield cost(work, seconds[1], "a tenth", seconds[0], at_most=_FAR_FROM_QUADRATIC)


def _read(path: Path) -> None:
    with suppress(voxeval.InputError):
        voxeval.load_annotations(path)
