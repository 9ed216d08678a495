"""Measure the failure modes on the overlay that gave the scores, with no collar."""

from dataclasses import replace
from itertools import groupby

import numpy as np

from voxeval.metrics.attribution import Attribution
from voxeval.metrics.failure_modes import FailureModes, Shift, Spread, Sums
from voxeval.metrics.overlay import SAME_TICK, TICKS, Overlay, Side, in_seconds, maxima, totals
from voxeval.metrics.ranges import prefix_sums
from voxeval.metrics.stretches import ErrorMap
from voxeval.metrics.time import Scoring
from voxeval.model.recording import Pair
from voxeval.model.units import Floats, Ints, Seconds

BACKCHANNEL: Seconds = 1.0  # turns shorter than this
LEAST_SHARE = 0.1  # a second partner with this share...
LEAST_SPREAD: Seconds = 1.0  # ...and this much speech makes a split or a merge
_SHIFT_SEARCH = ((2.0, 15), (0.4, 4), (0.05, 6))  # step, and steps to each side; coarse to fine
_TURNS_AT_ONCE = 50_000


def failure_modes(errors: ErrorMap, attribution: Attribution) -> list[FailureModes]:
    overlay, scoring = errors.overlay, errors.scoring
    reference = overlay.reference, overlay.meetings.speaker
    hypothesis = overlay.hypothesis, overlay.meetings.cluster
    columns = _by_overlap(errors) | _backchannels(overlay, attribution)
    columns["extra_speech"], columns["extra_clusters"] = _unmapped(scoring, *hypothesis)
    columns["missing_speech"], columns["missing_clusters"] = _unmapped(scoring, *reference)
    sums = map(Sums, *(columns[name].tolist() for name in Sums.__struct_fields__))
    shared = solo_time(overlay)
    splits = _spreads(overlay, shared, *reference, *hypothesis)
    merges = _spreads(overlay, shared, *hypothesis, *reference)
    shifts = [[_best_shift(p, scoring.skip_overlap)] if p.wall_clock else [] for p in overlay.pairs]
    return list(map(FailureModes, sums, splits, merges, shifts))


def solo_time(overlay: Overlay) -> Floats:
    """Each link's ticks with one person and one cluster active. Overlap would blur who is who."""
    solo = (overlay.reference.active == 1) & (overlay.hypothesis.active == 1)
    return overlay.meetings.shared(prefix_sums(overlay.region * solo))


def _by_overlap(errors: ErrorMap) -> dict[str, Floats]:
    overlay, weights = errors.overlay, errors.scoring.weights
    speakers = overlay.reference.active
    overlap = np.flatnonzero(speakers > 1)
    recording = overlay.recording_of(overlap)

    def inside(ticks: Ints) -> Floats:
        return totals(recording, ticks, len(overlay.pairs))

    second = (speakers[overlap] - 1) * weights[overlap]
    ticks = {
        "second_speech": inside(second),
        "second_missed": inside(np.minimum(errors.errors["missed"][overlap], second)),
        "false_alarm_in_silence": overlay.total(errors.errors["false_alarm"], speakers == 0),
    }
    for kind, part in (errors.errors | {"total": weights * speakers}).items():
        within = ticks[f"inside_{kind}"] = inside(part[overlap])
        ticks[f"outside_{kind}"] = np.add.reduceat(part, overlay.first_interval) - within
    return {name: column / TICKS for name, column in ticks.items()}


def _backchannels(overlay: Overlay, attribution: Attribution) -> dict[str, Floats]:
    turns, correct = overlay.reference, attribution.correct
    written = overlay.ticks[turns.stop] - overlay.ticks[turns.first]
    short = attribution.counted & (written < BACKCHANNEL * TICKS - SAME_TICK)
    long = attribution.counted & ~short
    return {
        "short_wrong": turns.sum_turns(attribution.length * (short & ~correct)) / TICKS,
        "short_segments": turns.sum_turns(short),
        "short_correct": turns.sum_turns(short & correct),
        "long_segments": turns.sum_turns(long),
        "long_correct": turns.sum_turns(long & correct),
    }


def _unmapped(scoring: Scoring, side: Side, link_owner: Ints) -> tuple[Floats, Floats]:
    """The seconds of speech, and the number, of those whom the mapping leaves without a partner."""
    speech = side.speech(scoring.sums) * side.is_person
    speech[link_owner[scoring.mapped]] = 0
    return side.per_recording(speech) / TICKS, side.per_recording(speech > 0)


def _spreads(
    overlay: Overlay, shared: Floats, side: Side, owner: Ints, other: Side, partner: Ints
) -> list[list[Spread]]:
    size = len(side.names)
    shared = shared * overlay.hypothesis.is_person[overlay.meetings.cluster]
    total = totals(owner, shared, size)
    large = (shared >= LEAST_SHARE * total[owner]) & (shared >= LEAST_SPREAD * TICKS)
    links = np.flatnonzero(large & (totals(owner, large, size) > 1)[owner])
    links = links[np.lexsort((-shared[links], owner[links]))]
    seconds, astray = in_seconds(total), in_seconds(total - maxima(owner, shared, size))
    found: list[list[Spread]] = [[] for _ in overlay.pairs]
    rows = zip(
        owner[links].tolist(), partner[links].tolist(), in_seconds(shared[links]), strict=True
    )
    for who, own in groupby(rows, lambda row: row[0]):
        index = side.speaker_recording[who]
        partners = [(other.names[name], held) for _, name, held in own]
        id = overlay.pairs[index].reference.id
        found[index].append(Spread(id, side.names[who], astray[who], partners, seconds[who]))
    return found


def _best_shift(pair: Pair, skip_overlap: bool) -> Shift:
    """Score the hypothesis again at other times. The reported score is never shifted."""
    log = pair.hypothesis
    at_once = 1 + _TURNS_AT_ONCE // (1 + len(log.starts) + len(pair.reference.starts))

    def errors_at(shifts: list[Seconds]) -> dict[Seconds, tuple[float, float]]:
        moved = [replace(log, starts=log.starts + s, ends=log.ends + s) for s in shifts]
        overlay = Overlay([replace(pair, hypothesis=hypothesis) for hypothesis in moved])
        errors = Scoring.optimal(overlay, skip_overlap=skip_overlap).errors()
        return {shift: each.terms for shift, each in zip(shifts, errors, strict=True)}

    tried: dict[Seconds, tuple[float, float]] = {}
    best = 0.0
    for step, steps in _SHIFT_SEARCH:
        shifts = [round(best + step * count, 2) for count in range(-steps, steps + 1)]
        for first in range(0, len(shifts), at_once):
            tried |= errors_at(shifts[first : first + at_once])
        best = min(tried, key=lambda shift: (round(tried[shift][0], 6), abs(shift)))
    return Shift(best, tried[0][0] - tried[best][0], *tried[best])
