"""What the HTML report draws for one recording, as plain lists. Times are to the hundredth."""

from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np

from voxeval.metrics.context import Context
from voxeval.metrics.core.overlay import TICKS, Overlay, Side
from voxeval.metrics.diagnoses.spreads import solo_time
from voxeval.metrics.diagnoses.stretches import ErrorMap
from voxeval.metrics.words.family import alignments
from voxeval.model.units import Floats

if TYPE_CHECKING:
    from voxeval.metrics.words.pairing import WordAlignment

Picture = dict[str, Any]


def timelines(context: Context, errors: ErrorMap) -> list[Picture]:
    overlay, links = errors.overlay, errors.overlay.overlaps
    reference, hypothesis = overlay.reference, overlay.hypothesis
    mapped, solo = errors.scoring.mapped, solo_time(overlay) / TICKS
    speaker_of = dict(
        zip(links.cluster[mapped].tolist(), links.speaker[mapped].tolist(), strict=True)
    )
    pictures = []
    for index, listed in enumerate(errors.listed):
        speaker_zero, cluster_zero = int(reference.offsets[index]), int(hypothesis.offsets[index])
        clusters = _lanes(overlay, hypothesis, index)
        for cluster, lane in enumerate(clusters, cluster_zero):
            lane["speaker"] = speaker_of[cluster] - speaker_zero if cluster in speaker_of else None
        own = np.flatnonzero((links.recording == index) & (solo > 0))
        cells = links.speaker[own] - speaker_zero, links.cluster[own] - cluster_zero, solo[own]
        spans = {kind: [e[1:3] for e in listed if e[0] == kind] for kind in errors.errors}
        pictures.append(
            {
                "speakers": _lanes(overlay, reference, index),
                "clusters": clusters,
                "errors": {kind: _flat(np.array(found)) for kind, found in spans.items()},
                "scored": _flat(np.array(overlay.region_spans(index))),
                "confusion": np.column_stack(cells).round(2).tolist(),
            }
        )
        if (words := alignments(context)[index]) and not context.options.anonymize:
            pictures[-1]["transcript"] = transcript(words)
    return pictures


def _lanes(overlay: Overlay, side: Side, recording: int) -> list[Picture]:
    turns = side.turns_of(recording)
    spans = overlay.seconds_at(np.column_stack([side.first[turns], side.stop[turns]]))
    return [
        {"name": side.names[speaker], "spans": _flat(spans[side.speaker[turns] == speaker])}
        for speaker in range(side.offsets[recording], side.offsets[recording + 1])
    ]


def _flat(spans: Floats) -> list[float]:
    """start, end, start, end, ..."""
    times: list[float] = spans.ravel().round(2).tolist()
    return times


def transcript(words: "WordAlignment") -> list[Picture]:
    """The reference's words by turn, in runs of [text, whom they were wrongly given to or None]."""
    reference, hypothesis = words.reference, words.hypothesis
    names = [
        reference.names[words.speaker_of[cluster]] if cluster in words.speaker_of else name
        for cluster, name in enumerate(hypothesis.names)
    ]
    wrong = words.wrong_speaker
    clusters = hypothesis.speaker[words.hypothesis_index[wrong]].tolist()
    given_to = dict(
        zip(words.reference_index[wrong].tolist(), (names[c] for c in clusters), strict=True)
    )
    speakers, codes = reference.speaker.tolist(), reference.codes.tolist()
    turns = []
    for speaker, group in groupby(range(len(codes)), speakers.__getitem__):
        tokens = list(group)
        runs = [
            [" ".join(words.vocabulary[codes[token]] for token in run), name]
            for name, run in groupby(tokens, given_to.get)
        ]
        start, end = _flat(np.array([reference.starts[tokens[0]], reference.ends[tokens].max()]))
        name = reference.names[speaker]
        turns.append({"start": start, "end": end, "speaker": name, "runs": runs})
    return turns
