"""A response's words or segments, to a recording."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from voxeval.converters.parsing.records import needs_speakers
from voxeval.converters.parsing.timed_words import SpokenWord, cut_at_changes, passages, turns
from voxeval.converters.parsing.values import Name, as_text, clean_name, seconds
from voxeval.converters.source import Source
from voxeval.converters.vendors.shared.items import (
    Item,
    Segment,
    as_written,
    place_untimed,
    spoken_words,
)
from voxeval.model.errors import InputError, located
from voxeval.model.notes import Note, counted
from voxeval.model.options import ALIGNMENT
from voxeval.model.recording import UNATTRIBUTED, Recording, Utterance
from voxeval.model.units import SAME_TIME, Seconds

MILLISECOND: Seconds = 0.001

_Channels = dict[Name, list[SpokenWord]]

_BACKWARDS = "that end before they start, given no length"
_COPY_SHARE = 0.8  # of a channel's words, which an earlier channel has at the same moments


class Service:
    """Makes recordings of one service's responses.

    Args:
        setting: What turns diarization on, for the message that says it was off.
        unit: What the response's times count. None is seconds, but subject to the check for
            milliseconds.
        keeps_segments: Its segments are its diarization, so they are not made anew from the words.
    """

    def __init__(
        self, setting: str, unit: Seconds | None = 1.0, keeps_segments: bool = False
    ) -> None:
        self.keeps_segments = keeps_segments
        self.setting, self.unit, self.unit_is_certain = setting, unit or 1.0, unit is not None

    def from_items(self, source: Source, channels: Mapping[Name, Iterable[Item]]) -> Recording:
        """From each channel's items, in the order of the text."""
        words = {channel: spoken_words(items, self.unit) for channel, items in channels.items()}
        for own in words.values():
            place_untimed(own, None)
        if any(words.values()) and not _has_times(words):
            raise no_word_times()
        return self._from_words(source, words, [])

    def from_segments(
        self, source: Source, channels: Mapping[Name, Sequence[Segment]]
    ) -> Recording:
        """By the segments' words. If no word has times, the segments are the turns."""
        whole: _Channels = defaultdict(list)
        words: _Channels = defaultdict(list)
        has_text, backwards = False, 0
        kept = []
        for channel, segments in channels.items():
            for number, segment in enumerate(segments, 1):
                with located("segment", number):
                    one, parts = self._read_segment(segment)
                if one.text or one.speaker or parts:
                    whole[channel].append(one)
                    pieces = parts if one.text or parts else [one]
                    words[channel] += pieces
                    kept.append((one, pieces))
                has_text = has_text or segment.text is not None or bool(parts)
                if _straighten(one) and (self.keeps_segments or not any(w.timed for w in parts)):
                    backwards += 1
        notes = counted(f"segments {_BACKWARDS}", backwards)
        if _has_times(words):
            is_kept = self.keeps_segments and source.options.task != ALIGNMENT
            return self._from_words(source, words, notes, kept if is_kept else None)
        if whole and source.options.task == ALIGNMENT:
            raise no_word_times()
        lines, channel_notes = self._named(source, whole)
        utterances = [
            Utterance(line.start, line.end, line.speaker, line.text if has_text else None)
            for line in lines
        ]
        return self._recording(source, utterances, notes + channel_notes)

    def _read_segment(self, segment: Segment) -> tuple[SpokenWord, list[SpokenWord]]:
        """The segment as a whole, and word by word."""
        start, end = seconds(segment.start, self.unit), seconds(segment.end, self.unit)
        speaker = "" if segment.speaker is None else clean_name(segment.speaker)
        text = as_text(segment.text or "").strip()
        words = spoken_words(as_written(text, segment.items), self.unit, speaker)
        place_untimed(words, (start, end))
        text = text or " ".join(word.text for word in words)
        return SpokenWord(text, start, end, speaker, timed=False), words

    def _from_words(
        self,
        source: Source,
        channels: _Channels,
        notes: list[Note],
        segments: list[tuple[SpokenWord, list[SpokenWord]]] | None = None,
    ) -> Recording:
        words, channel_notes = self._named(source, channels)
        notes = notes + channel_notes + counted(f"words {_BACKWARDS}", sum(map(_straighten, words)))
        if segments:
            lines = [turn for segment in segments for turn in cut_at_changes(*segment)]
            return self._recording(source, lines, notes)
        # An aligner gets no credit for the times that we estimate.
        transcript = passages(words, keep_estimates=source.options.task != ALIGNMENT)
        return self._recording(source, turns(words), notes, transcript=transcript or None)

    def _recording(
        self, source: Source, lines: list[Utterance], notes: list[Note], **more: Any
    ) -> Recording:
        return Recording.from_utterances(
            source.id, lines, notes=notes, unit_is_written=self.unit_is_certain, **more
        )

    def _named(self, source: Source, channels: _Channels) -> tuple[list[SpokenWord], list[Note]]:
        """A speaker is a channel and a label together. Without labels, a channel is a speaker."""
        channels = {channel: words for channel, words in channels.items() if words}
        distinct = _without_copies(channels)
        labelled = any(word.speaker for words in distinct.values() for word in words)
        if len(distinct) == 1 and not labelled and needs_speakers(source):
            raise self.no_speakers()
        for channel, words in distinct.items():
            place = f"channel {clean_name(channel)}" if len(distinct) > 1 else ""
            has_labels = any(word.speaker for word in words)
            for word in words:
                if not word.speaker:
                    word.speaker = place if place and not has_labels else UNATTRIBUTED
                elif place and word.speaker != UNATTRIBUTED:
                    word.speaker = f"{word.speaker} ({place})"
        copies = len(channels) - len(distinct)
        notes = counted("channels left out because they repeat another channel's speech", copies)
        return [word for words in distinct.values() for word in words], notes

    def no_speakers(self) -> InputError:
        return InputError(
            f"was made without diarization, so it names no speakers; run it with {self.setting}"
        )


def _has_times(channels: _Channels) -> bool:
    return any(word.timed for words in channels.values() for word in words)


def no_word_times() -> InputError:
    return InputError("gives no times for its words; run it with word timestamps turned on")


def _without_copies(channels: _Channels) -> _Channels:
    """Mono sound in a stereo file is transcribed twice, which would double every word."""
    if len(channels) < 2:
        return channels
    distinct = {}
    heard: set[tuple[str, float]] = set()
    for channel, words in channels.items():
        own = {(word.text, round(word.start, 1)) for word in words}
        if len(own & heard) <= _COPY_SHARE * len(own):
            distinct[channel] = words
        heard |= own
    return distinct


def _straighten(word: SpokenWord) -> bool:
    """Give no length to what ends before it starts, and tell whether it did."""
    backwards = word.end < word.start - SAME_TIME
    word.end = max(word.start, word.end)
    return backwards
