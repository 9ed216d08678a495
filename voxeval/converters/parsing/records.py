"""The last step of every reader of rows, records or lines: utterances to recordings."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from msgspec.structs import replace

from voxeval.converters.source import Source
from voxeval.model.errors import InputError, UnknownFormatError, quoted
from voxeval.model.notes import Note, counted
from voxeval.model.options import ALIGNMENT, Options
from voxeval.model.recording import UNATTRIBUTED, Recording, Utterance

_SILENCES = {"sil", "SIL", "<sil>", "silence", "Silence", "SILENCE", "nonspeech", "non-speech"}


def needs_speakers(source: Source) -> bool:
    """Forced alignment and speech detection need none."""
    return source.options.task != ALIGNMENT and "detection" not in source.options.metrics


def column_to_align(columns: Collection[str], options: Options) -> str:
    """Which of a table's columns, or of a record's keys, holds the words or the phones."""
    from voxeval.converters.aligners.choice import asked_kind

    wanted = ("phone", "text", "label") if asked_kind(options) == "phones" else ("text", "label")
    if found := next((column for column in wanted if column in columns), None):
        return found
    remedy = "give --tier phones" if "phone" in columns else "call its column or key `text`"
    raise UnknownFormatError(f"has no text to align; {remedy}")


def no_speakers(remedy: str) -> InputError:
    return UnknownFormatError(
        f"names no speakers; {remedy}, or score it as a speech detector's output "
        "with --metrics detection"
    )


def recordings_of(
    source: Source,
    utterances: Mapping[str, list[Utterance]],
    *,
    typed: bool,
    unit_is_written: bool = False,
    listed: Iterable[str] = (),
) -> list[Recording]:
    """One recording for each id. The id "" stands for the one that the file's name gives.

    Args:
        typed: People write this format by hand, so names may differ in letter case by mistake,
            and a turn of nobody is there on purpose, even without words.
        listed: The only speakers that the file allows, if it lists them.
    """
    recordings = []
    for id, written in utterances.items():
        own = [each for each in written if each.text or each.speaker not in _SILENCES]
        notes = counted("turns labelled as silence, not read as speech", len(written) - len(own))
        if typed:
            own, joined = _in_one_case(_blank_is_untranscribed(own), dict.fromkeys(listed))
            notes += joined
        recording = Recording.from_utterances(
            id or source.id,
            own,
            notes=notes,
            keep_blank=typed,
            id_is_written=bool(id),
            unit_is_written=unit_is_written,
        )
        recordings.append(recording)
    return recordings


def _blank_is_untranscribed(rows: list[Utterance]) -> list[Utterance]:
    """A few blank texts are turns without words. If most are blank, nobody has filled them in."""
    if 2 * sum(row.text == "" for row in rows) <= len(rows):
        return rows
    return [replace(row, text=row.text or None) for row in rows]


def _in_one_case(
    utterances: list[Utterance], listed: dict[str, None]
) -> tuple[list[Utterance], list[Note]]:
    """Read `ines` as the commoner `Ines`, unless both are `listed` as speakers."""
    counts = Counter(utterance.speaker for utterance in utterances)
    usual: dict[str, str] = {}
    for name in [*listed, *dict(counts.most_common())]:
        usual.setdefault(name.casefold(), name)
    spelling = {name: name if name in listed else usual[name.casefold()] for name in counts}
    for number, utterance in enumerate(utterances if listed else (), 1):
        if spelling[utterance.speaker] not in listed and utterance.speaker != UNATTRIBUTED:
            raise InputError(
                f"segment {number}: the speaker {quoted(utterance.speaker)} is not in `speakers`; "
                "add it there or correct the name"
            )
    changed = sum(count for name, count in counts.items() if spelling[name] != name)
    if changed:
        utterances = [replace(each, speaker=spelling[each.speaker]) for each in utterances]
    return utterances, counted("turns joined to a speaker spelt in another letter case", changed)
