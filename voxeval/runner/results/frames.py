"""Results as pandas DataFrames, and as tables in a notebook."""

from typing import TYPE_CHECKING, Any

from voxeval.runner.results import encoding
from voxeval.runner.results.totals import Total, defined

if TYPE_CHECKING:
    from pandas import DataFrame

    from voxeval.metrics.metric import Metric
    from voxeval.runner.results.leaderboard import Experiment, Leaderboard
    from voxeval.runner.results.report import Report

_MOST_ROWS = 40


def by_recording(report: "Report") -> "DataFrame":
    from pandas import DataFrame

    return DataFrame(encoding.row_records(report)).set_index("session_id")


def by_system(leaderboard: "Leaderboard") -> "DataFrame":
    from pandas import concat

    frames = {
        (experiment.name, name): by_recording(report)
        for experiment in leaderboard.experiments
        for name, report in experiment.systems.items()
    }
    return concat(frames, names=["experiment", "system"])


def report_html(report: "Report") -> str:
    metrics = [metric for metric in report.metrics if metric.headline]
    labels = [row.session_id for row in report.rows]
    records = [
        {m.heading: m.shown(defined(report.scores[m.name].values[index])) for m in metrics}
        for index in range(len(labels))
    ]
    return _table([*labels, "Total"], [*records, _headlines(report.total, metrics)])


def leaderboard_html(leaderboard: "Leaderboard") -> str:
    return "".join(map(_experiment_html, leaderboard.experiments))


def _experiment_html(experiment: "Experiment") -> str:
    from html import escape

    ranking = experiment.ranking()
    verdict = f"Verdict on {experiment.metric.name}"
    records = [
        _headlines(total, experiment.headlines) | {verdict: experiment.standing(name)}
        for name, total in ranking.items()
    ]
    return f"<h4>{escape(experiment.name)}</h4>{_table(list(ranking), records)}"


def _headlines(total: Total, metrics: "list[Metric]") -> dict[str, str]:
    return {metric.heading: total.shown(metric) for metric in metrics}


def _table(labels: list[str], records: list[dict[str, Any]]) -> str:
    from pandas import DataFrame

    return str(DataFrame(records, index=labels).to_html(max_rows=_MOST_ROWS))
