"""The result of scoring one system. Every view shows this, and `to_dict` is its JSON."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from math import fsum
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

import voxeval
from voxeval.metrics import statistics
from voxeval.metrics.columns import Column
from voxeval.metrics.counts import Counts, Scores, TimeErrors, WordErrors
from voxeval.metrics.failure_modes import FailureModes
from voxeval.model.notes import Note
from voxeval.model.units import Floats

if TYPE_CHECKING:
    from pandas import DataFrame

SCHEMA = 1
WORST = 10  # places listed for a corpus, and with details for each recording

Json = dict[str, Any]


@dataclass
class Row:
    """One recording."""

    id: str
    scores: Scores
    facts: Json = field(default_factory=dict)  # what does not add up, as it stands in the JSON
    notes: list[Note] = field(default_factory=list)
    # Metrics that cannot be measured here because the system gave nothing to judge. Leaving
    # such a recording out of a rate like WDER would reward the system for failing on it.
    unanswered: Collection[str] = ()
    failure_modes: FailureModes | None = None
    worst: dict[str, list[Any]] = field(default_factory=dict)  # ranked places, by JSON key
    picture: Json | None = None
    group: str | None = None
    separate: bool = False


@dataclass(frozen=True)
class Totals:
    """Several recordings pooled."""

    sessions: int
    scores: Scores
    mean: dict[str, float | None]
    intervals: dict[str, statistics.Interval]
    failure_modes: FailureModes | None
    unanswered: Counter[str]  # recordings, by metric

    @classmethod
    def pool(cls, rows: Sequence[Row], columns: Sequence[Column]) -> "Totals":
        found: dict[str, list[Counts]] = {}
        for row in rows:
            for name, counts in row.scores.items():
                found.setdefault(name, []).append(counts)
        scores = {name: type(items[0]).pool(items) for name, items in found.items()}
        rates = [column.name for column in columns if column.name in found and not column.is_sum]
        names = [
            name
            for name in rates
            if scores[name].terms and len(found[name]) >= statistics.LEAST_RECORDINGS
        ]
        bounds = statistics.intervals(terms(rows, names)) if names else []
        modes = [row.failure_modes for row in rows if row.failure_modes]
        return cls(
            len(rows),
            scores,
            {name: _mean(counts.size for counts in found[name]) for name in rates},
            {name: bound for name, bound in zip(names, bounds, strict=True) if bound},
            FailureModes.pool(modes) if modes else None,
            Counter(name for row in rows for name in row.unanswered),
        )

    def to_dict(self, columns: Sequence[Column]) -> Json:
        intervals = {name: list(interval) for name, interval in self.intervals.items()}
        return {"sessions": self.sessions, **_scores_json(self, columns), "intervals": intervals}


@dataclass(frozen=True)
class Check:
    """A gate's outcome, or a demand's."""

    passed: bool
    reason: str
    facts: Json = field(default_factory=dict)


@dataclass
class Report:
    task: str
    settings: Json
    columns: list[Column]
    rows: list[Row]
    total: Totals
    groups: dict[str, Totals]
    notes: list[Note]
    inputs: list[Path]  # which no output may replace
    checks: list[Check] = field(default_factory=list)
    strict_errors: list[str] = field(default_factory=list)
    manifest: Json = field(default_factory=dict)
    published: Json | None = None

    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks)

    def worst(self) -> dict[str, list[Any]]:
        """The costliest places in the whole corpus, by kind."""
        return {
            key: sorted(
                (place for row in self.rows for place in row.worst[key]),
                key=lambda place: -place.seconds,
            )[:WORST]
            for key in self.rows[0].worst
        }

    def to_dict(self) -> Json:
        mean: Json = {}
        for column in self.columns:
            if column.name in self.total.mean:
                rate = self.total.mean[column.name]
                has_parts = isinstance(self.total.scores[column.name], TimeErrors | WordErrors)
                _put(mean, column.path, {"rate": rate} if has_parts else rate)
        groups = {name: totals.to_dict(self.columns) for name, totals in self.groups.items()}
        return {
            "schema": SCHEMA,
            "version": voxeval.__version__,
            "task": self.task,
            "settings": deepcopy(self.settings),
            "notes": list(map(str, self.notes)),
            "passed": self.passed,
            "gates": [c.facts | {"passed": c.passed, "reason": c.reason} for c in self.checks],
            **self.manifest,
            "aggregate": self.total.to_dict(self.columns),
            "mean": mean,
            **({"groups": groups} if groups else {}),
            **({"published": self.published} if self.published else {}),
            **msgspec.to_builtins(self.worst()),
            "sessions": [
                {"session_id": row.id, **_scores_json(row, self.columns), **row.facts}
                for row in self.rows
            ],
        }

    def to_records(self) -> list[Json]:
        """A flat record for each recording, under the metrics' names."""
        return [
            {"session_id": row.id}
            | ({"group": row.group} if self.groups else {})
            | flat_scores(row.scores, self.columns)
            for row in self.rows
        ]

    def to_frame(self) -> "DataFrame":
        from pandas import DataFrame

        return DataFrame(self.to_records()).set_index("session_id")

    def __repr__(self) -> str:
        shown = (c.name for c in self.columns if c.headline and c.name in self.total.scores)
        values = {name: self.total.scores[name].value for name in shown}
        rates = (f"{name} {value:.2%}" for name, value in values.items() if value is not None)
        return f"<Report {self.task}, recordings {len(self.rows)}: {', '.join(rates)}>"


def terms(rows: Sequence[Row], names: Sequence[str]) -> Floats:
    """The rows' parts and wholes, in the shape that `statistics` takes."""
    values = (
        term
        for row in rows
        for name in names
        for term in ((name in row.scores and row.scores[name].terms) or (0, 0))
    )
    return np.fromiter(values, float).reshape(len(rows), len(names), 2)


def flat_scores(scores: Scores, columns: Sequence[Column]) -> Json:
    record: Json = {}
    for column in columns:
        value = scores[column.name].to_json() if column.name in scores else None
        parts = value if isinstance(value, dict) else {"rate": value}
        record[column.name] = parts.pop("rate")
        record |= {f"{column.name}_{part}": amount for part, amount in parts.items()}
    return record


def _scores_json(scored: Row | Totals, columns: Sequence[Column]) -> Json:
    tree: Json = {}
    for column in columns:
        if column.name in scored.scores:
            _put(tree, column.path, scored.scores[column.name].to_json())
    if scored.failure_modes:
        tree["failure_modes"] = scored.failure_modes.to_json()
    return tree


def _put(tree: Json, path: tuple[str, ...], value: object) -> None:
    for key in path[:-1]:
        tree = tree.setdefault(key, {})
    tree[path[-1]] = value


def _mean(values: Iterable[float | None]) -> float | None:
    defined = [value for value in values if value is not None]
    return fsum(defined) / len(defined) if defined else None
