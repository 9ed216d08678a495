"""Every metric's name and place. Views, gates and comparisons all work from these lists."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from voxeval.model.units import Seconds

TOLERANCES_MS = (10, 25, 50, 100)


@dataclass(frozen=True)
class Column:
    name: str  # in gates, comparisons, intervals and CSV headers
    title: str = ""
    table: str = ""  # the table that shows it; without one, only JSON and CSV do
    better: Literal["lower", "higher"] | None = None
    unit: Literal["%", "ms", "s", ""] = "%"
    key: tuple[str, ...] = ()  # its place in the JSON, if not under its name
    headline: bool = False  # shown on leaderboards
    is_sum: bool = False  # a plain sum, which has no mean

    @property
    def heading(self) -> str:
        return f"{self.title} ({self.unit})" if self.unit else self.title

    @property
    def path(self) -> tuple[str, ...]:
        return self.key or (self.name,)


def der_name(collar: Seconds) -> str:
    return f"der@{collar:.10g}"


def diarization_columns(collars: Iterable[Seconds]) -> list[Column]:
    def der(collar: Seconds) -> Column:
        name = der_name(collar)
        title = f"DER ±{collar:g}" if collar else "DER ±0"
        return Column(name, title, "Time", "lower", key=tuple(name.split("@")), headline=True)

    def words(name: str, title: str, headline: bool = True) -> Column:
        return Column(name, title, "Words", "lower", key=("words", name), headline=headline)

    return [
        *map(der, collars),
        Column("jer", "JER", "Time", "lower", headline=True),
        Column("purity", "Purity", "Time", "higher"),
        Column("coverage", "Coverage", "Time", "higher"),
        Column("speaker_count_error", "Count error", "Segments", "lower", unit=""),
        Column("segment_accuracy", "Segment accuracy", "Segments", "higher", headline=True),
        Column("segment_coverage", "Segment coverage", "Segments", "higher"),
        Column("duration_accuracy", "Duration accuracy", "Segments", "higher"),
        Column("reference_segments", "Segments", "Segments", unit="", is_sum=True),
        *(
            Column(f"{kind}_segments", unit="", is_sum=True)
            for kind in ("correct", "covered", "missed", "confused")
        ),
        *(
            Column(f"{kind}_seconds", unit="s", is_sum=True)
            for kind in ("reference", "covered_ref", "correct_ref")
        ),
        Column("false_alarm_seconds", "False alarm", "Segments", unit="s", is_sum=True),
        words("wer", "WER", headline=False),
        Column("word_coverage", "Word coverage", "Words", "higher", key=("words", "word_coverage")),
        words("wder", "WDER"),
        words("wder_near_change", "WDER near changes", headline=False),
        words("cpwer", "cpWER"),
        words("tcpwer", "tcpWER", headline=False),
    ]


WORD_METRICS = [column.name for column in diarization_columns([]) if column.path[0] == "words"]


def strictest_der(columns: Iterable[Column]) -> Column:
    """The DER with the smallest collar. It ranks systems, and tables show its three parts."""
    ders = [column for column in columns if column.path[0] == "der"]
    return min(ders, key=lambda column: float(column.path[-1]) if column.key else 0)


def alignment_columns() -> list[Column]:
    return [
        Column("der", "DER", "Time", "lower", headline=True),
        Column("der_remapped", "DER remapped", "Time", "lower", headline=True),
        Column("evaluation_ratio", "Rows aligned", "Time", "higher", headline=True),
        Column("segmentation_coverage", "Segm. coverage", "Time", "higher"),
        Column("segmentation_purity", "Segm. purity", "Time", "higher"),
        Column("gold_rows", unit="", is_sum=True),
        Column("aligned_rows", unit="", is_sum=True),
        *_boundary_columns("start"),
        *_boundary_columns("end"),
    ]


def _boundary_columns(edge: str) -> list[Column]:
    table, key = f"{edge.capitalize()} error", ("boundaries", edge)
    return [
        Column(f"{edge}_mean_ms", "Mean", table, "lower", "ms", (*key, "mean_ms")),
        Column(f"{edge}_median_ms", "Median", table, "lower", "ms", (*key, "median_ms")),
        Column(f"{edge}_std_ms", "St. dev.", table, "lower", "ms", (*key, "std_ms")),
        Column(f"{edge}_bias_ms", "Bias", table, None, "ms", (*key, "bias_ms")),
        *(
            Column(
                f"{edge}_within_{ms}", f"≤{ms}ms", table, "higher", key=(*key, "within", f"{ms}")
            )
            for ms in TOLERANCES_MS
        ),
    ]
