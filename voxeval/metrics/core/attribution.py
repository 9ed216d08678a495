"""VoxTerm's segment accuracy: is each reference segment given to the right speaker?

Turns count as written, with no merge and no collar.
"""

from functools import cached_property
from typing import Any

import numpy as np

from voxeval.metrics.core.mapping import best_mapping
from voxeval.metrics.core.overlay import SAME_TICK, TICKS, Overlay, maxima, totals
from voxeval.metrics.core.ranges import prefix_sums
from voxeval.model.units import Bools, Floats, Ints


class Attribution:
    """The verdict on every reference segment of an overlay."""

    def __init__(self, overlay: Overlay) -> None:
        self._overlay = overlay
        reference, hypothesis, overlaps = overlay.reference, overlay.hypothesis, overlay.overlaps
        sums = overlay.region_sums
        overlap = sums[overlaps.stop] - sums[overlaps.begin(reference.first, hypothesis.first)]
        shared = totals(overlaps.link, overlap, len(overlaps.speaker))
        self._mapped = best_mapping(overlay, shared * hypothesis.is_person[overlaps.cluster], sums)
        self._is_right = self._mapped[overlaps.link]  # by overlap
        self._speaker_of = np.full(len(hypothesis.names), -1)
        self._speaker_of[overlaps.cluster[self._mapped]] = overlaps.speaker[self._mapped]

        self.length = sums[reference.stop] - sums[reference.first]
        self.counted = self.length > 0
        self._overlap = maxima(overlaps.reference_turn, overlap, len(self.length))
        self._covered = self._overlap > 0
        self._cluster = self._judging_cluster(overlap)
        self.correct: Bools = np.append(self._speaker_of, -1)[self._cluster] == reference.speaker

    def _judging_cluster(self, overlap: Ints) -> Ints:
        """The cluster of the turn that overlaps each segment most, or -1."""
        hypothesis, overlaps = self._overlay.hypothesis, self._overlay.overlaps
        segment = overlaps.reference_turn
        tied = np.flatnonzero((overlap > 0) & (overlap >= self._overlap[segment] - SAME_TICK))
        segment, turn = segment[tied], overlaps.hypothesis_turn[tied]
        # A whole cover by the right speaker wins a tie; otherwise the earliest in the file does.
        wins = self._is_right[tied] & (overlap[tied] >= self.length[segment] - SAME_TICK)
        turns = len(hypothesis.speaker)
        rank = hypothesis.file_order[turn] - turns * wins
        best = np.full(len(self.length), turns)
        np.minimum.at(best, segment, rank)
        judges = rank == best[segment]
        cluster = np.full(len(self.length), -1)
        cluster[segment[judges]] = hypothesis.speaker[turn[judges]]
        return cluster

    @cached_property
    def sums(self) -> dict[str, Floats]:
        """Each recording's numbers of segments and seconds, under their metrics' names."""
        overlay = self._overlay
        reference, hypothesis, overlaps = overlay.reference, overlay.hypothesis, overlay.overlaps
        sums = overlay.region_sums
        heard = prefix_sums(overlay.region * (hypothesis.active > 0))
        silent = prefix_sums(overlay.region * (reference.active == 0))
        right = sums[overlaps.stop] - sums[overlaps.begin(reference.first, hypothesis.fresh)]
        predicted = sums[hypothesis.stop] - sums[hypothesis.first]
        recording = overlaps.recording[overlaps.link]
        ticks = {
            "reference": reference.sum_turns(self.length),
            "covered_ref": reference.sum_turns(heard[reference.stop] - heard[reference.first]),
            "correct_ref": totals(recording, right * self._is_right, len(overlay.pairs)),
            "false_alarm": hypothesis.sum_turns(silent[hypothesis.stop] - silent[hypothesis.first]),
            "predicted": hypothesis.sum_turns(predicted),
        }
        return {
            "reference_segments": reference.sum_turns(self.counted),
            "covered_segments": reference.sum_turns(self._covered),
            "correct_segments": reference.sum_turns(self.correct),
            "missed_segments": reference.sum_turns(self.counted & ~self._covered),
            "confused_segments": reference.sum_turns(self._covered & ~self.correct),
            "predicted_segments": hypothesis.sum_turns(predicted > 0),
            **{f"{kind}_seconds": own / TICKS for kind, own in ticks.items()},
        }

    def mappings(self) -> list[dict[str, str]]:
        """Each recording's mapping, from cluster to speaker."""
        reference, hypothesis = self._overlay.reference, self._overlay.hypothesis
        mappings: list[dict[str, str]] = [{} for _ in self._overlay.pairs]
        owners = hypothesis.speaker_recording.tolist(), self._speaker_of.tolist()
        for name, recording, speaker in zip(hypothesis.names, *owners, strict=True):
            if speaker >= 0:
                mappings[recording][name] = reference.names[speaker]
        return mappings

    def details(self, recording: int) -> list[dict[str, Any]]:
        overlay, reference = self._overlay, self._overlay.reference
        own = reference.turns_of(recording)
        turns = np.flatnonzero(self.counted[own]) + own.start
        turns = turns[np.lexsort((reference.stop[turns], reference.first[turns]))]
        clusters = self._cluster[turns]
        columns = (
            overlay.seconds_at(reference.first[turns]),
            overlay.seconds_at(reference.stop[turns]),
            reference.speaker[turns],
            clusters,
            np.append(self._speaker_of, -1)[clusters],
            self._overlap[turns] / TICKS,
        )
        return [
            {
                "index": index,
                "start": start,
                "end": end,
                "speaker": reference.names[speaker],
                "best_prediction": overlay.hypothesis.names[cluster] if cluster >= 0 else None,
                "mapped_prediction": reference.names[mapped] if mapped >= 0 else None,
                "overlap_seconds": overlap,
                "correct": mapped == speaker,
            }
            for index, (start, end, speaker, cluster, mapped, overlap) in enumerate(
                zip(*(column.tolist() for column in columns), strict=True)
            )
        ]
