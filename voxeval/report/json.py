"""JSON in ASCII, so that it is the same bytes on every terminal and in every locale."""

import json

import msgspec


def render(value: object) -> str:
    # The standard library indents in Python, which is ten times slower.
    return msgspec.json.format(json.dumps(value, allow_nan=False), indent=2) + "\n"
