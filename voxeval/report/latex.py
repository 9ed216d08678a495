"""A table for a paper, in the style of booktabs. Users' text stays text."""

from voxeval.report import score_tables, standings, summary
from voxeval.report.blocks import Table, printable
from voxeval.report.settings import settings_line
from voxeval.runner.results.leaderboard import Leaderboard
from voxeval.runner.results.report import Report

_ESCAPES = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        # Braces keep these from being read as an argument of the line break before them.
        **{character: f"{{{character}}}" for character in "[]*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        "≤": r"$\leq$",
        "†": r"$^\dagger$",
    }
)


def render(result: Report | Leaderboard) -> str:
    """The summary of several corpora, a corpus's systems, or one system's first table."""
    if isinstance(result, Report):
        blocks = score_tables.table(
            result, score_tables.table_names(result)[0], range(len(result.rows))
        )
        table = next(block for block in blocks if isinstance(block, Table))
        return _tabular(table, ["Rates are in percent.", settings_line(result)])
    if found := result.summary:
        return _tabular(summary.table(found), [found.metric.heading, *summary.remarks(found)])
    return "\n".join(
        _tabular(
            standings.headline_table(each, each.ranking()),
            [each.name, settings_line(each.systems[each.baseline])],
        )
        for each in result.experiments
    )


def _tabular(table: Table, remarks: list[str]) -> str:
    def line(cells: list[str], row: int = -1) -> str:
        texts = [printable(cell).translate(_ESCAPES) for cell in cells]
        texts = [rf"\textbf{{{t}}}" if (row, at) in table.bold else t for at, t in enumerate(texts)]
        return " & ".join(texts) + r" \\"

    columns = "".join("l" if at in table.text_columns else "r" for at in range(len(table.headers)))
    lines = [f"% {printable(remark)}" for remark in [r"Needs \usepackage{booktabs}.", *remarks]]
    lines += [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", line(table.headers), r"\midrule"]
    lines += [line(cells, row) for row, cells in enumerate(table.rows)]
    if table.footer:
        lines += [r"\midrule", *map(line, table.footer)]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])
