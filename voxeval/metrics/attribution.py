"""VoxTerm's segment accuracy: is each reference segment given to the right speaker?

Turns count as written, with no merge and no collar.
"""

from typing import Any

import numpy as np

from voxeval.metrics.counts import Amount, Ratio, Scores
from voxeval.metrics.mapping import best_mapping
from voxeval.metrics.overlay import SAME_TICK, TICKS, Overlay, in_seconds, maxima, totals
from voxeval.metrics.ranges import prefix_sums
from voxeval.model.units import Bools, Ints


class Attribution:
    """The verdict on every reference segment of an overlay."""

    def __init__(self, overlay: Overlay) -> None:
        self._overlay = overlay
        reference, hypothesis, meetings = overlay.reference, overlay.hypothesis, overlay.meetings
        sums = overlay.region_sums
        overlap = sums[meetings.stop] - sums[meetings.begin(reference.first, hypothesis.first)]
        shared = totals(meetings.link, overlap, len(meetings.speaker))
        self._mapped = best_mapping(overlay, shared * hypothesis.is_person[meetings.cluster])
        self._is_right = self._mapped[meetings.link]  # by meeting
        self._speaker_of = np.full(len(hypothesis.names), -1)
        self._speaker_of[meetings.cluster[self._mapped]] = meetings.speaker[self._mapped]

        self.length = sums[reference.stop] - sums[reference.first]
        self.counted = self.length > 0
        self._overlap = maxima(meetings.reference_turn, overlap, len(self.length))
        self._covered = self._overlap > 0
        self._cluster = self._judging_cluster(overlap)
        self.correct: Bools = np.append(self._speaker_of, -1)[self._cluster] == reference.speaker

    def _judging_cluster(self, overlap: Ints) -> Ints:
        """The cluster of the turn that overlaps each segment most, or -1."""
        hypothesis, meetings = self._overlay.hypothesis, self._overlay.meetings
        segment = meetings.reference_turn
        tied = np.flatnonzero((overlap > 0) & (overlap >= self._overlap[segment] - SAME_TICK))
        segment, turn = segment[tied], meetings.hypothesis_turn[tied]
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

    def scores(self) -> list[Scores]:
        overlay = self._overlay
        reference, hypothesis, meetings = overlay.reference, overlay.hypothesis, overlay.meetings
        sums = overlay.region_sums
        heard = prefix_sums(overlay.region * (hypothesis.active > 0))
        silent = prefix_sums(overlay.region * (reference.active == 0))
        right = sums[meetings.stop] - sums[meetings.begin(reference.first, hypothesis.fresh)]
        counts = (self.counted, self._covered, self.correct)
        ticks = (
            reference.sum_turns(self.length),
            reference.sum_turns(heard[reference.stop] - heard[reference.first]),
            totals(meetings.recording[meetings.link], right * self._is_right, len(overlay.pairs)),
            hypothesis.sum_turns(silent[hypothesis.stop] - silent[hypothesis.first]),
        )
        columns = [reference.sum_turns(flags).astype(int).tolist() for flags in counts]
        return list(map(_scores, *columns, *map(in_seconds, ticks)))

    def facts(self) -> list[dict[str, Any]]:
        """What a recording has that does not add up over a corpus."""
        reference, hypothesis = self._overlay.reference, self._overlay.hypothesis
        sums = self._overlay.region_sums
        length = sums[hypothesis.stop] - sums[hypothesis.first]
        mappings: list[dict[str, str]] = [{} for _ in self._overlay.pairs]
        owners = hypothesis.speaker_recording.tolist(), self._speaker_of.tolist()
        for name, recording, speaker in zip(hypothesis.names, *owners, strict=True):
            if speaker >= 0:
                mappings[recording][name] = reference.names[speaker]
        segments = hypothesis.sum_turns(length > 0).astype(int).tolist()
        seconds = in_seconds(hypothesis.sum_turns(length))
        return [
            {"predicted_segments": count, "predicted_seconds": total, "speaker_mapping": mapping}
            for count, total, mapping in zip(segments, seconds, mappings, strict=True)
        ]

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


def _scores(
    segments: int,
    covered: int,
    correct: int,
    seconds: float,
    covered_seconds: float,
    correct_seconds: float,
    false_alarm: float,
) -> Scores:
    return {
        "segment_accuracy": Ratio(correct, segments),
        "segment_coverage": Ratio(covered, segments),
        "duration_accuracy": Ratio(correct_seconds, seconds),
        "reference_segments": Amount(segments),
        "correct_segments": Amount(correct),
        "covered_segments": Amount(covered),
        "missed_segments": Amount(segments - covered),
        "confused_segments": Amount(covered - correct),
        "reference_seconds": Amount(seconds),
        "covered_ref_seconds": Amount(covered_seconds),
        "correct_ref_seconds": Amount(correct_seconds),
        "false_alarm_seconds": Amount(false_alarm),
    }
