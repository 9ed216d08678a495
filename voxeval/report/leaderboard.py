"""A leaderboard as a document. Unless `private`, it holds no speaker's name, word or path."""

from collections.abc import Collection, Mapping

from voxeval.metrics.metric import Metric
from voxeval.report import findings, summary
from voxeval.report.blocks import (
    Block,
    Heading,
    Paragraph,
    Table,
    Verdict,
    interval,
    percent,
    plural,
    section,
)
from voxeval.report.listings import published_beside
from voxeval.report.settings import settings_line
from voxeval.runner.results.comparison import Comparison, cause_changes
from voxeval.runner.results.leaderboard import Experiment, Leaderboard
from voxeval.runner.results.totals import Total, defined

_MOST_SYSTEMS, _BEST_SYSTEMS = 10, 5
_HOW_TO_READ = (
    "p is from a paired permutation test, corrected for the number of systems. Verdicts follow p, "
    "because intervals are too narrow on few recordings."
)


def document(leaderboard: Leaderboard, private: bool = False, whole: bool = True) -> list[Block]:
    """Unless `whole`, a sweep is cut to its best few, and several corpora to their tables."""
    blocks = summary.blocks(found) if (found := leaderboard.summary) else []
    for experiment in leaderboard.experiments:
        shown = list(experiment.systems)
        blocks.append(title(experiment))
        if not whole and len(shown) > _MOST_SYSTEMS:
            shown = [*list(experiment.ranking())[:_BEST_SYSTEMS], experiment.baseline]
            blocks.append(
                Paragraph(
                    f"The best {_BEST_SYSTEMS} and the baseline are shown. For every system, add "
                    "-o leaderboard.md or -o leaderboard.csv."
                )
            )
        blocks += standings(experiment, shown) + differences(experiment, shown)
        if whole or not found:
            blocks += regressions(experiment, shown) + costs(experiment, shown)
        blocks += remarks(experiment, private, shown) + verdicts(experiment, shown)
    return blocks


def title(experiment: Experiment) -> Heading:
    baseline = experiment.systems[experiment.baseline]
    recordings = plural(len(baseline.rows) + baseline.left_out, "recording")
    scope = f"{len(baseline.rows):,} of {recordings}" if baseline.left_out else recordings
    return Heading(f"{experiment.name}: {plural(len(experiment.systems), 'system')} on {scope}", 1)


def standings(experiment: Experiment, shown: Collection[str]) -> list[Block]:
    """The systems' scores and verdicts: overall, in each group, and on separate recordings."""
    blocks: list[Block] = []
    for group, heading in scopes(experiment).items():
        ranking = {name: t for name, t in experiment.ranking(group).items() if name in shown}
        blocks += [
            heading,
            headline_table(experiment, ranking, group),
            tests_table(experiment, ranking, group),
        ]
    return blocks + after_standings(experiment, shown)


def scopes(experiment: Experiment) -> dict[str | None, Heading]:
    """A heading for the overall total, under None, and for each group."""
    baseline = experiment.systems[experiment.baseline]
    totals: dict[str | None, Total] = {None: baseline.total}
    totals.update(baseline.groups.items())
    return {
        group: Heading(
            f"{f'Group {group}' if group else 'Overall'}, {plural(total.sessions, 'recording')}"
        )
        for group, total in totals.items()
        if total.sessions
    }


def after_standings(experiment: Experiment, shown: Collection[str]) -> list[Block]:
    """The separate recordings, and how to read the tests."""
    blocks: list[Block] = []
    for index, row in enumerate(experiment.systems[experiment.baseline].rows):
        if row.separate:
            blocks += [
                Heading(f"Reported separately: {row.session_id}"),
                _separate(experiment, index, shown),
            ]
    return [*blocks, Paragraph(_HOW_TO_READ)] if experiment.comparisons else blocks


def headline_table(
    experiment: Experiment, totals: Mapping[str, Total], group: str | None = None
) -> Table:
    """Systems by their headline metrics, with the best of each in bold."""
    table = Table(["System"], [[name] for name in totals], bold=set())

    def add(heading: str, cells: list[str]) -> None:
        table.headers.append(heading)
        for row, cell in zip(table.rows, cells, strict=True):
            row.append(cell)

    for metric in _table_metrics(experiment, group):
        values = [
            None if metric.name in t.incomplete else t.values.get(metric.name)
            for t in totals.values()
        ]
        table.bold.update((row, len(table.headers)) for row in summary.best(values, metric))
        add(metric.heading, [total.shown(metric) for total in totals.values()])
        if metric.ranks:
            shares = [metric.shares(total.parts.get(metric.name)) for total in totals.values()]
            for place, heading in enumerate(metric.parts.values()):
                add(heading, [percent(own[place]) for own in shares])
    times = [
        [row.run_seconds for row in experiment.systems[name].rows if row.run_seconds is not None]
        for name in totals
    ]
    if group is None and any(times):
        add("Run time s", [f"{sum(own):.1f}" if own else "-" for own in times])
    return table


def differences(experiment: Experiment, shown: Collection[str]) -> list[Block]:
    """Where each system's difference from the baseline comes from."""
    baseline = experiment.systems[experiment.baseline]
    others = [
        name for name in experiment.ranking() if name in shown and name != experiment.baseline
    ]
    changes = {name: cause_changes(experiment.systems[name], baseline) for name in others}
    every = baseline.total.findings.cause_shares(), *changes.values()
    causes = list(dict.fromkeys(cause for own in every for cause in own))
    rows = [
        [name, *(percent(own.get(c, 0), "+") for c in causes), percent(sum(own.values()), "+")]
        for name, own in changes.items()
        if own
    ]
    headers = ["System", *map(findings.title_of, causes), "Sum"]
    heading = Heading(
        f"Causes of the difference from {experiment.baseline}, in DER points with no collar"
    )
    return [heading, Table(headers, rows)] if rows else []


def regressions(experiment: Experiment, shown: Collection[str]) -> list[Block]:
    metric = experiment.metric
    rows = [
        [
            each.system,
            each.session_id,
            *map(metric.shown, (each.baseline_value, each.value)),
            metric.shown(each.value - each.baseline_value, "+"),
        ]
        for each in experiment.regressions
        if each.system in shown
    ]
    headers = ["System", "Recording", "Baseline", "System's", "Change"]
    heading = Heading(f"Recordings that got most worse, {metric.heading}")
    return [heading, Table(headers, rows, text_columns=(0, 1))] if rows else []


def costs(experiment: Experiment, shown: Collection[str]) -> list[Block]:
    sentences = [
        f"{name}: {sentence}"
        for name, report in experiment.systems.items()
        if name in shown
        for sentence in findings.costliest(report.total.findings, private=False, limit=1)
    ]
    return section(findings.COSTS_TITLE, sentences)


def remarks(experiment: Experiment, private: bool, shown: Collection[str]) -> list[Block]:
    """The published scores, the notes and the settings. A note that all share is said once."""
    reports = {name: report for name, report in experiment.systems.items() if name in shown}
    systems: dict[str, list[str]] = {}
    for name, report in reports.items():
        for note in report.notes:
            systems.setdefault(str(note if private else note.without_quote()), []).append(name)
    notes = [n if who == list(reports) else f"{', '.join(who)}: {n}" for n, who in systems.items()]
    settings = max(map(settings_line, reports.values()), key=len)
    return [
        *published_beside(reports),
        *section("Notes", [*map(str, experiment.notes), *notes]),
        Paragraph(settings),
    ]


def verdicts(experiment: Experiment, shown: Collection[str]) -> list[Block]:
    """A failure is shown even if its system is not."""
    return [
        Verdict(check.passed, f"{name}: {check.reason}")
        for name, check in experiment.all_checks()
        if name in shown or not check.passed
    ]


def _table_metrics(experiment: Experiment, group: str | None) -> list[Metric]:
    """The headlines. A rate that counts only what was answered has its coverage beside it."""
    known = {m.name: m for report in experiment.systems.values() for m in report.metrics}
    chosen = [
        *experiment.headlines,
        experiment.metric,
        *(m for m in known.values() if m.by_group and group),
    ]
    names = dict.fromkeys(name for metric in chosen for name in (metric.name, metric.coverage))
    return [known[name] for name in names if name in known and name not in experiment.left_out]


def _separate(experiment: Experiment, index: int, shown: Collection[str]) -> Table:
    metrics, rows = _table_metrics(experiment, None), []
    for name, report in experiment.systems.items():
        values = {key: defined(float(own.values[index])) for key, own in report.scores.items()}
        label = name if report.rows[index].has_output else f"{name} (no output)"
        if name in shown:
            rows.append([label, *(metric.shown(values.get(metric.name)) for metric in metrics)])
    return Table(["System", *(metric.heading for metric in metrics)], rows)


def tests_table(experiment: Experiment, ranking: Mapping[str, Total], group: str | None) -> Table:
    metric = experiment.metric
    rows = [
        [
            name,
            total.shown(metric),
            ""
            if metric.name in total.incomplete
            else interval(total.intervals.get(metric.name), metric),
            *_test(experiment.comparison(name, group), metric),
            experiment.standing(name, group),
        ]
        for name, total in ranking.items()
    ]
    headers = ["System", metric.heading, "95% interval", "Diff.", "95% interval", "p", "Verdict"]
    return Table(headers, rows, text_columns=(0, 6))


def _test(comparison: Comparison | None, metric: Metric) -> list[str]:
    if comparison is None or comparison.verdict == "incomplete":
        return ["", "", ""]
    p = comparison.p_adjusted or comparison.p_value
    return [
        metric.shown(comparison.difference, "+"),
        interval(comparison.interval, metric, "+"),
        "-" if p is None else "<0.001" if p < 0.001 else f"{p:.3f}",
    ]
