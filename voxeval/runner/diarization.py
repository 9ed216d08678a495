"""The diarization task: every metric for a batch of recordings, from one overlay."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, ClassVar

import numpy as np

from voxeval.converters.sources import Loaded, PathLike, load_diarization
from voxeval.metrics import pictures, stock
from voxeval.metrics.attribution import Attribution
from voxeval.metrics.columns import WORD_METRICS, Column, der_name, diarization_columns
from voxeval.metrics.counts import Amount, Counts, Miscount
from voxeval.metrics.diagnostics import failure_modes
from voxeval.metrics.normalize import NORMALIZERS, tokenizer
from voxeval.metrics.overlay import Overlay
from voxeval.metrics.stretches import ErrorMap
from voxeval.metrics.time import Scoring, people
from voxeval.metrics.words import TCP_COLLAR, WordAlignment
from voxeval.model.errors import InputError, a_few, located, unknown
from voxeval.model.notes import Note, counted
from voxeval.model.privacy import anonymized
from voxeval.model.recording import UNATTRIBUTED, Pair, Recording
from voxeval.model.units import FALLBACK_TURN, MAX_SECONDS, Seconds
from voxeval.runner.published import COMPARABLE_DER, REFERENCE_SPEAKERS
from voxeval.runner.result import WORST, Row
from voxeval.runner.task import STOCK_SLOWDOWN, Session, Task
from voxeval.runner.workers import collector_paused

_Pairs = Sequence[tuple[Session[Recording], Recording]]


@dataclass(frozen=True, kw_only=True)
class Diarization(Task[Recording]):
    name: ClassVar[str] = "diarization"

    collars: Sequence[Seconds] = (0.25, 0.0)  # on each side of a boundary
    skip_overlap: bool = False
    words: bool = True
    normalize: str = "basic"
    drop_fillers: bool = False
    fallback_turn_seconds: Seconds = FALLBACK_TURN

    def __post_init__(self) -> None:
        super().__post_init__()
        collars = np.array(self.collars, float, ndmin=1).tolist()
        if not collars or not all(0 <= collar <= MAX_SECONDS for collar in collars):
            raise InputError(f"collars must be seconds, 0 or more, not {collars}")
        if not 0 < self.fallback_turn_seconds <= MAX_SECONDS:
            raise InputError("the fallback turn length must be a number of seconds above 0")
        if self.normalize not in NORMALIZERS:
            raise unknown("normaliser", self.normalize, NORMALIZERS)
        object.__setattr__(self, "collars", tuple(dict.fromkeys(map(abs, collars))))

    def columns(self) -> list[Column]:
        return diarization_columns(self.collars)

    def settings(self, rows: Sequence[Row]) -> dict[str, Any]:
        settings = {"collars": list(self.collars), "skip_overlap": self.skip_overlap}
        if any("wer" in row.scores for row in rows):
            settings |= {"normalize": self.normalize, "drop_fillers": self.drop_fillers}
            settings["tcpwer_collar"] = TCP_COLLAR
        if any(row.facts["timing"] != "audio" for row in rows):
            settings["fallback_turn_seconds"] = self.fallback_turn_seconds
        return settings

    def load(self, place: PathLike) -> Loaded[Recording]:
        with collector_paused():
            return load_diarization(place, fallback_turn_seconds=self.fallback_turn_seconds)

    def complete(self, hypotheses: Mapping[str, Recording], ids: Sequence[str]) -> list[Recording]:
        found = [hypotheses.get(id) or Recording.from_turns(id) for id in ids]
        if all(recording.transcript is None for recording in found):
            return found
        # A system that transcribes has missed every word of a recording that it left empty.
        return [r if r.speakers else replace(r, transcript=r.transcript or []) for r in found]

    def cost(self, session: Session[Recording], hypothesis: Recording) -> float:
        turns = len(session.reference.starts) + len(hypothesis.starts)
        cost = turns * (STOCK_SLOWDOWN if self.engine == "pyannote" else 1)
        if self._has_words(session.reference, hypothesis):
            cost += sum(4 * len(line.text or "") for line in hypothesis.transcript or ())
        return cost + 30 * turns * hypothesis.wall_clock

    def names(self, recording: Recording) -> list[str]:
        return [*recording.speakers, *recording.other_names]

    def score(self, pairs: _Pairs) -> list[Row]:
        overlay = Overlay([self._pair(session, hypothesis) for session, hypothesis in pairs])
        scoring = cache(partial(Scoring.optimal, overlay))
        with located(a_few(session.id for session, _ in pairs)):
            attribution = Attribution(overlay)  # the first to need the overlapping pairs
        rows = [
            Row(pair.reference.id, scores, facts)
            for pair, scores, facts in zip(
                overlay.pairs, attribution.scores(), attribution.facts(), strict=True
            )
        ]
        engine: Any = scoring
        if self.engine == "pyannote":
            engine = cache(partial(stock.StockScoring, stock.inputs(overlay)))
        for name, column in self._time_scores(engine).items():
            for row, counts in zip(rows, column, strict=True):
                row.scores[name] = counts
        _describe(rows, overlay, [session for session, _ in pairs])
        self._diagnose(rows, ErrorMap(scoring(0.0, self.skip_overlap)), attribution)
        for row, pair in zip(rows, overlay.pairs, strict=True):
            if self._has_words(pair.reference, pair.hypothesis):
                self._score_words(row, pair)
            row.unanswered = self._unanswered(row, pair)
        return rows

    def _pair(self, session: Session[Recording], hypothesis: Recording) -> Pair:
        reference = session.reference.as_reference()
        if self.anonymize:
            reference, hypothesis = (
                anonymized(reference, "speaker"),
                anonymized(hypothesis, "cluster"),
            )
        return Pair(reference, hypothesis, session.uem)

    def _time_scores(self, scoring: Any) -> dict[str, Sequence[Counts]]:
        """`scoring(collar, skip_overlap)` is a `Scoring`, or the stock engine's stand-in."""
        settings = {der_name(collar): (collar, self.skip_overlap) for collar in self.collars}
        settings[COMPARABLE_DER] = 0.0, False
        errors = {setting: scoring(*setting).errors() for setting in set(settings.values())}
        plain = scoring(0.0, False)
        return {name: errors[setting] for name, setting in settings.items()} | {
            "jer": plain.jaccard(),
            "purity": plain.purity(),
            "coverage": plain.coverage(),
        }

    def _diagnose(self, rows: list[Row], errors: ErrorMap, attribution: Attribution) -> None:
        worst = errors.worst(WORST, in_each=self.details or self.pictures)
        for row, modes, stretches in zip(
            rows, failure_modes(errors, attribution), worst, strict=True
        ):
            row.failure_modes, row.worst = modes, {"worst_stretches": stretches}
        if self.details:
            keys = "kind", "start", "end", "seconds"
            for index, (row, listed) in enumerate(zip(rows, errors.listed(), strict=True)):
                row.facts["details"] = attribution.details(index)
                row.facts["errors"] = [dict(zip(keys, error, strict=True)) for error in listed]
        if self.pictures:
            for row, picture in zip(rows, pictures.timelines(errors), strict=True):
                row.picture = picture

    def _has_words(self, reference: Recording, hypothesis: Recording) -> bool:
        return self.words and reference.transcript is not None and hypothesis.transcript is not None

    def _score_words(self, row: Row, pair: Pair) -> None:
        words = WordAlignment(pair, tokenizer(self.normalize, self.drop_fillers))
        row.scores |= words.scores()
        if row.picture is not None and not self.anonymize:
            row.picture["transcript"] = pictures.transcript(words)

    def _unanswered(self, row: Row, pair: Pair) -> list[str]:
        said_nothing = row.facts["reference_speakers"] and not row.facts["predicted_segments"]
        names = ["purity"] if said_nothing else []
        if "wer" in row.scores:
            return names + ["wder", "wder_near_change"] * (row.scores["word_coverage"].value == 0)
        return [*names, *WORD_METRICS] if self.words and pair.reference.transcript else names


def _describe(rows: list[Row], overlay: Overlay, sessions: list[Session[Recording]]) -> None:
    """Speaker counts, timing and notes."""
    sides = overlay.reference, overlay.hypothesis
    counts = zip(*(people(overlay, side) for side in sides), strict=True)
    merged = zip(*(s.sum_turns(s.overlaps_own).astype(int).tolist() for s in sides), strict=True)
    for row, pair, session, (speakers, clusters), merges in zip(
        rows, overlay.pairs, sessions, counts, merged, strict=True
    ):
        surplus = clusters - speakers
        row.scores["speaker_count_error"] = Miscount(
            min(surplus, 0) if session.count_is_lower_bound else surplus
        )
        row.scores[REFERENCE_SPEAKERS] = Amount(speakers)
        row.facts = {
            "reference_speakers": speakers,
            "predicted_speakers": clusters,
            **row.facts,
            "timing": "wall-clock" if pair.wall_clock else "audio",
        }
        for side, recording, count in zip(
            ("Reference", "Hypothesis"), (pair.reference, pair.hypothesis), merges, strict=True
        ):
            merge = counted("overlapping turns of one speaker merged", count)
            row.notes += [note.on(side) for note in recording.notes + merge]
        row.notes += _cautions(pair, speakers)


def _cautions(pair: Pair, speakers: int) -> list[Note]:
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
