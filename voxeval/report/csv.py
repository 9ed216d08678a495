"""A row for each recording, then the total and the mean. Rates are fractions."""

import csv
import io

from voxeval.report.blocks import printable
from voxeval.report.scores import settings
from voxeval.runner.batch import Batch
from voxeval.runner.result import Json, Report, flat_scores


def render(result: Report | Batch) -> str:
    if isinstance(result, Report):
        records = _records(result)
    else:
        records = [
            {"experiment": experiment.name, "system": name} | record
            for experiment in result.experiments
            for name, report in experiment.systems.items()
            for record in _records(report)
        ]
    headers = dict.fromkeys(key for record in records for key in record)
    text = io.StringIO()
    writer = csv.DictWriter(text, sorted(headers, key="notes".__eq__), lineterminator="\n")
    writer.writeheader()
    writer.writerows({key: _cell(value) for key, value in each.items()} for each in records)
    return text.getvalue()


def _records(report: Report) -> list[Json]:
    """`row` tells totals from recordings, since a recording may well be called TOTAL."""
    records = [
        record | {"row": "recording", "notes": "; ".join(str(n.without_quote()) for n in row.notes)}
        for row, record in zip(report.rows, report.to_records(), strict=True)
    ]
    for group, totals in report.groups.items():
        scores = flat_scores(totals.scores, report.columns)
        records.append({"session_id": "TOTAL", "group": group, "row": "group"} | scores)
    total = flat_scores(report.total.scores, report.columns)
    notes = "; ".join(str(note.without_quote()) for note in report.notes)
    records.append({"session_id": "TOTAL", "row": "total", "notes": notes} | total)
    records[-1] |= {"passed": report.passed, "settings": settings(report)}
    records.append({"session_id": "MEAN", "row": "mean"} | report.total.mean)
    return records


def _cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text  # not a formula
