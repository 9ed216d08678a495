"""Where DER's errors are: in each interval, and merged into stretches that a person can replay."""

from functools import cached_property

import numpy as np
from msgspec import Struct

from voxeval.metrics.core.overlay import TICKS, Side, totals
from voxeval.metrics.core.ranges import depth, prefix_sums
from voxeval.metrics.core.scoring import Scoring
from voxeval.model.units import Ints, Seconds

JOIN_WITHIN: Seconds = 0.5


class Stretch(Struct, frozen=True):
    session_id: str
    kind: str  # missed, false_alarm or confusion
    start: Seconds
    end: Seconds
    seconds: Seconds  # of error, which is more than its length where several people are wrong
    speakers: list[str]  # whose speech was missed or given away, most first
    clusters: list[str]  # which were active wrongly


class ErrorMap:
    def __init__(self, scoring: Scoring) -> None:
        self.scoring, self.overlay = scoring, scoring.overlay
        overlaps = self.overlay.overlaps
        self._right = np.flatnonzero(scoring.mapped[overlaps.link])
        speakers, clusters = self.overlay.reference.active, self.overlay.hypothesis.active
        paired = np.minimum(speakers, clusters)
        correct = depth(overlaps.fresh[self._right], overlaps.stop[self._right], len(paired))
        # Each kind's ticks of error in each interval.
        self.errors: dict[str, Ints] = {
            "missed": (speakers - paired) * scoring.weights,
            "false_alarm": (clusters - paired) * scoring.weights,
            "confusion": (paired - correct) * scoring.weights,
        }

    def runs(self, kind: str, join_within: Seconds = 0.0) -> tuple[Ints, Ints, Ints]:
        """The runs of one kind of error, as first interval, stop interval and ticks of error."""
        wrong = np.flatnonzero(self.errors[kind] > 0)
        if not len(wrong):
            return wrong, wrong, wrong
        gaps = self.overlay.ticks[wrong[1:]] - self.overlay.ticks[wrong[:-1] + 1]
        opens = np.append(0, np.flatnonzero(gaps > join_within * TICKS) + 1)
        stops = np.append(wrong[opens[1:] - 1], wrong[-1]) + 1
        return wrong[opens], stops, np.add.reduceat(self.errors[kind][wrong], opens)

    def worst(self, limit: int, in_each: bool) -> list[list[Stretch]]:
        """The costliest stretches of the whole overlay, or `in_each` recording; by recording."""
        runs = [self.runs(kind, JOIN_WITHIN) for kind in self.errors]
        first, stop, ticks = (np.concatenate(column) for column in zip(*runs, strict=True))
        kinds = np.repeat(np.arange(len(runs)), [len(own[0]) for own in runs])
        least = 0 if in_each or len(ticks) <= limit else np.partition(ticks, -limit)[-limit]
        ranked = np.flatnonzero(ticks >= least)
        ranked = ranked[np.lexsort((first[ranked], -ticks[ranked]))][: None if in_each else limit]
        found: list[list[Stretch]] = [[] for _ in self.overlay.pairs]
        names = list(self.errors)
        for run, index in zip(ranked, self.overlay.recording_of(first[ranked]), strict=True):
            if len(found[index]) < limit:
                run_of = int(first[run]), int(stop[run])
                found[index].append(self._stretch(index, names[kinds[run]], *run_of))
        return found

    def _stretch(self, recording: int, kind: str, first: int, stop: int) -> Stretch:
        overlay, errors = self.overlay, self.errors[kind][first:stop]
        sums = prefix_sums(self.scoring.weights[first:stop] * (errors > 0))

        def ticks_within(starts: Ints, stops: Ints) -> Ints:
            return sums.take(stops - first, mode="clip") - sums.take(starts - first, mode="clip")

        overlaps = overlay.overlaps
        right = self._right[self._right_recording == recording]
        right_ticks = ticks_within(overlaps.fresh[right], overlaps.stop[right])

        def at_fault(side: Side, link_owner: Ints) -> list[str]:
            turns, size = side.turns_of(recording), len(side.names)
            spoken = ticks_within(side.fresh[turns], side.stop[turns])
            wrong = totals(side.speaker[turns], spoken, size)
            wrong -= totals(link_owner[overlaps.link[right]], right_ticks, size)
            who = np.flatnonzero(wrong > 0)
            return [side.names[speaker] for speaker in who[np.argsort(-wrong[who], kind="stable")]]

        start, end = overlay.seconds_at(np.array([first, stop])).tolist()
        return Stretch(
            overlay.pairs[recording].reference.id,
            kind,
            start,
            end,
            int(errors.sum()) / TICKS,
            [] if kind == "false_alarm" else at_fault(overlay.reference, overlaps.speaker),
            [] if kind == "missed" else at_fault(overlay.hypothesis, overlaps.cluster),
        )

    @cached_property
    def _right_recording(self) -> Ints:
        overlaps = self.overlay.overlaps
        return overlaps.recording[overlaps.link[self._right]]

    @cached_property
    def listed(self) -> list[list[tuple[str, Seconds, Seconds, Seconds]]]:
        """Every error of each recording as (kind, start, end, seconds). They add up to DER's."""
        found: list[list[tuple[str, Seconds, Seconds, Seconds]]] = [[] for _ in self.overlay.pairs]
        for kind in self.errors:
            first, stop, ticks = self.runs(kind)
            times = self.overlay.seconds_at(first), self.overlay.seconds_at(stop), ticks / TICKS
            columns = (column.tolist() for column in (self.overlay.recording_of(first), *times))
            for index, start, end, seconds in zip(*columns, strict=True):
                found[index].append((kind, start, end, seconds))
        return [sorted(own, key=lambda error: error[1]) for own in found]
