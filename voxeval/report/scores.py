"""One system's report as a document."""

from collections.abc import Callable, Sequence
from typing import Any

from voxeval.metrics.columns import Column, strictest_der
from voxeval.metrics.counts import Scores, TimeErrors
from voxeval.metrics.statistics import LEAST_RECORDINGS
from voxeval.report import findings
from voxeval.report.blocks import (
    Block,
    Bullets,
    Heading,
    Paragraph,
    Table,
    Verdict,
    clock,
    number,
    plural,
    section,
)
from voxeval.report.listings import published_table
from voxeval.runner.result import Report, Row

_MOST_ROWS, _WORST_ROWS = 40, 15
_PLACES = 5
_PARTS = {"missed": "Miss", "false_alarm": "FA", "confusion": "Conf."}


def document(report: Report, every_row: bool = True, details: bool = False) -> list[Block]:
    """Without `every_row`, a long corpus is cut to its worst recordings."""
    title = report.task.replace("-", " ").capitalize()
    blocks: list[Block] = [Heading(f"{title}: {plural(len(report.rows), 'recording')}", 1)]
    rows = report.rows
    if not every_row and len(rows) > _MOST_ROWS:
        der = strictest_der(report.columns).name
        rows = sorted(rows, key=lambda row: -(row.scores[der].value or 0))[:_WORST_ROWS]
        blocks.append(
            Paragraph(
                f"The {_WORST_ROWS} with the highest DER are shown; totals count all. "
                "For every row, add -o scores.csv or -o report.html."
            )
        )
    for name in dict.fromkeys(column.table for column in report.columns if column.table):
        blocks += _table(report, name, rows)
    if details:
        blocks += [block for row in report.rows for block in _details(row)]
    blocks += published_beside({"This run": report})
    blocks += section(findings.COSTS_TITLE, findings.costliest(report.total.failure_modes))
    for key, places in report.worst().items():
        blocks += findings.places(findings.PLACE_TITLES[key], places[:_PLACES])
    blocks += section("Notes", list(map(str, report.notes)))
    blocks.append(Paragraph(settings(report)))
    blocks += [Verdict(check.passed, check.reason) for check in report.checks]
    return blocks + [Verdict(False, f"strict: {error}") for error in report.strict_errors]


def _table(report: Report, name: str, rows: Sequence[Row]) -> list[Block]:
    columns = [column for column in report.columns if column.table == name]
    split, total = strictest_der(report.columns), report.total
    is_mixed = len({column.unit for column in columns}) > 1

    def line(
        label: str, cell: Callable[[Column], str], parts: Sequence[str] = ("",) * 3
    ) -> list[str]:
        cells = [label]
        for column in columns:
            cells += [cell(column), *(parts if column is split else ())]
        return cells

    def scored(label: str, scores: Scores) -> list[str]:
        values = {c.name: scores[c.name].value for c in columns if c.name in scores}
        return line(label, lambda c: number(values.get(c.name), c), _parts(scores.get(split.name)))

    def bound(label: str, side: int) -> list[str]:
        bounds = total.intervals
        return line(label, lambda c: number(bounds[c.name][side], c) if c.name in bounds else "")

    headers = line("Recording", lambda c: c.heading if is_mixed else c.title, [*_PARTS.values()])
    footer = [scored("Total", total.scores)]
    if len(report.rows) > 1:
        footer.append(line("Mean", lambda c: "" if c.is_sum else number(total.mean.get(c.name), c)))
    if total.intervals:
        footer += [bound("95% from", 0), bound("95% to", 1)]
    table = Table(headers, [scored(row.id, row.scores) for row in rows], footer)
    if name == "Segments":
        for cells, row in zip(table.rows, rows, strict=True):
            cells.insert(1, "{reference_speakers}/{predicted_speakers}".format_map(row.facts))
        for cells in (headers, *footer):
            cells.insert(1, "Speakers ref/hyp" if cells is headers else "")
    return [Heading(name if is_mixed else f"{name}, in percent"), table]


def _parts(errors: object) -> list[str]:
    if not isinstance(errors, TimeErrors) or not errors.total:
        return ["-"] * len(_PARTS)
    return [number(getattr(errors, part) / errors.total) for part in _PARTS]


def _details(row: Row) -> list[Block]:
    def cell(key: str, value: Any) -> str:
        if value is None:
            return "-"
        if isinstance(value, bool):
            return "yes" if value else "no"
        if isinstance(value, float):
            return clock(value, 3) if key.endswith(("start", "end")) else f"{value:.2f}"
        return str(value)

    if not (details := row.facts["details"]):
        return []
    headers = [key.replace("_", " ").capitalize() for key in details[0]]
    rows = [[cell(*item) for item in detail.items()] for detail in details]
    return [Heading(f"Details of {row.id}"), Table(headers, rows, text_columns=())]


def published_beside(reports: dict[str, Report]) -> list[Block]:
    found = {name: report.published for name, report in reports.items() if report.published}
    if not found:
        return []
    first = next(iter(found.values()))
    blocks: list[Block] = [Heading(f"Beside pyannote's published scores: {first['title']}")]
    if first["comparable"] is False:
        # The published figures stay out, or they would be quoted side by side all the same.
        return [
            *blocks,
            Paragraph("Not comparable. The reference differs:"),
            Bullets(first["reasons"]),
        ]
    ours = [{"name": name, "der": own["der"], "source": "this run"} for name, own in found.items()]
    checked = (
        "Comparable: the reference matches." if first["comparable"] else "Comparability unknown."
    )
    note = " ".join([checked, "DER with no collar, overlap scored.", *first["reasons"]])
    return [*blocks, published_table(ours + first["systems"]), Paragraph(note)]


def settings(report: Report) -> str:
    values, parts = report.settings, []
    if "collars" in values:
        parts.append("collar " + " and ".join(f"±{collar:g} s" for collar in values["collars"]))
        parts.append("overlap skipped in DER" if values["skip_overlap"] else "overlap scored")
        parts.append("inside the UEM" if values["uem"] else "no UEM")
    else:
        parts.append("no collar")
    if "normalize" in values:
        parts.append(f"normaliser {values['normalize']}")
        parts.append("fillers dropped" if values["drop_fillers"] else "fillers kept")
    text = f"Settings: {'; '.join(parts)}; engine {values['engine']}. Totals are pooled."
    if 1 < report.total.sessions < LEAST_RECORDINGS:
        text += f" Under {LEAST_RECORDINGS} recordings are too few for intervals."
    if "cpwer" in report.total.scores and "tcpwer" not in report.total.scores:
        text += " For tcpWER, install the extra `words`: pip install '.[words]' in the checkout."
    return text
