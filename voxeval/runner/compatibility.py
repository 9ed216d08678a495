"""Whether two reports that were scored apart can be compared, and on which metrics."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace

from voxeval.model.errors import InputError, a_few, quoted
from voxeval.model.options import FLAGS
from voxeval.model.units import Floats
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
    has_schema_1 = not all(map(_has_digests, reports))
    origins = {metric.name: metric.origin for metric in reports[0].metrics}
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


def _has_digests(report: Report) -> bool:
    """Reports of schema 1 have none."""
    return all(row.digest for row in report.rows)


def _check_settings(first: Report, second: Report) -> None:
    old, new = _binding_settings(first), _binding_settings(second)
    if [row.digest for row in first.rows] == [row.digest for row in second.rows]:
        old.pop("tier", None)  # the gold rows are the same, however the tier was chosen
    differences = [
        f"{name} is {old[name]} and {new[name]}"
        for name in old
        if name in new and old[name] != new[name]
    ]
    if differences:
        raise InputError(f"their settings differ ({'; '.join(differences)}); score both alike")


def _binding_settings(report: Report) -> dict[str, Any]:
    """The settings that must be equal, each in one form."""
    binding = {name for name, flag in FLAGS.items() if flag.recorded == "binding"} | {"uem"}
    found = {}
    for name, value in settings(report).items():
        if name not in binding:
            continue
        if isinstance(value, list):
            value = sorted(value, reverse=True)
        found[name] = "not set" if value is None else value
    return found


def _check_references(first: Report, second: Report) -> None:
    pairs = list(zip(first.rows, second.rows, strict=True))
    differs = np.array([old.separate != new.separate for old, new in pairs])
    if _has_digests(first) and _has_digests(second):
        differs |= np.array([old.digest != new.digest for old, new in pairs])
    else:
        old_sizes, new_sizes = _reference_sizes(first), _reference_sizes(second)
        for name in old_sizes.keys() & new_sizes.keys():
            differs |= ~np.isclose(old_sizes[name], new_sizes[name], rtol=0, atol=1e-5)
    if differs.any():
        ids = [quoted(first.rows[index].session_id) for index in np.flatnonzero(differs)]
        raise InputError(f"their references or scored regions differ in {a_few(ids)}")


def _reference_sizes(report: Report) -> dict[str, Floats]:
    """How large each recording's reference is, by every metric that counts the whole of it."""
    sizes = {}
    for metric in report.metrics:
        counts = report.scores[metric.name].counts
        counts_whole = "total" in metric.formula.shown and not metric.coverage
        if counts is not None and counts_whole and metric.name not in report.outdated:
            sizes[metric.name] = counts[:, metric.formula.fields.index("total")]
    return sizes
