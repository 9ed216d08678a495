"""Segment accuracy: is each reference segment given to the right speaker?

Source: VoxTerm's diarization scorer, github.com/dmarzzz/VoxTerm.
"""

import numpy as np

from voxeval.metrics.context import Context, once
from voxeval.metrics.core.attribution import Attribution
from voxeval.metrics.core.overlay import TICKS
from voxeval.metrics.families.speaker_count import people
from voxeval.metrics.formulas import NUMBER, SECONDS, counts
from voxeval.metrics.metric import Compute, Guard, Metric
from voxeval.model.options import Options
from voxeval.model.units import Floats

_TABLE = "Speakers and segments"
_SURPLUS = Guard("surplus_voices", "its false overlap is {:.0%} of what naming everybody gives")


def metrics(options: Options) -> list[Metric]:
    accuracy = _sums("correct_segments", "reference_segments")
    coverage = _sums("covered_segments", "reference_segments")
    duration = _sums("correct_ref_seconds", "reference_seconds")
    speech = _sums("covered_ref_seconds", "reference_seconds")
    kinds = "reference", "correct", "covered", "missed", "confused", "predicted"
    numbers = [f"{kind}_segments" for kind in kinds]
    kinds_of_time = "reference", "covered_ref", "correct_ref", "false_alarm", "predicted"
    seconds = [f"{kind}_seconds" for kind in kinds_of_time]
    return [
        Metric(
            "segment_accuracy",
            accuracy,
            "Segment accuracy",
            _TABLE,
            "higher",
            guard=_SURPLUS,
            headline=True,
        ),
        Metric("segment_coverage", coverage, "Segment coverage", _TABLE, "higher"),
        Metric(
            "duration_accuracy", duration, "Duration accuracy", _TABLE, "higher", guard=_SURPLUS
        ),
        Metric("speech_coverage", speech, "Speech coverage", better="higher"),
        Metric(_SURPLUS.metric, _surplus_voices, "Surplus voices", better="lower"),
        *(Metric(name, _sums(name), formula=NUMBER, unit="") for name in numbers),
        *(Metric(name, _sums(name), formula=SECONDS, unit="s") for name in seconds),
    ]


@once
def attribution(context: Context) -> Attribution:
    return Attribution(context.overlay)


def _surplus_voices(context: Context) -> Floats:
    """The seconds of false overlap, and those that naming every speaker at once would give."""
    overlay = context.overlay
    speakers, weights = overlay.reference.active, overlay.region * (overlay.reference.active > 0)
    surplus = overlay.total(weights, np.maximum(overlay.hypothesis.active - speakers, 0))
    everybody = np.maximum(people(context)[0], 2) * overlay.total(weights, speakers > 0)
    return counts(surplus, everybody - overlay.total(weights, speakers)) / TICKS


def _sums(*names: str) -> Compute:
    return lambda context: counts(*(attribution(context).sums[name] for name in names))
