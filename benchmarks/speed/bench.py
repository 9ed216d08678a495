"""One run of the benchmark: its seed, its scratch folder, and how it measures."""

import gc
import json
import os
import subprocess
import sys
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter
from typing import Any, TypeVar

from benchmarks import formats
from benchmarks.synthetic import Dice

T = TypeVar("T")

FLOOR = "importing pyannote.metrics"
VOXEVAL = "-m", "voxeval"

_MOST_RUNS = 5
_ENOUGH_SECONDS = 5.0  # no further run starts after this long


class CommandFailed(Exception):
    pass


def python(*arguments: object) -> subprocess.CompletedProcess[str]:
    """Run this Python, so that every command comes from the same environment."""
    done = subprocess.run(
        [sys.executable, *map(str, arguments)],
        capture_output=True,
        encoding="utf-8",
        env=os.environ | {"PYTHONIOENCODING": "utf-8"},
    )
    if done.returncode:
        said = "".join(done.stderr.strip().splitlines()[-1:])
        raise CommandFailed(f"a command exited with status {done.returncode}: {said}")
    return done


def command_megabytes(*arguments: object) -> float:
    """A command's peak memory, or 0 if unknown. Watching slows it, so this run is not timed."""
    watcher = Path(__file__).with_name("peak.py")
    return int(python(watcher, sys.executable, *VOXEVAL, *arguments).stdout) / 1e6


def call_megabytes(work: Callable[[], object]) -> float:
    """The peak of what Python and numpy allocate during a call, without the imports' share."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


@dataclass
class Bench:
    seed: int
    quick: bool
    folder: Path

    def size(self, full: int, quick: int) -> int:
        return quick if self.quick else full

    def dice(self, *purpose: object) -> Dice:
        """A case gets the same data from a seed whichever other cases run."""
        return Dice(self.seed, *purpose)

    def save(self, name: str, text: str) -> Path:
        return formats.save(self.folder / name, text)

    def time(
        self, work: Callable[..., T], prepare: Callable[[], tuple[Any, ...]] = tuple
    ) -> tuple[float, T]:
        """The best of a few runs, or one if it is slow. `prepare` makes its arguments, untimed."""
        seconds: list[float] = []
        while True:
            arguments = prepare()
            gc.collect()
            began = perf_counter()
            result = work(*arguments)
            seconds.append(perf_counter() - began)
            if self.quick or len(seconds) == _MOST_RUNS or sum(seconds) > _ENOUGH_SECONDS:
                return min(seconds), result

    def command(self, *arguments: object) -> tuple[float, str]:
        return self.time(lambda: python(*VOXEVAL, *arguments).stdout)

    def scoring(self, *arguments: object) -> tuple[float, Any]:
        """The time of a command that prints its table, and its JSON from one more run."""
        seconds, _ = self.command(*arguments)
        return seconds, json.loads(python(*VOXEVAL, *arguments, "--json").stdout)

    def floor(self) -> float:
        """What a command on pyannote.metrics takes to do nothing; taken anew, as load drifts."""
        return self.time(lambda: python("-c", "import pyannote.metrics.diarization"))[0]
