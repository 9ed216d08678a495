"""One page that works offline: the other views' documents with charts, and a recording viewer.

The markup, style and scripts are in `page/`. Each recording's picture is a JSON element of its own,
which the browser parses only when that recording is opened.
"""

from base64 import b64encode
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from hashlib import sha256
from importlib.resources import files
from itertools import pairwise
from typing import TypeAlias

from jinja2 import Environment, PackageLoader, StrictUndefined

import voxeval
from voxeval.metrics.columns import Column
from voxeval.report import findings, leaderboard, scores
from voxeval.report.blocks import Block, Heading, Table, Verdict, interval, number, printable
from voxeval.runner.batch import Batch, Experiment
from voxeval.runner.comparison import paired_values
from voxeval.runner.result import Json, Report, Row, Totals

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


def render(result: Report | Batch) -> str:
    parts: list[Part] = []
    runs: list[tuple[str, Report]] = []
    if isinstance(result, Report):
        parts, runs = _overview(result, 0), [("", result)]
    else:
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
            runs=[{"name": name, "ids": [row.id for row in each.rows]} for name, each in runs],
            recordings=[[_recording(row, each.columns) for row in each.rows] for _, each in runs],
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
    """The report's document, with why and where it fails moved up to follow the first table."""
    document = scores.document(report)
    title, verdicts, blocks = _split(
        document, findings.COSTS_TITLE, *findings.PLACE_TITLES.values()
    )
    links = _links(report, run)
    tables = [_linked(block, links) if isinstance(block, Table) else block for block in blocks]
    modes = findings.ranked(report.total.failure_modes)
    found: list[Part] = [Heading("Failure modes"), Modes(modes)] if modes else []
    for key, places in report.worst().items():
        spans = [
            links[p.session_id] + f"/{p.start:.2f}/{p.end:.2f}" if links else None for p in places
        ]
        found += [
            Sheet(block, spans) if isinstance(block, Table) else block
            for block in findings.places(findings.PLACE_TITLES[key], places)
        ]
    tiles = Tiles(_headlines(report.total, report.columns))
    return [title, *verdicts, tiles, *tables[:2], *found, *tables[2:]]


def _leaderboard(experiment: Experiment, first_run: int) -> list[Part]:
    """The batch's document, then every recording's difference in place of the worst few."""
    document = leaderboard.experiment_blocks(experiment, private=True)
    title, verdicts, blocks = _split(document, leaderboard.REGRESSIONS_TITLE)
    runs = {name: run for run, name in enumerate(experiment.systems, first_run)}
    systems = [
        Folded(name, _overview(report, runs[name])[1:])
        for name, report in experiment.systems.items()
    ]
    details = [*_differences(experiment, runs), Heading("Each system in full"), *systems]
    return [title, *verdicts, *blocks, *details]


def _split(document: list[Block], *redrawn: str) -> tuple[Block, list[Block], list[Block]]:
    """The title, the verdicts, and the rest less the one-block sections whose headings start so."""

    def opens(block: Block) -> bool:
        return isinstance(block, Heading) and block.level > 1 and block.text.startswith(redrawn)

    rest = [block for before, block in pairwise(document) if not (opens(before) or opens(block))]
    verdicts: list[Block] = [block for block in rest if isinstance(block, Verdict)]
    return document[0], verdicts, [block for block in rest if not isinstance(block, Verdict)]


def _links(report: Report, run: int) -> dict[str, str]:
    """Addresses hold positions, not ids, which could be any text."""
    return {row.id: f"#{run}/{index}" for index, row in enumerate(report.rows) if row.picture}


def _linked(table: Table, links: dict[str, str]) -> Sheet:
    is_by_recording = table.headers[0] == "Recording"
    return Sheet(table, [links.get(cells[0]) for cells in table.rows] if is_by_recording else [])


def _differences(experiment: Experiment, runs: dict[str, int]) -> Iterator[Part]:
    column, baseline = experiment.column, experiment.baseline
    for name, report in experiment.systems.items():
        values = paired_values(report, experiment.systems[baseline], column.name)
        if name == baseline or not values:
            continue
        rows = [
            [id, *(number(float(v), column) for v in (old, new)), number(new - old, column, "+")]
            for id, old, new in sorted(values, key=lambda each: each[1] - each[2])
        ]
        better = f"; {column.better} is better" if column.better else ""
        yield Heading(f"{name} against {baseline} by recording, {column.heading}{better}")
        table = Table(["Recording", "Baseline", "System's", "Change"], rows)
        yield _linked(table, _links(report, runs[name]))


def _headlines(scored: Row | Totals, columns: Sequence[Column]) -> list[tuple[str, str, str]]:
    intervals = scored.intervals if isinstance(scored, Totals) else {}
    return [
        (
            column.heading,
            number(scored.scores[column.name].value, column),
            interval(intervals[column.name], column) if column.name in intervals else "",
        )
        for column in columns
        if column.headline and column.name in scored.scores
    ]


def _recording(row: Row, columns: Sequence[Column]) -> Json:
    """What the viewer shows of one recording."""
    places = [
        {
            "title": findings.PLACE_TITLES[key],
            "items": [[p.start, p.end, p.seconds, p.kind, findings.describe(p)] for p in found],
        }
        for key, found in row.worst.items()
    ]
    return {
        "picture": row.picture,
        "scores": _headlines(row, columns),
        "places": places,
        "findings": [*findings.costliest(row.failure_modes), *map(str, row.notes)],
    }
