"""What happens to a pair before any metric, of either engine, sees it."""

import numpy as np
from msgspec.structs import replace

from voxeval.metrics.clocks.shifting import shifted
from voxeval.metrics.core.bridging import joined
from voxeval.model.notes import counted
from voxeval.model.options import ALIGNMENT, Options
from voxeval.model.privacy import anonymized_sides
from voxeval.model.recording import Pair, Recording
from voxeval.model.units import Seconds


def prepared(pair: Pair, options: Options) -> Pair:
    """Set nameless speech aside, hide names, bridge pauses and add the offset, which is seconds."""
    if options.task == ALIGNMENT:
        return _with_shifted_tiers(pair, float(pair.offset)) if pair.offset else pair
    reference, hypothesis = pair.reference.as_reference(), pair.hypothesis
    if options.anonymize:
        may_compare_names = bool(options.metrics)
        reference, hypothesis = anonymized_sides(reference, hypothesis, may_compare_names)
    if options.bridge is not None:
        reference, hypothesis = (_bridged(side, options.bridge) for side in (reference, hypothesis))
    pair = replace(pair, reference=reference, hypothesis=hypothesis)
    return shifted(replace(pair, offset=None), float(pair.offset)) if pair.offset else pair


def _with_shifted_tiers(pair: Pair, shift: Seconds) -> Pair:
    tiers = [
        replace(tier, starts=tier.starts + shift, ends=tier.ends + shift)
        for tier in pair.hypothesis.tiers
    ]
    return replace(pair, hypothesis=replace(pair.hypothesis, tiers=tiers))


def _bridged(recording: Recording, pause: Seconds) -> Recording:
    """Only the turns are joined. The transcript keeps its segments, so no word moves."""
    first, ends = joined(recording.starts, recording.ends, recording.labels, pause)
    in_file = np.argsort(first)
    first, ends = first[in_file], ends[in_file]
    joins = counted("turns joined to the one before by the bridge", len(recording.ends) - len(ends))
    return replace(
        recording,
        starts=recording.starts[first],
        ends=ends,
        labels=recording.labels[first],
        notes=recording.notes + joins,
    )
