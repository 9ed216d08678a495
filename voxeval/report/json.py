"""JSON in ASCII, so that it is the same bytes on every terminal and in every locale."""

import json

import msgspec


def render(value: object) -> str:
    text = json.dumps(value, allow_nan=False)
    try:
        # The standard library indents in Python, which is slow on a large corpus.
        return msgspec.json.format(text, indent=2) + "\n"
    except msgspec.DecodeError:  # a path that is not valid Unicode
        return json.dumps(value, indent=2) + "\n"
