"""DER, JER, purity and coverage, as pyannote.metrics defines them, from the overlay."""

import numpy as np
from msgspec import Struct

from voxeval.metrics.core.mapping import best_mapping
from voxeval.metrics.core.overlay import TICKS, Overlay, Side, maxima, totals
from voxeval.metrics.core.ranges import prefix_sums
from voxeval.model.units import Bools, Floats, Ints, Seconds


class Scoring(Struct, frozen=True):
    """An overlay under one set of weights, with a mapping. Counts have a row per recording."""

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
        shared = overlay.overlaps.shared(sums)
        return cls(
            overlay, skip_overlap, weights, sums, shared, best_mapping(overlay, shared, sums)
        )

    def errors(self) -> Floats:
        """Seconds of missed speech, false alarm and confusion, and of reference speech."""
        overlay = self.overlay
        speakers, clusters = overlay.reference.active, overlay.hypothesis.active
        total = overlay.total(self.weights, speakers)
        paired = overlay.total(self.weights, np.minimum(speakers, clusters))
        false_alarm = overlay.total(self.weights, clusters) - paired
        correct = totals(overlay.overlaps.recording, self.shared * self.mapped, len(total))
        parts = total - paired, false_alarm, paired - correct, total
        return np.column_stack(parts) / TICKS

    def jaccard(self) -> Floats:
        """The speakers' Jaccard errors summed, and the number of speakers."""
        reference, links = self.overlay.reference, self.overlay.overlaps
        speech = reference.speech(self.sums)
        speaker, cluster = links.speaker[self.mapped], links.cluster[self.mapped]
        both = self.shared[self.mapped]
        either = speech[speaker] + self.overlay.hypothesis.speech(self.sums)[cluster] - both
        error = (speech > 0).astype(float)  # a speaker without a cluster is all wrong
        error[speaker] = (either - both) / either
        sums = reference.per_recording(error), reference.per_recording(speech > 0)
        return np.column_stack(sums)

    def purity(self) -> Floats:
        return self._dominance(self.overlay.hypothesis, self.overlay.overlaps.cluster)

    def coverage(self) -> Floats:
        return self._dominance(self.overlay.reference, self.overlay.overlaps.speaker)

    def _dominance(self, side: Side, owner: Ints) -> Floats:
        """How much of a side's speech goes to each label's largest partner."""
        largest = side.per_recording(maxima(owner, self.shared, len(side.names)))
        speech = side.per_recording(side.speech(self.sums))
        return np.column_stack([largest, speech]) / TICKS
