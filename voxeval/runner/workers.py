"""Divide recordings into batches, and spread those over processes when the work repays it."""

import gc
import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from voxeval.metrics.overlay import MAX_RECORDINGS
from voxeval.model.errors import InputError

T = TypeVar("T")
U = TypeVar("U")

Progress = Callable[[str, int, int], None]  # what, done, of how many

# Costs are rough microseconds. A batch this size spreads numpy's cost per call thinly.
_BATCH_COST = 60_000
# A forked worker is ready at once; any other imports pyannote.metrics again first.
_WORTH_FORKING, _WORTH_SPAWNING = 1_500_000, 4_000_000


@dataclass(frozen=True)
class Workers:
    jobs: int | None = 1  # None for one a core
    executor: Executor | None = None
    progress: Progress | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise InputError(f"jobs must be 1 or more, not {self.jobs}")

    def map(
        self, work: Callable[[Sequence[T]], list[U]], items: Sequence[T], costs: Sequence[float]
    ) -> list[U]:
        """`work` on every batch. Batches are the same however many workers there are."""
        batches = list(_batches(items, costs))
        done: list[U] = []
        with self._mapper(len(batches), sum(costs)) as mapper:
            self.report("Scoring", 0, len(items))
            for results in mapper(work, batches):
                done += results
                self.report("Scoring", len(done), len(items))
        return done

    def report(self, what: str, done: int, total: int) -> None:
        if self.progress:
            self.progress(what, done, total)

    @contextmanager
    def _mapper(self, batches: int, cost: float) -> Iterator[Callable[..., Iterator[Any]]]:
        jobs = min(self.jobs or os.cpu_count() or 1, batches, 61)  # Windows allows no more
        method = multiprocessing.get_start_method(allow_none=True)
        forks = (method or multiprocessing.get_all_start_methods()[0]) == "fork"
        if self.executor:
            yield self.executor.map
        elif jobs < 2 or cost < (_WORTH_FORKING if forks else _WORTH_SPAWNING):
            yield map
        else:
            pool = ProcessPoolExecutor(jobs, initializer=_die_quietly)
            try:
                yield pool.map
            finally:
                pool.shutdown(cancel_futures=True)


@contextmanager
def collector_paused() -> Iterator[None]:
    """Reading makes many objects and no cycles, and searching them for cycles doubles its time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _die_quietly() -> None:
    """On Ctrl-C a worker just ends, and the parent does the talking."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)


def _batches(items: Sequence[T], costs: Sequence[float]) -> Iterator[Sequence[T]]:
    first, spent = 0, 0.0
    for stop, cost in enumerate(costs, 1):
        spent += cost
        if spent >= _BATCH_COST or stop - first == MAX_RECORDINGS or stop == len(items):
            yield items[first:stop]
            first, spent = stop, 0.0
