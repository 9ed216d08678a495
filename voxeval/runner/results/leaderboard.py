"""Several systems' reports, ranked and compared. `ranking.py` makes these from reports alone."""

from collections.abc import Sequence
from math import fsum, inf
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import Struct, to_builtins

import voxeval
from voxeval.metrics.metric import Metric
from voxeval.model.notes import Note
from voxeval.runner.results import frames
from voxeval.runner.results.comparison import Comparison, Regression
from voxeval.runner.results.encoding import SCHEMA
from voxeval.runner.results.report import Check, Report
from voxeval.runner.results.totals import Total

if TYPE_CHECKING:
    from pandas import DataFrame


class Experiment(Struct, frozen=True):
    """The systems of one corpus.

    Attributes:
        metric: That ranks them.
        comparisons: Of every other system with the baseline, on every metric and group.
        regressions: The recordings on which each system lost most.
        checks: The outcomes of the gates on regression, by system.
        left_out: Metrics that are not compared, because not every report can give them.
    """

    name: str
    metric: Metric
    baseline: str
    systems: dict[str, Report]
    comparisons: list[Comparison] = []
    regressions: list[Regression] = []
    checks: dict[str, list[Check]] = {}
    notes: list[Note] = []
    left_out: list[str] = []

    @property
    def headlines(self) -> list[Metric]:
        """The metrics that its table shows."""
        found = {m.name: m for report in self.systems.values() for m in report.metrics}
        return [m for m in found.values() if m.headline and m.name not in self.left_out]

    def all_checks(self) -> list[tuple[str, Check]]:
        """Every gate's outcome, with its system's name."""
        return [
            (name, check)
            for name, report in self.systems.items()
            for check in [*report.checks, *self.checks.get(name, ())]
        ]

    def ranking(self, group: str | None = None) -> dict[str, Total]:
        """Each system's total, the best first. Incomplete systems come last."""
        name = self.metric.name

        def badness(item: tuple[str, Total]) -> tuple[bool, float]:
            value = item[1].values.get(name)
            if value is None:
                return True, inf
            return name in item[1].incomplete, self.metric.sign * value

        totals = {n: r.groups[group] if group else r.total for n, r in self.systems.items()}
        return dict(sorted(totals.items(), key=badness))

    def comparison(self, system: str, group: str | None = None) -> Comparison | None:
        """A system against the baseline, on the ranking metric."""
        wanted = system, self.metric.name, group
        return next((c for c in self.comparisons if (c.system, c.metric, c.group) == wanted), None)

    def standing(self, system: str, group: str | None = None) -> str:
        """A system's verdict, and what it failed to answer."""
        report, comparison = self.systems[system], self.comparison(system, group)
        total = report.groups[group] if group else report.total
        verdict = comparison.verdict if comparison else "not compared"
        gap = total.incomplete.get(self.metric.name, "")
        if total.without_output:
            gap = f"no output on {total.without_output} of {total.sessions}"
        return "; ".join(filter(None, ["baseline" if system == self.baseline else verdict, gap]))

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "metric": self.metric.name,
            "baseline": self.baseline,
            "ranking": list(self.ranking()),
            "comparisons": to_builtins(self.comparisons),
            "regressions": to_builtins(self.regressions),
            "gates": [{"system": name} | to_builtins(check) for name, check in self.all_checks()],
            "notes": list(map(str, self.notes)),
            "not_compared": list(self.left_out),
            "systems": {name: {"groups": {}} | own.to_dict() for name, own in self.systems.items()},
        }


class SummaryRow(Struct, frozen=True):
    """One system's value on each corpus, and their plain average if it has them all."""

    corpora: dict[str, float | None]
    macro: float | None


class Summary(Struct, frozen=True):
    """Corpora by systems, on one metric."""

    metric: Metric
    experiments: list[Experiment]
    systems: dict[str, SummaryRow]


class Leaderboard(Struct, frozen=True):
    """One experiment for each corpus. `inputs` are the files that no output may replace."""

    experiments: list[Experiment]
    inputs: Sequence[Path] = ()
    version: str = voxeval.__version__

    @property
    def passed(self) -> bool:
        """Whether every gate is met."""
        return all(check.passed for each in self.experiments for _, check in each.all_checks())

    @property
    def summary(self) -> Summary | None:
        """On the first corpus's ranking metric, if at least two corpora have it."""
        metric = self.experiments[0].metric
        experiments = [
            each
            for each in self.experiments
            if any(metric.name in report.total.values for report in each.systems.values())
        ]
        systems = {}
        for name in dict.fromkeys(name for each in experiments for name in each.systems):
            totals = {e.name: e.systems[name].total for e in experiments if name in e.systems}
            values = {
                corpus: None if metric.name in total.incomplete else total.values.get(metric.name)
                for corpus, total in totals.items()
            }
            known = [value for value in values.values() if value is not None]
            macro = fsum(known) / len(known) if len(known) == len(experiments) else None
            systems[name] = SummaryRow(values, macro)
        return Summary(metric, experiments, systems) if len(experiments) > 1 else None

    def to_dict(self) -> dict[str, Any]:
        """The leaderboard's JSON, which `load_report` reads back."""
        tree: dict[str, Any] = {"schema": SCHEMA, "version": self.version, "task": "batch"}
        tree["passed"] = self.passed
        if summary := self.summary:
            tree["summary"] = {
                "metric": summary.metric.name,
                "systems": to_builtins(summary.systems),
            }
        return tree | {"experiments": [experiment.to_dict() for experiment in self.experiments]}

    def to_frame(self) -> "DataFrame":
        """A pandas DataFrame with a row for each corpus, system and recording."""
        return frames.by_system(self)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Leaderboard) and self.to_dict() == other.to_dict()

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __repr__(self) -> str:
        rankings = {each.name: list(each.ranking()) for each in self.experiments}
        return f"<Leaderboard {rankings}>"

    def _repr_html_(self) -> str:
        return frames.leaderboard_html(self)
