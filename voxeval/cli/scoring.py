"""The three commands that score."""

import sys
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import click

import voxeval
from voxeval.cli.progress import progress_bar
from voxeval.cli.status import BAD_INPUT, GATE_FAILED

if TYPE_CHECKING:
    from voxeval.runner.batch import Batch
    from voxeval.runner.result import Report

F = TypeVar("F", bound=Callable[..., Any])

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, not a table.")
_engine_option = click.option(
    "--engine",
    type=click.Choice(["numpy", "pyannote"], case_sensitive=False),
    default="numpy",
    help="pyannote runs the stock pyannote.metrics code: slow, and a check on ours.",
)
_details_option = click.option("--details", is_flag=True, help="Add every reference segment.")


def _output_options(command: F) -> F:
    for option in (
        click.option("--anonymize", is_flag=True, help="Leave out names, words and paths."),
        click.option(
            "--jobs",
            type=click.IntRange(min=1),
            metavar="N",
            help="Processes for work that repays them. [default: one a core]",
        ),
        click.option(
            "-o",
            "--output",
            "outputs",
            multiple=True,
            metavar="FILE",
            help="Also write a .json, .md, .csv or .html file. Repeatable.",
        ),
        json_option,
    ):
        command = option(command)
    return command


@click.command(short_help="Score who spoke when, and who said which word.")
@click.argument("reference", metavar="REFERENCE|MANIFEST")
@click.argument("hypothesis", required=False)
@click.option("--uem", metavar="PATH", help="Score only inside these spans.")
@click.option(
    "--collar",
    "collars",
    type=float,
    multiple=True,
    default=(0.25, 0.0),
    metavar="S",
    help="Seconds forgiven on each side of a boundary. Repeatable. [default: 0.25 and 0]",
)
@click.option("--skip-overlap", is_flag=True, help="Leave overlapped speech out of DER.")
@click.option("--target", type=float, metavar="X", help="Least segment accuracy to pass, as 0.9.")
@click.option("--strict", is_flag=True, help="Hold a manifest to VoxTerm's benchmark rules.")
@click.option(
    "--fallback-turn-seconds",
    type=float,
    default=2.0,
    metavar="S",
    help="Length of a logged turn that has no end. [default: 2]",
)
@click.option("--published", metavar="BENCHMARK", help="Set the DER beside pyannote's scores.")
@click.option(
    "--normalize",
    type=click.Choice(["basic", "none", "english"], case_sensitive=False),
    default="basic",
    help="How text is made comparable. [default: basic]",
)
@click.option("--drop-fillers", is_flag=True, help="Leave out um, uh and their like.")
@click.option("--no-words", is_flag=True, help="Skip the word metrics.")
@_engine_option
@_details_option
@_output_options
def diarization(
    reference: str,
    hypothesis: str | None,
    uem: str | None,
    published: str | None,
    strict: bool,
    no_words: bool,
    details: bool,
    **options: Any,
) -> None:
    """Score HYPOTHESIS against REFERENCE, or the sessions of a VoxTerm MANIFEST.

    Each side is a file, a folder or a quoted glob, in any known format.

    \b
    Examples:
      voxeval diarization benchmarks/diarization/manifest.json --strict
      voxeval diarization reference/ system.rttm --uem uem/ -o report.html
    """
    score: Callable[..., Report]
    if hypothesis is not None:
        if strict:
            raise click.UsageError("--strict applies to a manifest, not to two inputs.")
        score = partial(voxeval.score_diarization, reference, hypothesis, details=details)
        score = partial(score, uem=uem, published=published)
    elif uem is not None or published is not None:
        raise click.UsageError("--uem and --published need REFERENCE and HYPOTHESIS.")
    else:
        score = partial(voxeval.score_manifest, reference, strict=strict)
    _run(score, details, words=not no_words, **options)


@click.command("forced-alignment", short_help="Score an aligner's times against gold rows.")
@click.argument("gold")
@click.argument("prediction")
@click.option("--segmentation", is_flag=True, help="Add segmentation coverage and purity.")
@_engine_option
@_details_option
@_output_options
def forced_alignment(gold: str, prediction: str, details: bool, **options: Any) -> None:
    """Score MMIF or Gentle JSON files (PREDICTION) against gold TSVs (GOLD).

    Each is a file, a folder or a quoted glob.

    \b
    Example:
      voxeval forced-alignment benchmarks/alignment/gold benchmarks/alignment/aligner
    """
    score = partial(voxeval.score_forced_alignment, gold, prediction, details=details)
    _run(score, details, **options)


@click.command(short_help="Rank many systems, and test whether they really differ.")
@click.argument("configs", nargs=-1, required=True, metavar="CONFIG.toml...")
@click.option(
    "--run", is_flag=True, help="Run the systems' commands where outputs are not current."
)
@click.option("--force", is_flag=True, help="With --run, remake every output, whoever made it.")
@click.option("--system", "systems", multiple=True, metavar="NAME", help="Only this. Repeatable.")
@click.option("--group", "groups", multiple=True, metavar="NAME", help="Only this. Repeatable.")
@_output_options
def batch(configs: tuple[str, ...], **options: Any) -> None:
    """Score every system of each config, and compare it with the baseline.

    \b
    Example:
      voxeval batch configs/demo.toml -o leaderboard.md
    """
    _run(partial(voxeval.score_batch, *configs), False, **options)


def _run(
    score: "Callable[..., Report | Batch]",
    show_details: bool,
    as_json: bool,
    outputs: tuple[str, ...],
    **options: Any,
) -> None:
    from voxeval.report import files, json, leaderboard, scores, terminal
    from voxeval.runner.result import Report

    paths = [files.check_output(output) for output in outputs]
    pictures = any(path.suffix.lower() == ".html" for path in paths)
    with progress_bar() as progress:
        result = score(pictures=pictures, progress=progress, **options)
    files.write_report(result, *paths)
    if as_json:
        text = json.render(result.to_dict())
    elif isinstance(result, Report):
        text = terminal.render(scores.document(result, show_details, show_details))
    else:
        text = terminal.render(leaderboard.document(result, private=True))
    show(text)
    if isinstance(result, Report) and result.strict_errors:
        sys.exit(BAD_INPUT)
    if not result.passed:
        sys.exit(GATE_FAILED)


def show(text: str) -> None:
    """Print and flush, so that a full disk or a closed pipe is reported by us and not at exit."""
    click.echo(text, nl=False)
