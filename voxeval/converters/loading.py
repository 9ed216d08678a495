"""Read one side of an evaluation: every file that a user names, as recordings by id."""

import re
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from msgspec import Struct
from msgspec.structs import replace

from voxeval.converters.discovery import PathLike, find_files
from voxeval.converters.formats import uem
from voxeval.converters.recognition import ENDINGS, VAGUE_ENDINGS, recognise
from voxeval.converters.source import Source
from voxeval.model.errors import InputError, UnknownFormatError, a_few, located, quoted
from voxeval.model.notes import Note
from voxeval.model.options import ALIGNMENT, DIARIZATION, Options
from voxeval.model.recording import Recording
from voxeval.model.units import MAX_SPEAKERS, Span

if TYPE_CHECKING:
    from pyannote.core import Annotation

Side = Literal["reference", "hypothesis"]

_AAPB_GUID = re.compile(r"cpb-aacip[-_](\d{1,4}[-_])?[0-9a-z]+")


class Loaded(Struct):
    """One side of an evaluation.

    Attributes:
        name: What the user called it, for messages.
        paths: The file of each recording.
        passed_over: Why a file in a folder was not read, by the id that it would have had.
        named_outright: It is one file or one object, and not a folder, a glob or a dict.
    """

    name: str
    recordings: dict[str, Recording] = {}
    paths: dict[str, Path] = {}
    notes: list[Note] = []
    passed_over: dict[str, InputError] = {}
    named_outright: bool = False

    def add(self, recording: Recording, path: Path) -> None:
        if recording.id in self.recordings:
            raise InputError(
                f"{self.paths[recording.id]} and {path} both give the recording "
                f"{quoted(recording.id)}; keep one, or choose with a glob such as '*.rttm'"
            )
        self.recordings[recording.id], self.paths[recording.id] = recording, path


def load(place: PathLike, options: Options, side: Side = "reference") -> Loaded:
    """Read a file, folder or glob of any format that the options' task can score."""
    loaded = Loaded(str(place))
    passed_over: dict[Path, InputError] = {}
    for path, was_named in find_files(place, ENDINGS):
        loaded.named_outright = was_named
        vague = not was_named and path.suffix.lower() in VAGUE_ENDINGS
        try:
            with located(path):
                source = Source.read(path, options)
                recordings = [] if vague and not source.data.strip() else _read(source)
        except UnknownFormatError as error:
            if was_named:
                raise
            if not vague:
                passed_over[path] = loaded.passed_over[source.id] = error
            continue
        for recording in recordings:
            loaded.add(
                replace(recording, id=short_id(recording.id, options), origin=str(path)), path
            )
    if not loaded.recordings:
        example = "".join(f" ({error})" for error in list(passed_over.values())[:1])
        raise UnknownFormatError(f"{loaded.name}: holds no file of a known format{example}")
    if passed_over:
        names = a_few(path.name for path in passed_over)
        loaded.notes.append(
            Note("files of no known format passed over", len(passed_over), (), names)
        )
    return loaded


def short_id(id: str, options: Options) -> str:
    """The part of an id by which the two sides pair."""
    # CLAMS pipelines add to file names at each step, so files go by the GUID in them.
    guid = _AAPB_GUID.search(id) if options.task == ALIGNMENT else None
    return guid[0].replace("_", "-") if guid else id


def load_uem(place: PathLike, options: Options) -> tuple[dict[str, list[Span]], list[Path]]:
    """The spans to score in each recording, and the files that gave them."""
    spans: dict[str, list[Span]] = defaultdict(list)
    paths = [path for path, _ in find_files(place, [".uem"])]
    for path in paths:
        with located(path):
            for id, found in uem.read(Source.read(path, options)).items():
                spans[short_id(id, options)] += found
    return dict(spans), paths


def load_speech(place: PathLike, options: Options | None = None) -> Loaded:
    """Any known format outside an evaluation, where a caption without a name is nobody's turn."""
    options = options or Options()
    try:
        loaded = load(place, options)
    except UnknownFormatError as error:
        try:
            return load(place, replace(options, task=ALIGNMENT))
        except UnknownFormatError:
            raise error from None
    loaded.recordings |= {id: r.as_reference() for id, r in loaded.recordings.items() if r.captions}
    return loaded


def load_annotations(path: PathLike) -> "dict[str, Annotation]":
    """Read a file, folder or glob of any known format as `{recording id: Annotation}`.

    Gold alignment rows and aligned tokens are labelled by character range, as in `0-82`.
    """
    return {id: found.to_annotation() for id, found in load_speech(path).recordings.items()}


def stored_files(place: PathLike) -> list[Path]:
    """The files that `place` would be read from, if there are any."""
    try:
        return [path for path, _ in find_files(place, ENDINGS)]
    except InputError:
        return []


def check_speaker_limit(recording: Recording) -> None:
    if len(recording.speakers) > MAX_SPEAKERS:
        raise InputError(
            f"the recording {quoted(recording.id)} has {len(recording.speakers):,} speakers, over "
            f"the limit of {MAX_SPEAKERS:,}; check that the right column names the speaker"
        )


def _read(source: Source) -> list[Recording]:
    # An empty file is a recording in which nobody speaks.
    has_content = source.path.suffix.lower() in VAGUE_ENDINGS and source.data.strip()
    if not has_content and source.is_blank:
        return [Recording.from_turns(source.id)]
    recordings = recognise(source).read(source) or [Recording.from_turns(source.id)]
    if source.options.task == DIARIZATION:
        for recording in recordings:
            check_speaker_limit(recording)
    return recordings
