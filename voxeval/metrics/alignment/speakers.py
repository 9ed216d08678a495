"""Divide two tiers by speaker, so that people who talk at once do not mix their words."""

from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import product

import numpy as np

from voxeval.metrics.alignment.paired import Paired
from voxeval.model.errors import InputError
from voxeval.model.tier import Tier
from voxeval.model.units import Ints

_NO_ITEMS = np.zeros(0, np.int64)
_MOST_GUESSES = 10_000  # gold speakers times predicted speakers


def by_speaker(gold: Tier, prediction: Tier, pair: Callable[[Tier, Tier], Paired]) -> Paired:
    """Apply `pair` to each speaker's items, or to all items if a side keeps no speakers apart."""
    if not (gold.speakers and prediction.speakers):
        return pair(gold, prediction)
    rows, items = _groups(gold), _groups(prediction)
    if not (items.keys() <= rows.keys() or rows.keys() <= items.keys()):
        if min(len(rows), len(items)) == 1:
            return pair(gold, prediction)
        items = _renamed(gold, rows, prediction, items)
    starts, ends = np.full((2, len(gold.starts)), np.nan)
    substituted, edits, labels, equal = np.zeros(len(starts), bool), 0.0, 0, 0
    for name in rows | items:
        own = rows.get(name, _NO_ITEMS)
        part = pair(gold.take(own), prediction.take(items.get(name, _NO_ITEMS)))
        starts[own], ends[own] = part.starts, part.ends
        edits, labels, equal = edits + part.edits, labels + part.labels, equal + part.equal
        if part.substituted is not None:
            substituted[own] = part.substituted
    return Paired(starts, ends, edits, labels, equal, substituted)


def _groups(tier: Tier) -> dict[str, Ints]:
    groups = defaultdict(list)
    for index, name in enumerate(tier.speakers or ()):
        groups[name].append(index)
    return {name: np.array(indexes) for name, indexes in groups.items()}


def _renamed(
    gold: Tier, rows: dict[str, Ints], prediction: Tier, items: dict[str, Ints]
) -> dict[str, Ints]:
    """The predicted speakers, each under the name of the gold speaker who says the same."""
    if len(rows) * len(items) > _MOST_GUESSES:
        raise InputError("it has too many speakers to pair by their words; use the gold's names")
    written = {name: _said(gold.take(own)) for name, own in rows.items()}
    heard = {name: _said(prediction.take(own)) for name, own in items.items()}
    shared = {(a, b): (written[a] & heard[b]).total() for a, b in product(written, heard)}
    renamed, left = {}, dict(items)
    for name, predicted in sorted(shared, key=lambda names: -shared[names]):
        if name not in renamed and predicted in left:
            renamed[name] = left.pop(predicted)
    return renamed | {f"\0{name}": own for name, own in left.items()}  # NUL is in no gold name


def _said(tier: Tier) -> Counter[object]:
    """The words, and the tenths of a second in which items start, for speakers who say the same."""
    words = " ".join(tier.texts or ()).lower().split()
    return Counter([*words, *tier.starts.round(1).tolist()])
