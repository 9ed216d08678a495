"""Time voxeval beside its peers: `python -m benchmarks.speed`."""

import os
import platform
import re
import secrets
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from time import perf_counter

import click

import voxeval
from benchmarks.speed import alignment, corpora, diarization, overheads, scaling, words
from benchmarks.speed.bench import Bench, CommandFailed
from benchmarks.speed.table import HEADER, Row

Case = Callable[[Bench], Iterator[Row]]

CASES: dict[str, Case] = {
    "ami": diarization.ami,
    "voxconverse": diarization.voxconverse,
    "large": diarization.large,
    "scaling": scaling.scaling,
    "batch": diarization.batch,
    "manifest": diarization.manifest,
    "words": words.words,
    "alignment": alignment.alignment,
    "failure-modes": overheads.failure_modes,
    "html": overheads.html,
    "start-up": overheads.start_up,
}
_PACKAGES = "numpy", "pyannote.metrics", "spy-der", "meeteval", "mmif-python"


@click.command()
@click.option("--only", multiple=True, type=click.Choice(list(CASES)), help="Repeatable.")
@click.option("--seed", type=int, help="Of the generated data. [default: a fresh one]")
@click.option("--quick", is_flag=True, help="Tiny inputs: checks the scores, not the speed.")
@click.option(
    "--corpus",
    nargs=2,
    metavar="REFERENCE HYPOTHESIS",
    help="Time these RTTM files or folders, and only the generated cases that --only names.",
)
@click.option("--uem", metavar="PATH", help="The scored regions of --corpus.")
def main(
    only: tuple[str, ...],
    seed: int | None,
    quick: bool,
    corpus: tuple[str, str] | None,
    uem: str | None,
) -> None:
    """Time voxeval beside its peers, check that their scores agree, and print a Markdown table.

    Exits with 1 if scores differ or a command fails. A missed target is only marked, since
    timings depend on what else the machine is doing.

    \b
    Examples:
      python -m benchmarks.speed --only ami --only words --seed 7
      python -m benchmarks.speed --corpus reference/ system.rttm --uem uem/
    """
    if uem and not corpus:
        raise click.UsageError("--uem needs --corpus.")
    cases = {name: CASES[name] for name in only or (() if corpus else CASES)}
    seed = secrets.randbelow(10**6) if seed is None else seed
    began, failed = perf_counter(), False
    with tempfile.TemporaryDirectory(prefix="voxeval-speed-") as folder:
        bench = Bench(seed, quick, Path(folder))
        if corpus:
            try:
                work = corpora.real(bench, *corpus, uem)
            except voxeval.InputError as error:
                raise click.UsageError(str(error)) from None
            cases["corpus"] = lambda bench: diarization.corpus(bench, work)
        caution = " With `--quick` the timings and targets mean nothing." if quick else ""
        click.echo(f"Seed {seed}. {_machine()}.{caution}\n\n{HEADER}")
        for name, case in cases.items():
            for row in _rows(name, case, bench):
                click.echo(row)
                failed |= bool(row.differences)
    click.echo(f"\nThe run took {perf_counter() - began:.0f} s.")
    sys.exit(int(failed))


def _rows(name: str, case: Case, bench: Bench) -> Iterator[Row]:
    """One broken case should not cost the rest of a long run."""
    try:
        yield from case(bench)
    except (CommandFailed, voxeval.InputError) as error:
        yield Row(name, differences=[str(error)])


def _machine() -> str:
    processor = platform.processor() or platform.machine()
    with suppress(OSError, IndexError):  # only Linux has this file, and names the model only here
        described = Path("/proc/cpuinfo").read_text("utf-8")
        processor = re.findall(r"model name\s*: (.+)", described)[0]
    versions = [f"Python {platform.python_version()}", f"voxeval {voxeval.__version__}"]
    for package in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions.append(f"{package} {metadata.version(package)}")
    return f"{processor}, {os.cpu_count()} cores, {platform.system()}; {', '.join(versions)}"


if __name__ == "__main__":
    main()
