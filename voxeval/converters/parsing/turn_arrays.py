"""The turns of many recordings, in shared arrays, to recordings."""

from itertools import pairwise
from typing import Any, TypeVarTuple

import numpy as np

from voxeval.model.notes import counted
from voxeval.model.recording import NO_LENGTH, Recording
from voxeval.model.units import SAME_TIME, Bools, Floats, Ints

_Arrays = TypeVarTuple("_Arrays")


def recordings_of_arrays(
    ids: list[str], owners: Ints, starts: Floats, ends: Floats, labels: Ints, names: list[str]
) -> list[Recording]:
    """What `Recording.from_turns` gives for each of the `ids`, which the file has written.

    Args:
        owners: Each turn's index into `ids`.
        labels: Each turn's index into `names`.
    """
    lasting = ends - starts > SAME_TIME
    dropped = np.bincount(owners[~lasting], minlength=len(ids)).tolist()
    owners, starts, ends, labels = where(lasting, owners, starts, ends, labels)
    if (owners[1:] < owners[:-1]).any():
        turns = np.argsort(owners, kind="stable")
        owners, starts, ends, labels = owners[turns], starts[turns], ends[turns], labels[turns]
    # Number the pairs of a recording and a name, in the order of both.
    order = sorted(range(len(names)), key=names.__getitem__)
    ranks = np.argsort(np.array(order, np.int64))
    pairs, labels = numbered(owners * len(names) + ranks[labels])
    speakers = [names[order[rank]] for rank in (pairs % max(1, len(names))).tolist()]
    first_pairs = np.searchsorted(pairs, np.arange(len(ids) + 1) * len(names))
    first_turns = np.searchsorted(owners, np.arange(len(ids) + 1))
    labels -= first_pairs[owners]
    turn_ranges, pair_ranges = pairwise(first_turns.tolist()), pairwise(first_pairs.tolist())
    return [
        Recording(
            id,
            starts[first:stop],
            ends[first:stop],
            labels[first:stop],
            speakers[slice(*own_pairs)],
            notes=counted(NO_LENGTH, count),
            id_is_written=True,
        )
        for id, (first, stop), own_pairs, count in zip(
            ids, turn_ranges, pair_ranges, dropped, strict=True
        )
    ]


def where(wanted: Bools, *columns: *_Arrays) -> tuple[*_Arrays]:
    """The wanted rows of each column. Usually all are wanted, and then nothing is copied."""
    arrays: Any = columns
    return columns if wanted.all() else tuple(array[wanted] for array in arrays)


def run_starts(values: np.ndarray[Any, Any]) -> Ints:
    """The places where a value differs from the one before it."""
    return np.flatnonzero(np.append(len(values) > 0, values[1:] != values[:-1]))


def numbered(keys: Ints) -> tuple[Ints, Ints]:
    """The different keys in order, and each key's index among them."""
    # Neighbours are often equal, and then only the first needs to be sorted.
    firsts = run_starts(keys)
    distinct, indexes = np.unique(keys[firsts], return_inverse=True)
    return distinct, np.repeat(indexes, np.diff(firsts, append=len(keys)))
