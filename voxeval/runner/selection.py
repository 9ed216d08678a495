"""Which sessions are scored (`--only`), and in which groups (`--group-by`)."""

import re
from collections.abc import Callable
from fnmatch import fnmatchcase

from msgspec.structs import replace

from voxeval.converters.discovery import resolve
from voxeval.model.errors import InputError, a_few, quoted
from voxeval.model.notes import Note, counted
from voxeval.model.privacy import stand_ins
from voxeval.runner.study import Corpus, Session

_TABLE = re.compile(r"(.+\.(?:csv|tsv))(?::(.+))?", re.IGNORECASE)
_NO_GROUP = "other"


def choose(corpus: Corpus) -> None:
    """Keep the sessions that `only` names, and give them their groups."""
    only = corpus.options.only
    if only and only.lower() != "paired":
        _keep(corpus, [session for session in corpus.sessions if is_chosen(session, only)], only)
    if corpus.options.group_by:
        _group(corpus, corpus.options.group_by)


def keep_paired(corpus: Corpus) -> None:
    """`only = "paired"` has to wait until the systems' outputs are known."""
    if (corpus.options.only or "").lower() == "paired":
        # A failed command must still fail the run, so its session stays.
        outputs = [system.hypotheses.keys() | system.failed for system in corpus.systems.values()]
        paired = [each for each in corpus.sessions if all(each.id in own for own in outputs)]
        _keep(corpus, paired, "paired")


def hide_groups(corpus: Corpus) -> None:
    """In an anonymous run, number the groups that come from ids or from a table."""
    group_by = corpus.options.group_by or "speakers"
    if not corpus.options.anonymize or group_by.lower() == "speakers":
        return
    named = [each.group for each in corpus.sessions] + [gate.group for gate in corpus.gates]
    alias = stand_ins(sorted(filter(None, named), key=natural_order), "group")
    corpus.sessions = [replace(each, group=alias.get(each.group or "")) for each in corpus.sessions]
    corpus.gates = [replace(gate, group=alias.get(gate.group or "")) for gate in corpus.gates]


def natural_order(name: str) -> list[tuple[int, str]]:
    """Sorts `5-9` before `10+`."""
    parts = re.findall(r"([0-9]{1,18})|([^0-9]+)", name)
    return [(int(digits), "") if digits else (10**18, text) for digits, text in parts]


def check_uem(sessions: list[Session], name: str) -> None:
    if lacking := [session.id for session in sessions if session.uem is None]:
        raise InputError(
            f"{name}: has no span for {a_few(map(quoted, lacking))}; a UEM must list every "
            "reference recording, or else add --only uem"
        )


def is_chosen(session: Session, only: str | None) -> bool:
    """As far as that can be told without the systems' outputs."""
    if only is None or only.lower() == "paired":
        return True
    if only.lower() == "uem":
        return session.uem is not None
    return session.id == only or fnmatchcase(session.id, only)


def table_of(group_by: str) -> tuple[str, str | None] | None:
    """The path and the column, if groups come from a table."""
    table = _TABLE.fullmatch(group_by)
    return (table[1], table[2]) if table else None


def _keep(corpus: Corpus, kept: list[Session], only: str) -> None:
    if not kept:
        ids = a_few(quoted(session.id) for session in corpus.sessions)
        hint = "give a UEM that lists some" if only.lower() == "uem" else f"the reference has {ids}"
        raise InputError(f"--only {only} leaves no recording to score; {hint}")
    is_word = only.lower() in ("paired", "uem")
    rule = only.lower() if is_word else "GLOB"
    text = f"Only {len(kept)} of {len(corpus.sessions)} recordings are scored (--only {rule})"
    corpus.notes.append(Note(text, quote="" if is_word else only))
    corpus.left_out += len(corpus.sessions) - len(kept)
    corpus.sessions = kept


def _group(corpus: Corpus, group_by: str) -> None:
    rule = _speakers if group_by.lower() == "speakers" else _rule(corpus, group_by)
    found = list(map(rule, corpus.sessions))
    if not any(found):
        ids = a_few(quoted(session.id) for session in corpus.sessions)
        raise InputError(f"--group-by {group_by} gives no recording a group; the ids are {ids}")
    corpus.notes += counted(f"Recordings without a group, put in `{_NO_GROUP}`", found.count(""))
    names = [name or _NO_GROUP for name in found]
    corpus.sessions = [
        replace(session, group=name) for session, name in zip(corpus.sessions, names, strict=True)
    ]


def _speakers(session: Session) -> str:
    count = len(session.reference.as_reference().speakers)
    return "10+" if count >= 10 else "5-9" if count >= 5 else str(count)


def _rule(corpus: Corpus, group_by: str) -> Callable[[Session], str]:
    if table := table_of(group_by):
        corpus.inputs.append(resolve(table[0]))
        ids = {session.id for session in corpus.sessions}
        from voxeval.converters.formats import groups

        listed = groups.read(resolve(table[0]), table[1], ids, corpus.options)
        return lambda session: listed.get(session.id, "")
    try:
        pattern = re.compile(group_by)
    except re.error as error:
        raise InputError(f"--group-by {quoted(group_by)} is no valid regex ({error})") from None

    def matched(session: Session) -> str:
        found = pattern.search(session.id)
        return (found[min(pattern.groups, 1)] or "") if found else ""

    return matched
