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


class Gate(Struct, frozen=True):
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
    subject = f"{gate.metric} in {gate.group}" if gate.group else gate.metric
    facts = {key: value for key, value in structs.asdict(gate).items() if key != "system"}
    rows = [r for r in report.rows if (r.group == gate.group if gate.group else not r.separate)]
    unanswered = [row.id for row in rows if gate.metric in row.unanswered]
    pooled = (report.groups[gate.group] if gate.group else report.total).scores.get(gate.metric)
    problems = [f"the system gave nothing to measure on {a_few(unanswered)}"] if unanswered else []
    if not gate.each or size_of(pooled) is None:
        reason = f"{subject} is {_found(pooled, gate, column)}; it must be {demand}"
        passed = gate.allows(pooled) and not unanswered
        return Check(passed, "; ".join([reason, *problems]), facts | {"value": size_of(pooled)})
    # Where the reference has nothing to get wrong, such as changes in a monologue, nothing is.
    found = {row.id: row.scores[gate.metric] for row in rows if gate.metric in row.scores}
    failed = {
        id: own
        for id, own in found.items()
        if id not in unanswered and own.terms != (0, 0) and not gate.allows(own)
    }
    if failed:
        problems.append(a_few(f"{id} is {_found(own, gate, column)}" for id, own in failed.items()))
    reason = "; ".join([f"{subject} must be {demand} on each recording", *problems])
    return Check(not problems, reason, facts | {"failed_sessions": [*failed, *unanswered]})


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
                f"{_shown(gate.min or 0, column)}; it has {_found(accuracy, gate, column)}"
            )
    if all(row.facts["reference_speakers"] != _STRICT_MOST for row in rows):
        errors.append(f"at least one session with {_STRICT_MOST} speakers is needed")
    return errors


def _found(counts: Counts | None, gate: Gate, column: Column) -> str:
    if counts is None or counts.size is None:
        return "not measured" if counts is None else "undefined"
    shown = _shown(counts.size, column)
    limits = (_shown(limit, column) for limit in (gate.min, gate.max) if limit is not None)
    # A miss by less than the rounding would read as "is 5.00%; it must be at most 5.00%".
    return f"just outside {shown}" if shown in limits and not gate.allows(counts) else shown


def _shown(value: float, column: Column) -> str:
    return f"{value:.2%}" if column.unit == "%" else f"{value:.6g} {column.unit}".strip()
