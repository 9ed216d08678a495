"""The line that says how a report was scored."""

from typing import Any

from voxeval.model.options import FLAGS, Options
from voxeval.runner.results.encoding import settings
from voxeval.runner.results.report import Report

_ALWAYS_SAID = ("collars", "skip_overlap", "normalize", "drop_fillers", "engine")


def settings_line(report: Report) -> str:
    """The usual settings, and every other one that is not at its default."""
    values, defaults, parts = settings(report), Options(), []
    if "collars" in values:
        parts.append("collar " + " and ".join(f"±{collar:g} s" for collar in values["collars"]))
        parts.append("overlap skipped in DER" if values["skip_overlap"] else "overlap scored")
        parts.append("inside the UEM" if values["uem"] else "no UEM")
    else:
        parts.append("no collar")
    if "normalize" in values:
        parts.append(f"normaliser {values['normalize']}")
        parts.append("fillers dropped" if values["drop_fillers"] else "fillers kept")
    parts += [
        _said(name, value)
        for name, value in values.items()
        if name in FLAGS
        and FLAGS[name].recorded == "binding"
        and name not in _ALWAYS_SAID
        and value != getattr(defaults, name)
    ]
    return f"Settings: {'; '.join(parts)}; engine {values['engine']}. Totals are pooled."


def _said(name: str, value: Any) -> str:
    words = name.replace("_", " ")
    if isinstance(value, bool):
        return words
    return f"{words} {value:g} s" if isinstance(value, float) else f"{words} {value}"
