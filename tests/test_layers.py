"""Data flows one way: each layer imports only from those before it."""

import re

import pytest
from helpers import ROOT

LAYERS = ["model", "converters", "metrics", "runner", "report", "cli"]


@pytest.mark.parametrize("layer", LAYERS)
def test_no_import_points_forward(layer):
    sources = [path.read_text(encoding="utf-8") for path in (ROOT / "voxeval" / layer).glob("*.py")]
    used = set(re.findall(r"(?:from|import) voxeval\.(\w+)", "\n".join(sources)))
    assert layer in used
    assert used <= set(LAYERS[: LAYERS.index(layer) + 1])
