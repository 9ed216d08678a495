"""Score speaker diarization and forced alignment, and see where the errors are."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from voxeval.converters.sources import load_annotations
    from voxeval.model.errors import InputError
    from voxeval.report.files import write_report
    from voxeval.runner.api import score_diarization, score_forced_alignment, score_manifest
    from voxeval.runner.batch import score_batch

__version__ = "0.1.0"
__all__ = [
    "InputError",
    "load_annotations",
    "score_batch",
    "score_diarization",
    "score_forced_alignment",
    "score_manifest",
    "write_report",
]

_HOMES = {
    "InputError": "model.errors",
    "load_annotations": "converters.sources",
    "score_batch": "runner.batch",
    "score_diarization": "runner.api",
    "score_forced_alignment": "runner.api",
    "score_manifest": "runner.api",
    "write_report": "report.files",
}


def __getattr__(name: str) -> object:
    # Importing pyannote.metrics takes a second, which `voxeval --help` should not pay.
    if name not in _HOMES:
        raise AttributeError(f"module 'voxeval' has no attribute {name!r}")
    return getattr(import_module(f"voxeval.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
