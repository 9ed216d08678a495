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
    ours: str = ""
    against: str = ""
    ratio: str = ""
    target: str = ""
    differences: Differences = None

    def __str__(self) -> str:
        scores = "" if self.differences is None else "agree"
        if self.differences:
            scores = f"**FAILED**: {'; '.join(self.differences)}"
        cells = self.work, self.ours, self.against, self.ratio, self.target, scores
        return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def compare(ours: Scores, expected: Scores, tolerance: float = 1e-6) -> list[str]:
    """The expected scores that ours lack or miss. A NaN agrees with nothing."""
    return [
        f"{name} is {found}, not {value}"
        for name, value in expected.items()
        if (found := ours.get(name)) is None or value is None or not abs(found - value) <= tolerance
    ]


def speedup(
    work: str,
    ours: float,
    peer: str,
    theirs: float,
    differences: Differences,
    at_least: float | None = None,
) -> Row:
    ratio = theirs / ours
    said = f"{_number(ratio)}x faster" if ratio >= 1 else f"{_number(1 / ratio)}x slower"
    target = verdict(f"{at_least:g}x faster", ratio >= at_least) if at_least else ""
    return Row(work, amount(ours), f"{peer}, {amount(theirs)}", said, target, differences)


def cost(
    work: str,
    ours: float,
    baseline: str,
    base: float,
    differences: Differences = None,
    at_most: float | None = None,
    unit: str = "s",
) -> Row:
    ratio = ours / base
    target = verdict(f"at most {at_most:g}x", ratio <= at_most) if at_most else ""
    against = f"{baseline}, {amount(base, unit)}"
    return Row(work, amount(ours, unit), against, f"{_number(ratio)}x", target, differences)


def missing(work: str, package: str) -> Row:
    return Row(work, against=f'{package} is not installed: `pip install -e ".[bench]"`')


def verdict(target: str, met: bool) -> str:
    return f"{target}: {'met' if met else '**missed**'}"


def amount(value: float, unit: str = "s") -> str:
    return f"{_number(value)} {unit}"


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}".rstrip(".")
