"""Recordings in, addable counts out. Exports the classes that stand in for pyannote.metrics'."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from voxeval.metrics.classes import (
        DiarizationCoverage,
        DiarizationErrorRate,
        DiarizationPurity,
        JaccardErrorRate,
        SegmentAccuracy,
    )

__all__ = [
    "DiarizationCoverage",
    "DiarizationErrorRate",
    "DiarizationPurity",
    "JaccardErrorRate",
    "SegmentAccuracy",
]


def __getattr__(name: str) -> object:
    # `survey` uses the overlay, and should not wait for pyannote.metrics.
    if name not in __all__:
        raise AttributeError(f"module 'voxeval.metrics' has no attribute {name!r}")
    return getattr(import_module("voxeval.metrics.classes"), name)
