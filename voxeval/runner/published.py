"""pyannote's published scores, and the check that a run may be set beside them."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from voxeval.model.errors import unknown

if TYPE_CHECKING:
    from voxeval.runner.result import Totals

# Counts that every diarization row carries for this check, whatever the run's own settings.
COMPARABLE_DER = "der with no collar and with overlap"
REFERENCE_SPEAKERS = "reference speakers"

_README_SYSTEMS = ("pyannote 3.1", "pyannote community-1", "pyannote precision-2")
_SPEECH_TOLERANCE = 1e-4


@cache
def _catalogue() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("published.toml").read_text("utf-8"))


def benchmark_names() -> list[str]:
    return list(_catalogue()["benchmarks"])


def benchmark(name: str) -> dict[str, Any]:
    """One benchmark's reference and scores, with rates as fractions."""
    sources, entry = _catalogue()["sources"], _catalogue()["benchmarks"].get(name.lower())
    if entry is None:
        raise unknown("benchmark", name, benchmark_names())
    systems = [
        {"name": system, "der": round(der / 100, 4), "decimals": 1, "source": sources["readme"]}
        for system, der in zip(_README_SYSTEMS, entry["readme"], strict=True)
    ]
    if "card" in entry:
        rates = {key: round(percent / 100, 4) for key, percent in entry["card"].items()}
        systems.insert(0, {"name": _README_SYSTEMS[0], **rates, "source": sources["card"]})
    reference = {key: entry.get(key) for key in ("title", "recordings", "speech", "speakers")}
    return {"benchmark": name.lower(), **reference, "systems": systems}


def compare(name: str, total: "Totals") -> dict[str, Any]:
    theirs, ours = benchmark(name), total.scores[COMPARABLE_DER].to_json()
    speakers = total.scores[REFERENCE_SPEAKERS].value
    known = theirs["recordings"] is not None
    reasons = [] if known else ["the published reference's size is not known, so it is unchecked"]
    if known and total.sessions != theirs["recordings"]:
        reasons.append(f"recordings: {total.sessions} here, {theirs['recordings']} published")
    if known and abs(ours["total"] / theirs["speech"] - 1) > _SPEECH_TOLERANCE:
        reasons.append(
            f"reference speech: {ours['total']:.2f} s here, {theirs['speech']:.2f} s published"
        )
    if theirs["speakers"] not in (None, speakers):
        reasons.append(
            f"speakers summed over recordings: {speakers} here, {theirs['speakers']} published"
        )
    return {
        "benchmark": theirs["benchmark"],
        "title": theirs["title"],
        "comparable": not reasons if known else None,
        "reasons": reasons,
        "der": ours["rate"],
        "systems": theirs["systems"],
    }
