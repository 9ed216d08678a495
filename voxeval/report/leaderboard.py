"""A batch as a document. Unless `private`, it holds no speaker's name, no word and no path."""

from voxeval.metrics.columns import Column
from voxeval.report import findings
from voxeval.report.blocks import (
    Block,
    Heading,
    Paragraph,
    Table,
    Verdict,
    interval,
    number,
    plural,
    section,
)
from voxeval.report.scores import published_beside, settings
from voxeval.runner.batch import Batch, Experiment
from voxeval.runner.comparison import Comparison
from voxeval.runner.result import Row, Totals

REGRESSIONS_TITLE = "Recordings that got most worse"
_HOW_TO_READ = (
    "Verdicts follow p, a paired permutation test; intervals run narrow on few recordings."
)


def document(batch: Batch, private: bool = False) -> list[Block]:
    return [block for each in batch.experiments for block in experiment_blocks(each, private)]


def experiment_blocks(experiment: Experiment, private: bool = False) -> list[Block]:
    reports = experiment.systems
    baseline = reports[experiment.baseline]
    size = f"{plural(len(reports), 'system')} on {plural(len(baseline.rows), 'recording')}"
    blocks: list[Block] = [Heading(f"{experiment.name}: {size}", 1)]
    for group in (None, *baseline.groups):
        ranking = experiment.ranking(group)
        if not ranking[experiment.baseline].sessions:
            continue  # only separate sessions were chosen
        scope = f"Group {group}" if group else "Overall"
        blocks.append(
            Heading(f"{scope}, {plural(ranking[experiment.baseline].sessions, 'recording')}")
        )
        blocks += [_metrics(experiment, dict(ranking), not group), _standings(experiment, group)]
        if group and len({row.separate for row in baseline.rows if row.group == group}) > 1:
            blocks.append(Paragraph("The differences leave out this group's separate recordings."))
    for index, row in enumerate(baseline.rows):
        if row.separate:
            rows: dict[str, Row | Totals] = {
                name: each.rows[index] for name, each in reports.items()
            }
            blocks += [Heading(f"Reported separately: {row.id}"), _metrics(experiment, rows)]
    if experiment.comparisons:
        blocks.append(Paragraph(_HOW_TO_READ))
    blocks += _regressions(experiment) + published_beside(reports)
    costs = [
        f"{name}: {sentence}"
        for name, report in reports.items()
        for sentence in findings.costliest(report.total.failure_modes, private=False, limit=2)
    ]
    blocks += section(findings.COSTS_TITLE, costs) + section("Notes", _notes(experiment, private))
    blocks.append(Paragraph(settings(max(reports.values(), key=lambda each: len(each.settings)))))
    return blocks + [
        Verdict(check.passed, f"{name}: {check.reason}")
        for name, report in reports.items()
        for check in report.checks
    ]


def _title(column: Column) -> str:
    prefix = f"{column.table}: " if column.path[0] == "boundaries" else ""
    return prefix + column.heading


def _metrics(experiment: Experiment, scored: dict[str, Row | Totals], timed: bool = False) -> Table:
    """Systems by their headline metrics, and with `timed` the time their commands took."""
    found = (column for report in experiment.systems.values() for column in report.columns)
    columns = [column for column in dict.fromkeys(found) if column.headline]
    table = Table(["System", *map(_title, columns)], [])
    for name, each in scored.items():
        table.rows.append([name, *(_cell(each, column) for column in columns)])
    times = {
        name: [row.facts["run_seconds"] for row in report.rows if "run_seconds" in row.facts]
        for name, report in experiment.systems.items()
    }
    if timed and any(times.values()):
        table.headers.append("Run time s")
        for cells in table.rows:
            cells.append(f"{sum(times[cells[0]]):.1f}" if times[cells[0]] else "-")
    return table


def _cell(scored: Row | Totals, column: Column) -> str:
    """A rate from which a system dropped recordings is no rival to the others'."""
    if column.name not in scored.scores:
        return "-"
    value = scored.scores[column.name].value
    is_partial = value is not None and column.name in scored.unanswered
    return "incomplete" if is_partial else number(value, column)


def _standings(experiment: Experiment, group: str | None) -> Table:
    column = experiment.column
    compared = {
        each.system: each
        for each in experiment.comparisons
        if (each.metric, each.group) == (column.name, group)
    }
    rows = []
    for name, totals in experiment.ranking(group).items():
        bounds = interval(totals.intervals.get(column.name), column)
        if lacking := totals.unanswered[column.name]:
            rest = ["", "", "", "", f"no answer on {lacking} of {totals.sessions}"]
        elif name in compared:
            rest = [bounds, *_test(compared[name], column)]
        else:
            rest = [
                bounds,
                "",
                "",
                "",
                "baseline" if name == experiment.baseline else "not compared",
            ]
        rows.append([name, _cell(totals, column), *rest])
    headers = ["System", _title(column), "95% interval", "Diff.", "95% interval", "p", "Verdict"]
    return Table(headers, rows, text_columns=(0, 6))


def _test(comparison: Comparison, column: Column) -> list[str]:
    p = comparison.p_value
    return [
        number(comparison.difference, column, "+"),
        interval(comparison.interval, column, "+"),
        "-" if p is None else "<0.001" if p < 0.001 else f"{p:.3f}",
        comparison.verdict,
    ]


def _regressions(experiment: Experiment) -> list[Block]:
    column = experiment.column
    rows = [
        [
            each.system,
            each.session_id,
            *(number(float(value), column) for value in (each.baseline_value, each.value)),
            number(float(each.value - each.baseline_value), column, "+"),
        ]
        for each in experiment.regressions
    ]
    table = Table(
        ["System", "Recording", "Baseline", "System's", "Change"], rows, text_columns=(0, 1)
    )
    return [Heading(f"{REGRESSIONS_TITLE}, {_title(column)}"), table] if rows else []


def _notes(experiment: Experiment, private: bool) -> list[str]:
    """A note that every system has, such as one on the reference, is said once."""
    systems: dict[str, list[str]] = {}
    for name, report in experiment.systems.items():
        for note in report.notes:
            systems.setdefault(str(note if private else note.without_quote()), []).append(name)
    everyone = list(experiment.systems)
    return [
        note if who == everyone else f"{', '.join(who)}: {note}" for note, who in systems.items()
    ]
