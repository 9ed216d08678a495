"""The commands that score nothing, and so never wait for pyannote.metrics to load."""

import click

from voxeval.cli.scoring import json_option, show


@click.command(short_help="Write any input as RTTM, SegLST or reference JSON.")
@click.argument("source", metavar="INPUT")
@click.argument("output")
@click.option("--anonymize", is_flag=True, help="Replace the speakers' names with numbers.")
def convert(source: str, output: str, anonymize: bool) -> None:
    """Write INPUT as OUTPUT's name says: .rttm, .json (SegLST) or -reference.json.

    \b
    Example:
      voxeval convert call.transcript.vtt call.rttm --anonymize
    """
    from voxeval.converters.sources import resolve
    from voxeval.report.blocks import printable
    from voxeval.runner import files

    notes = files.convert(source, resolve(output), anonymize)
    show("".join(f"{printable(str(line))}\n" for line in [f"Wrote {output}", *notes]))


@click.command(short_help="List recordings by how often the speaker changes.")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@json_option
def survey(paths: tuple[str, ...], as_json: bool) -> None:
    """Describe each recording, to help pick an evaluation set. Prints no speaker's name.

    \b
    Example:
      voxeval survey "benchmarks/diarization/*-reference.json"
    """
    from voxeval.report import json, listings, terminal
    from voxeval.runner import files

    rows = files.survey_files(*paths)
    show(json.render(rows) if as_json else terminal.render(listings.survey(rows)))


@click.command(short_help="List pyannote's published scores.")
@click.argument("benchmark", required=False)
@json_option
def published(benchmark: str | None, as_json: bool) -> None:
    """List pyannote's published DER on every benchmark, or on one, with the sources.

    \b
    Example:
      voxeval published ami-ihm
    """
    from voxeval.report import json, listings, terminal
    from voxeval.runner import published

    names = [benchmark] if benchmark else published.benchmark_names()
    found = [published.benchmark(name) for name in names]
    show(json.render(found) if as_json else terminal.render(listings.published(found)))
