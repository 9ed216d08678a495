"""Divide two tiers by speaker, so that people who talk at once do not mix their words."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from itertools import product
from typing import TypeAlias

import numpy as np

from voxeval.metrics.alignment.by_text import flat, words_of
from voxeval.metrics.alignment.paired import Paired
from voxeval.model.tier import Tier, plain_phone
from voxeval.model.units import MAX_SECONDS, SAME_TIME, Floats, Ints, Seconds

Pairing: TypeAlias = Callable[[Tier, Tier], Paired]

_NO_ITEMS = np.zeros(0, np.int64)
_MOST_SPEAKERS = 50  # beyond this the names are not people's, and trying every pair is slow
_INSIDE: Seconds = 0.1
_OTHER_LABEL: Seconds = 1.0  # a row with an item's label wins, unless it is this much farther away


def by_speaker(gold: Tier, prediction: Tier, pair: Pairing) -> Paired:
    """Apply `pair` to each speaker's items, or to all items if the gold keeps no speakers apart."""
    rows = _groups(gold)
    if not 1 < len(rows) <= _MOST_SPEAKERS:
        return pair(gold, prediction)
    items = _groups(prediction)
    if 1 < len(items) <= _MOST_SPEAKERS:
        apart = _in_parts(gold, prediction, pair, _partners(gold, rows, prediction, items))
        if len(rows) == len(items):
            return apart
    elif (gold.starts[1:] < gold.ends[:-1] - SAME_TIME).any():
        parts = zip(rows, _shared_out(gold, rows, prediction), strict=True)
        apart = _in_parts(gold, prediction, pair, parts)
    else:
        return pair(gold, prediction)
    # The division may be wrong: one track can hold two people, as a channel does.
    return min(apart, pair(gold, prediction), key=lambda paired: paired.edits)


def _in_parts(
    gold: Tier, prediction: Tier, pair: Pairing, parts: Iterable[tuple[Ints, Ints]]
) -> Paired:
    starts, ends = np.full((2, len(gold.starts)), np.nan)
    substituted, sums = np.zeros(len(starts), bool), np.zeros(4, np.int64)
    for rows, items in parts:
        part = pair(gold.take(rows), prediction.take(items))
        starts[rows], ends[rows] = part.starts, part.ends
        sums += int(part.edits), part.labels, part.pairs, part.equal
        if part.substituted is not None:
            substituted[rows] = part.substituted
    edits, labels, pairs, equal = sums.tolist()
    return Paired(starts, ends, edits, labels, pairs, equal, substituted)


def _shared_out(gold: Tier, rows: list[Ints], prediction: Tier) -> list[Ints]:
    """Give each item to the gold speaker who says it at the nearest time."""
    (written, row_of), (heard, item_of) = _labels(gold), _labels(prediction)
    first_labels = np.zeros(len(prediction.starts), np.int64)
    first_labels[item_of[::-1]] = heard[::-1]
    # Each label has its own stretch of one long axis, so one search finds the same label.
    places = np.unique(np.append(written, first_labels), return_inverse=True)[1] * 4.0 * MAX_SECONDS
    row_places, item_places = np.split(places, [len(written)])
    spans = np.array([gold.starts, gold.ends])
    predicted = np.array([prediction.starts, prediction.ends])
    distances = []
    for own in rows:
        said = np.isin(row_of, own)
        to_same = _misfit(predicted + item_places, spans[:, row_of[said]] + row_places[said])
        distances.append(np.minimum(to_same, _misfit(predicted, spans[:, own]) + _OTHER_LABEL))
    speakers = np.argmin(distances, axis=0)
    return [np.flatnonzero(speakers == speaker) for speaker in range(len(rows))]


def _labels(tier: Tier) -> tuple[Ints, Ints]:
    """A number for each word or phone, and its item."""
    if tier.kind == "phones":
        return flat([(hash(plain_phone(text)),) for text in tier.texts or ()])
    return flat(words_of(tier))


def _misfit(items: Floats, rows: Floats) -> Floats:
    """How badly each item fits its nearest row. Both hold starts, then ends."""
    starts, ends = rows[:, np.argsort(rows[0])]
    following = np.searchsorted(starts, items[0])
    near = np.clip([following - 1, following], 0, len(starts) - 1)
    beyond = np.array([starts[near] - items[0], items[1] - ends[near]])
    # A row may hold many words, so lying inside it costs little.
    nearest: Floats = np.maximum(beyond, np.minimum(-beyond, _INSIDE)).sum(axis=0).min(axis=0)
    return nearest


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
