"""The text of a segment whose words are also listed one by one."""

from collections.abc import Sequence
from itertools import pairwise

from voxeval.model.recording import Word


def run_texts(text: str | None, runs: Sequence[Sequence[Word]]) -> list[str]:
    """Cut `text` where each run of its words begins.

    Joining the words would lose those not listed, and would put spaces into Chinese or Japanese,
    where every character is listed as a word. It is left for words that the text does not hold.
    """
    text, cuts, reached = text or "", [], 0
    for run in runs:
        for number, word in enumerate(run):
            found = text.find(word.text.strip(), reached)
            if found < 0:
                return [" ".join(word.text for word in run) for run in runs]
            if number == 0:
                cuts.append(found)
            reached = found + len(word.text.strip())
    return [text[first:stop].strip() for first, stop in pairwise([0, *cuts[1:], len(text)])]
