"""The calls that score one system."""

import os
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import Any, TypeAlias

from pyannote.core import Annotation, Segment, Timeline

from voxeval.converters import manifest as manifests
from voxeval.converters.formats import R
from voxeval.converters.sources import Loaded, PathLike, check_speaker_limit, load_uem, resolve
from voxeval.converters.values import clean_name, span
from voxeval.model.errors import InputError, located, quoted
from voxeval.model.recording import Recording
from voxeval.model.units import FALLBACK_TURN, Seconds, Span
from voxeval.runner import gates, pairing
from voxeval.runner import published as publications
from voxeval.runner.alignment import ForcedAlignment
from voxeval.runner.diarization import Diarization
from voxeval.runner.evaluate import evaluate
from voxeval.runner.result import Report
from voxeval.runner.task import Session, Task
from voxeval.runner.workers import Progress, Workers

Turns: TypeAlias = PathLike | Annotation | Mapping[str, Annotation | PathLike]
Spans: TypeAlias = Timeline | Segment | Iterable[Span]
Uem: TypeAlias = PathLike | Spans | Mapping[str, Spans]


def score_diarization(
    reference: Turns,
    hypothesis: Turns,
    *,
    uem: Uem | None = None,
    collars: Sequence[Seconds] = (0.25, 0.0),
    skip_overlap: bool = False,
    words: bool = True,
    normalize: str = "basic",
    drop_fillers: bool = False,
    fallback_turn_seconds: Seconds = FALLBACK_TURN,
    target: float | None = None,
    published: str | None = None,
    engine: str = "numpy",
    details: bool = False,
    pictures: bool = False,
    anonymize: bool = False,
    jobs: int | None = 1,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Report:
    """Score who spoke when and, if both sides have text, who said which word.

    Each side is a file, folder or glob, an `Annotation`, or a dict of either by recording id.
    A collar is the seconds forgiven on each side of a boundary. `target` is the least segment
    accuracy that passes. `pictures` keeps what an HTML report draws.
    """
    task = Diarization(
        collars=collars,
        skip_overlap=skip_overlap,
        words=words,
        normalize=normalize,
        drop_fillers=drop_fillers,
        fallback_turn_seconds=fallback_turn_seconds,
        engine=engine,
        details=details,
        pictures=pictures,
        anonymize=anonymize,
    )
    gate = None if target is None else gates.target_gate(target)
    if published:
        publications.benchmark(published)  # a misspelt name should not wait for the scores
    references = _recordings(task, reference, "the reference")
    hypotheses = _recordings(task, hypothesis, "the hypothesis")
    report = _score(task, references, hypotheses, Workers(jobs, executor, progress), uem)
    if gate:
        report.checks.append(gates.check(gate, report, task.column(gate.metric)))
    if published:
        report.published = publications.compare(published, report.total)
    return report


def score_forced_alignment(
    gold: PathLike,
    prediction: PathLike,
    *,
    segmentation: bool = False,
    engine: str = "numpy",
    details: bool = False,
    pictures: bool = False,
    anonymize: bool = False,
    jobs: int | None = 1,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Report:
    """Score an aligner's MMIF or Gentle JSON against gold TSVs. Each is a file, folder or glob."""
    task = ForcedAlignment(
        segmentation=segmentation,
        engine=engine,
        details=details,
        pictures=pictures,
        anonymize=anonymize,
    )
    return _score(task, task.load(gold), task.load(prediction), Workers(jobs, executor, progress))


def score_manifest(
    path: PathLike,
    *,
    strict: bool = False,
    target: float | None = None,
    jobs: int | None = 1,
    executor: Executor | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Report:
    """Score a VoxTerm manifest. `options` are `score_diarization`'s scoring options."""
    options.setdefault("details", True)  # VoxTerm's scorer always lists the segments
    task = Diarization(**options)
    path = resolve(path)
    manifest = manifests.read(path)
    with located(path):
        gate = gates.target_gate(manifest.target_segment_accuracy if target is None else target)
        sessions, hypotheses, inputs = _manifest_sessions(task, manifest, path)
    report = evaluate(task, sessions, hypotheses, Workers(jobs, executor, progress), (), inputs)
    column = task.column(gate.metric)
    report.checks.append(gates.check(gate, report, column))
    report.strict_errors = gates.strict_errors(report.rows, gate, column) if strict else []
    report.manifest = {
        "manifest": None if task.anonymize else str(path),
        "target_segment_accuracy": gate.min,
        "strict": strict,
        "strict_errors": report.strict_errors,
        "benchmark_passed": report.passed and not report.strict_errors,
    }
    return report


def _manifest_sessions(
    task: Diarization, manifest: manifests.Manifest, path: Path
) -> tuple[list[Session[Recording]], dict[str, Recording], list[Path]]:
    """The sessions, their hypotheses, and every file that was read."""
    sessions, hypotheses, inputs = [], {}, [path]
    folder = path.absolute().parent
    for number, entry in enumerate(manifest.sessions, 1):
        paths = {key: resolve(getattr(entry, key), folder) for key in ("events", "reference")}
        with located("session", number):
            events, labels = map(task.load, paths.values())
            id = None if entry.id is None else clean_name(entry.id)
            reference = pairing.only_recording(labels, id)
            if reference.id in hypotheses:
                raise InputError(f"repeats the id {quoted(reference.id)}; give each its own `id`")
            hypotheses[reference.id] = pairing.only_recording(events, reference.id)
        inputs += [*events.paths.values(), *labels.paths.values()]
        audio = resolve(entry.audio, folder) if entry.audio else None
        sessions.append(Session(reference, audio=audio, notes=entry.listed_notes(), paths=paths))
    return sessions, hypotheses, inputs


def _score(
    task: Task[R],
    references: Loaded[R],
    hypotheses: Loaded[R],
    workers: Workers,
    uem: Uem | None = None,
) -> Report:
    sessions = [Session(references.recordings[id]) for id in sorted(references.recordings)]
    inputs = [*references.paths.values(), *hypotheses.paths.values()]
    matched, notes = pairing.match(sessions, references.name, hypotheses)
    if isinstance(uem, str | os.PathLike):
        spans, paths = load_uem(uem)
        sessions, inputs = pairing.with_uem(sessions, spans, uem), inputs + paths
    elif uem is not None:
        if not isinstance(uem, Mapping) and len(sessions) > 1:
            raise InputError("for several recordings, give the UEM as a dict by recording id")
        by_id = uem if isinstance(uem, Mapping) else {sessions[0].id: uem}
        spans = {str(id): _spans(given) for id, given in by_id.items()}
        sessions = pairing.with_uem(sessions, spans, "the UEM")
    notes += [note.on("Reference") for note in references.notes]
    notes += [note.on("Hypothesis") for note in hypotheses.notes]
    return evaluate(task, sessions, matched, workers, notes, dict.fromkeys(inputs))


def _spans(given: Spans) -> list[Span]:
    segments = [given] if isinstance(given, Segment) else given
    with located("the UEM"):
        return [span(float(start), float(end)) for start, end in segments]


def _recordings(task: Diarization, given: Turns, name: str) -> Loaded[Recording]:
    if isinstance(given, str | os.PathLike):
        return task.load(given)
    if isinstance(given, Annotation):
        given = {given.uri or "recording": given}
    if not isinstance(given, Mapping):
        raise TypeError(
            f"{name} must be a path, an Annotation or a dict, not {type(given).__name__}"
        )
    if not given:
        raise InputError(f"{name} holds no recording")
    loaded: Loaded[Recording] = Loaded(name)
    for key, value in given.items():
        id = str(key)
        if isinstance(value, Annotation):
            loaded.recordings[id] = Recording.from_annotation(id, value)
            check_speaker_limit(loaded.recordings[id])
        else:
            own = task.load(value)
            loaded.add(
                pairing.only_recording(own, id), own.paths.get(id) or min(own.paths.values())
            )
    return loaded
