"""A config checked and made ready: its corpus with the references read, but no output yet."""

import glob
import re
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from voxeval.converters.loading import Loaded
from voxeval.metrics.registry import find_metric, metrics_for
from voxeval.model.errors import InputError, located, quoted, unknown
from voxeval.model.options import ALIGNMENT, Options, flags_of, make_options
from voxeval.model.user_code import is_code, search_in
from voxeval.runner import gates, published, selection
from voxeval.runner.batch.config import NAME, SESSION, Config, SystemEntry, read_config
from voxeval.runner.batch.sessions import read_sessions
from voxeval.runner.ranking import ranking_metric
from voxeval.runner.study import Corpus, Session


class Plan:
    """`sessions` are all that the config has; the corpus keeps those that are scored."""

    def __init__(self, path: Path, config: Config, corpus: Corpus) -> None:
        self.path, self.config, self.corpus = path, config, corpus
        self.references: Loaded = read_sessions(config, corpus)
        self.sessions: list[Session] = corpus.sessions


def make_plan(path: Path, views: dict[str, Any], may_import: bool) -> Plan:
    config, inputs = read_config(path)
    with located(path):
        options = _options(config, views)
        if named := [code for code in (options.normalize, *options.metrics) if is_code(code)]:
            if not may_import:
                raise InputError(
                    f"names code to import ({quoted(named[0])}); add --run to allow it"
                )
            search_in(path.absolute().parent)
        config.systems = _with_sweeps(config.systems)
        if not config.systems:
            raise InputError("names no system; add a [systems.NAME] table with its `hypothesis`")
        baseline = config.baseline or next(iter(config.systems))
        corpus = Corpus(config.name or path.stem, options, gates=list(config.gates), inputs=inputs)
        corpus.baseline, corpus.metric, corpus.published = baseline, config.metric, config.published
        plan = Plan(path, config, corpus)
        selection.choose(corpus)
    return plan


def check_plan(plan: Plan) -> None:
    """Refuse now what would otherwise be found only after the commands have run."""
    corpus, systems = plan.corpus, plan.config.systems
    if all(session.separate for session in corpus.sessions):
        raise InputError(
            "has nothing to total; add a [corpus], or a session that is not `separate`"
        )
    if corpus.baseline not in systems:
        raise unknown("baseline", str(corpus.baseline), systems)
    if corpus.published:
        published.benchmark(corpus.published)
    metrics = metrics_for(corpus.options)
    ranking_metric(metrics, corpus.metric)
    groups = {s.group for s in [*plan.sessions, *corpus.sessions] if s.group}
    for number, gate in enumerate(corpus.gates, 1):
        with located("gate", number):
            gates.validate(gate, find_metric(metrics, gate.metric or corpus.metric))
            if gate.group is not None and gate.group not in groups:
                raise unknown("group", gate.group, sorted(groups))
            if gate.system is not None and gate.system not in systems:
                raise unknown("system", gate.system, systems)
            compared = [name for name in systems if gate.system in (None, name)]
            if gate.max_regression is not None and compared == [corpus.baseline]:
                raise InputError("`max_regression` needs a system besides the baseline")


def _options(config: Config, views: dict[str, Any]) -> Options:
    misplaced = config.options.keys() - flags_of(config.task).keys()
    if config.task == ALIGNMENT:
        tables = [config.corpus, *config.sessions.values()]
        misplaced |= {"uem" for table in tables if table and table.uem is not None}
        misplaced |= {"published"} if config.published else set()
    if misplaced:
        raise InputError(f"`{min(misplaced)}` does not apply to the task {config.task}; remove it")
    return make_options(config.task, **config.options, **views)


def _with_sweeps(entries: dict[str, SystemEntry]) -> dict[str, SystemEntry]:
    """A `hypothesis` with `{name}` in it makes one system for each match."""
    systems = {name: entry for name, entry in entries.items() if NAME not in entry.hypothesis}
    order: list[str] = []
    for table, entry in entries.items():
        if NAME not in entry.hypothesis:
            order.append(table)
            continue
        with located(f"[systems.{table}]"):
            if entry.command:
                raise InputError(f"{NAME} finds outputs that exist, so it cannot have a `command`")
            for name in _matching_names(entry.hypothesis):
                own = replace(entry, hypothesis=entry.hypothesis.replace(NAME, name))
                if systems.setdefault(name, own).hypothesis != own.hypothesis:
                    raise InputError(f"finds {quoted(name)}, which is already a system's name")
                order.append(name)
    return {name: systems[name] for name in order}


def _matching_names(pattern: str) -> list[str]:
    """What `{name}` can stand for, so that the pattern names something that exists."""
    pieces = re.split(r"(\{name\}|\{session\}|\*+)", pattern)
    rules = {NAME: r"([^/\\]+)", SESSION: ".+", "*": ".*", "**": ".*"}
    wildcards = "".join(
        "*" if piece in (NAME, SESSION) else piece if piece in rules else glob.escape(piece)
        for piece in pieces
    )
    names = re.compile("".join(rules.get(piece) or re.escape(piece) for piece in pieces))
    matches = map(names.fullmatch, glob.glob(wildcards, recursive=True))  # noqa: PTH207
    found = {match[1] for match in matches if match and len(set(match.groups())) == 1}
    if not found:
        raise InputError(f"nothing matches {pattern}")
    return sorted(found, key=selection.natural_order)
