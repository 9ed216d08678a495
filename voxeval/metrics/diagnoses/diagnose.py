"""Measure the failure modes on the overlay that gave the scores, with no collar."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

import numpy as np
from msgspec import Struct

from voxeval.metrics.core.attribution import Attribution
from voxeval.metrics.core.overlay import SAME_TICK, TICKS, Overlay, Side, in_seconds, maxima, totals
from voxeval.metrics.core.ranges import prefix_sums
from voxeval.metrics.core.scoring import Scoring
from voxeval.metrics.diagnoses import failure_modes as modes
from voxeval.metrics.diagnoses.stretches import ErrorMap
from voxeval.model.units import Floats, Ints, Seconds

BACKCHANNEL: Seconds = 1.0  # turns shorter than this
LEAST_SHARE = 0.1  # a second partner with this share...
LEAST_SPREAD: Seconds = 1.0  # ...and this much speech makes a split or a merge


class _Spread(Struct, frozen=True, gc=False):
    """One person over several clusters, or one cluster over several people."""

    name: str
    seconds: Seconds  # outside the main partner
    partners: list[tuple[str, Seconds]]  # the largest first
    total: Seconds

    def shares(self) -> dict[str, float]:
        return {name: seconds / self.total for name, seconds in self.partners}


def failure_modes(
    errors: ErrorMap, attribution: Attribution, timing: list[modes.Timing]
) -> list[modes.FailureModes]:
    """The failure modes of each recording."""
    overlay, scoring = errors.overlay, errors.scoring
    reference = overlay.reference, overlay.overlaps.speaker
    hypothesis = overlay.hypothesis, overlay.overlaps.cluster
    ids, shared = [pair.reference.id for pair in overlay.pairs], solo_time(overlay)
    overlap = list(_overlap(errors))
    in_silence = overlay.total(errors.errors["false_alarm"], overlay.reference.active == 0)
    found = map(
        modes.FailureModes,
        overlap,
        _backchannels(scoring, attribution),
        map(_splits, ids, _spreads(overlay, shared, *reference, *hypothesis)),
        map(_merges, ids, _spreads(overlay, shared, *hypothesis, *reference)),
        map(modes.Acoustics.of, in_seconds(in_silence), (own.outside.missed for own in overlap)),
        timing,
        _drift(scoring),
    )
    return list(found)


def solo_time(overlay: Overlay) -> Floats:
    """Each link's ticks with one person and one cluster active. Overlap would blur who is who."""
    solo = (overlay.reference.active == 1) & (overlay.hypothesis.active == 1)
    return overlay.overlaps.shared(prefix_sums(overlay.region * solo))


def _overlap(errors: ErrorMap) -> Iterator[modes.Overlap]:
    overlay, weights = errors.overlay, errors.scoring.weights
    speakers = overlay.reference.active
    overlap = np.flatnonzero(speakers > 1)
    recording = overlay.recording_of(overlap)

    def summed(ticks: Ints) -> Floats:
        return totals(recording, ticks, len(overlay.pairs))

    parts = [*errors.errors.values(), weights * speakers]
    inside = np.array([summed(part[overlap]) for part in parts])
    outside = np.array([np.add.reduceat(part, overlay.first_interval) for part in parts]) - inside
    second = (speakers[overlap] - 1) * weights[overlap]
    second_missed = np.minimum(errors.errors["missed"][overlap], second)
    return map(
        modes.Overlap.of,
        map(modes.Errors.of, *map(in_seconds, inside)),
        map(modes.Errors.of, *map(in_seconds, outside)),
        in_seconds(summed(second)),
        in_seconds(summed(second_missed)),
    )


def _backchannels(scoring: Scoring, attribution: Attribution) -> Iterator[modes.Backchannels]:
    overlay = scoring.overlay
    turns, correct = overlay.reference, attribution.correct
    written = overlay.ticks[turns.stop] - overlay.ticks[turns.first]
    short = attribution.counted & (written < BACKCHANNEL * TICKS - SAME_TICK)
    long = attribution.counted & ~short
    kinds = short, short & correct, long, long & correct
    numbers = (turns.sum_turns(kind).astype(int).tolist() for kind in kinds)
    lost = turns.sum_turns(scoring.uncovered() * short)
    return map(modes.Backchannels.of, *numbers, in_seconds(lost))


def _drift(scoring: Scoring) -> Iterator[modes.ClusterDrift]:
    def unmapped(side: Side, link_owner: Ints) -> tuple[list[int], Floats]:
        """How many labels have no partner, and their ticks of speech."""
        speech = side.speech(scoring.sums) * side.is_person
        speech[link_owner[scoring.mapped]] = 0
        return side.per_recording(speech > 0).astype(int).tolist(), side.per_recording(speech)

    overlay = scoring.overlay
    extra, extra_ticks = unmapped(overlay.hypothesis, overlay.overlaps.cluster)
    missing, missing_ticks = unmapped(overlay.reference, overlay.overlaps.speaker)
    cost = in_seconds(extra_ticks + missing_ticks)
    return map(
        modes.ClusterDrift, cost, extra, in_seconds(extra_ticks), missing, in_seconds(missing_ticks)
    )


def _spreads(
    overlay: Overlay, shared: Floats, side: Side, owner: Ints, other: Side, partner: Ints
) -> list[list[_Spread]]:
    size = len(side.names)
    shared = shared * overlay.hypothesis.is_person[overlay.overlaps.cluster]
    total = totals(owner, shared, size)
    large = (shared >= LEAST_SHARE * total[owner]) & (shared >= LEAST_SPREAD * TICKS)
    links = np.flatnonzero(large & (totals(owner, large, size) > 1)[owner])
    links = links[np.lexsort((-shared[links], owner[links]))]
    seconds, astray = in_seconds(total), in_seconds(total - maxima(owner, shared, size))
    found: list[list[_Spread]] = [[] for _ in overlay.pairs]
    rows = zip(
        owner[links].tolist(), partner[links].tolist(), in_seconds(shared[links]), strict=True
    )
    for who, own in groupby(rows, lambda row: row[0]):
        partners = [(other.names[name], held) for _, name, held in own]
        spread = _Spread(side.names[who], astray[who], partners, seconds[who])
        found[side.speaker_recording[who]].append(spread)
    return found


def _splits(id: str, spreads: list[_Spread]) -> modes.SplitSpeakers:
    if not spreads:
        return modes.NO_DIAGNOSIS.split_speakers
    splits = [modes.Split(id, each.name, each.seconds, each.shares()) for each in spreads]
    seconds = round(sum(each.seconds for each in spreads), 9)
    return modes.SplitSpeakers(seconds, len(splits), modes.costliest(splits))


def _merges(id: str, spreads: list[_Spread]) -> modes.MergedSpeakers:
    if not spreads:
        return modes.NO_DIAGNOSIS.merged_speakers
    merges = [modes.Merge(id, each.name, each.seconds, each.shares()) for each in spreads]
    shared: dict[tuple[str, ...], Seconds] = defaultdict(float)
    for spread in spreads:
        for name, seconds in spread.partners[1:]:
            shared[tuple(sorted([spread.partners[0][0], name]))] += seconds
    pairs = (modes.ConfusedPair(id, list(names), round(s, 9)) for names, s in shared.items())
    cost = round(sum(each.seconds for each in spreads), 9)
    return modes.MergedSpeakers(cost, len(merges), modes.costliest(merges), modes.costliest(pairs))
