"""Tell which format a file has."""

from voxeval.converters import aligners, formats, vendors
from voxeval.converters.reader import Format
from voxeval.converters.source import Source
from voxeval.model.errors import InputError, UnknownFormatError

FORMATS = (*vendors.FORMATS, *formats.FORMATS, *aligners.FORMATS)

# These say nothing of what is inside: Kaldi's RTTM has no ending, and anything may be `.txt`.
VAGUE_ENDINGS = ("", ".txt")
ENDINGS = {*VAGUE_ENDINGS, *(ending for format in FORMATS for ending in format.endings)}


def recognise(source: Source) -> Format:
    """By the file's ending where that settles it, and otherwise by its shape."""
    formats = [format for format in FORMATS if source.options.task in format.tasks]
    ending = source.path.suffix.lower()
    by_name = [format for format in formats if ending in format.endings]
    if len(by_name) == 1 and ending != ".json":
        return by_name[0]  # its reader will say exactly what is wrong
    try:
        for format in by_name or formats:
            if format.matches(source):
                return format
    except InputError as error:
        if by_name:
            raise
        raise UnknownFormatError(str(error)) from None
    known = "; ".join(format.title for format in by_name or formats)
    raise UnknownFormatError(f"has no format that is known here. Known: {known}")
