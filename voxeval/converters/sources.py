"""From what a user names (a file, a folder or a glob) to recordings by id."""

import glob
import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Generic, TypeAlias

from voxeval.converters import uem
from voxeval.converters.formats import ALIGNMENT, DIARIZATION, VAGUE_ENDINGS, Format, R, pick
from voxeval.converters.source import Source
from voxeval.model.errors import InputError, UnknownFormatError, a_few, located, quoted
from voxeval.model.notes import Note
from voxeval.model.recording import Recording
from voxeval.model.timed_text import TimedText
from voxeval.model.units import FALLBACK_TURN, MAX_SPEAKERS, Span

if TYPE_CHECKING:
    from pyannote.core import Annotation

PathLike: TypeAlias = str | os.PathLike[str]

_ZOOM_CAPTIONS = ".cc.vtt"  # it lies beside the transcript, and names no speakers


@dataclass
class Loaded(Generic[R]):
    """One side of an evaluation."""

    name: str  # for messages
    recordings: dict[str, R] = field(default_factory=dict)
    paths: dict[str, Path] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)

    def add(self, recording: R, path: Path) -> None:
        if recording.id in self.recordings:
            raise InputError(
                f"{self.paths[recording.id]} and {path} both give the recording "
                f"{quoted(recording.id)}; keep one, or choose with a glob such as '*.rttm'"
            )
        self.recordings[recording.id], self.paths[recording.id] = recording, path


def load_diarization(
    *places: PathLike, fallback_turn_seconds: float = FALLBACK_TURN
) -> Loaded[Recording]:
    def read(source: Source) -> list[Recording]:
        source.fallback_turn_seconds = fallback_turn_seconds
        recordings = _read(source, DIARIZATION, Recording.from_turns)
        for recording in recordings:
            check_speaker_limit(recording)
        return recordings

    return _load(places, DIARIZATION, read)


def load_alignment(place: PathLike) -> Loaded[TimedText]:
    return _load([place], ALIGNMENT, lambda file: _read(file, ALIGNMENT, TimedText.from_pieces))


def load_uem(place: PathLike) -> tuple[dict[str, list[Span]], list[Path]]:
    """The spans to score in each recording, and the files that gave them."""
    spans: dict[str, list[Span]] = defaultdict(list)
    paths = [path for path, _ in _files(place, [".uem"])]
    for path in paths:
        with located(path):
            for id, found in uem.read(Source.read(path)).items():
                spans[id] += found
    return dict(spans), paths


def load_speech(place: PathLike) -> Loaded[Recording]:
    """Any known format outside an evaluation, where a caption without a name is nobody's turn."""
    try:
        loaded = load_diarization(place)
    except UnknownFormatError as error:
        try:
            texts = load_alignment(place)
        except UnknownFormatError:
            raise error from None
        found = {id: text.to_recording() for id, text in texts.recordings.items()}
        return Loaded(texts.name, found, texts.paths, texts.notes)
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
        return [path for path, _ in _files(place, _endings(DIARIZATION) | _endings(ALIGNMENT))]
    except InputError:
        return []


def resolve(path: PathLike, folder: Path = Path()) -> Path:
    """A path as a manifest or config writes it: from that file's folder, with `~` expanded."""
    if "\0" in os.fspath(path):
        raise InputError(f"the path {quoted(os.fspath(path))} holds a NUL character; remove it")
    return folder / os.path.expanduser(path)  # noqa: PTH111 (pathlib raises on `~nobody`)


def check_speaker_limit(recording: Recording) -> None:
    if len(recording.speakers) > MAX_SPEAKERS:
        raise InputError(
            f"the recording {quoted(recording.id)} has {len(recording.speakers):,} speakers, over "
            f"the limit of {MAX_SPEAKERS:,}; check that the right column names the speaker"
        )


def _load(
    places: Sequence[PathLike], formats: Sequence[Format[R]], read: Callable[[Source], list[R]]
) -> Loaded[R]:
    loaded: Loaded[R] = Loaded(", ".join(map(str, places)))
    endings = _endings(formats)
    passed_over: dict[Path, InputError] = {}
    files = dict(file for place in places for file in _files(place, endings))  # each one once
    for path, was_named in files.items():
        vague = not was_named and path.suffix.lower() in VAGUE_ENDINGS
        try:
            with located(path):
                source = Source.read(path)
                recordings = [] if vague and not source.data.strip() else read(source)
        except UnknownFormatError as error:
            if was_named:
                raise
            if not vague:
                passed_over[path] = error
            continue
        for recording in recordings:
            loaded.add(recording, path)
    if not loaded.recordings:
        example = "".join(f" ({error})" for error in list(passed_over.values())[:1])
        raise UnknownFormatError(f"{loaded.name}: holds no file of a known format{example}")
    if passed_over:
        names = a_few(path.name for path in passed_over)
        loaded.notes.append(
            Note("files of no known format passed over", len(passed_over), (), names)
        )
    return loaded


def _endings(formats: Sequence[Format[R]]) -> set[str]:
    return {*VAGUE_ENDINGS, *(ending for format in formats for ending in format.endings)}


def _read(source: Source, formats: Sequence[Format[R]], empty: Callable[[str], R]) -> list[R]:
    # An empty file is a recording in which nobody speaks.
    has_content = source.path.suffix.lower() in VAGUE_ENDINGS and source.data.strip()
    if not has_content and source.is_blank:
        return [empty(source.id)]
    return pick(source, formats).read(source) or [empty(source.id)]


def _files(place: PathLike, endings: Collection[str]) -> Iterator[tuple[Path, bool]]:
    """Each file, and whether the user named it or it was only found in a folder or by a glob."""
    if not os.fspath(place):
        raise InputError("a path is empty; name a file, a folder or a glob")
    path = resolve(place)
    if os.path.isdir(path):  # noqa: PTH112 (pathlib raises on a name that is too long)
        found = list(_walk(path))
    elif os.path.lexists(path) or not glob.has_magic(str(path)):
        yield path, True
        return
    else:
        found = []
        for match in map(Path, glob.glob(_pattern(path), recursive=True)):  # noqa: PTH207
            found += _walk(match) if match.is_dir() else [match]
        if not found:
            raise InputError(f"{path}: no file has that name or matches it as a glob")
        if path.suffix and not glob.has_magic(path.suffix):
            endings = {*endings, path.suffix.lower()}
    for file in sorted(set(found)):
        if file.suffix.lower() in endings and not file.name.lower().endswith(_ZOOM_CAPTIONS):
            yield file, False


def _pattern(path: Path) -> str:
    """The path as a glob, in which a folder that exists (`calls [2024]`) stands for itself."""
    folder = next((parent for parent in path.parents if os.path.isdir(parent)), Path())  # noqa: PTH112
    return str(Path(glob.escape(str(folder)), path.relative_to(folder)))


def _walk(folder: Path) -> Iterator[Path]:
    """Every file below `folder`, through links, leaving out hidden files and folders."""

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename}: cannot be read ({error.strerror})")

    seen = set()
    for root, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        real = os.path.realpath(root)
        folders[:] = [] if real in seen else sorted(f for f in folders if not f.startswith("."))
        if real not in seen:
            seen.add(real)
            yield from (Path(root, name) for name in names if not name.startswith((".", "~$")))
