"""Recordings in, addable counts out. Exports the classes that stand in for pyannote.metrics'."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from voxeval.metrics.pyannote_bridge.classes import (
        DetectionErrorRate,
        DetectionPrecisionRecallFMeasure,
        DiarizationCoverage,
        DiarizationErrorRate,
        DiarizationPurity,
        IdentificationErrorRate,
        JaccardErrorRate,
        OverlapPrecisionRecallFMeasure,
        SegmentAccuracy,
        SegmentationCoverage,
        SegmentationPrecision,
        SegmentationPurity,
        SegmentationRecall,
    )

__all__ = [
    "DetectionErrorRate",
    "DetectionPrecisionRecallFMeasure",
    "DiarizationCoverage",
    "DiarizationErrorRate",
    "DiarizationPurity",
    "IdentificationErrorRate",
    "JaccardErrorRate",
    "OverlapPrecisionRecallFMeasure",
    "SegmentAccuracy",
    "SegmentationCoverage",
    "SegmentationPrecision",
    "SegmentationPurity",
    "SegmentationRecall",
]


def __getattr__(name: str) -> object:
    # A default run never imports pyannote.metrics, which takes longer than the scoring.
    if name not in __all__:
        raise AttributeError(f"module 'voxeval.metrics' has no attribute {name!r}")
    return getattr(import_module("voxeval.metrics.pyannote_bridge.classes"), name)


def __dir__() -> list[str]:
    return list(__all__)
