"""Globs as regular expressions, which can also match a path that does not exist yet."""

import fnmatch
import os
import re
from pathlib import Path

_SEPARATOR = re.escape(os.sep)
IN_A_NAME = f"[^{_SEPARATOR}]"

_PIECES = re.compile(rf"(\{{\w+\}}|\*\*{_SEPARATOR}|\*+|\?|\[!?\]?[^]]*\])")


def glob_regex(
    folder: Path, pattern: str, placeholders: dict[str, str] | None = None
) -> re.Pattern[str]:
    """The paths that a pattern matches below a folder. Each placeholder has its own regex."""

    def translated(piece: str) -> str:
        if piece == f"**{os.sep}":
            return f"(?:.*{_SEPARATOR})?"
        if piece.startswith("*"):
            return f"{IN_A_NAME}*"
        if piece == "?":
            return IN_A_NAME
        if piece.startswith("[") and piece.endswith("]"):
            return fnmatch.translate(piece).removesuffix(r"\Z").removesuffix(r"\z")
        return (placeholders or {}).get(piece) or re.escape(piece)

    start = re.escape(str(folder).removesuffix(os.sep)) + _SEPARATOR
    return re.compile(start + "".join(map(translated, _PIECES.split(pattern))))
