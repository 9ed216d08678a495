"""Seeded conversations, and what an imperfect diarizer or aligner makes of them.

Times are whole milliseconds, so that no rounding can differ between machines.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from random import Random
from typing import NamedTuple, TypeVar

T = TypeVar("T")

_PROSE = """
the we it is a to and that so I think you this of for on in have can not but if then will was
should could maybe just really about with when next first last more some all our they there what
garden kettle ladder river market ticket window bridge harbour lantern orchard bicycle letter
morning evening Monday Friday week plan list budget draft map roof bench seeds paint boxes keys
move check order carry finish start count share bring measure open close borrow mend plant send
early late green quiet heavy small ready wrong better slowly again together outside upstairs
"""
VOCABULARY = _PROSE.split()
BACKCHANNELS = ("yeah", "right", "okay", "sure", "mm")
NAMES = ("Ada Quill", "Omar Fenn", "Ines Larch", "Teo Marsh", "Wren Okoro")
_WORD_MS = 380
_SHORTEST_MS = 150


class Dice:
    """Draws only from `random()`, the one method whose sequence Python promises to keep."""

    def __init__(self, *seed: object) -> None:
        self.fraction = Random("/".join(map(str, seed))).random

    def between(self, low: int, high: int) -> int:
        return low + int(self.fraction() * (high - low + 1))

    def mostly_small(self, low: int, high: int) -> int:
        """Its mean is a quarter of the way up."""
        return low + int(self.fraction() * self.fraction() * (high - low))

    def around_zero(self, reach: int) -> int:
        return int((self.fraction() - self.fraction()) * reach)

    def chance(self, probability: float) -> bool:
        return self.fraction() < probability

    def pick(self, items: Sequence[T]) -> T:
        return items[int(self.fraction() * len(items))]

    def word(self) -> str:
        """As in speech, a few words are common and most are rare."""
        return VOCABULARY[self.mostly_small(0, len(VOCABULARY))]


class Turn(NamedTuple):
    start: int
    end: int
    speaker: str
    words: tuple[str, ...] = ()


def conversation(
    dice: Dice,
    speakers: Sequence[str],
    turns: int,
    *,
    longest: int = 12_000,
    backchannels: float = 0.1,
    text: bool = False,
) -> list[Turn]:
    """Turns in time order, with pauses, interruptions and backchannels. Everybody speaks."""
    found: list[Turn] = []
    free = dict.fromkeys(speakers, 0)  # from when each may speak: nobody overlaps themselves
    floor = Turn(0, 500, "")
    for index in range(turns):
        others = [name for name in speakers if name != floor.speaker] or speakers
        speaker = speakers[index] if index < len(speakers) else dice.pick(others)
        room = max(floor.start + 400, free[speaker]), floor.end - 900
        if index >= len(speakers) and room[0] < room[1] and dice.chance(backchannels):
            start = dice.between(*room)
            said: tuple[str, ...] = (dice.pick(BACKCHANNELS),) if text else ()
            found.append(Turn(start, start + dice.between(250, 800), speaker, said))
        else:
            gap = -dice.between(100, 700) if dice.chance(0.2) else dice.mostly_small(100, 2000)
            start, length = max(floor.end + gap, free[speaker]), dice.mostly_small(1200, longest)
            said = tuple(dice.word() for _ in range(length // _WORD_MS)) if text else ()
            floor = Turn(start, start + length, speaker, said)
            found.append(floor)
        free[speaker] = found[-1].end + 100
    return sorted(found)


@dataclass(frozen=True)
class Flaws:
    """How a diarizer goes wrong. The fractions are chances per turn, or per word."""

    jitter: int = 250  # at most, at each boundary
    missed_short: float = 0.5  # of the turns under a second
    confusion: float = 0.04
    false_alarm: float = 0.02
    split: float = 0.0  # of the first speaker's turns, which go to a cluster of their own
    window: int = 10_000  # longer turns are cut into pieces
    hears_overlap: bool = True
    word_errors: float = 0.08


def diarize(dice: Dice, reference: Sequence[Turn], flaws: Flaws) -> list[Turn]:
    """A system's output in time order. Its clusters are called "1", "2" and so on."""
    speakers = dict.fromkeys(turn.speaker for turn in reference)
    cluster_of = {name: str(number) for number, name in enumerate(speakers, 1)}
    clusters = list(cluster_of.values())
    heard = []
    for turn in reference:
        if turn.end - turn.start < 1000 and dice.chance(flaws.missed_short):
            continue
        cluster = cluster_of[turn.speaker]
        if dice.chance(flaws.confusion):
            cluster = dice.pick([other for other in clusters if other != cluster] or clusters)
        elif cluster == "1" and dice.chance(flaws.split):
            cluster = str(len(clusters) + 1)
        start, end = (max(0, time + dice.around_zero(flaws.jitter)) for time in turn[:2])
        words = tuple(_mishear(dice, turn.words, flaws.word_errors))
        heard += cut(Turn(start, end, cluster, words), max(0, end - start) // flaws.window + 1)
        if dice.chance(flaws.false_alarm):
            noise = ("uh",) if turn.words else ()
            heard.append(Turn(end + 50, end + dice.between(300, 900), dice.pick(clusters), noise))
    return list(_without_overlap(sorted(heard), flaws.hears_overlap))


def cut(turn: Turn, pieces: int) -> list[Turn]:
    """Pieces of equal length, with the words dealt out among them."""
    marks = [
        (turn.start + (turn.end - turn.start) * n // pieces, len(turn.words) * n // pieces)
        for n in range(pieces + 1)
    ]
    return [
        Turn(start, end, turn.speaker, turn.words[first:stop])
        for (start, first), (end, stop) in pairwise(marks)
    ]


def word_by_word(turns: Sequence[Turn]) -> list[Turn]:
    return [word for turn in turns if turn.words for word in cut(turn, len(turn.words))]


def _mishear(dice: Dice, words: Sequence[str], rate: float) -> Iterator[str]:
    for word in words:
        if dice.chance(rate):
            yield from dice.pick([(), (dice.word(),), (dice.word(),), (word, dice.word())])
        else:
            yield word


def _without_overlap(turns: Sequence[Turn], between_clusters: bool) -> Iterator[Turn]:
    """Whoever began first keeps the floor."""
    free: dict[str, int] = {}
    for turn in turns:
        channel = turn.speaker if between_clusters else ""
        start = max(turn.start, free.get(channel, 0))
        if turn.end - start >= _SHORTEST_MS:
            free[channel] = turn.end + 20
            yield turn._replace(start=start)


class Token(NamedTuple):
    word: str
    offset: int  # in the transcript, which is the words joined by spaces
    times: tuple[int, int] | None  # None where the aligner found no place for it

    @property
    def stop(self) -> int:
        return self.offset + len(self.word)


def reading(dice: Dice, words: int) -> list[Token]:
    """A transcript with every word's true times."""
    said = [dice.word() for _ in range(words)]
    offsets = accumulate((len(word) + 1 for word in said), initial=0)
    tokens, now = [], 1000
    for word, offset in zip(said, offsets, strict=False):
        end = now + 45 * len(word) + dice.between(100, 260)
        tokens.append(Token(word, offset, (now, end)))
        now = end + (dice.between(200, 800) if dice.chance(0.1) else 10)
    return tokens


def align(
    dice: Dice, truth: Sequence[Token], *, jitter: int = 50, unaligned: float = 0.04, drift: int = 0
) -> list[Token]:
    """An aligner's output. Over the second half it falls behind, in the end by `drift`."""
    tokens = []
    for index, token in enumerate(truth):
        times = None
        if token.times and not dice.chance(unaligned):
            late = drift * max(0, 2 * index - len(truth)) // len(truth)
            start, end = (time + late + dice.around_zero(jitter) for time in token.times)
            times = start, max(end, start + 10)
        tokens.append(token._replace(times=times))
    return tokens
