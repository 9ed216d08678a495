"""Everything about a diarized recording that is no metric: notes, findings and details."""

import numpy as np
from msgspec.structs import replace

from voxeval.metrics.clocks.search import best_shifts
from voxeval.metrics.context import Context
from voxeval.metrics.core.overlay import in_seconds
from voxeval.metrics.diagnoses.causes import Causes, Undiagnosed, causes
from voxeval.metrics.diagnoses.failure_modes import NO_DIAGNOSIS, FailureModes, Timing
from voxeval.metrics.diagnoses.measure_modes import failure_modes
from voxeval.metrics.diagnoses.notes import recording_notes
from voxeval.metrics.diagnoses.stretches import ErrorMap
from voxeval.metrics.families.segment_accuracy import attribution
from voxeval.metrics.row import WORST, Findings, Places, Row
from voxeval.model.recording import Pair
from voxeval.model.units import Seconds

_WRONG_CLOCK = 1 / 3  # of a recording's errors, if a shift would remove them


def describe(context: Context) -> list[Row]:
    """A row for each recording."""
    options, segments = context.options, attribution(context)
    errors = ErrorMap(context.scoring(0.0, options.skip_overlap))
    speech = in_seconds(
        context.overlay.total(errors.scoring.weights, context.overlay.reference.active)
    )
    modes = failure_modes(errors, segments, _timing(context))
    findings = list(map(_findings, context.pairs, causes(errors), modes, speech))
    is_diagnosed = np.array([not (own.no_output or own.wrong_clock) for own in findings])
    worst = errors.worst(WORST, options.details or options.pictures, is_diagnosed)
    rows = [
        Row(
            pair.reference.id,
            speaker_mapping=mapping,
            timing="wall-clock" if pair.wall_clock else "audio",
            offset=None if pair.offset is None else float(pair.offset),
            notes=notes,
            findings=found,
            places=Places(stretches),
        )
        for pair, mapping, notes, found, stretches in zip(
            context.pairs,
            segments.mappings(),
            recording_notes(context),
            findings,
            worst,
            strict=True,
        )
    ]
    if options.details:
        for index, listed in enumerate(errors.listed):
            records = [
                {"kind": kind, "start": start, "end": end, "seconds": seconds}
                for kind, start, end, seconds in listed
            ]
            rows[index] = replace(rows[index], details=segments.details(index), errors=records)
    if options.pictures:
        from voxeval.metrics.diagnoses.pictures import timelines

        for index, picture in enumerate(timelines(context, errors)):
            rows[index] = replace(rows[index], picture=picture)
    return rows


def _timing(context: Context) -> list[Timing]:
    """A live log's best shift is always reported. Any other is only if the clock is wrong."""
    found = []
    for pair, shift in zip(context.pairs, best_shifts(context), strict=True):
        saved = shift.errors_before - shift.errors
        if pair.wall_clock or _is_wrong_clock(saved, shift.errors):
            found.append(
                Timing.of(pair.wall_clock, shift.seconds, saved, shift.errors, shift.total)
            )
        else:
            found.append(NO_DIAGNOSIS.timing)
    return found


def _is_wrong_clock(saved: Seconds, left: Seconds) -> bool:
    return saved > 0 and saved >= _WRONG_CLOCK * (saved + left)


def _findings(pair: Pair, causes: Causes, modes: FailureModes, speech: Seconds) -> Findings:
    if pair.hypothesis.is_empty and not pair.reference.is_empty:
        return Findings(causes, _without_costs(modes), speech, no_output=Undiagnosed(1, causes))
    if _is_wrong_clock(modes.timing.seconds, modes.timing.errors_at_best_shift):
        only_timing = replace(_without_costs(modes), timing=modes.timing)
        return Findings(
            causes, only_timing, speech, wrong_clock=Undiagnosed(1, causes, modes.timing)
        )
    return Findings(causes, modes, speech)


def _without_costs(modes: FailureModes) -> FailureModes:
    """Nothing is blamed, but DER inside and outside overlap must still add up to the whole."""
    parts = {"inside": modes.overlap.inside, "outside": modes.overlap.outside}
    return replace(NO_DIAGNOSIS, overlap=replace(NO_DIAGNOSIS.overlap, **parts))
