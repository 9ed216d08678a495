"""DER's errors, divided into seven causes. Each second has exactly one, so they add up to DER."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from msgspec import Struct, structs

from voxeval.metrics.core.overlay import Side, in_seconds
from voxeval.metrics.core.ranges import depth
from voxeval.metrics.diagnoses.failure_modes import Timing
from voxeval.metrics.diagnoses.stretches import ErrorMap
from voxeval.model.units import Ints, Seconds


class Causes(Struct, frozen=True, gc=False):
    """Seconds of error, with no collar.

    Attributes:
        missed_speech: Missed, while no cluster is active.
        missed_overlap: Missed, while some cluster is active.
        false_speech: False alarm, while nobody speaks.
        false_overlap: False alarm, while somebody speaks.
        extra_clusters: Confusion, by clusters that are mapped to nobody.
        missing_clusters: The confusion that is left, of speakers who have no cluster.
        swaps: The rest of the confusion.
    """

    missed_speech: Seconds
    missed_overlap: Seconds
    false_speech: Seconds
    false_overlap: Seconds
    extra_clusters: Seconds
    missing_clusters: Seconds
    swaps: Seconds

    @property
    def total(self) -> Seconds:
        return float(round(sum(structs.astuple(self)), 9))

    @classmethod
    def pool(cls, items: Sequence[Self]) -> Self:
        columns = zip(*map(structs.astuple, items), strict=True)
        return cls(*(round(sum(column), 9) for column in columns))


class Undiagnosed(Struct, frozen=True, omit_defaults=True, gc=False):
    """Recordings whose errors say nothing about the diarizer, and their part of the causes."""

    recordings: int
    causes: Causes
    timing: Timing | None = None  # of a wrong clock

    @classmethod
    def pool(cls, items: Sequence[Self]) -> Self:
        timings = [item.timing for item in items if item.timing]
        return cls(
            sum(item.recordings for item in items),
            Causes.pool([item.causes for item in items]),
            Timing.pool(timings) if timings else None,
        )


def causes(errors: ErrorMap) -> list[Causes]:
    """The causes of each recording's errors."""
    overlay, scoring = errors.overlay, errors.scoring
    missed, false_alarm, confusion = errors.errors.values()

    def unmapped(side: Side, link_owner: Ints) -> Ints:
        """In each interval, the scored ticks of the labels that have no partner."""
        is_alone = np.ones(len(side.names), bool)
        is_alone[link_owner[scoring.mapped]] = False
        turns = is_alone[side.speaker]
        return depth(side.fresh[turns], side.stop[turns], len(missed)) * scoring.weights

    extra = np.minimum(confusion, unmapped(overlay.hypothesis, overlay.overlaps.cluster))
    missing = np.minimum(confusion - extra, unmapped(overlay.reference, overlay.overlaps.speaker))
    unheard = missed * (overlay.hypothesis.active == 0)
    unspoken = false_alarm * (overlay.reference.active == 0)
    parts = unheard, missed - unheard, unspoken, false_alarm - unspoken
    ticks = (*parts, extra, missing, confusion - extra - missing)
    return list(
        map(Causes, *(in_seconds(np.add.reduceat(t, overlay.first_interval)) for t in ticks))
    )
