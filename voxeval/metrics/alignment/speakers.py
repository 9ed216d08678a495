"""Divide two tiers by speaker, so that people who talk at once do not mix their words."""

from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import product

import numpy as np

from voxeval.metrics.alignment.paired import Paired
from voxeval.model.tier import Tier
from voxeval.model.units import Ints

_NO_ITEMS = np.zeros(0, np.int64)
_MOST_SPEAKERS = 50  # beyond this the names are not people's, and trying every pair is slow


def by_speaker(gold: Tier, prediction: Tier, pair: Callable[[Tier, Tier], Paired]) -> Paired:
    """Apply `pair` to each speaker's items, or to all items if a side keeps no speakers apart."""
    if not (gold.speakers and prediction.speakers):
        return pair(gold, prediction)
    rows, items = _groups(gold), _groups(prediction)
    if not all(1 < len(groups) <= _MOST_SPEAKERS for groups in (rows, items)):
        return pair(gold, prediction)
    starts, ends = np.full((2, len(gold.starts)), np.nan)
    substituted, edits, labels, equal = np.zeros(len(starts), bool), 0.0, 0, 0
    for own, predicted in _partners(gold, rows, prediction, items):
        part = pair(gold.take(own), prediction.take(predicted))
        starts[own], ends[own] = part.starts, part.ends
        edits, labels, equal = edits + part.edits, labels + part.labels, equal + part.equal
        if part.substituted is not None:
            substituted[own] = part.substituted
    apart = Paired(starts, ends, edits, labels, equal, substituted)
    if len(rows) == len(items):
        return apart
    # One track may hold two people, as a channel does.
    return min(apart, pair(gold, prediction), key=lambda paired: paired.edits)


def _groups(tier: Tier) -> list[Ints]:
    groups = defaultdict(list)
    for index, name in enumerate(tier.speakers or ()):
        groups[name].append(index)
    return list(map(np.array, groups.values()))


def _partners(
    gold: Tier, rows: list[Ints], prediction: Tier, items: list[Ints]
) -> list[tuple[Ints, Ints]]:
    """Speakers go together by what they say and when, and never by their names."""
    written = {i: _said(gold.take(own)) for i, own in enumerate(rows)}
    heard = {j: _said(prediction.take(own)) for j, own in enumerate(items)}
    shared = {(i, j): (written[i] & heard[j]).total() for i, j in product(written, heard)}
    partners = []
    for i, j in sorted(shared, key=lambda both: -shared[both]):
        if i in written and j in heard:
            partners.append((rows[i], items[j]))
            del written[i], heard[j]
    partners += [(rows[i], _NO_ITEMS) for i in written]
    return partners + [(_NO_ITEMS, items[j]) for j in heard]


def _said(tier: Tier) -> Counter[object]:
    """The words, and the tenths of a second in which items start, for speakers who say the same."""
    words = " ".join(tier.texts or ()).lower().split()
    return Counter([*words, *tier.starts.round(1).tolist()])
