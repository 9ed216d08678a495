"""What metrics return: frozen counts that add up over recordings. Rates are derived from them."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from msgspec import Struct, structs
from pyannote.metrics.diarization import DiarizationErrorRate, DiarizationPurity, JaccardErrorRate

from voxeval.model.units import Floats, Seconds

_DER, _JER, _PURITY = DiarizationErrorRate(), JaccardErrorRate(), DiarizationPurity()


class Counts(Struct, frozen=True, gc=False):
    @classmethod
    def pool(cls, items: Sequence[Self]) -> "Counts":
        return cls(*map(sum, zip(*map(structs.astuple, items), strict=True)))

    @property
    def terms(self) -> tuple[float, float] | None:
        """The part and the whole, if the pooled value is the ratio of their sums."""
        return None

    @property
    def value(self) -> float | None:
        """None where a rate has nothing under it."""
        part, whole = self.terms or (0, 0)
        return part / whole if whole else None

    @property
    def size(self) -> float | None:
        """The value as means and gates see it."""
        return self.value

    def to_json(self) -> Any:
        return self.value


class Amount(Counts, frozen=True, gc=False):
    """A plain sum, such as a number of segments."""

    amount: float

    @property
    def value(self) -> float:
        return round(self.amount, 9)


class Ratio(Counts, frozen=True, gc=False):
    part: float
    whole: float

    @property
    def terms(self) -> tuple[float, float]:
        return self.part, self.whole


class Jaccard(Ratio, frozen=True, gc=False):
    @property
    def components(self) -> dict[str, float]:
        return {"speaker error": self.part, "speaker count": self.whole}

    @property
    def value(self) -> float | None:
        return _JER.compute_metric(self.components) if self.whole else None


class Purity(Ratio, frozen=True, gc=False):
    """Also coverage, which is purity with the two sides swapped."""

    @property
    def components(self) -> dict[str, float]:
        return {"correct": self.part, "total": self.whole}

    @property
    def value(self) -> float | None:
        return _PURITY.compute_metric(self.components) if self.whole else None


class Miscount(Counts, frozen=True, gc=False):
    """Signed for one recording. Over a corpus, too many must not cancel too few."""

    difference: int

    @classmethod
    def pool(cls, items: Sequence[Self]) -> Ratio:
        return Ratio(sum(abs(item.difference) for item in items), len(items))

    @property
    def terms(self) -> tuple[float, float]:
        return abs(self.difference), 1

    @property
    def value(self) -> int:
        return self.difference

    @property
    def size(self) -> int:
        return abs(self.difference)


class TimeErrors(Counts, frozen=True, gc=False):
    missed: Seconds
    false_alarm: Seconds
    confusion: Seconds
    total: Seconds

    @property
    def terms(self) -> tuple[float, float]:
        return self.missed + self.false_alarm + self.confusion, self.total

    @property
    def components(self) -> dict[str, float]:
        return {
            "missed detection": self.missed,
            "false alarm": self.false_alarm,
            "confusion": self.confusion,
            "correct": self.total - self.missed - self.confusion,
            "total": self.total,
        }

    @property
    def value(self) -> float | None:
        return _DER.compute_metric(self.components) if self.total else None

    def to_json(self) -> dict[str, Any]:
        return {"rate": self.value} | {k: round(v, 9) for k, v in structs.asdict(self).items()}


class WordErrors(Counts, frozen=True, gc=False):
    errors: int
    total: int

    @property
    def terms(self) -> tuple[float, float]:
        return self.errors, self.total

    def to_json(self) -> dict[str, Any]:
        return {"rate": self.value} | structs.asdict(self)


class WordEdits(WordErrors, frozen=True, gc=False):
    insertions: int
    deletions: int
    substitutions: int

    @classmethod
    def of(cls, errors: int, substitutions: int, reference: int, hypothesis: int) -> Self:
        """The two lengths settle how the other errors divide."""
        insertions = (errors - substitutions + hypothesis - reference) // 2
        return cls(
            errors, reference, insertions, errors - substitutions - insertions, substitutions
        )


class Samples(Counts, frozen=True, gc=False):
    """For figures that cannot be added up, and so keep every sample."""

    samples: Floats

    @classmethod
    def pool(cls, items: Sequence[Self]) -> Self:
        return cls(np.concatenate([item.samples for item in items]))


class Median(Samples, frozen=True, gc=False):
    @property
    def value(self) -> float | None:
        return float(np.median(self.samples)) if len(self.samples) else None


class Deviation(Samples, frozen=True, gc=False):
    @property
    def value(self) -> float | None:
        return float(np.std(self.samples)) if len(self.samples) else None


Scores = dict[str, Counts]  # one recording's counts, or a corpus's, by metric name


def size_of(counts: Counts | None) -> float | None:
    """None where a metric was not measured, too."""
    return None if counts is None else counts.size
