"""Bars and intervals for the rows of a table. The rows of one chart share one scale."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from voxeval.report.html.parts import Chart, Mark

Amounts = Sequence[Mapping[str, float]]  # for each row, the amount of each kind


def stacks(rows: Amounts, legend: dict[str, str]) -> Chart:
    """Each row's amounts end to end. Negative ones go left from zero."""
    return stacks_of_each({"": rows}, legend)[""]


def stacks_of_each(systems: Mapping[str, Amounts], legend: dict[str, str]) -> dict[str, Chart]:
    """A chart for each system, all on one scale."""
    rows = [row for own in systems.values() for row in own]
    left = min((sum(v for v in row.values() if v < 0) for row in rows), default=0)
    right = max((sum(v for v in row.values() if v > 0) for row in rows), default=0)
    at = _scale([left, right])

    def marks(row: Mapping[str, float]) -> list[Mark]:
        found, low, high = [], 0.0, 0.0
        for kind, value in row.items():
            if value > 0:
                found.append(Mark(kind, at(high), at(high + value)))
                high += value
            elif value < 0:
                found.append(Mark(kind, at(low + value), at(low)))
                low += value
        return [*found, Mark("zero", at(0), at(0))] if left else found

    return {name: Chart(list(map(marks, own)), legend) for name, own in systems.items()}


def intervals(rows: Sequence[Sequence[float]], title: str) -> Chart | None:
    """Each row is empty, or a difference with its two bounds if it has any."""
    if not any(len(row) > 1 for row in rows):
        return None
    at = _scale([0, *(value for row in rows for value in row)], margin=0.04)

    def marks(row: Sequence[float]) -> list[Mark]:
        line = [Mark("interval", at(row[1]), at(row[2]))] if len(row) > 1 else []
        dot = [Mark("dot", at(row[0]), at(row[0]))] if row else []
        return [Mark("zero", at(0), at(0)), *line, *dot]

    return Chart(list(map(marks, rows)), {"dot": title})


def _scale(values: Iterable[float], margin: float = 0.0) -> Callable[[float], float]:
    low, *_, high = sorted(values)
    return lambda value: margin + (1 - 2 * margin) * (value - low) / (high - low or 1)
