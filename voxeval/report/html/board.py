"""A leaderboard's views: the overview of all corpora, and each system in full."""

from collections.abc import Iterator

from msgspec.structs import replace

from voxeval.report import findings, leaderboard, standings, summary
from voxeval.report.blocks import Block, Heading, Table, percent
from voxeval.report.html import charts, system
from voxeval.report.html.by_recording import by_recording, tone
from voxeval.report.html.links import Links
from voxeval.report.html.outcome import indexed, outcome
from voxeval.report.html.parts import Anchor, Index, Link, Part, Sheet, View
from voxeval.runner.results.comparison import cause_changes
from voxeval.runner.results.leaderboard import Experiment, Leaderboard

_NOTABLE = 0.25  # of the largest change in a table; smaller changes are not coloured


def views(board: Leaderboard, corpora: list[Links]) -> list[View]:
    body: list[Part] = []
    index, checks, several = Index([]), [], len(corpora) > 1
    for experiment, links in zip(board.experiments, corpora, strict=True):
        parts, sections = indexed(_sections(experiment, links), links)
        own = experiment.all_checks()
        checks += [(links, name, check) for name, check in own]
        passed = all(check.passed for _, check in own) if own and several else None
        index.lines.append((Link(links.corpus, links.section("")), passed, sections))
        if several:
            body += [Anchor(links.section("")), leaderboard.title(experiment)]
        body += parts
    title = leaderboard.title(board.experiments[0])
    if several:
        title = Heading(f"Leaderboard on {len(corpora)} corpora", 1)
    opening = [title, *outcome(checks), *_summary(board), index]
    systems = (view for links in corpora for view in system.views(links))
    return [View("", [*opening, *body]), *systems]


def _summary(board: Leaderboard) -> list[Block]:
    blocks = summary.blocks(found) if (found := board.summary) else []
    return [Heading(block.text) if isinstance(block, Heading) else block for block in blocks]


def _sections(experiment: Experiment, links: Links) -> list[Part]:
    names = list(experiment.systems)
    return [
        *_standings(experiment, links),
        *standings.after_standings(experiment, names),
        *_causes(experiment, links),
        *_cause_changes(experiment, links),
        *by_recording(experiment, links),
        *leaderboard.costs(experiment, names),
        *leaderboard.remarks(experiment, True, names),
    ]


def _standings(experiment: Experiment, links: Links) -> Iterator[Part]:
    for group, heading in standings.scopes(experiment).items():
        ranking = experiment.ranking(group)
        addresses = list(map(links.system, ranking))
        gaps = [total.without_output for total in ranking.values()]
        differences = [
            [own.difference, *(own.interval or ())] if own and own.verdict != "incomplete" else []
            for own in (experiment.comparison(name, group) for name in ranking)
        ]
        chart = charts.intervals(differences, "Difference from the baseline")
        flagged = {index for index, gap in enumerate(gaps) if gap}
        yield heading
        tests = standings.tests_table(experiment, ranking, group)
        yield Sheet(tests, addresses, chart, flagged=flagged)
        headlines = standings.headline_table(experiment, ranking, group)
        yield system.with_gaps(headlines, gaps, addresses)


def _causes(experiment: Experiment, links: Links) -> list[Part]:
    totals = {name: t for name, t in experiment.ranking().items() if t.findings.cause_shares()}
    shares = [total.findings.cause_shares() for total in totals.values()]
    if not shares:
        return []
    rows = [[name, percent(sum(own.values()))] for name, own in zip(totals, shares, strict=True)]
    sheet = system.with_gaps(
        Table(["System", "DER"], rows),
        [total.without_output for total in totals.values()],
        map(links.system, totals),
        charts.stacks(shares, {cause: findings.title_of(cause) for own in shares for cause in own}),
    )
    return [Heading("Causes, which add up to DER with no collar"), sheet]


def _cause_changes(experiment: Experiment, links: Links) -> Iterator[Part]:
    baseline = experiment.systems[experiment.baseline]
    for block in leaderboard.differences(experiment, experiment.systems):
        if not isinstance(block, Table):
            yield block
            continue
        names = [name for name, *_ in block.rows]
        reports = [experiment.systems[name] for name in names]
        changes = [cause_changes(report, baseline) for report in reports]
        least = _NOTABLE * max(abs(change) for own in changes for change in own.values())
        tones = {
            (row, block.headers.index(findings.title_of(cause))): tone(change)
            for row, own in enumerate(changes)
            for cause, change in own.items()
            if abs(change) > least
        }
        gaps = [report.total.without_output for report in reports]
        yield replace(system.with_gaps(block, gaps, map(links.system, names)), tones=tones)
