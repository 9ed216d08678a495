"""What a page opens with: whether the gates were met, and where its sections are."""

from collections.abc import Iterable, Sequence

from voxeval.report.blocks import Heading
from voxeval.report.html.links import Links
from voxeval.report.html.parts import Anchor, Link, Outcome, Part
from voxeval.runner.results.report import Check


def outcome(checks: Iterable[tuple[Links, str, Check]], errors: Sequence[str] = ()) -> list[Part]:
    """From each check with its corpus and system, and from failures that belong to no gate."""
    found = Outcome([(error, []) for error in errors], [])
    for links, system, check in checks:
        text = ": ".join(filter(None, [links.corpus, system, check.reason]))
        if check.passed:
            found.passes.append(text)
        else:
            versus = "" if check.max_regression is None else links.baseline
            ids = check.failed_sessions or []
            found.failures.append((text, links.recordings(ids, system, versus)))
    return [found] if found.failures or found.passes else []


def indexed(parts: Iterable[Part], links: Links) -> tuple[list[Part], list[Link]]:
    """The parts with an anchor before each section, and a link to each."""
    anchored: list[Part] = []
    sections = []
    for part in parts:
        if isinstance(part, Heading) and part.level == 2:
            title = part.text.partition(", ")[0]  # the rest is a unit or a count
            sections.append(Link(title, links.section(title)))
            anchored.append(Anchor(sections[-1].address))
        anchored.append(part)
    return anchored, sections
