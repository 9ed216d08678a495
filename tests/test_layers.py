"""Data flows one way: each layer imports only from those before it."""

import ast

import pytest
from helpers import ROOT

import voxeval

LAYERS = ["model", "converters", "metrics", "runner", "report", "cli"]


def layers_used(source, package):
    """However the import is spelt, and through the package's public names too."""
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            parents = package[: len(package) + 1 - node.level] if node.level else []
            module = [*parents, *filter(None, [node.module])]
            names += [".".join([*module, alias.name]) for alias in node.names]
        elif isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "voxeval":
            names.append(f"voxeval.{node.attr}")
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            names.append(node.value)  # for `import_module`
    parts = [name.split(".") for name in names if name.startswith("voxeval.")]
    homes = {name: home.split(".")[0] for name, home in voxeval._HOMES.items()}
    return {homes.get(part[1], part[1]) for part in parts} & set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_no_import_points_forward(layer):
    used = set()
    for path in (ROOT / "voxeval" / layer).rglob("*.py"):
        package = list(path.relative_to(ROOT).parts[:-1])
        used |= layers_used(path.read_text(encoding="utf-8"), package)
    assert layer in used
    assert used <= set(LAYERS[: LAYERS.index(layer) + 1])


@pytest.mark.parametrize(
    "line",
    [
        "from voxeval import report",
        "from voxeval import write_report",
        "import voxeval.report.csv",
        "from voxeval.report.csv import render",
        "from ...report import csv",
        "from ... import report",
        "voxeval.write_report(result)",
        "import_module('voxeval.report.csv')",
    ],
)
def test_every_spelling_of_an_import_is_seen(line):
    assert layers_used(line, ["voxeval", "metrics", "core"]) == {"report"}
