"""Everything about an aligned recording that is no metric: notes, places, details, pictures."""

from math import isnan
from typing import Any

import numpy as np

from voxeval.metrics.alignment import worst
from voxeval.metrics.alignment.findings import PhoneErrors
from voxeval.metrics.alignment.gold_table import GoldTable, gold_table
from voxeval.metrics.context import Context
from voxeval.metrics.row import Findings, Row
from voxeval.model.notes import Note
from voxeval.model.options import Options
from voxeval.model.tier import plain_phone
from voxeval.model.units import Floats

_NO_FINDINGS = Findings()


def describe(context: Context) -> list[Row]:
    """A row for each recording."""
    options, rows = context.options, gold_table(context)
    notes, places = _notes(context), worst.places(context)
    return [
        Row(
            pair.reference.id,
            offset=None if pair.offset is None else float(pair.offset),
            notes=notes[index],
            findings=_findings(rows, index, options),
            places=places[index],
            details=_details(rows, index, options) if options.details else None,
            picture=_picture(rows, index, options) if options.pictures else None,
        )
        for index, pair in enumerate(context.pairs)
    ]


def _notes(context: Context) -> list[list[Note]]:
    rows = gold_table(context)
    notes = [
        [note.on("Gold") for note in pair.reference.notes]
        + [note.on("Prediction") for note in pair.hypothesis.notes]
        + match.notes
        for pair, match in zip(context.pairs, rows.matches, strict=True)
    ]
    kinds = {
        "Gold: last rows with no annotated end, left out of DER and the end errors": rows.is_open,
        "Gold: rows of no length, which count only in the boundary errors": ~rows.lasts,
        "Gold rows that got no time, scored as missed": ~rows.aligned,
        "Gold rows that got a time but no length, missed in DER": (
            rows.aligned & rows.lasts & ~rows.predicted_lasts
        ),
    }
    for text, found in kinds.items():
        counts = rows.sums(found)
        for index in np.flatnonzero(counts).tolist():
            notes[index].append(Note(text, int(counts[index])))
    return notes


def _findings(rows: GoldTable, index: int, options: Options) -> Findings:
    match, own = rows.matches[index], rows.slices[index]
    # The phones of a short recording give its words away.
    if not match.are_phones or match.paired.substituted is None or options.anonymize:
        return _NO_FINDINGS
    errors = 500 * (np.abs(rows.start_errors[own]) + np.abs(rows.end_errors[own]))
    lines = zip(
        map(plain_phone, match.gold.texts or ()),
        [1] * len(errors),
        rows.aligned[own].tolist(),
        match.paired.substituted.tolist(),
        np.fmax(errors, 0).tolist(),
        strict=True,
    )
    return Findings(phones=PhoneErrors.from_lines(lines))


def _details(rows: GoldTable, index: int, options: Options) -> list[dict[str, Any]]:
    gold, own = rows.matches[index].gold, rows.slices[index]
    columns: dict[str, Any] = {"index": range(len(gold.starts))}
    if gold.offsets is not None:
        columns["characters"] = gold.labels()
    if gold.speakers and len(set(gold.speakers)) > 1 and not options.anonymize:
        columns["speaker"] = gold.speakers
    if not options.anonymize and any(texts := rows.matches[index].texts(slice(None))):
        columns["text"] = texts
    columns |= {
        "start": _listed(rows.starts[own], 9),
        "end": _listed(rows.ends[own], 9),
        "predicted_start": _listed(rows.predicted_starts[own], 9),
        "predicted_end": _listed(rows.predicted_ends[own], 9),
        "start_error_ms": _listed(rows.start_errors[own] * 1000, 3),
        "end_error_ms": _listed(rows.end_errors[own] * 1000, 3),
    }
    return [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]


def _picture(rows: GoldTable, index: int, options: Options) -> dict[str, Any]:
    """What the page draws: parallel lists, with an entry for each gold row."""
    texts, own = rows.matches[index].texts(slice(None)), rows.slices[index]
    return {
        "texts": [""] * len(texts) if options.anonymize else texts,
        "starts": _listed(rows.starts[own], 3),
        "ends": _listed(rows.known_ends[own], 3),
        "predicted_starts": _listed(rows.predicted_starts[own], 3),
        "predicted_ends": _listed(rows.predicted_ends[own], 3),
    }


def _listed(values: Floats, digits: int) -> list[float | None]:
    return [None if isnan(value) else value for value in (values.round(digits) + 0.0).tolist()]
