"""How counts become a value. Counts add up over recordings; values do not."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np
from msgspec import Struct

from voxeval.model.units import Floats

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class Formula(Struct, frozen=True):
    """The counts that a metric keeps, and the value that they give.

    Attributes:
        fields: The counts' names. Without any, the metric keeps samples, as a median must.
        value: From counts on the last axis to values, NaN where undefined. The same function
            gives a recording's value, a total, and every resample of an interval.
        shown: The counts that the JSON and the CSV show beside the rate.
        whole_numbers: The counts are integers.
        is_sum: The value is a plain sum, so it has no mean and no interval.
        of_one: The value of a single recording, if it is not given by `value`.
    """

    fields: tuple[str, ...]
    value: Callable[[Floats], Floats]
    shown: tuple[str, ...] = ()
    whole_numbers: bool = False
    is_sum: bool = False
    of_one: Callable[[Floats], Floats] | None = None


def counts(*columns: "ArrayLike") -> Floats:
    """A metric's result: a row for each recording, from a column for each field."""
    return np.column_stack([np.asarray(column, float) for column in columns])


def counts_by_row(found: Sequence[Sequence[float] | None], formula: Formula) -> Floats:
    """A metric's result, from a row for each recording. None means that it was not measured."""
    blank = [np.nan] * len(formula.fields)
    return np.array([blank if row is None else row for row in found], float)


def divided(part: Floats, whole: Floats) -> Floats:
    """NaN where the denominator is zero."""
    return part / np.where(whole > 0, whole, np.nan)


def _ratio(counts: Floats) -> Floats:
    return divided(counts[..., 0], counts[..., 1])


def _error_rate(counts: Floats) -> Floats:
    return divided(counts[..., :-1].sum(axis=-1), counts[..., -1])


def _sum(counts: Floats) -> Floats:
    return counts[..., 0].round(9)


def _median(samples: Floats) -> Floats:
    """`np.median` costs ten times as much on a short recording."""
    size, ordered = len(samples), np.sort(samples)
    return np.asarray((ordered[(size - 1) // 2] + ordered[size // 2]) / 2 if size else np.nan)


def _deviation(samples: Floats) -> Floats:
    if not len(samples):
        return np.asarray(np.nan)
    centred = samples - samples.sum() / len(samples)
    return np.asarray((centred.dot(centred) / len(samples)) ** 0.5)


def error_rate(*kinds: str) -> Formula:
    """Seconds of several kinds of error, over the total."""
    return Formula((*kinds, "total"), _error_rate, shown=(*kinds, "total"))


_EDITS = "errors", "total", "insertions", "deletions", "substitutions"

RATIO = Formula(("part", "whole"), _ratio)
NUMBER = Formula(("number",), _sum, whole_numbers=True, is_sum=True)
SECONDS = Formula(("seconds",), _sum, is_sum=True)
TIME_ERRORS = error_rate("missed", "false_alarm", "confusion")
WORD_ERRORS = Formula(_EDITS[:2], _ratio, shown=_EDITS[:2], whole_numbers=True)
WORD_EDITS = Formula(_EDITS, _ratio, shown=_EDITS, whole_numbers=True)
MEDIAN = Formula((), _median)
DEVIATION = Formula((), _deviation)
