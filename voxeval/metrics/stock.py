"""The same counts from pyannote.metrics' own code: `--engine pyannote`, the check on ours."""

from collections.abc import Sequence

from pyannote.core import Annotation, Segment, Timeline
from pyannote.metrics import diarization
from pyannote.metrics.identification import IdentificationErrorRate
from pyannote.metrics.segmentation import SegmentationCoverage, SegmentationPurity

from voxeval.metrics.counts import Jaccard, Purity, Ratio, TimeErrors
from voxeval.metrics.overlay import Overlay, Side
from voxeval.model.units import Seconds

_Inputs = tuple[Annotation, Annotation, Timeline]


def inputs(overlay: Overlay) -> list[_Inputs]:
    """Each recording's reference, hypothesis and region, after the steps both engines share."""
    references = _annotations(overlay, overlay.reference)
    hypotheses = _annotations(overlay, overlay.hypothesis)
    regions = (overlay.region_spans(index) for index in range(len(references)))
    timelines = [Timeline([Segment(*span) for span in spans]) for spans in regions]
    return list(zip(references, hypotheses, timelines, strict=True))


class StockScoring:
    """Has the methods of `time.Scoring`."""

    def __init__(self, inputs: Sequence[_Inputs], collar: Seconds = 0, skip_overlap: bool = False):
        self._inputs = inputs
        self._der = diarization.DiarizationErrorRate(2 * collar, skip_overlap)

    def errors(self) -> list[TimeErrors]:
        return [_errors(self._der, *recording) for recording in self._inputs]

    def errors_by_name(self) -> list[TimeErrors]:
        return [_errors(IdentificationErrorRate(), *recording) for recording in self._inputs]

    def jaccard(self) -> list[Jaccard]:
        found = (diarization.JaccardErrorRate().compute_components(*each) for each in self._inputs)
        return [Jaccard(parts["speaker error"], parts["speaker count"]) for parts in found]

    def purity(self) -> list[Purity]:
        return self._dominance(diarization.DiarizationPurity())

    def coverage(self) -> list[Purity]:
        return self._dominance(diarization.DiarizationCoverage())

    def segmentation(self) -> list[tuple[Ratio, Ratio]]:
        def ratio(metric: SegmentationCoverage, gold: Annotation, found: Annotation) -> Ratio:
            parts = metric.compute_components(gold, found) if gold and found else {}
            return Ratio(parts.get("intersection duration", 0), parts.get("total duration", 0))

        return [
            (ratio(SegmentationCoverage(), gold, found), ratio(SegmentationPurity(), gold, found))
            for gold, found, _ in self._inputs
        ]

    def _dominance(self, metric: diarization.DiarizationPurity) -> list[Purity]:
        # These two ignore their `uem`, so the region is cut out first.
        found = (metric.compute_components(r.crop(uem), h.crop(uem)) for r, h, uem in self._inputs)
        return [Purity(float(parts["correct"]), float(parts["total"])) for parts in found]


def _errors(
    metric: IdentificationErrorRate, reference: Annotation, hypothesis: Annotation, uem: Timeline
) -> TimeErrors:
    parts = metric.compute_components(reference, hypothesis, uem=uem)
    keys = "missed detection", "false alarm", "confusion", "total"
    return TimeErrors(*(parts[key] for key in keys))


def _annotations(overlay: Overlay, side: Side) -> list[Annotation]:
    turns, stops = side.merged
    starts, ends = overlay.seconds_at(side.first[turns]), overlay.seconds_at(stops)
    records: list[list[tuple[Segment, int, str]]] = [[] for _ in overlay.pairs]
    for turn, start, end in zip(turns.tolist(), starts.tolist(), ends.tolist(), strict=True):
        name = side.names[side.speaker[turn]]
        records[side.recording[turn]].append((Segment(start, end), turn, name))
    return [Annotation.from_records(iter(own)) for own in records]
