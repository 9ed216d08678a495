"""Pair phones by the cheapest alignment.

Source of the costs: Montreal Forced Aligner's evaluation of alignments.
"""

import numpy as np

from voxeval.metrics.alignment.chain import best_chain
from voxeval.metrics.alignment.paired import Paired
from voxeval.metrics.core.ranges import least_from_here
from voxeval.model.tier import Tier, plain_phone
from voxeval.model.units import Bools, Ints, Seconds

_UNPAIRED: Seconds = 1.0  # besides its length
_OTHER_LABEL: Seconds = 2.0  # besides the two time errors


def pair_phones(gold: Tier, prediction: Tier) -> Paired:
    numbers: dict[str, int] = {}
    reference, hypothesis = _numbered(gold, numbers), _numbered(prediction, numbers)
    accepted = [
        numbers[label] * len(numbers) + numbers[gold_label]
        for label, gold_labels in (gold.phone_map or {}).items()
        if label in numbers
        for gold_label in gold_labels
        if gold_label in numbers
    ]

    def differ(i: Ints, j: Ints) -> Bools:
        found: Bools = reference[i] != hypothesis[j]
        if accepted:
            found &= ~np.isin(hypothesis[j] * len(numbers) + reference[i], accepted)
        return found

    def gain(i: Ints, j: Ints) -> Ints:
        """What a pair saves against leaving both unpaired, in microseconds.

        Their lengths minus their time errors is twice their overlap, or minus twice their gap.
        """
        overlap = np.minimum(gold.ends[i], prediction.ends[j])
        overlap -= np.maximum(gold.starts[i], prediction.starts[j])
        saved = 2 * (_UNPAIRED + overlap) - _OTHER_LABEL * differ(i, j)
        return np.rint(saved * 1e6).astype(np.int64)

    # By `gain`, phones that are a second or more apart are never worth pairing.
    first = np.searchsorted(np.maximum.accumulate(prediction.ends), gold.starts - _UNPAIRED)
    stop = np.searchsorted(least_from_here(prediction.starts), gold.ends + _UNPAIRED)
    i, j = best_chain(least_from_here(first), np.maximum.accumulate(stop), gain)

    starts, ends = np.full((2, len(reference)), np.nan)
    starts[i], ends[i] = prediction.starts[j], prediction.ends[j]
    substituted = np.zeros(len(reference), bool)
    substituted[i] = differ(i, j)
    equal = len(i) - int(substituted.sum())
    edits = len(reference) + len(hypothesis) - len(i) - equal
    return Paired(starts, ends, edits, len(reference), len(i), equal, substituted)


def _numbered(tier: Tier, numbers: dict[str, int]) -> Ints:
    labels = map(plain_phone, tier.texts or ())
    return np.array([numbers.setdefault(label, len(numbers)) for label in labels], np.int64)
