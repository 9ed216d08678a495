"""Everything about a diarized recording that is no metric: notes, findings and details."""

from msgspec.structs import replace

from voxeval.metrics.context import Context
from voxeval.metrics.core.overlay import in_seconds
from voxeval.metrics.diagnoses.causes import Causes, Undiagnosed, causes
from voxeval.metrics.diagnoses.diagnose import failure_modes
from voxeval.metrics.diagnoses.failure_modes import NO_DIAGNOSIS, FailureModes
from voxeval.metrics.diagnoses.stretches import ErrorMap
from voxeval.metrics.families.segments import attribution
from voxeval.metrics.families.speakers import people
from voxeval.metrics.row import WORST, Findings, Places, Row
from voxeval.model.notes import Note, counted
from voxeval.model.options import Options
from voxeval.model.privacy import anonymized
from voxeval.model.recording import UNATTRIBUTED, Pair


def prepared(pair: Pair, options: Options) -> Pair:
    """The pair as every metric and both engines see it."""
    reference, hypothesis = pair.reference.as_reference(), pair.hypothesis
    if options.anonymize:
        reference, hypothesis = anonymized(reference, "speaker"), anonymized(hypothesis, "cluster")
    return replace(pair, reference=reference, hypothesis=hypothesis)


def describe(context: Context) -> list[Row]:
    options, segments = context.options, attribution(context)
    errors = ErrorMap(context.scoring(0.0, options.skip_overlap))
    speech = in_seconds(
        context.overlay.total(errors.scoring.weights, context.overlay.reference.active)
    )
    findings = map(
        _findings, context.pairs, causes(errors), failure_modes(errors, segments), speech
    )
    worst = errors.worst(WORST, in_each=options.details or options.pictures)
    rows = [
        Row(
            pair.reference.id,
            speaker_mapping=mapping,
            timing="wall-clock" if pair.wall_clock else "audio",
            notes=notes,
            findings=found,
            places=Places(stretches),
        )
        for pair, mapping, notes, found, stretches in zip(
            context.pairs, segments.mappings(), _notes(context), findings, worst, strict=True
        )
    ]
    if options.details:
        for index, listed in enumerate(errors.listed):
            records = [
                {"kind": kind, "start": start, "end": end, "seconds": seconds}
                for kind, start, end, seconds in listed
            ]
            rows[index] = replace(rows[index], details=segments.details(index), errors=records)
    if options.pictures:
        from voxeval.metrics.pictures import timelines

        for index, picture in enumerate(timelines(context, errors)):
            rows[index] = replace(rows[index], picture=picture)
    return rows


def _findings(pair: Pair, causes: Causes, modes: FailureModes, speech: float) -> Findings:
    if pair.hypothesis.is_empty and not pair.reference.is_empty:
        return Findings(causes, NO_DIAGNOSIS, speech, no_output=Undiagnosed(1, causes))
    return Findings(causes, modes, speech)


def _notes(context: Context) -> list[list[Note]]:
    found: list[list[Note]] = [[] for _ in context.pairs]
    overlay = context.overlay
    for name, side, recordings in (
        ("Reference", overlay.reference, [pair.reference for pair in context.pairs]),
        ("Hypothesis", overlay.hypothesis, [pair.hypothesis for pair in context.pairs]),
    ):
        merges = side.sum_turns(side.overlaps_own).astype(int).tolist()
        for notes, recording, count in zip(found, recordings, merges, strict=True):
            merged = counted("overlapping turns of one speaker merged", count)
            notes += [note.on(name) for note in recording.notes + merged]
    for notes, pair, speakers in zip(found, context.pairs, people(context)[0], strict=True):
        notes += _cautions(pair, speakers)
    return found


def _cautions(pair: Pair, speakers: float) -> list[Note]:
    reference, hypothesis = pair.reference, pair.hypothesis
    texts = []
    if not speakers:
        texts.append("Reference: no speech to score, so rates are undefined")
    if reference.unscored and not reference.captions:
        texts.append("Reference: has unscored spans")
    if reference.captions:
        texts.append(
            "The reference is a VTT transcript: its words are machine output, and its cue times "
            "are coarse, so DER is approximate"
        )
    if UNATTRIBUTED in hypothesis.speakers:
        texts.append("Hypothesis: speech given to nobody is scored as one more cluster")
    if pair.wall_clock:
        texts.append("Timed by wall-clock, not by audio offsets, which is weaker evidence")
    return list(map(Note, texts))
