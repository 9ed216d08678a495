"""DER, JER, purity and coverage, as pyannote.metrics defines them, from the overlay."""

from dataclasses import dataclass

import numpy as np

from voxeval.metrics.counts import Jaccard, Purity, TimeErrors
from voxeval.metrics.mapping import best_mapping
from voxeval.metrics.overlay import Overlay, Side, in_seconds, maxima, totals
from voxeval.metrics.ranges import prefix_sums
from voxeval.model.units import Bools, Floats, Ints, Seconds


@dataclass(frozen=True)
class Scoring:
    """An overlay under one set of weights, with a mapping. Lists have an item per recording."""

    overlay: Overlay
    skip_overlap: bool
    weights: Ints
    sums: Ints
    shared: Floats  # by link
    mapped: Bools  # by link

    @classmethod
    def optimal(
        cls, overlay: Overlay, collar: Seconds = 0.0, skip_overlap: bool = False
    ) -> "Scoring":
        weights = overlay.weights(collar, skip_overlap)
        sums = overlay.region_sums if weights is overlay.region else prefix_sums(weights)
        shared = overlay.meetings.shared(sums)
        return cls(
            overlay, skip_overlap, weights, sums, shared, best_mapping(overlay, shared, sums)
        )

    def errors(self) -> list[TimeErrors]:
        overlay = self.overlay
        speakers, clusters = overlay.reference.active, overlay.hypothesis.active
        total = overlay.total(self.weights, speakers)
        paired = overlay.total(self.weights, np.minimum(speakers, clusters))
        false_alarm = overlay.total(self.weights, clusters) - paired
        correct = totals(overlay.meetings.recording, self.shared * self.mapped, len(total))
        parts = total - paired, false_alarm, paired - correct, total
        return list(map(TimeErrors, *map(in_seconds, parts)))

    def jaccard(self) -> list[Jaccard]:
        reference, links = self.overlay.reference, self.overlay.meetings
        speech = reference.speech(self.sums)
        speaker, cluster = links.speaker[self.mapped], links.cluster[self.mapped]
        both = self.shared[self.mapped]
        either = speech[speaker] + self.overlay.hypothesis.speech(self.sums)[cluster] - both
        error = (speech > 0).astype(float)  # a speaker without a cluster is all wrong
        error[speaker] = (either - both) / either
        sums = reference.per_recording(error), reference.per_recording(speech > 0)
        return list(map(Jaccard, *(values.tolist() for values in sums)))

    def purity(self) -> list[Purity]:
        return self._dominance(self.overlay.hypothesis, self.overlay.meetings.cluster)

    def coverage(self) -> list[Purity]:
        return self._dominance(self.overlay.reference, self.overlay.meetings.speaker)

    def _dominance(self, side: Side, owner: Ints) -> list[Purity]:
        """How much of a side's speech goes to each label's largest partner."""
        largest = side.per_recording(maxima(owner, self.shared, len(side.names)))
        speech = side.per_recording(side.speech(self.sums))
        return list(map(Purity, in_seconds(largest), in_seconds(speech)))


def people(overlay: Overlay, side: Side) -> list[int]:
    """How many speak inside the region. Speech given to nobody is no speaker."""
    speaks = (side.speech(overlay.region_sums) > 0) & side.is_person
    counts: list[int] = side.per_recording(speaks).astype(int).tolist()
    return counts
