"""Pairs in which one side gives only the order of its turns, as Zoom's saved captions do.

Words can still be scored by their order. Whatever needs times is not measured.
"""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from voxeval.metrics.metric import Metric
from voxeval.metrics.row import Row
from voxeval.model.errors import InputError
from voxeval.model.notes import Note
from voxeval.model.recording import Pair, Recording, Utterance
from voxeval.model.units import Floats

_NOTE = Note("One side gives no end times, so only the words and their speakers are scored")


def in_order_only(pair: Pair) -> Pair:
    """Take the times from both sides, so that no step can match words by them."""
    if not pair.untimed:
        return pair
    reference = pair.reference.as_reference()
    if pair.uem is not None:
        raise InputError("one side gives no end times, so a UEM cannot be applied; leave it out")
    if reference.transcript is None or pair.hypothesis.transcript is None:
        raise InputError(
            "one side gives no end times and the other no words, so nothing can be scored; "
            "use the meeting's .vtt transcript, which has both"
        )
    sides = _in_order(reference), _in_order(pair.hypothesis)
    return replace(pair, reference=sides[0], hypothesis=sides[1], offset=None)


def without_time_counts(
    counts: Floats | Sequence[Floats], metric: Metric, untimed: list[bool]
) -> Floats | Sequence[Floats]:
    if not any(untimed) or (metric.needs == "words" and not metric.needs_times):
        return counts
    if metric.formula.fields:
        return np.where(np.array(untimed)[:, None], np.nan, counts)
    return [own[:0] if blank else own for own, blank in zip(counts, untimed, strict=True)]


def without_time_findings(row: Row, pair: Pair) -> Row:
    if not pair.untimed:
        return row
    notes = [note.on("Reference") for note in pair.reference.notes]
    notes += [note.on("Hypothesis") for note in pair.hypothesis.notes]
    return Row(row.session_id, timing="none", notes=[*notes, _NOTE])


def _in_order(recording: Recording) -> Recording:
    lines = sorted(recording.transcript or (), key=lambda line: line.start)
    transcript = [
        Utterance(float(place), place + 1.0, line.speaker, line.text)
        for place, line in enumerate(lines)
    ]
    return Recording.from_utterances(
        recording.id, transcript, transcript=transcript, notes=recording.notes, untimed=True
    )
