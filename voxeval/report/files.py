"""Save a result in the formats that the file names ask for."""

from collections.abc import Callable
from pathlib import Path

from voxeval.converters.output import write_files
from voxeval.converters.sources import PathLike, resolve
from voxeval.model.errors import InputError
from voxeval.report import csv, json, leaderboard, markdown, scores
from voxeval.runner.batch import Batch
from voxeval.runner.result import Report


def _markdown(result: Report | Batch) -> str:
    blocks = scores.document(result) if isinstance(result, Report) else leaderboard.document(result)
    return markdown.render(blocks)


def _html(result: Report | Batch) -> str:
    from voxeval.report import html  # only a run that writes a page pays for importing Jinja

    return html.render(result)


_VIEWS: dict[str, Callable[[Report | Batch], str]] = {
    ".json": lambda result: json.render(result.to_dict()),
    ".md": _markdown,
    ".csv": csv.render,
    ".html": _html,
}


def check_output(path: PathLike) -> Path:
    """Refuse what can be refused before the scoring."""
    path = resolve(path)
    if path.suffix.lower() not in _VIEWS:
        raise InputError(f"{path}: end the name with one of {', '.join(_VIEWS)}")
    if not path.parent.is_dir():
        raise InputError(f"{path}: the folder {path.parent} does not exist; make it first")
    return path


def write_report(result: Report | Batch, *paths: PathLike) -> None:
    """Write `.json`, `.md`, `.csv` or `.html` files. A page draws what `pictures=True` kept."""
    checked = map(check_output, paths)
    write_files({path: _VIEWS[path.suffix.lower()](result) for path in checked}, result.inputs)
