"""The forced-alignment task."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from voxeval.converters.sources import Loaded, PathLike, load_alignment
from voxeval.metrics import alignment, pictures, stock
from voxeval.metrics.columns import Column, alignment_columns
from voxeval.metrics.counts import Scores
from voxeval.metrics.overlay import Overlay
from voxeval.metrics.time import Scoring
from voxeval.model.errors import InputError, located
from voxeval.model.notes import counted
from voxeval.model.recording import Pair
from voxeval.model.timed_text import TimedText
from voxeval.runner.result import WORST, Row
from voxeval.runner.task import STOCK_SLOWDOWN, Session, Task
from voxeval.runner.workers import collector_paused

_AAPB_GUID = re.compile(r"cpb-aacip[-_](\d{1,4}[-_])?[0-9a-z]+")


@dataclass(frozen=True, kw_only=True)
class ForcedAlignment(Task[TimedText]):
    name: ClassVar[str] = "forced-alignment"

    segmentation: bool = False

    def columns(self) -> list[Column]:
        return alignment_columns()

    def settings(self, rows: Sequence[Row]) -> dict[str, Any]:
        return {"segmentation": self.segmentation}

    def load(self, place: PathLike) -> Loaded[TimedText]:
        """CLAMS pipelines add to file names at each step, so files go by the GUID in them."""
        with collector_paused():
            by_name = load_alignment(place)
        loaded: Loaded[TimedText] = Loaded(by_name.name, notes=by_name.notes)
        for id, text in by_name.recordings.items():
            guid = _AAPB_GUID.search(id)
            new_id = guid[0].replace("_", "-") if guid else id
            loaded.add(replace(text, id=new_id, origin=str(by_name.paths[id])), by_name.paths[id])
        return loaded

    def complete(self, hypotheses: Mapping[str, TimedText], ids: Sequence[str]) -> list[TimedText]:
        return [hypotheses.get(id) or TimedText.from_pieces(id) for id in ids]

    def cost(self, session: Session[TimedText], hypothesis: TimedText) -> float:
        return (
            10 * len(session.reference.first) * (STOCK_SLOWDOWN if self.engine == "pyannote" else 1)
        )

    def score(self, pairs: Sequence[tuple[Session[TimedText], TimedText]]) -> list[Row]:
        return [self._row(session.reference, tokens) for session, tokens in pairs]

    def _row(self, gold: TimedText, tokens: TimedText) -> Row:
        if np.isnan(gold.starts).any() or not len(gold.first):
            raise InputError(f"{gold.origin}: a gold file needs rows, each with its times")
        with located(tokens.origin or tokens.id):
            predicted = alignment.align_rows(gold, tokens)
            overlay = Overlay([Pair(gold.to_recording(), predicted.to_recording())])
            scores = self._time_scores(overlay) | alignment.boundary_scores(gold, predicted)
        row = Row(gold.id, scores, unanswered=[n for n, own in scores.items() if own.value is None])
        row.notes = [note.on("Gold") for note in overlay.pairs[0].reference.notes]
        row.notes += [note.on("Prediction") for note in tokens.notes]
        unaligned = int(np.isnan(predicted.starts).sum())
        row.notes += counted("Gold rows that got no time, scored as missed", unaligned)
        row.worst = {
            "worst_rows": alignment.worst_rows(gold, predicted, WORST),
            "drift": alignment.drifts(gold, predicted, WORST),
        }
        if self.details:
            row.facts["details"] = alignment.row_details(gold, predicted)
        if self.pictures:
            row.picture = pictures.boundaries(gold, predicted)
        return row

    def _time_scores(self, overlay: Overlay) -> Scores:
        if self.engine == "pyannote":
            theirs = stock.StockScoring(stock.inputs(overlay))
            der, remapped = theirs.errors_by_name()[0], theirs.errors()[0]
            extra = theirs.segmentation()[0] if self.segmentation else ()
        else:
            ours = Scoring.optimal(overlay)
            der, remapped = alignment.errors_by_name(ours)[0], ours.errors()[0]
            extra = alignment.segmentation(overlay) if self.segmentation else ()
        scores: Scores = {"der": der, "der_remapped": remapped}
        scores.update(zip(("segmentation_coverage", "segmentation_purity"), extra, strict=False))
        return scores
