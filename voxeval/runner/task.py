"""What diarization and forced alignment have in common, so that one runner serves both."""

from abc import ABC, abstractmethod
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Generic

from voxeval.converters.formats import R
from voxeval.converters.sources import Loaded, PathLike
from voxeval.metrics.columns import Column
from voxeval.model.errors import unknown
from voxeval.model.units import Span
from voxeval.runner.result import Row

ENGINES = ("numpy", "pyannote")
STOCK_SLOWDOWN = 300


@dataclass(frozen=True)
class Session(Generic[R]):
    """A reference, and what a manifest or config says about it."""

    reference: R
    uem: list[Span] | None = None
    audio: Path | None = None
    notes: Sequence[str] = ()
    group: str | None = None
    separate: bool = False
    count_is_lower_bound: bool = False
    paths: Mapping[str, Path] | None = None  # for the JSON
    id_in_file: str | None = None  # if the session goes by another name

    @property
    def id(self) -> str:
        return self.reference.id

    def id_among(self, ids: Container[str]) -> str:
        """The name under which another file knows this session."""
        return self.id if self.id in ids else self.id_in_file or self.id


@dataclass(frozen=True, kw_only=True)
class Task(ABC, Generic[R]):
    """A kind of evaluation with its options."""

    name: ClassVar[str]

    engine: str = "numpy"
    details: bool = False
    pictures: bool = False
    anonymize: bool = False

    def __post_init__(self) -> None:
        if self.engine not in ENGINES:
            raise unknown("engine", self.engine, ENGINES)

    @abstractmethod
    def columns(self) -> list[Column]: ...

    @abstractmethod
    def settings(self, rows: Sequence[Row]) -> dict[str, Any]:
        """What a reader needs to know to repeat these scores."""

    @abstractmethod
    def load(self, place: PathLike) -> Loaded[R]: ...

    @abstractmethod
    def complete(self, hypotheses: Mapping[str, R], ids: Sequence[str]) -> list[R]:
        """The hypothesis for each id, with an empty one where there is none."""

    @abstractmethod
    def cost(self, session: Session[R], hypothesis: R) -> float:
        """Roughly the microseconds that scoring takes, for dividing the work."""

    @abstractmethod
    def score(self, pairs: Sequence[tuple[Session[R], R]]) -> list[Row]: ...

    def column(self, metric: str) -> Column:
        columns = {column.name: column for column in self.columns()}
        if metric not in columns:
            raise unknown("metric", metric, columns)
        return columns[metric]

    def names(self, recording: R) -> list[str]:
        """The people's names, which anonymising must keep out of the ids too."""
        return []
