"""Number what a config names: corpora, systems and groups. Any of them may name a person."""

from collections.abc import Sequence

from msgspec.structs import replace

from voxeval.model.privacy import stand_ins
from voxeval.runner.batch.plan import Plan
from voxeval.runner.study import Corpus, Study


def number_systems(plans: Sequence[Plan]) -> None:
    """In the configs' order, so that a system has one number in every corpus and every run."""
    names = stand_ins((name for plan in plans for name in plan.config.systems), "system")
    for plan in plans:
        plan.shown_names = names


def anonymized_study(plans: Sequence[Plan]) -> Study:
    return [_anonymized(plan, f"corpus_{number}") for number, plan in enumerate(plans, 1)]


def _anonymized(plan: Plan, title: str) -> Corpus:
    corpus, systems = plan.corpus, plan.shown_names
    groups: dict[str, str] = {}
    if (corpus.options.group_by or "").lower() != "speakers":
        named = [each.group for each in corpus.sessions] + [gate.group for gate in corpus.gates]
        groups = stand_ins(filter(None, named), "group")

    def renamed(name: str | None, names: dict[str, str]) -> str | None:
        return name and names.get(name, name)

    return replace(
        corpus,
        name=title,
        options=replace(corpus.options, anonymize=True),
        sessions=[replace(each, group=renamed(each.group, groups)) for each in corpus.sessions],
        systems={systems[name]: system for name, system in corpus.systems.items()},
        baseline=renamed(corpus.baseline, systems),
        gates=[
            replace(gate, group=renamed(gate.group, groups), system=renamed(gate.system, systems))
            for gate in corpus.gates
        ],
    )
