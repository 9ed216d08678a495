"""pyannote.metrics' classes with only `compute_components` replaced, so all else works as ever.

`collar` keeps pyannote's meaning here: the whole width, half on each side of a boundary.
"""

from typing import Any

from pyannote.core import Annotation, Timeline
from pyannote.metrics import diarization
from pyannote.metrics.base import BaseMetric

from voxeval.metrics.core.attribution import Attribution
from voxeval.metrics.core.overlay import Overlay
from voxeval.metrics.core.scoring import Scoring
from voxeval.metrics.pyannote_bridge.stock import DOMINANCE, ERRORS, JACCARD
from voxeval.model.recording import Pair, Recording
from voxeval.model.units import Floats

Components = dict[str, float]


class _NoSpareOptions(BaseMetric):
    """Last in line for `__init__`, where pyannote would swallow a misspelt option."""

    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]


class DiarizationErrorRate(diarization.DiarizationErrorRate, _NoSpareOptions):
    def compute_components(  # type: ignore[override]
        self, reference: Annotation, hypothesis: Annotation, uem: Timeline | None = None
    ) -> Components:
        overlay = _overlay(reference, hypothesis, uem)
        parts = _named(
            ERRORS, Scoring.optimal(overlay, self.collar / 2, self.skip_overlap).errors()
        )
        return parts | {"correct": parts["total"] - parts["missed detection"] - parts["confusion"]}


class JaccardErrorRate(diarization.JaccardErrorRate, _NoSpareOptions):
    def compute_components(  # type: ignore[override]
        self, reference: Annotation, hypothesis: Annotation, uem: Timeline | None = None
    ) -> Components:
        overlay = _overlay(reference, hypothesis, uem)
        return _named(
            JACCARD, Scoring.optimal(overlay, self.collar / 2, self.skip_overlap).jaccard()
        )


class DiarizationPurity(diarization.DiarizationPurity, _NoSpareOptions):
    def compute_components(  # type: ignore[override]
        self, reference: Annotation, hypothesis: Annotation, uem: Timeline | None = None
    ) -> Components:
        return _named(DOMINANCE, Scoring.optimal(_overlay(reference, hypothesis, uem)).purity())


class DiarizationCoverage(diarization.DiarizationCoverage, _NoSpareOptions):
    def compute_components(  # type: ignore[override]
        self, reference: Annotation, hypothesis: Annotation, uem: Timeline | None = None
    ) -> Components:
        return _named(DOMINANCE, Scoring.optimal(_overlay(reference, hypothesis, uem)).coverage())


class SegmentAccuracy(_NoSpareOptions):
    """The share of reference segments that go to the right speaker. With none, it is 1."""

    @classmethod
    def metric_name(cls) -> str:
        return "segment accuracy"

    @classmethod
    def metric_components(cls) -> list[str]:
        return ["total", "correct", "confused", "missed"]

    def compute_components(  # type: ignore[override]
        self, reference: Annotation, hypothesis: Annotation, uem: Timeline | None = None
    ) -> dict[str, Any]:
        sums = Attribution(_overlay(reference, hypothesis, uem)).sums
        counts = {kind: int(sums[f"{kind}_segments"][0]) for kind in self.metric_components()[1:]}
        return {"total": int(sums["reference_segments"][0]), **counts}

    def compute_metric(self, components: Components) -> float:
        return components["correct"] / components["total"] if components["total"] else 1.0


def _named(keys: tuple[str, ...], counts: Floats) -> Components:
    return dict(zip(keys, counts[0].tolist(), strict=True))


def _overlay(reference: Annotation, hypothesis: Annotation, uem: Timeline | None) -> Overlay:
    pair = Pair(
        Recording.from_annotation("reference", reference),
        Recording.from_annotation("hypothesis", hypothesis),
        None if uem is None else [(segment.start, segment.end) for segment in uem],
    )
    return Overlay([pair])
