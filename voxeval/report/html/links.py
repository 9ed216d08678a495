"""Addresses in the page. They hold names and times, so they outlive a change of the corpus."""

from collections.abc import Iterable
from typing import Self
from urllib.parse import quote

from voxeval.model.units import Span
from voxeval.report.html.parts import Link
from voxeval.runner.results.leaderboard import Leaderboard
from voxeval.runner.results.report import Report


class Links:
    """One corpus's systems, and the addresses of all that the page shows of them.

    A lone corpus has no name here, nor has a lone report's system.
    """

    def __init__(self, systems: dict[str, Report], baseline: str = "", corpus: str = "") -> None:
        self.systems, self.baseline, self.corpus = systems, baseline, corpus
        pictured = {
            name: {row.session_id: index for index, row in enumerate(report.rows) if row.picture}
            for name, report in systems.items()
        }
        # For each system with pictures, the row of each recording. Stored reports have none.
        self.drawn = {name: rows for name, rows in pictured.items() if rows}

    @classmethod
    def of(cls, leaderboard: Leaderboard) -> list[Self]:
        several = len(leaderboard.experiments) > 1
        return [cls(e.systems, e.baseline, e.name * several) for e in leaderboard.experiments]

    def section(self, title: str) -> str:
        return self._address(section=title)

    def system(self, name: str) -> str:
        return self._address(system=name) if name in self.systems else ""

    def recording(self, id: str, system: str, span: Span | None = None, versus: str = "") -> str:
        if id not in self.drawn.get(system, ()):
            return ""
        rival = versus if versus in self.drawn and versus != system else ""
        mark = f"{span[0]:.3f},{span[1]:.3f}" if span else ""
        return self._address(recording=id, system=system, versus=rival, mark=mark)

    def recordings(self, ids: Iterable[str], system: str, versus: str = "") -> list[Link]:
        return [Link(id, self.recording(id, system, versus=versus)) for id in ids]

    def _address(self, **values: str) -> str:
        named = {"corpus": self.corpus, **values}.items()
        return "#" + "&".join(f"{k}={quote(v, ',', errors='replace')}" for k, v in named if v)
