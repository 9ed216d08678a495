"""Choose how one recording's gold and prediction are paired, and refuse what cannot be."""

from functools import partial

import numpy as np
from msgspec import Struct

from voxeval.metrics.alignment.by_offsets import pair_offsets, tokens_inside
from voxeval.metrics.alignment.by_phones import pair_phones
from voxeval.metrics.alignment.by_speaker import by_speaker
from voxeval.metrics.alignment.by_text import pair_words, word_count, words_of
from voxeval.metrics.alignment.paired import Paired
from voxeval.model.errors import InputError, a_few, located, quoted
from voxeval.model.notes import Note, counted
from voxeval.model.options import Options
from voxeval.model.recording import Pair
from voxeval.model.tier import Tier

_NOTHING = Tier(np.zeros(0), np.zeros(0), [])
_LEAST_WORDS, _LEAST_EQUAL = 20, 0.2


class Match(Struct, frozen=True):
    """The gold's rows, and what the aligner made of them."""

    gold: Tier
    prediction: Tier
    paired: Paired
    are_phones: bool
    notes: list[Note]

    def texts(self, rows: slice) -> list[str]:
        """What these rows say. A gold that has only offsets takes the aligner's words there."""
        gold, prediction = self.gold, self.prediction
        if gold.texts is not None:
            return list(gold.texts[rows])
        words: list[list[str]] = [[] for _ in gold.starts[rows]]
        if prediction.texts and gold.offsets is not None and prediction.offsets is not None:
            inside = tokens_inside(gold.offsets[rows], prediction.offsets)
            for row, token in np.column_stack(inside).tolist():
                words[row].append(prediction.texts[token])
        return [" ".join(own).strip() for own in words]


def match(pair: Pair, options: Options) -> Match:
    reference, hypothesis = pair.reference, pair.hypothesis
    gold = reference.tiers[0] if reference.tiers else _NOTHING
    prediction = hypothesis.tiers[0] if hypothesis.tiers else _NOTHING
    are_phones = gold.kind == "phones"
    with located(reference.origin or "the gold"):
        _check_tier_name(gold, prediction, options.tier)
        gold, notes = _rows(gold, are_phones)
    with located(hypothesis.origin or "the prediction"):
        if len(prediction.starts) and gold.kind != prediction.kind:
            raise InputError(
                f"gives {prediction.kind}, but the gold gives {gold.kind}; choose with --tier"
            )
        if are_phones:
            paired = by_speaker(gold, _timed(prediction), pair_phones)
        else:
            paired = _words(gold, prediction, options, notes)
    return Match(gold, prediction, paired, are_phones, notes)


def _check_tier_name(gold: Tier, prediction: Tier, name: str | None) -> None:
    """A side that lacks a tier of this name gives its words. If both do, it is misspelt."""
    if name is None or name.lower() in ("words", "phones") or prediction is _NOTHING:
        return
    names = dict.fromkeys([*gold.names, *prediction.names])
    if name.strip().lower() not in map(str.lower, names):
        known = a_few(map(quoted, names), 20) or "words"
        raise InputError(f"neither side has a tier {quoted(name)}; choose one of {known}")


def _timed(tier: Tier) -> Tier:
    untimed = np.isnan(tier.starts)
    return tier.take(np.flatnonzero(~untimed)) if np.count_nonzero(untimed) else tier


def _rows(tier: Tier, are_phones: bool) -> tuple[Tier, list[Note]]:
    """The gold's items that can be scored. They do not depend on the prediction."""
    timed = rows = _timed(tier)
    if not are_phones and tier.offsets is None and not all(words_of(timed)):
        rows = timed.take(np.flatnonzero(list(map(len, words_of(timed)))))
    if not len(rows.starts):
        raise InputError("a gold file needs rows, each with its times")
    notes = counted("Gold: items without times left out", len(tier.starts) - len(timed.starts))
    notes += counted("Gold: items without a word left out", len(timed.starts) - len(rows.starts))
    return rows, notes


def _words(gold: Tier, prediction: Tier, options: Options, notes: list[Note]) -> Paired:
    """By offsets if they refer to one text, or else by the words. Adds to `notes`."""
    if not len(prediction.starts):
        starts, ends = np.full((2, len(gold.starts)), np.nan)
        count = word_count(gold)
        return Paired(starts, ends, np.nan if gold.texts is None else count, count)
    if gold.offsets is not None and prediction.offsets is not None:
        if paired := pair_offsets(gold, gold.offsets, prediction, prediction.offsets):
            return paired
        notes.append(Note("Prediction: its offsets refer to another text, so words were paired"))
    if gold.texts is None or prediction.texts is None:
        sides = ("the gold", "this file") if gold.texts is None else ("this file", "the gold")
        remedy = "give the text that the offsets count with --transcript"
        if options.transcript:
            remedy = "--transcript holds no text with this recording's id"
        raise InputError(f"{sides[0]} has only character offsets, and {sides[1]} words; {remedy}")
    paired = by_speaker(gold, prediction, partial(pair_words, exact=options.exact_words))
    if paired.equal < _LEAST_EQUAL * paired.labels:
        # The shorter side counts, since an aligner that gave up early is still on the right text.
        shorter = min(paired.labels, word_count(prediction))
        if shorter >= _LEAST_WORDS and paired.equal < _LEAST_EQUAL * shorter:
            raise InputError(
                f"is an alignment of another text: only {paired.equal:,} of {shorter:,} words "
                "equal the gold's; check that the files belong together, or give --tier phones"
            )
    return paired
