"""Speaker changes: are the turns cut in the right places? Speakers' names play no part.

Source: the segmentation scores of Bredin, "pyannote.metrics", Interspeech 2017.
"""

from voxeval.metrics.context import Context, once
from voxeval.metrics.core.segmentation import matched_changes, pieces
from voxeval.metrics.families.retrieval import retrieval_metrics
from voxeval.metrics.metric import Metric, twin
from voxeval.model.options import Options
from voxeval.model.units import Floats, Seconds

TOLERANCE: Seconds = 0.5
_TABLE = "Speaker changes"


def metrics(options: Options) -> list[Metric]:
    stock = twin("changes", TOLERANCE)
    return [
        *retrieval_metrics("changes", _TABLE, _changes, stock, headline=True),
        _share_of_pieces("purity", column=0),
        _share_of_pieces("coverage", column=1),
    ]


def _share_of_pieces(kind: str, column: int) -> Metric:
    return Metric(
        f"changes_{kind}",
        lambda context: _pieces(context)[:, [column, 2]],
        kind.capitalize(),
        _TABLE,
        "higher",
        key=("changes", kind),
        stock=twin("segmentation", kind, TOLERANCE),
        coverage="speech_coverage",
        long_title=f"Changes {kind}",
    )


@once
def _changes(context: Context) -> Floats:
    return matched_changes(context.overlay, TOLERANCE)


@once
def _pieces(context: Context) -> Floats:
    return pieces(context.overlay, TOLERANCE)
