"""The documents of `survey` and `published`."""

from typing import Any

from voxeval.report.blocks import Block, Bullets, Heading, Paragraph, Table, number, plural


def survey(rows: list[dict[str, Any]]) -> list[Block]:
    headers = ["Recording", "Speakers", "Changes", "Minutes", "Segments", "Unscored", "Overlap %"]
    cells = [
        [
            *(str(row[key]) for key in ("session_id", "speakers", "speaker_changes")),
            f"{row['minutes']:.1f}",
            *(str(row[key]) for key in ("segments", "unscored_segments")),
            number(row["overlap_share"]),
        ]
        for row in rows
    ]
    return [Heading(f"Survey: {plural(len(rows), 'recording')}", 1), Table(headers, cells)]


def published(benchmarks: list[dict[str, Any]]) -> list[Block]:
    systems = max((each["systems"] for each in benchmarks), key=len)
    sources = list(dict.fromkeys(system["source"] for system in systems))
    keys = [(system["name"], system["source"]) for system in systems]
    headers = [f"{name.split()[-1]} [{sources.index(source) + 1}]" for name, source in keys]
    rows = []
    for each in benchmarks:
        own = {(system["name"], system["source"]): system for system in each["systems"]}
        size = str(each["recordings"] or "-")
        rows.append(
            [
                each["benchmark"],
                each["title"],
                size,
                *(_as_printed(own.get(key)) for key in keys),
            ]
        )
    return [
        Heading("pyannote's published DER, in percent", 1),
        Table(["Name", "Benchmark", "Files", *headers], rows, text_columns=(0, 1)),
        Paragraph("Pooled, with no collar and with overlap scored. Sources:"),
        Bullets([f"[{number}] {source}" for number, source in enumerate(sources, 1)]),
    ]


def published_table(systems: list[dict[str, Any]]) -> Table:
    rows = [[s["name"], _as_printed(s), s["source"]] for s in systems]
    return Table(["System", "DER %", "Source"], rows, text_columns=(0, 2))


def _as_printed(system: dict[str, Any] | None) -> str:
    """A second decimal would claim more than a source that gives one."""
    if system is None or system["der"] is None:
        return "-"
    return f"{100 * system['der']:.{system.get('decimals', 2)}f}"
