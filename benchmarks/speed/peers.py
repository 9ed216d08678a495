"""The other scorers, each called as its own users call it, and voxeval's scores in their terms."""

import json
import re
import warnings
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from pyannote.core import Annotation, Segment, Timeline
from pyannote.metrics import diarization

from benchmarks.speed.bench import Bench, CommandFailed, python
from benchmarks.speed.corpora import Annotations, Inputs
from benchmarks.speed.table import Scores

STOCK = "stock pyannote.metrics"
SPYDER = "spyder once per collar"
SPYDER_ROUNDING = 0.51e-4  # it prints percentages with two decimals

_COLLARS = "0.25", "0"


def installed(module: str) -> bool:
    return find_spec(module) is not None


def time_scores(report: Any) -> Scores:
    """The pooled scores of a diarization report's JSON."""
    total = report["aggregate"]
    scores = {name: total[name] for name in ("jer", "purity", "coverage")}
    for collar, der in total["der"].items():
        scores[f"der@{collar}"] = der["rate"]
        for part in ("missed", "false_alarm"):
            scores[f"{part}@{collar}"] = der[part] / der["total"] if der["total"] else None
    return scores


def stock(bench: Bench, inputs: Callable[[], Inputs]) -> tuple[float, Scores]:
    """DER at both collars, JER, purity and coverage."""

    def prepare() -> tuple[Annotations, Annotations, dict[str, Timeline], list[Annotations]]:
        reference, hypothesis, uem = inputs()
        # Purity and coverage ignore a UEM, so they get their inputs cropped, free of charge.
        cropped = [
            {id: each.crop(uem[id]) for id, each in side.items()} if uem else side
            for side in (reference, hypothesis)
        ]
        return reference, hypothesis, uem or {}, cropped

    return bench.time(_stock, prepare)


def _stock(
    reference: Annotations,
    hypothesis: Annotations,
    uem: dict[str, Timeline],
    cropped: list[Annotations],
) -> Scores:
    # pyannote's collar is the width of both sides together.
    metrics: dict[str, Any] = {
        f"der@{collar}": diarization.DiarizationErrorRate(2 * float(collar)) for collar in _COLLARS
    }
    metrics["jer"] = diarization.JaccardErrorRate()
    purity, coverage = diarization.DiarizationPurity(), diarization.DiarizationCoverage()
    for id in reference:
        for metric in metrics.values():
            pooled(metric, reference[id], hypothesis[id], uem.get(id))
        for metric in (purity, coverage):
            pooled(metric, cropped[0][id], cropped[1][id])
    metrics |= {"purity": purity, "coverage": coverage}
    return {name: abs(metric) for name, metric in metrics.items()}


def pooled(
    metric: Any, reference: Annotation, hypothesis: Annotation, uem: Timeline | None = None
) -> float:
    """Add a recording to a stock metric, and give its rate so far."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "'uem' was approximated")
        metric(reference, hypothesis, uem=uem)
    return float(abs(metric))


def spyder(bench: Bench, arguments: Sequence[object]) -> tuple[float, Scores]:
    script = "from spyder.der import compute_der_from_rttm as main; main()"  # its entry point
    seconds, outputs = bench.time(
        lambda: [python("-c", script, *arguments, "--collar", each).stdout for each in _COLLARS]
    )
    scores: dict[str, float] = {}
    for collar, output in zip(_COLLARS, outputs, strict=True):
        rates = [float(rate) / 100 for rate in re.findall(r"([\d.]+)%", output)]
        if len(rates) != 4:
            raise CommandFailed("spyder did not print the four rates expected of it")
        scores |= {f"missed@{collar}": rates[0], f"false_alarm@{collar}": rates[1]}
        # It maps speakers before it cuts the collars out, so there its confusion can be higher.
        if collar == "0":
            scores["der@0"] = rates[3]
    return seconds, scores


def meeteval(bench: Bench, reference: Path, hypothesis: Path) -> tuple[float, Scores]:
    """cpWER's and tcpWER's errors, from one reading of the files."""
    from meeteval import io, wer

    def score() -> Scores:
        # Its own loader is slower, as it makes the times Decimal, and needs simplejson.
        sides = [io.SegLST(json.loads(path.read_bytes())) for path in (reference, hypothesis)]
        found = {"cpwer": wer.cpwer(*sides), "tcpwer": wer.tcpwer(*sides, collar=5)}
        return {name: wer.combine_error_rates(each).errors for name, each in found.items()}

    return bench.time(score)


def clams(bench: Bench, gold: Path, prediction: Path) -> tuple[float, Scores]:
    """CLAMS's method, mmif-python and then pyannote's DER, with voxeval's rule for a row's span."""
    from mmif import Mmif
    from pyannote.metrics.identification import IdentificationErrorRate

    def score() -> tuple[float, Annotation, Annotation]:
        tokens = _timed_tokens(Mmif(prediction.read_text("utf-8")))
        reference, hypothesis = _rows(gold, tokens)
        der = pooled(diarization.DiarizationErrorRate(), reference, hypothesis)
        return der, reference, hypothesis

    seconds, (remapped, reference, hypothesis) = bench.time(score)
    # CLAMS does not compute `der`, so checking it is no part of their time.
    der = pooled(IdentificationErrorRate(), reference, hypothesis)
    return seconds, {"der_remapped": remapped, "der": der}


def _timed_tokens(mmif: Any) -> dict[int, Segment]:
    """The times of the aligned tokens, by character offset."""
    annotations = {each.id: each for view in mmif.views for each in view.annotations}
    tokens = {}
    for annotation in annotations.values():
        if annotation.at_type.shortname == "Alignment":
            token, frame = (annotations[annotation.get(end)] for end in ("source", "target"))
            tokens[token.get("start")] = Segment(frame.get("start") / 1000, frame.get("end") / 1000)
    return tokens


def _rows(gold: Path, tokens: dict[int, Segment]) -> tuple[Annotation, Annotation]:
    reference, hypothesis = [], []
    for number, line in enumerate(gold.read_text("utf-8").splitlines()[1:]):
        start, end, first, stop = line.split("\t")
        label = f"{first}-{stop}"
        reference.append((Segment(_seconds(start), _seconds(end)), number, label))
        inside = [tokens[offset] for offset in range(int(first), int(stop)) if offset in tokens]
        if inside:
            hypothesis.append((Segment(inside[0].start, inside[-1].end), number, label))
    return Annotation.from_records(iter(reference)), Annotation.from_records(iter(hypothesis))


def _seconds(clock: str) -> float:
    hours, minutes, seconds = map(float, clock.split(":"))
    return 3600 * hours + 60 * minutes + seconds
