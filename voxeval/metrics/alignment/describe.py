"""Everything about an aligned recording that is no metric: notes, worst rows and details."""

import numpy as np

from voxeval.metrics import pictures
from voxeval.metrics.alignment import rows
from voxeval.metrics.alignment.family import matches
from voxeval.metrics.context import Context
from voxeval.metrics.row import WORST, Places, Row
from voxeval.model.notes import counted
from voxeval.model.options import Options
from voxeval.model.recording import Pair


def prepared(pair: Pair, options: Options) -> Pair:
    return pair


def describe(context: Context) -> list[Row]:
    options, found = context.options, []
    for pair, (gold, predicted) in zip(context.pairs, matches(context), strict=True):
        id = pair.reference.id
        notes = counted(
            "Gold: zero-length turns dropped", len(gold.starts) - len(pair.reference.starts)
        )
        notes += [note.on("Prediction") for note in pair.hypothesis.notes]
        unaligned = int(np.isnan(predicted.starts).sum())
        notes += counted("Gold rows that got no time, scored as missed", unaligned)
        places = Places(
            worst_rows=rows.worst_rows(id, gold, predicted, WORST),
            drift=rows.drifts(id, gold, predicted, WORST),
        )
        details = rows.row_details(gold, predicted) if options.details else None
        picture = pictures.boundaries(gold, predicted) if options.pictures else None
        found.append(Row(id, notes=notes, places=places, details=details, picture=picture))
    return found
