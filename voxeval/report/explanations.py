"""Each cause of DER in plain sentences, with the failure modes that explain it."""

from collections.abc import Iterator

from voxeval.metrics.diagnoses.failure_modes import Acoustics, FailureModes, Timing
from voxeval.metrics.row import Findings
from voxeval.model.errors import a_few
from voxeval.model.units import Seconds
from voxeval.report.blocks import plural

_MEANINGS = {
    "missed_speech": "Somebody speaks, and the system hears nobody.",
    "missed_overlap": "People speak at once, and the system hears too few of them.",
    "false_speech": "Nobody speaks, and the system hears somebody.",
    "false_overlap": "The system hears more people at once than are speaking.",
    "extra_clusters": "Speech goes to clusters that stand for nobody.",
    "missing_clusters": "People have no cluster of their own, so their speech goes to others.",
    "swaps": "Speech goes to the cluster of another speaker.",
}
# The causes under which a failure mode's errors can appear.
_CAUSES_OF = {
    "overlap": ["missed_overlap"],
    "split_speakers": ["extra_clusters", "swaps"],
    "merged_speakers": ["missing_clusters", "swaps"],
    "backchannels": ["missed_overlap", "missed_speech", "missing_clusters", "swaps"],
}
_BEYOND = {
    "false_speech": (
        "before the reference's first turn or after its last. If only a part was labelled, "
        "give that part with --uem."
    ),
    "missed_speech": (
        "before the system's first turn or after its last. Check that it got the whole recording."
    ),
}
_LEAST_BEYOND: Seconds = 30.0
_LEAST_PART = 0.1  # of a cause, for a failure mode to be worth naming under it


def explained(
    findings: Findings, modes: FailureModes, private: bool
) -> Iterator[tuple[str, Seconds, str]]:
    """Each finding's key, cost and sentences."""
    sentences = _mode_sentences(modes, private)
    if findings.causes is None:  # a report of schema 1 has only the failure modes
        for name in modes.__struct_fields__:
            yield name, getattr(modes, name).seconds, sentences.get(name, "")
        return
    if findings.wrong_clock and (timing := findings.wrong_clock.timing):
        count = findings.wrong_clock.recordings
        sentence = (
            f"The system's clock differs from the reference's in {plural(count, 'recording')}, "
            f"so no other cause is given there. {_shift(timing, is_one=count == 1)}"
        )
        yield "wrong_clock", timing.seconds, sentence
    elif "timing" in sentences:
        yield "timing", modes.timing.seconds, sentences["timing"]
    if findings.no_output:
        recordings = plural(findings.no_output.recordings, "recording")
        sentence = f"The system gave nothing for {recordings}. Check that it ran there."
        yield "no_output", findings.no_output.causes.total, sentence

    costs = findings.diagnosed()
    texts = {cause: [meaning] for cause, meaning in _MEANINGS.items()}
    for name, causes in _CAUSES_OF.items():
        seconds = getattr(modes, name).seconds
        # The first cause that is large enough to hold most of the mode's cost, else the largest.
        fitting = (cause for cause in causes if costs[cause] >= seconds / 2)
        cause = next(fitting, max(causes, key=costs.__getitem__))
        if name in sentences and seconds >= _LEAST_PART * costs[cause]:
            texts[cause].append(sentences[name])
    for cause, sentence in _silence_sentences(modes.acoustics, costs, private):
        texts[cause].append(sentence)
    for cause, seconds in costs.items():
        yield cause, seconds, " ".join(texts[cause])


def _silence_sentences(
    mode: Acoustics, costs: dict[str, Seconds], private: bool
) -> Iterator[tuple[str, str]]:
    """Why one side is silent: it covers only a part of the recording, or else the sound is bad."""
    beyond = {"false_speech": mode.beyond_reference, "missed_speech": mode.beyond_hypothesis}
    unexplained = []
    for cause, seconds in beyond.items():
        if seconds >= max(costs[cause] / 2, _LEAST_BEYOND):
            yield cause, f"Of this, {seconds:,.1f} s lie {_BEYOND[cause]}"
        else:
            unexplained.append(cause)
    if unexplained and mode.seconds > 0:
        yield max(unexplained, key=costs.__getitem__), _room(mode, private)


def _mode_sentences(modes: FailureModes, private: bool) -> dict[str, str]:
    """A sentence or two for each mode that costs something."""
    writers = {
        "overlap": _overlap,
        "backchannels": _backchannels,
        "split_speakers": _splits,
        "merged_speakers": _merges,
        "acoustics": _acoustics,
        "timing": _wall_clock,
        "cluster_drift": _drift,
    }
    costly = (name for name in writers if getattr(modes, name).seconds > 0)
    return {name: writers[name](modes, private) for name in costly}


def _overlap(modes: FailureModes, private: bool) -> str:
    mode = modes.overlap
    elsewhere = "" if mode.outside.rate is None else f", and {mode.outside.rate:.1%} elsewhere"
    return (
        f"It misses {mode.second_speakers_missed or 0:.1%} of second speakers' speech. "
        f"DER is {mode.inside.rate or 0:.1%} in overlap{elsewhere}."
    )


def _backchannels(modes: FailureModes, private: bool) -> str:
    mode = modes.backchannels
    longer = "" if mode.long_accuracy is None else f", and {mode.long_accuracy:.1%} on longer turns"
    return (
        f"Backchannels (turns under 1 s) lose {mode.seconds:,.1f} s in all. "
        f"Segment accuracy is {mode.short_accuracy or 0:.1%} on them{longer}."
    )


def _splits(modes: FailureModes, private: bool) -> str:
    mode, worst = modes.split_speakers, modes.split_speakers.speakers[0]
    shares = a_few(f"{share:.0%} in {name}" for name, share in worst.shares.items())
    example = _example(mode.count, f"{worst.speaker} in {worst.session_id} ({shares})", private)
    return f"It splits {plural(mode.count, 'speaker')} over several clusters{example}."


def _merges(modes: FailureModes, private: bool) -> str:
    mode, worst = modes.merged_speakers, modes.merged_speakers.pairs[0]
    names = " and ".join(worst.speakers)
    example = _example(mode.count, f"{names} in {worst.session_id}", private)
    return f"It merges several people in {plural(mode.count, 'cluster')}{example}."


def _example(count: int, worst: str, private: bool) -> str:
    if not private:
        return ""
    return f": {worst}" if count == 1 else f", most of all {worst}"


def _acoustics(modes: FailureModes, private: bool) -> str:
    mode = modes.acoustics
    return (
        f"There are {mode.false_alarm_in_silence:,.1f} s of false alarm in silence and "
        f"{mode.missed_single_speaker:,.1f} s of lone speech missed. {_room(mode, private)}"
    )


def _room(mode: Acoustics, private: bool) -> str:
    quotes = a_few((f'"{note}"' for note in mode.notes), 2)
    notes = f" Session notes: {quotes}." if private and quotes else ""
    return f"Noise or a far microphone can cause this, but voxeval does not read the audio.{notes}"


def _wall_clock(modes: FailureModes, private: bool) -> str:
    return f"A live log's lines are not written when the speech happens. {_shift(modes.timing)}"


def _shift(timing: Timing, is_one: bool = False) -> str:
    amount = f"{timing.best_shift:+.2f} s"
    shift = amount if is_one else f"the best shifts (median {amount})"
    return (
        f"With {shift} added to the system's times, DER there would be "
        f"{timing.der_at_best_shift or 0:.1%}. To score it so, use --offset auto."
    )


def _drift(modes: FailureModes, private: bool) -> str:
    mode = modes.cluster_drift
    return (
        f"Clusters that stand for nobody: {mode.extra_clusters}. "
        f"Speakers with no cluster: {mode.missing_clusters}."
    )
