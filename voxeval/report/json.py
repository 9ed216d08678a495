"""JSON in ASCII, so that it is the same bytes on every terminal and in every locale."""

import json
import re

import msgspec

from voxeval.runner.results.leaderboard import Leaderboard
from voxeval.runner.results.report import Report

_LIST_OF_NUMBERS = re.compile(r'\[\n([^"\[\]{}]*)\]')


def render(result: Report | Leaderboard) -> str:
    return text_of(result.to_dict())


def text_of(value: object) -> str:
    """Indented, with each list of numbers on one line."""
    text = json.dumps(value, allow_nan=False)
    try:
        # The standard library indents in Python, which is slow on a large corpus.
        text = msgspec.json.format(text, indent=2)
    except msgspec.DecodeError:  # a path that is not valid Unicode
        text = json.dumps(value, indent=2)
    return _LIST_OF_NUMBERS.sub(lambda found: f"[{' '.join(found[1].split())}]", text) + "\n"
