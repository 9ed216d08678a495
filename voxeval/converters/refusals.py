"""Files that users give by mistake, and what to tell them."""

import re

from voxeval.converters.source import Source

MEDIA_ENDINGS = {
    *(".wav", ".flac", ".mp3", ".m4a", ".aac", ".ogg", ".opus", ".sph", ".aiff", ".wma"),
    *(".mp4", ".mkv", ".mov", ".avi", ".webm"),
}

_SOUND = "is audio or video, and so is not text; name the labels that your system made from it"
_DOCUMENT = (
    "is a word processor's document; save it as plain text (.txt), "
    "or download the transcript as .vtt"
)
_WORKBOOK = "is a spreadsheet's workbook; export the sheet as CSV"
_BY_ENDING = {
    **dict.fromkeys(MEDIA_ENDINGS, _SOUND),
    **dict.fromkeys((".docx", ".doc", ".odt", ".rtf", ".pages"), _DOCUMENT),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods", ".numbers"), _WORKBOOK),
    **dict.fromkeys((".aup", ".aup3"), "is an Audacity project; export its labels as text"),
    **dict.fromkeys((".tar", ".tgz"), "is an archive; unpack it, and name the folder"),
}
_BY_FIRST_BYTES = {
    (b"RIFF", b"fLaC", b"OggS", b"ID3\x03", b"ID3\x04", b"NIST_1A"): _SOUND,
    (b"PK\x03\x04",): "is a zip archive or an Office file; unpack it, or export it as CSV or text",
    (b"BZh9", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd"): "is packed, and not with gzip; unpack it",
    (b"%PDF-",): "is a PDF; download the transcript as .vtt instead",
    (b"{\\rtf",): _DOCUMENT,
    (b"version https://git-lfs",): "is only a Git LFS pointer; fetch the file with `git lfs pull`",
}
_FIRST_BYTES = tuple(mark for marks in _BY_FIRST_BYTES for mark in marks)
_UEM_LINE = re.compile(r"\s*[^\s\d.]\S* +\w +[\d.]+ +[\d.]+ *(\n|$)")


def binary_kind(data: bytes, ending: str) -> str | None:
    """What to say of a file that is not plain text."""
    if ending in _BY_ENDING or not data.startswith(_FIRST_BYTES):
        return _BY_ENDING.get(ending)
    return next(kind for marks, kind in _BY_FIRST_BYTES.items() if data.startswith(marks))


def text_kind(source: Source) -> str | None:
    """What to say of a text that is known to hold no labels."""
    if "task" in source.keys and source.keys & {"aggregate", "experiments"}:
        return "is a voxeval report, not labels; compare reports with `voxeval compare`"
    if "sessions" in source.keys:
        return "seems to be a manifest; name it alone, as in `voxeval diarization MANIFEST`"
    if source.ending == ".toml":
        return "seems to be a config; run it with `voxeval batch`"
    if source.ending == ".uem" or _UEM_LINE.match(source.text):
        return "seems to be a UEM, which lists the spans to score; give it with --uem"
    if source.text[:200].lstrip().lower().startswith(("<!doctype html", "<html")):
        return "is a web page; if it came from a download, fetch the raw file instead"
    return None
