"""Each system of a leaderboard against its baseline, recording by recording."""

from collections import defaultdict

from msgspec.structs import replace

from voxeval.report.blocks import Heading, Table
from voxeval.report.html import charts
from voxeval.report.html.links import Links
from voxeval.report.html.parts import Choice, Part, Sheet
from voxeval.runner.results.comparison import paired_values
from voxeval.runner.results.leaderboard import Experiment


def by_recording(experiment: Experiment, links: Links) -> list[Part]:
    metric, baseline = experiment.metric, experiment.baseline
    sheets, changes = {}, {}
    for name in experiment.ranking():
        if name != baseline:
            sheets[name], changes[name] = _against_baseline(experiment, name, links)
    drawn = charts.stacks_of_each(changes, {"better": "Better", "worse": "Worse"})
    options = {name: replace(sheets[name], chart=drawn[name]) for name in sheets if changes[name]}
    title = f"By recording, {metric.heading} against {baseline}; {metric.better} is better"
    return [Heading(title), Choice("System", options)] if options else []


def tone(worsening: float) -> str:
    return "worse" if worsening > 0 else "better"


def _against_baseline(
    experiment: Experiment, name: str, links: Links
) -> tuple[Sheet, charts.Amounts]:
    """The worst change comes first, after the recordings that have no value for lack of output."""
    metric = experiment.metric
    baseline, system = experiment.systems[experiment.baseline], experiment.systems[name]
    silent = defaultdict(list)
    for side, report in ("baseline", baseline), ("system", system):
        for row in report.rows:
            if not row.has_output and not row.separate:
                silent[row.session_id].append(side)
    values = {id: (old, new) for id, old, new in paired_values(system, baseline, metric)}
    ids = [*(id for id in silent if id not in values), *values]
    rows, changes = [], []
    for id in ids:
        old, new = values.get(id, (None, None))
        change = None if old is None or new is None else new - old
        label = f"{id} (no output from the {' or '.join(silent[id])})" if id in silent else id
        rows.append([label, metric.shown(old), metric.shown(new), metric.shown(change, "+")])
        changes.append({tone(metric.sign * change): change} if change else {})
    table = Table(["Recording", "Baseline", "System", "Change"], rows, recordings=ids)
    addresses = [links.recording(id, name, versus=experiment.baseline) for id in ids]
    flagged = {index for index, id in enumerate(ids) if id in silent}
    return Sheet(table, addresses, corpus=links.corpus, flagged=flagged), changes
