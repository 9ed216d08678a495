"""One page that works offline: the other views' documents with charts, and a recording viewer.

The markup, style and scripts are in `page/`. Each recording's picture is a JSON element of its own,
which the browser parses only when that recording is opened.
"""

from base64 import b64encode
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from hashlib import sha256
from importlib.resources import files
from typing import TypeAlias

from jinja2 import Environment, PackageLoader, StrictUndefined

import voxeval
from voxeval.report import findings, leaderboard, scores, summary
from voxeval.report.blocks import Block, Heading, Table, interval, printable
from voxeval.runner.results.comparison import paired_values
from voxeval.runner.results.encoding import Json
from voxeval.runner.results.leaderboard import Experiment, Leaderboard
from voxeval.runner.results.report import Report
from voxeval.runner.results.totals import defined

# In the order in which they run. They share one scope, and the last starts the viewer.
_SCRIPTS = "dom sort charts theme timeline lanes boundaries confusion transcript player viewer"


@dataclass(frozen=True)
class Sheet:
    """A table, with the address in the viewer to which each row leads."""

    table: Table
    links: Sequence[str | None]


@dataclass(frozen=True)
class Tiles:
    items: list[tuple[str, str, str]]  # title, value, interval


@dataclass(frozen=True)
class Modes:
    items: list[findings.Finding]


@dataclass(frozen=True)
class Folded:
    title: str
    parts: Sequence["Part"]


Part: TypeAlias = Block | Sheet | Tiles | Modes | Folded


def render(result: Report | Leaderboard) -> str:
    parts: list[Part] = []
    runs: list[tuple[str, Report]] = []
    if isinstance(result, Report):
        parts, runs = _overview(result, 0), [("", result)]
    else:
        parts += summary.blocks(result.summary) if result.summary else []
        for experiment in result.experiments:
            parts += _leaderboard(experiment, len(runs))
            prefix = f"{experiment.name}: " * (len(result.experiments) > 1)
            runs += [(prefix + name, report) for name, report in experiment.systems.items()]
    script = '"use strict";\n' + "\n".join(_asset(f"{name}.js") for name in _SCRIPTS.split())
    style = "\n".join(map(_asset, ("page.css", "viewer.css")))
    return (
        _environment()
        .get_template("page.html")
        .render(
            parts=parts,
            runs=[
                {"name": name, "ids": [row.session_id for row in each.rows]} for name, each in runs
            ],
            recordings=[
                [_recording(each, index) for index in range(len(each.rows))] for _, each in runs
            ],
            has_pictures=any(row.picture for _, each in runs for row in each.rows),
            script=script,
            style=style,
            version=voxeval.__version__,
        )
    )


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("voxeval.report", "page"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,  # not markup
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.filters["kind"] = lambda part: type(part).__name__
    environment.filters["digest"] = lambda text: b64encode(sha256(text.encode()).digest()).decode()
    return environment


def _asset(name: str) -> str:
    return (files("voxeval.report") / "page" / name).read_text(encoding="utf-8")


def _overview(report: Report, run: int) -> list[Part]:
    links = _links(report, run)
    first, *others = (
        [
            _linked(b, links) if isinstance(b, Table) else b
            for b in scores.table(report, name, range(len(report.rows)))
        ]
        for name in scores.table_names(report)
    )
    modes = findings.ranked(report.total.findings)
    found: list[Part] = [Heading("Failure modes"), Modes(modes)] if modes else []
    for key, places in report.places.by_kind().items():
        spans = [
            links[p.session_id] + f"/{p.start:.2f}/{p.end:.2f}" if links else None for p in places
        ]
        found += [
            Sheet(block, spans) if isinstance(block, Table) else block
            for block in findings.places(findings.PLACE_TITLES[key], places)
        ]
    total = report.total
    tiles = [
        (
            m.heading,
            total.shown(m),
            interval(total.intervals[m.name], m) if m.name in total.intervals else "",
        )
        for m in report.metrics
        if m.headline and m.name in total.values
    ]
    rest = [
        *(part for own in others for part in own),
        *scores.groups(report),
        *scores.remarks(report),
    ]
    return [scores.title(report), *scores.verdicts(report), Tiles(tiles), *first, *found, *rest]


def _leaderboard(experiment: Experiment, first_run: int) -> list[Part]:
    names = list(experiment.systems)
    runs = {name: run for run, name in enumerate(names, first_run)}
    return [
        leaderboard.title(experiment),
        *leaderboard.verdicts(experiment, names),
        *leaderboard.standings(experiment, names),
        *leaderboard.differences(experiment, names),
        *leaderboard.costs(experiment, names),
        *leaderboard.remarks(experiment, True, names),
        *_differences(experiment, runs),
        Heading("Each system in full"),
        *(Folded(name, _overview(experiment.systems[name], runs[name])[1:]) for name in names),
    ]


def _links(report: Report, run: int) -> dict[str, str]:
    """Addresses hold positions, not ids, which could be any text."""
    return {
        row.session_id: f"#{run}/{index}" for index, row in enumerate(report.rows) if row.picture
    }


def _linked(table: Table, links: dict[str, str]) -> Sheet:
    return Sheet(table, [links.get(id) for id in table.recordings])


def _differences(experiment: Experiment, runs: dict[str, int]) -> Iterator[Part]:
    metric, baseline = experiment.metric, experiment.baseline
    for name, report in experiment.systems.items():
        values = paired_values(report, experiment.systems[baseline], metric)
        if name == baseline or not values:
            continue
        rows = [
            [id, *map(metric.shown, (old, new)), metric.shown(new - old, "+")]
            for id, old, new in values
        ]
        yield Heading(
            f"{name} against {baseline} by recording, {metric.heading}; {metric.better} is better"
        )
        table = Table(
            ["Recording", "Baseline", "System's", "Change"],
            rows,
            recordings=[row[0] for row in rows],
        )
        yield _linked(table, _links(report, runs[name]))


def _recording(report: Report, index: int) -> Json:
    """What the viewer shows of one recording."""
    row = report.rows[index]
    places = [
        {
            "title": findings.PLACE_TITLES[key],
            "items": [[p.start, p.end, p.seconds, p.kind, findings.describe(p)] for p in found],
        }
        for key, found in row.places.by_kind().items()
    ]
    headlines = [
        (m.heading, m.shown(defined(float(report.scores[m.name].values[index]))), "")
        for m in report.metrics
        if m.headline and report.scores[m.name].measured[index]
    ]
    return {
        "picture": row.picture,
        "scores": headlines,
        "places": places,
        "findings": [*findings.costliest(row.findings), *map(str, row.notes)],
    }
