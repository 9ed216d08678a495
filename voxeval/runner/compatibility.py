"""Whether two reports that were scored apart can be compared, and on which metrics."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace

from voxeval.model.errors import InputError, a_few, quoted
from voxeval.model.options import FLAGS
from voxeval.runner.results.decoding import needs_code
from voxeval.runner.results.encoding import settings
from voxeval.runner.results.report import Report
from voxeval.runner.results.totals import Scores


def matched(first: Report, report: Report) -> Report:
    """The report with its recordings in the order of the first's.

    Raises:
        InputError: If their references or their settings differ.
    """
    if first.task != report.task:
        raise InputError(f"one scores {first.task}, and the other {report.task}")
    places = {row.session_id: index for index, row in enumerate(report.rows)}
    ids = [row.session_id for row in first.rows]
    if differ := sorted(places.keys() ^ set(ids)):
        raise InputError(
            f"their references have different recordings ({len(ids)} and {len(places)}); "
            f"only one of them has {a_few(map(quoted, differ))}"
        )
    order = [places[id] for id in ids]
    scores = {
        name: Scores(
            own.values[order],
            own.measured[order],
            None if own.counts is None else own.counts[order],
        )
        for name, own in report.scores.items()
    }
    report = replace(report, rows=[report.rows[index] for index in order], scores=scores)
    _check_settings(first, report)
    _check_references(first, report)
    return report


def incomparable_metrics(reports: Sequence[Report]) -> dict[str, str]:
    """The metrics that cannot be compared, and why."""
    reasons = {}
    has_schema_1 = any(not row.digest for report in reports for row in report.rows[:1])
    origins = {m.name: m.origin for m in reports[0].metrics}
    for report in reports:
        for metric in report.metrics:
            name = metric.name
            lacks_counts = report.scores[name].counts is None and metric.formula.fields
            is_new = has_schema_1 and any(name not in other.scores for other in reports)
            if name in report.outdated:
                reasons[name] = f"the definition has changed since voxeval {report.version}"
            elif lacks_counts or (is_new and metric.needs != "words"):
                reasons.setdefault(name, "an older report does not hold the counts")
            elif metric.origin and metric.formula.value is needs_code:
                reasons[name] = f"its class must be named with --metrics {metric.origin.code}"
            elif origins.get(name, metric.origin) != metric.origin:
                reasons[name] = "the reports give it different classes or settings"
    return reasons


def _check_settings(first: Report, report: Report) -> None:
    def comparable(value: Any) -> Any:
        return sorted(value) if isinstance(value, list) else value

    old, new = settings(first), settings(report)
    binding = [name for name, flag in FLAGS.items() if flag.recorded == "binding"]
    differences = [
        f"{name} is {old[name]} and {new[name]}"
        for name in (*binding, "uem")
        if name in old and name in new and comparable(old[name]) != comparable(new[name])
    ]
    if differences:
        raise InputError(f"their settings differ ({'; '.join(differences)}); score both alike")


def _check_references(first: Report, report: Report) -> None:
    pairs = list(zip(first.rows, report.rows, strict=True))
    differs = np.array(
        [a.separate != b.separate or len({a.digest, b.digest} - {""}) > 1 for a, b in pairs]
    )
    if not all(a.digest and b.digest for a, b in pairs):
        for sizes in zip(_sizes(first, report), _sizes(report, first), strict=True):
            differs |= ~np.isclose(*sizes, rtol=0, atol=1e-5)
    if differs.any():
        ids = (quoted(first.rows[index].session_id) for index in np.flatnonzero(differs))
        raise InputError(f"their references or scored regions differ in {a_few(ids)}")


def _sizes(report: Report, other: Report) -> list[Any]:
    """How large each reference is, by every measure that both have. Schema 1 has no digests."""
    found = []
    for metric in sorted(report.metrics, key=lambda metric: metric.name):
        counts = report.scores[metric.name].counts
        is_shared = (
            metric.name in other.scores and metric.name not in report.outdated + other.outdated
        )
        if (
            counts is not None
            and is_shared
            and "total" in metric.formula.shown
            and not metric.coverage
        ):
            found.append(counts[:, metric.formula.fields.index("total")])
    return found
