"""How aligners and corpora lay out their folders."""

from pathlib import Path

from voxeval.converters.aligners.choice import asked_kind
from voxeval.converters.discovery import ending_of
from voxeval.converters.source import Source
from voxeval.model.options import Options
from voxeval.model.tier import Kind

NFA_FOLDERS = "words", "tokens", "segments"  # each has a CTM of every recording

_KINDS: dict[str, Kind] = {
    ".wrd": "words",
    ".words": "words",
    ".phn": "phones",
    ".phones": "phones",
}
_TRANSCRIPTS = ".txt", ".lab"
_ALIGNMENTS = {*_KINDS, ".textgrid", ".eaf", ".ctm", ".mmif"}
_MFA_REPORT = "alignment_analysis.csv"


def kind_by_ending(source: Source) -> Kind:
    return _KINDS.get(source.ending) or asked_kind(source.options)


def wanted_files(paths: list[Path], options: Options) -> list[Path]:
    """Where one recording has several files, the one with the tier that is asked for."""
    endings = [ending_of(path.name) for path in paths]
    if len(set(endings)) == 1 and endings[0] != ".ctm":
        return paths
    stems = [str(path.with_suffix("")).lower() for path in paths]
    kind, files = asked_kind(options), list(zip(paths, stems, endings, strict=True))
    aligned = {stem for _, stem, ending in files if ending in _ALIGNMENTS}
    answered = {stem for _, stem, ending in files if _KINDS.get(ending) == kind}
    wanted = [
        path
        for path, stem, ending in files
        if not (ending in _TRANSCRIPTS and stem in aligned)
        and not (_KINDS.get(ending, kind) != kind and stem in answered)
        and path.name != _MFA_REPORT
    ]
    asked = (options.tier or "").lower()
    level = asked if asked in NFA_FOLDERS else "words"
    roots = {path.parent.parent for path in wanted if path.parent.name == level}
    others = {root / name for root in roots for name in NFA_FOLDERS if name != level}
    return [path for path in wanted if path.parent not in others] if others else wanted
