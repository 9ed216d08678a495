"""pyannote.metrics' classes with only `compute_components` replaced, so all else works as ever.

`collar` keeps pyannote's meaning here: the whole width, half on each side of a boundary.
"""

from typing import Any

from pyannote.core import Annotation, Timeline
from pyannote.metrics import diarization
from pyannote.metrics.base import BaseMetric

from voxeval.metrics.attribution import Attribution
from voxeval.metrics.overlay import Overlay
from voxeval.metrics.time import Scoring
from voxeval.model.recording import Pair, Recording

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
        return Scoring.optimal(overlay, self.collar / 2, self.skip_overlap).errors()[0].components


class JaccardErrorRate(diarization.JaccardErrorRate, _NoSpareOptions):
    def compute_components(  # type: ignore[override]
        self, reference: Annotation, hypothesis: Annotation, uem: Timeline | None = None
    ) -> Components:
        overlay = _overlay(reference, hypothesis, uem)
        return Scoring.optimal(overlay, self.collar / 2, self.skip_overlap).jaccard()[0].components


class DiarizationPurity(diarization.DiarizationPurity, _NoSpareOptions):
    def compute_components(  # type: ignore[override]
        self, reference: Annotation, hypothesis: Annotation, uem: Timeline | None = None
    ) -> Components:
        return Scoring.optimal(_overlay(reference, hypothesis, uem)).purity()[0].components


class DiarizationCoverage(diarization.DiarizationCoverage, _NoSpareOptions):
    def compute_components(  # type: ignore[override]
        self, reference: Annotation, hypothesis: Annotation, uem: Timeline | None = None
    ) -> Components:
        return Scoring.optimal(_overlay(reference, hypothesis, uem)).coverage()[0].components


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
        scores = Attribution(_overlay(reference, hypothesis, uem)).scores()[0]
        counts = {kind: scores[f"{kind}_segments"].value for kind in self.metric_components()[1:]}
        return {"total": scores["reference_segments"].value, **counts}

    def compute_metric(self, components: Components) -> float:
        return components["correct"] / components["total"] if components["total"] else 1.0


def _overlay(reference: Annotation, hypothesis: Annotation, uem: Timeline | None) -> Overlay:
    pair = Pair(
        Recording.from_annotation("reference", reference),
        Recording.from_annotation("hypothesis", hypothesis),
        None if uem is None else [(segment.start, segment.end) for segment in uem],
    )
    return Overlay([pair])
