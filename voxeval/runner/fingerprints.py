"""A checksum of each reference, by which stored reports show that they can be compared."""

from collections.abc import Sequence
from typing import Any
from zlib import crc32

import numpy as np

from voxeval.metrics.core.ranges import prefix_sums
from voxeval.model.tier import whole_milliseconds
from voxeval.model.units import Floats, Ints
from voxeval.runner.study import Session

_Hashes = np.ndarray[Any, np.dtype[np.uint64]]


def fingerprints(sessions: Sequence[Session]) -> list[str]:
    """Sums of hashes, so that neither names nor the order of lines change them."""
    references = [session.reference for session in sessions]
    speakers = np.array([len(each.speakers) for each in references])
    offsets = prefix_sums(speakers)
    speaker = np.concatenate([each.labels for each in references])
    speaker += np.repeat(offsets[:-1], [len(each.labels) for each in references])
    starts = _milliseconds(np.concatenate([each.starts for each in references]))
    ends = _milliseconds(np.concatenate([each.ends for each in references]))
    by_speaker = _summed(speaker, _mixed(_mixed(starts) + ends), offsets[-1])
    recording = np.repeat(np.arange(len(sessions)), speakers)
    turns = _summed(recording, _mixed(by_speaker), len(sessions)).tolist()
    return [f"{own:016x}{_rest(session):08x}" for own, session in zip(turns, sessions, strict=True)]


def _rest(session: Session) -> int:
    """The checksum of all that is not a turn."""
    reference = session.reference
    parts = [tier.fingerprint() for tier in reference.tiers]
    parts += (
        " ".join((line.text or "").split()).encode(errors="replace")
        for line in reference.transcript or ()
    )
    for kind, spans in (("uem", session.uem or ()), ("unscored", reference.unscored)):
        parts += (f"{kind} {start:.3f} {end:.3f}".encode() for start, end in spans)
    return sum(map(crc32, parts)) % 2**32


def _milliseconds(times: Floats) -> _Hashes:
    return whole_milliseconds(times).astype(np.int64).view(np.uint64)


def _mixed(values: _Hashes) -> _Hashes:
    """Spread each value's bits over the whole word, with SplitMix64's constants."""
    values = (values + np.uint64(0x9E3779B97F4A7C15)) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> np.uint64(31))


def _summed(groups: Ints, values: _Hashes, size: int) -> _Hashes:
    sums = np.zeros(size, np.uint64)
    np.add.at(sums, groups, values)
    return sums
