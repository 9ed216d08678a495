"""Precision, recall and F, for any family that looks for something."""

from collections.abc import Callable

import numpy as np
from msgspec.structs import replace

from voxeval.metrics.formulas import counts
from voxeval.metrics.metric import Compute, Metric
from voxeval.model.units import Floats


def retrieval_metrics(
    family: str, table: str, compute: Compute, stock: Compute, headline: bool = False
) -> list[Metric]:
    """The three metrics of a family.

    Args:
        compute, stock: Give three columns: what both sides have, the hypothesis, the reference.
        headline: F is the family's main figure. Precision or recall alone is easy to win.
    """

    def metric(key: str, title: str, share: Callable[[Floats], Floats]) -> Metric:
        return Metric(
            f"{family}_{key}",
            lambda context: share(np.asarray(compute(context))),
            title,
            table,
            "higher",
            key=(family, key),
            stock=lambda context: share(np.asarray(stock(context))),
            long_title=f"{family.capitalize()} {title if key == 'f' else key}",
        )

    precision = metric("precision", "Precision", lambda found: found[:, [0, 1]])
    recall = metric("recall", "Recall", lambda found: found[:, [0, 2]])
    f = metric("f", "F", lambda found: counts(2 * found[:, 0], found[:, 1] + found[:, 2]))
    return [
        replace(precision, coverage=recall.name, is_precision=True),
        recall,
        replace(f, headline=headline),
    ]
