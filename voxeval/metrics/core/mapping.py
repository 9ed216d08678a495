"""The one-to-one mapping of clusters to speakers that shares the most time.

Of two mappings that are equally good, the one with the lower JER wins. A tie that is still left
is settled by the times at which people speak, and never by their names.
"""

from itertools import pairwise

import numpy as np

from voxeval.metrics.core.assignment import clearly_best, search
from voxeval.metrics.core.overlay import Overlay, Side
from voxeval.model.units import Bools, Floats, Ints


def best_mapping(overlay: Overlay, gains: Floats, shared: Floats, sums: Ints) -> Bools:
    """Which links the best mapping holds. A link that gains nothing is never mapped.

    Args:
        gains: A whole number for each link.
        shared, sums: Each link's shared ticks, and the prefix sums of the weights, for JER.
    """
    reference, hypothesis, links = overlay.reference, overlay.hypothesis, overlay.overlaps
    shape = len(reference.names), len(hypothesis.names)
    mapped, rest = clearly_best(links.speaker, links.cluster, gains, shape)
    if len(rest):
        rows = _places_in_time(reference, links.speaker[rest])
        columns = _places_in_time(hypothesis, links.cluster[rest])
        indexes = jaccard_indexes(overlay, shared, sums)[rest]
        bounds = np.flatnonzero(np.diff(links.recording[rest], prepend=-1, append=-1))
        for first, stop in pairwise(bounds.tolist()):
            own = slice(first, stop)
            mapped[rest[own]] = search(rows[own], columns[own], gains[rest[own]], indexes[own])
    return mapped


def jaccard_indexes(overlay: Overlay, shared: Floats, sums: Ints) -> Floats:
    """For each link, the time in which both are active over the time in which either is."""
    links = overlay.overlaps
    spoken = overlay.reference.speech(sums)[links.speaker]
    predicted = overlay.hypothesis.speech(sums)[links.cluster]
    return shared / np.maximum(spoken + predicted - shared, 1)


def _places_in_time(side: Side, speakers: Ints) -> Ints:
    """Number these speakers by their first turn, then by their second, and so on.

    Only speakers whose turns are all the same follow the file.
    """
    is_wanted = np.zeros(len(side.names), bool)
    is_wanted[speakers] = True
    turns = np.flatnonzero(is_wanted[side.speaker])
    turns = turns[np.lexsort((side.stop[turns], side.first[turns], side.speaker[turns]))]
    opens = np.flatnonzero(np.diff(side.speaker[turns], prepend=-1))
    # As big-endian bytes, lists of times sort as the lists themselves would.
    times = np.column_stack([side.first[turns], side.stop[turns]]).astype(">i8")
    packed, bounds = times.tobytes(), np.append(opens, len(turns)) * 2 * times.itemsize
    schedules = [packed[first:stop] for first, stop in pairwise(bounds.tolist())]
    in_file = np.argsort(np.minimum.reduceat(side.file_order[turns], opens))
    order = sorted(in_file.tolist(), key=schedules.__getitem__)
    places = np.zeros(len(side.names), np.int64)
    places[side.speaker[turns[opens[order]]]] = np.arange(len(order))
    return places[speakers]
