"""The seven ways in which diarizers fail, as addable counts. `diagnostics` measures them.

Every mode has `seconds`, its cost. The modes are different views of the same errors, so their
costs overlap; `overlap` alone divides all of DER's seconds, into inside and outside.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from msgspec import Struct, structs

from voxeval.model.units import Seconds

_LISTED = 10
_KINDS = ("missed", "false_alarm", "confusion")
_SYMPTOMS = "These are symptoms: voxeval does not hear the room."


class Spread(Struct, frozen=True, gc=False):
    """One person over several clusters, or one cluster over several people."""

    session_id: str
    name: str
    seconds: Seconds  # outside the main partner
    partners: list[tuple[str, Seconds]]  # most first
    total: Seconds

    def to_json(self, key: str) -> dict[str, Any]:
        shares = {name: seconds / self.total for name, seconds in self.partners}
        return {
            "session_id": self.session_id,
            key: self.name,
            "seconds": self.seconds,
            "shares": shares,
        }


class Sums(Struct, frozen=True, gc=False):
    """What adds up over recordings. All are seconds, except the counts at the end."""

    inside_missed: float
    inside_false_alarm: float
    inside_confusion: float
    inside_total: float
    outside_missed: float
    outside_false_alarm: float
    outside_confusion: float
    outside_total: float
    second_speech: float
    second_missed: float
    false_alarm_in_silence: float
    short_wrong: float
    extra_speech: float
    missing_speech: float
    short_segments: float
    short_correct: float
    long_segments: float
    long_correct: float
    extra_clusters: float
    missing_clusters: float


class Shift(Struct, frozen=True):
    """What moving a wall-clock log by a constant would do."""

    shift: Seconds  # to add to its times
    saved: Seconds
    errors: Seconds
    total: Seconds


class FailureModes(Struct, frozen=True):
    sums: Sums
    splits: list[Spread]
    merges: list[Spread]
    shifts: list[Shift] = []
    notes: list[str] = []

    @classmethod
    def pool(cls, items: Sequence[Self]) -> Self:
        columns = zip(*(structs.astuple(item.sums) for item in items), strict=True)
        return cls(
            Sums(*(round(sum(column), 9) for column in columns)),
            [spread for item in items for spread in item.splits],
            [spread for item in items for spread in item.merges],
            [shift for item in items for shift in item.shifts],
            list(dict.fromkeys(note for item in items for note in item.notes)),
        )

    def to_json(self) -> dict[str, dict[str, Any]]:
        sums = self.sums
        inside, outside = _errors(sums, "inside"), _errors(sums, "outside")
        short = _rate(sums.short_correct, sums.short_segments)
        long = _rate(sums.long_correct, sums.long_segments)
        is_worse = short is not None and (long is None or short < long)
        return {
            "overlap": {
                "seconds": round(sum(inside[kind] for kind in _KINDS), 9),
                "inside": inside,
                "outside": outside,
                "second_speakers_missed": _rate(sums.second_missed, sums.second_speech),
            },
            "backchannels": {
                "seconds": sums.short_wrong if is_worse else 0.0,
                "short_segments": int(sums.short_segments),
                "short_accuracy": short,
                "long_segments": int(sums.long_segments),
                "long_accuracy": long,
            },
            "split_speakers": _spreads(self.splits, "speaker"),
            "merged_speakers": _spreads(self.merges, "cluster") | {"pairs": _pairs(self.merges)},
            "acoustics": {
                "seconds": round(sums.false_alarm_in_silence + sums.outside_missed, 9),
                "false_alarm_in_silence": sums.false_alarm_in_silence,
                "missed_single_speaker": sums.outside_missed,
                "notes": self.notes,
                "caveat": _SYMPTOMS,
            },
            "timing": _timing(self.shifts),
            "cluster_drift": {
                "seconds": round(sums.extra_speech + sums.missing_speech, 9),
                "extra_clusters": int(sums.extra_clusters),
                "extra_seconds": sums.extra_speech,
                "missing_clusters": int(sums.missing_clusters),
                "missing_seconds": sums.missing_speech,
            },
        }


def _rate(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def _errors(sums: Sums, where: str) -> dict[str, Any]:
    parts = {key: getattr(sums, f"{where}_{key}") for key in (*_KINDS, "total")}
    return {"rate": _rate(sum(parts[kind] for kind in _KINDS), parts["total"])} | parts


def _spreads(spreads: list[Spread], key: str) -> dict[str, Any]:
    worst = sorted(spreads, key=lambda spread: -spread.seconds)[:_LISTED]
    return {
        "seconds": round(sum((spread.seconds for spread in spreads), 0.0), 9),
        "count": len(spreads),
        f"{key}s": [spread.to_json(key) for spread in worst],
    }


def _pairs(merges: list[Spread]) -> list[dict[str, Any]]:
    """The people who most often share a cluster."""
    shared: dict[tuple[str, ...], float] = defaultdict(float)
    for merge in merges:
        for name, seconds in merge.partners[1:]:
            shared[merge.session_id, *sorted([merge.partners[0][0], name])] += seconds
    worst = sorted(shared.items(), key=lambda item: -item[1])[:_LISTED]
    return [
        {"session_id": id, "speakers": names, "seconds": round(seconds, 9)}
        for (id, *names), seconds in worst
    ]


def _timing(shifts: list[Shift]) -> dict[str, Any]:
    """Over a corpus: each log at its own best shift, and the median of those."""
    return {
        "seconds": round(sum((shift.saved for shift in shifts), 0.0), 9),
        "wall_clock": bool(shifts),
        "best_shift": float(np.median([each.shift for each in shifts])) if shifts else None,
        "der_at_best_shift": _rate(sum(s.errors for s in shifts), sum(s.total for s in shifts)),
    }
