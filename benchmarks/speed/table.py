"""The benchmark's rows: a measurement beside its baseline, its target and a check of its scores."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

Scores: TypeAlias = Mapping[str, float | None]
Differences: TypeAlias = list[str] | None  # None where there was nothing to compare

HEADER = (
    "| Work | voxeval | Against | Ratio | Target | Scores |\n| --- | --: | --- | --: | --- | --- |"
)


@dataclass(frozen=True)
class Row:
    work: str
    measured: str = ""
    against: str = ""
    ratio: str = ""
    target: str = ""
    differences: Differences = None

    def __str__(self) -> str:
        scores = "" if self.differences is None else "agree"
        if self.differences:
            scores = f"**FAILED**: {'; '.join(self.differences)}"
        cells = self.work, self.measured, self.against, self.ratio, self.target, scores
        return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def compare(scores: Scores, expected: Scores, tolerance: float = 1e-6) -> list[str]:
    """The expected scores that are absent or different. A NaN agrees with nothing."""
    return [
        f"{name} is {found}, not {value}"
        for name, value in expected.items()
        if (found := scores.get(name)) is None
        or value is None
        or not abs(found - value) <= tolerance
    ]


def speedup(
    work: str,
    seconds: float,
    peer: str,
    peer_seconds: float,
    differences: Differences = None,
    at_least: float | None = None,
) -> Row:
    ratio = peer_seconds / seconds
    said = f"{_number(ratio)}x faster" if ratio >= 1 else f"{_number(1 / ratio)}x slower"
    target = verdict(f"{at_least:g}x faster", ratio >= at_least) if at_least else ""
    return Row(work, amount(seconds), f"{peer}, {amount(peer_seconds)}", said, target, differences)


def cost(
    work: str,
    value: float,
    baseline: str,
    baseline_value: float,
    differences: Differences = None,
    at_most: float | None = None,
    unit: str = "s",
) -> Row:
    ratio = value / baseline_value
    target = verdict(f"at most {at_most:g}x", ratio <= at_most) if at_most else ""
    against = f"{baseline}, {amount(baseline_value, unit)}"
    return Row(work, amount(value, unit), against, f"{_number(ratio)}x", target, differences)


def size(work: str, megabytes: float, under: float | None = None) -> Row:
    if not megabytes:
        return Row(work, "not measured on this system")
    target = verdict(f"under {under:,} MB", megabytes < under) if under else ""
    return Row(work, amount(megabytes, "MB"), target=target)


def verdict(target: str, met: bool) -> str:
    return f"{target}: {'met' if met else '**missed**'}"


def amount(value: float, unit: str = "s") -> str:
    return f"{_number(value)} {unit}"


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}".rstrip(".")
