"""Why a system fails, in sentences, and where, in tables."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from msgspec import to_builtins

from voxeval.metrics.alignment.places import RowRun
from voxeval.metrics.diagnoses.stretches import Stretch
from voxeval.metrics.row import Findings
from voxeval.model.errors import a_few
from voxeval.report.blocks import Block, Heading, Table, clock, plural

_Mode = dict[str, Any]


class Finding(NamedTuple):
    key: str
    title: str
    seconds: float
    sentence: str  # empty for a mode that costs nothing


def title_of(key: str) -> str:
    return key.replace("_", " ").capitalize()


def ranked(findings: Findings, private: bool = True) -> list[Finding]:
    """Every mode, costliest first. Only `private` sentences name people or quote notes."""
    found = []
    for key, mode in to_builtins(findings.failure_modes or {}).items():
        sentence = _SENTENCES[key](mode, private) if mode["seconds"] >= 0.05 else ""
        found.append(Finding(key, title_of(key), mode["seconds"], sentence))
    return sorted(found, key=lambda finding: -finding.seconds)


def costliest(findings: Findings, private: bool = True, limit: int = 3) -> list[str]:
    worst = ranked(findings, private)[:limit]
    return [f"{f.title} ({f.seconds:,.1f} s): {f.sentence}" for f in worst if f.sentence]


def _percent(rate: float | None) -> str:
    return "undefined" if rate is None else f"{rate:.1%}"


def _overlap(mode: _Mode, private: bool) -> str:
    return (
        f"DER is {_percent(mode['inside']['rate'])} where people talk at once and "
        f"{_percent(mode['outside']['rate'])} elsewhere; "
        f"{_percent(mode['second_speakers_missed'])} of second speakers' speech is missed."
    )


def _backchannels(mode: _Mode, private: bool) -> str:
    return (
        f"segment accuracy is {_percent(mode['short_accuracy'])} on turns under 1 s and "
        f"{_percent(mode['long_accuracy'])} on longer ones."
    )


def _shares(spread: _Mode, key: str) -> str:
    shares = a_few(f"{share:.0%} in {name}" for name, share in spread["shares"].items())
    return f"; most of all {spread[key]} in {spread['session_id']} ({shares})."


def _split(mode: _Mode, private: bool) -> str:
    example = _shares(mode["speakers"][0], "speaker") if private else "."
    return f"{plural(mode['count'], 'speaker')} spread over several clusters{example}"


def _merged(mode: _Mode, private: bool) -> str:
    pair = mode["pairs"][0]
    example = f"; most of all {' and '.join(pair['speakers'])} in {pair['session_id']}."
    return f"{plural(mode['count'], 'cluster')} holding several people{example if private else '.'}"


def _acoustics(mode: _Mode, private: bool) -> str:
    quotes = a_few((f'"{note}"' for note in mode["notes"]), 2)
    notes = f" Session notes: {quotes}." if private and quotes else ""
    return (
        f"{mode['false_alarm_in_silence']:,.1f} s of false alarm in silence and "
        f"{mode['missed_single_speaker']:,.1f} s of lone speech missed. {mode['caveat']}{notes}"
    )


def _timing(mode: _Mode, private: bool) -> str:
    return (
        f"with each wall-clock log at its own best shift (median {mode['best_shift']:+.2f} s),"
        f" DER on those would be {_percent(mode['der_at_best_shift'])}. No score here is shifted."
    )


def _drift(mode: _Mode, private: bool) -> str:
    parts = (
        f"{plural(count, f'{kind} cluster')} with {mode[f'{kind}_seconds']:,.1f} s of speech"
        for kind in ("extra", "missing")
        if (count := mode[f"{kind}_clusters"])
    )
    return " and ".join(parts) + "."


_SENTENCES: dict[str, Callable[[_Mode, bool], str]] = {
    "overlap": _overlap,
    "backchannels": _backchannels,
    "split_speakers": _split,
    "merged_speakers": _merged,
    "acoustics": _acoustics,
    "timing": _timing,
    "cluster_drift": _drift,
}
COSTS_TITLE = "What costs most"
PLACE_TITLES = {
    "worst_stretches": "Worst stretches",
    "worst_rows": "Worst rows",
    "drift": "Runs of drift",
}


def places(title: str, found: Sequence[Stretch | RowRun]) -> list[Block]:
    rows = [
        [p.session_id, clock(p.start), clock(p.end), f"{p.seconds:.1f}", describe(p)] for p in found
    ]
    headers = ["Recording", "From", "To", "Error s", "What"]
    return [Heading(title), Table(headers, rows, text_columns=(0, 4))] if rows else []


def describe(place: Stretch | RowRun) -> str:
    if isinstance(place, RowRun):
        by = "" if place.offset is None else f" by {abs(place.offset):.2f} s"
        rows = f"{place.rows} rows " if place.rows > 1 else ""
        return f"{rows}{place.kind}{by}, characters {place.characters}"
    speakers = a_few(place.speakers, 2)
    clusters = f"cluster{'s' * (len(place.clusters) > 1)} {a_few(place.clusters, 2)}"
    if place.kind == "confusion":
        return f"confusion: {speakers} given to {clusters}"
    return f"missed: {speakers}" if place.kind == "missed" else f"false alarm: {clusters}"
