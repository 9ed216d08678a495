"""The notes on each diarized recording: what changed its scores, and what weakens them."""

from math import ceil

from voxeval.metrics.clocks.shifting import left_out, own_unscored
from voxeval.metrics.context import Context
from voxeval.metrics.core.overlay import Overlay, in_seconds
from voxeval.metrics.families.speaker_count import people
from voxeval.model.notes import Note, counted
from voxeval.model.recording import UNATTRIBUTED, Pair


def recording_notes(context: Context) -> list[list[Note]]:
    """Each recording's notes."""
    found: list[list[Note]] = [[] for _ in context.pairs]
    overlay = context.overlay
    for name, side, recordings in (
        ("Reference", overlay.reference, [pair.reference for pair in context.pairs]),
        ("Hypothesis", overlay.hypothesis, [pair.hypothesis for pair in context.pairs]),
    ):
        merges = side.sum_turns(side.overlaps_own).astype(int).tolist()
        for notes, recording, count in zip(found, recordings, merges, strict=True):
            if count or recording.notes:
                merged = counted("overlapping turns of one speaker merged", count)
                notes += [note.on(name) for note in recording.notes + merged]
    for notes, pair, speakers in zip(
        found, context.pairs, people(context)[0].tolist(), strict=True
    ):
        notes += _cautions(pair, speakers)
        if context.options.offset == "auto" and pair.offset == 0:
            notes.append(Note("Recordings in which no offset was found, so none was added", 1))
    if moved := {index: pair for index, pair in enumerate(context.pairs) if pair.offset}:
        for index, notes in zip(moved, _on_offsets(list(moved.values())), strict=True):
            found[index] += notes
    return found


def _on_offsets(pairs: list[Pair]) -> list[list[Note]]:
    """Each offset, and the speech that it leaves unscored, rounded up to whole seconds."""
    overlay = Overlay(list(map(left_out, pairs)))
    unheard, unlabelled = (
        map(ceil, in_seconds(overlay.total(overlay.region, side.active)))
        for side in (overlay.reference, overlay.hypothesis)
    )
    return [
        [
            Note("Hypothesis: offset added to its times", values=(f"{pair.offset:+.10g} s",)),
            *counted("Reference: seconds of speech before the system began, not scored", spoken),
            *counted("Hypothesis: seconds of speech before the reference began, not scored", heard),
        ]
        for pair, spoken, heard in zip(pairs, unheard, unlabelled, strict=True)
    ]


def _cautions(pair: Pair, speakers: float) -> list[Note]:
    reference, hypothesis = pair.reference, pair.hypothesis
    texts = []
    if not speakers:
        texts.append("Reference: no speech to score, so rates are undefined")
    if reference.unscored and own_unscored(reference) and not reference.captions:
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
