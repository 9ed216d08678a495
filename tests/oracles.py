"""Slow and plain versions of the metrics, and the random inputs to compare on."""

from itertools import permutations

from hypothesis import strategies as st
from pyannote.core import Segment, Timeline
from scipy.optimize import linear_sum_assignment


def spans(step):
    starts, lengths = st.integers(0, round(20 / step)), st.integers(1, round(6 / step))
    return st.builds(lambda start, length: (start * step, (start + length) * step), starts, lengths)


def turn_lists(names, step=0.25, **sizes):
    """Quarter seconds are exact in binary, and coarse enough for turns to touch and to tie."""
    turn = st.builds(lambda name, span: (name, *span), st.sampled_from(names), spans(step))
    return st.lists(turn, **{"max_size": 12} | sizes)


uems = st.none() | st.lists(spans(0.25), min_size=1, max_size=3)


def timeline(uem):
    return Timeline([Segment(*span) for span in uem or [(-10, 100)]])


def merged(turns):
    """A speaker's overlapping turns joined, and touching ones left apart."""
    result = []
    for name, start, end in sorted(turns):
        if result and result[-1][0] == name and start < result[-1][2] - 1e-6:
            result[-1] = name, result[-1][1], max(end, result[-1][2])
        else:
            result.append((name, start, end))
    return result


def mappings(clusters, speakers):
    """Every one-to-one mapping, partial ones too."""
    for chosen in set(permutations([*speakers, *[None] * len(clusters)], len(clusters))):
        yield {cluster: name for cluster, name in zip(clusters, chosen, strict=True) if name}


def has_tied_mappings(reference, hypothesis):
    """Whether two mappings of these annotations share the most time."""
    shared = reference * hypothesis
    best = linear_sum_assignment(shared, maximize=True)
    for row, column in zip(*best, strict=True):
        without = shared.copy()
        without[row, column] = 0
        second = without[linear_sum_assignment(without, maximize=True)].sum()
        if shared[row, column] and second > shared[best].sum() - 1e-6:
            return True
    return False


def segment_counts(reference, hypothesis, uem, mapping):
    """Segment accuracy's counts under a mapping, and the quarter seconds that it maps."""

    def cells(start, end):
        return set(range(round(start * 4), round(end * 4)))

    def union(turns, name):
        return set().union(*(own for other, own in turns if other == name))

    region = set().union(*(cells(*span) for span in uem or [(0, 100)]))
    segments = [(name, own) for name, *span in reference if (own := cells(*span) & region)]
    predicted = [(mapping.get(name), cells(*span) & region) for name, *span in hypothesis]
    speech = set().union(*(own for _, own in segments))
    counts = dict.fromkeys(["correct_segments", "covered_segments", "correct_ref_seconds"], 0)
    counts |= {"covered_ref_seconds": 0, "reference_segments": len(segments)}
    mapped_overlap = 0
    for speaker, own in segments:
        shared = [(name, own & other) for name, other in predicted if own & other]
        mapped_overlap += sum(len(both) for name, both in shared if name == speaker)
        right = union(shared, speaker)
        claims = [
            (name, both if name == speaker else both - (right & union(segments, name)))
            for name, both in shared
        ]
        if claims:
            counts["covered_segments"] += 1
            counts["correct_segments"] += max(claims, key=lambda each: len(each[1]))[0] == speaker
        counts["covered_ref_seconds"] += len(set().union(*(both for _, both in shared))) / 4
        counts["correct_ref_seconds"] += len(right) / 4
    counts["false_alarm_seconds"] = sum(len(other - speech) for _, other in predicted) / 4
    return counts, mapped_overlap
