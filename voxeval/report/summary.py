"""The table that papers print: corpora by systems, with the best of each corpus in bold."""

from collections.abc import Sequence

from voxeval.metrics.metric import Metric
from voxeval.report.blocks import Block, Heading, Paragraph, Table
from voxeval.report.listings import as_printed
from voxeval.report.settings import settings_line
from voxeval.runner.published import PUBLISHED_DER, follows_its_rules
from voxeval.runner.results.leaderboard import Experiment, Summary

_LACKS_OUTPUT = "†"


def blocks(summary: Summary) -> list[Block]:
    found = table(summary)
    return [
        Heading(f"Summary: {summary.metric.heading}", 1),
        found,
        *map(Paragraph, remarks(summary)),
    ]


def table(summary: Summary) -> Table:
    metric, experiments = summary.metric, summary.experiments
    values = [
        [*(row.corpora.get(each.name) for each in experiments), row.macro]
        for row in summary.systems.values()
    ]
    rows = [
        [name, *(_cell(each, name, metric) for each in experiments), metric.shown(row.macro)]
        for name, row in summary.systems.items()
    ]
    bold = {
        (row, column + 1)
        for column, own in enumerate(zip(*values, strict=True))
        for row in best(own, metric)
    }
    headers = ["System", *(each.name for each in experiments), "Macro average"]
    return Table(headers, rows + _published_rows(summary), bold=bold)


def best(values: Sequence[float | None], metric: Metric) -> list[int]:
    """The places of the best value. Values that are printed alike share the place."""
    known = [value for value in values if value is not None]
    if len(known) < 2 or not metric.better:
        return []
    winner = metric.shown(min(known, key=lambda value: metric.sign * value))
    return [place for place, value in enumerate(values) if metric.shown(value) == winner]


def remarks(summary: Summary) -> list[str]:
    """What a reader of the table alone must know."""
    experiments = summary.experiments
    lines = ["The macro average gives every corpus the same weight."]
    if any(report.total.without_output for e in experiments for report in e.systems.values()):
        lines.append(f"{_LACKS_OUTPUT} The system gave no output for some recordings.")
    besides = (each.systems[each.baseline].published for each in experiments)
    lines += dict.fromkeys(b.caveat for b in besides if b and b.comparable and b.caveat)
    settings = {e.name: settings_line(e.systems[e.baseline]) for e in experiments}
    if len(set(settings.values())) == 1:
        return [*lines, settings[experiments[0].name]]
    return lines + [f"{name}. {line}" for name, line in settings.items()]


def _cell(experiment: Experiment, system: str, metric: Metric) -> str:
    if system not in experiment.systems:
        return "-"
    total = experiment.systems[system].total
    return total.shown(metric) + (_LACKS_OUTPUT if total.without_output else "")


def _published_rows(summary: Summary) -> list[list[str]]:
    """pyannote's published scores, on the corpora whose reference and rules are the same."""
    rows: dict[str, list[str]] = {}
    for column, experiment in enumerate(summary.experiments):
        report = experiment.systems[experiment.baseline]
        beside = report.published
        is_like = summary.metric.name == PUBLISHED_DER and follows_its_rules(report.options)
        for system in beside.systems if beside and beside.comparable and is_like else ():
            name = f"{system['name']} (published, {system['source'].partition(',')[0]})"
            rows.setdefault(name, ["-"] * (len(summary.experiments) + 1))[column] = as_printed(
                system
            )
    return [[name, *cells] for name, cells in rows.items()]
