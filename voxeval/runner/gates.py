"""Limits that a system must meet, and the demands of VoxTerm's `--strict`."""

from collections.abc import Sequence

from msgspec import Struct, structs

from voxeval.metrics.columns import Column
from voxeval.metrics.counts import Counts, size_of
from voxeval.model.errors import InputError, a_few
from voxeval.runner.result import Check, Report, Row

_SLACK = 1e-12  # a score that is exactly at its limit meets it, whatever the last bit says
_STRICT_SESSIONS = 4
_STRICT_FEWEST, _STRICT_MOST = 3, 5


class Gate(Struct, frozen=True, forbid_unknown_fields=True):
    metric: str
    max: float | None = None
    min: float | None = None
    group: str | None = None
    each: bool = False
    system: str | None = None

    def allows(self, counts: Counts | None) -> bool:
        value = size_of(counts)
        if value is None:
            return False
        too_high = self.max is not None and value > self.max + _SLACK
        return not too_high and (self.min is None or value >= self.min - _SLACK)


def target_gate(target: float) -> Gate:
    if not 0 < target <= 1:
        raise InputError(f"the target must be above 0 and at most 1 (90% is 0.9), not {target:g}")
    return Gate("segment_accuracy", min=target)


def check(gate: Gate, report: Report, column: Column) -> Check:
    limits = {"at least": gate.min, "at most": gate.max}
    demand = " and ".join(f"{k} {_shown(v, column)}" for k, v in limits.items() if v is not None)
    scope = f" in {gate.group}" if gate.group else ""
    facts = {key: value for key, value in structs.asdict(gate).items() if key != "system"}
    if not gate.each:
        counts = (report.groups[gate.group] if gate.group else report.total).scores.get(gate.metric)
        reason = f"{gate.metric}{scope} is {_found(counts, column)}; it must be {demand}"
        return Check(gate.allows(counts), reason, facts | {"value": size_of(counts)})
    rows = [r for r in report.rows if (r.group == gate.group if gate.group else not r.separate)]
    found = {row.id: row.scores.get(gate.metric) for row in rows}
    # With nothing to get wrong, as near the speaker changes of a monologue, nothing is wrong.
    tested = {id: each for id, each in found.items() if each is None or each.terms != (0, 0)}
    failed = {id: each for id, each in (tested or found).items() if not gate.allows(each)}
    reason = f"{gate.metric} must be {demand} on each recording{scope}"
    if failed:
        reason += "; " + a_few(f"{id} is {_found(each, column)}" for id, each in failed.items())
    return Check(bool(found) and not failed, reason, facts | {"failed_sessions": list(failed)})


def strict_errors(rows: Sequence[Row], gate: Gate, column: Column) -> list[str]:
    errors = []
    if len(rows) < _STRICT_SESSIONS:
        errors.append(f"at least {_STRICT_SESSIONS} sessions are needed; there are {len(rows)}")
    for row in rows:
        speakers, accuracy = row.facts["reference_speakers"], row.scores[gate.metric]
        if not _STRICT_FEWEST <= speakers <= _STRICT_MOST:
            errors.append(
                f"{row.id} has {speakers} reference speakers; "
                f"each session needs {_STRICT_FEWEST} to {_STRICT_MOST}"
            )
        if speakers == _STRICT_MOST and not gate.allows(accuracy):
            errors.append(
                f"{row.id} has {_STRICT_MOST} speakers and must reach the target of "
                f"{_shown(gate.min or 0, column)}; it has {_found(accuracy, column)}"
            )
    if all(row.facts["reference_speakers"] != _STRICT_MOST for row in rows):
        errors.append(f"at least one session with {_STRICT_MOST} speakers is needed")
    return errors


def _found(counts: Counts | None, column: Column) -> str:
    if counts is None:
        return "not measured"
    return "undefined" if counts.size is None else _shown(counts.size, column)


def _shown(value: float, column: Column) -> str:
    return f"{value:.2%}" if column.unit == "%" else f"{value:.4g} {column.unit}".strip()
