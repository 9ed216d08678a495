"""Lines of start, end and label, without a header.

With tabs between, that is Audacity's label track, and WhisperX's export for it. With spaces it is
a `.lab` or `.ref` file, or what Sortformer, sherpa-onnx and pyannote-whisper print.
"""

import re
from math import sqrt

from voxeval.converters.parsing.records import needs_speakers, no_speakers, recordings_of
from voxeval.converters.parsing.table import find_header
from voxeval.converters.parsing.values import (
    clean_name,
    has_unit,
    is_capitalised,
    is_comment,
    span,
    typed_cell,
    typed_name,
)
from voxeval.converters.source import Source
from voxeval.model.errors import InputError, located
from voxeval.model.options import ALIGNMENT
from voxeval.model.recording import UNATTRIBUTED, Recording, Utterance
from voxeval.model.units import SAME_TIME, Span

_TIME = r"-?\.?\d[-+\d.,:eE]*+"
_TABBED_LINE = re.compile(rf'^[ "]*{_TIME}[ "]*\t[ "]*{_TIME}[ "]*(\t|$)', re.MULTILINE)
_SPACED_LINE = re.compile(rf"\s*{_TIME}s?\s+(--?\s+)?{_TIME}s?(\s|$)")
_SHERPA_LINE = re.compile(rf"^ *{_TIME} -- {_TIME} \S+( confidence=\S+)? *$", re.MULTILINE)
_SPACED_FIELDS = re.compile(r"(\S+?),?\s+(?:--?\s+)?(\S+?),?(?:\s+(.*))?")
_SPACED_HEADER = re.compile(r" *start +end( +(speaker|label))?( +text)? *", re.IGNORECASE)
_WHISPERX_LABEL = re.compile(r"^\[\[(.*?)\]\](.*)")
_NAME_AND_TEXT = re.compile(r"((?i:speaker|spk) (?:\d+|[A-Z])\b|\S+)[:\s]*(.*)")
_NAME_AND_COLON = re.compile(r"((?:[^\s:\[]+ ){0,3}[^\s:\[]+): +([^\t]*)")
_THIRD_NUMBER = re.compile(r"(\d+(?:\.\d+)?)\s+[^\s\d]")
_SCORED = re.compile(r"(.*\S)\s+(?:confidence=\S+|(?:-\d+|[01])\.\d\d+)")
_CLUSTER = re.compile(r"\W*[^\W\d]*[_ -]?\d+\W*|Speaker [A-Z]|None")  # such as SPEAKER_00

_Said = tuple[str, str | None]  # the speaker and the text


def matches(source: Source) -> bool:
    head = source.text[:10_000]
    # Any line with tabs will do: a mistake in the first must not hide the file.
    if not (_TABBED_LINE.search(head) or _is_sherpa(source)):
        lines = [line for line in head.split("\n", 20)[:20] if line.strip() and line[0] != "#"]
        timed = [line for line in lines if _SPACED_LINE.match(line)]
        # In TIMIT's `.TXT` and in HTK's `.lab`, whole numbers are not seconds.
        is_counted = source.options.task == ALIGNMENT and not any("." in x[:12] for x in timed)
        if 2 * len(timed) < len(lines) or not timed or is_counted:
            return False
    return not source.is_json and not find_header(source, ())


def read(source: Source) -> list[Recording]:
    has_tabs, is_sherpa = _TABBED_LINE.search(source.text[:10_000]), _is_sherpa(source)
    times: dict[int, Span] = {}
    labels, unit_is_written = [], False
    for number, line in enumerate(source.lines, 1):
        # Audacity gives a label's frequencies after `\`, and sherpa-onnx prints its settings.
        if not line.strip() or line[0] == "\\" or is_comment(line):
            continue
        if (is_sherpa and " -- " not in line) or (not times and _SPACED_HEADER.fullmatch(line)):
            continue
        with located("line", number):
            start, end, label = _tabbed(line) if has_tabs else _spaced(line)
            times[number] = span(start, end)
            labels.append(typed_cell(label))
        unit_is_written = unit_is_written or has_unit(start)
    labels = _without_numbers(labels)
    if source.options.task == ALIGNMENT:
        texts = (_WHISPERX_LABEL.sub(r"\2", label.split("\t")[-1], 1) for label in labels)
        said: list[_Said] = [(UNATTRIBUTED, text) for text in texts]
    else:
        speakers_in = _tabbed_speakers if has_tabs else _spaced_speakers
        said = _before_colons(labels) or speakers_in(labels)
        if labels and not said:
            if needs_speakers(source):
                raise no_speakers("write each line as start, end and speaker, with tabs between")
            said = [(UNATTRIBUTED, None)] * len(labels)
    utterances = []
    for (number, (first, last)), (name, text) in zip(times.items(), said, strict=True):
        with located("line", number):
            is_point = last - first <= SAME_TIME  # Audacity's point labels need no title
            speaker = UNATTRIBUTED if is_point and not name else typed_name(name)
        utterances.append(Utterance(first, last, speaker, text))
    return recordings_of(source, {"": utterances}, typed=True, unit_is_written=unit_is_written)


def _is_sherpa(source: Source) -> bool:
    """Its turns may come after thousands of lines that report its progress."""
    return any(map(_SHERPA_LINE.search, (source.text[:10_000], source.text[-10_000:])))


def _tabbed(line: str) -> tuple[str, str, str]:
    cells = [cell.strip(' "') for cell in line.rstrip().split("\t")]
    if not 2 <= len(cells) <= 4:
        raise InputError(
            f"has {len(cells) - 1} tabs; expected start, end and speaker with tabs between, "
            "or a header row that names the columns"
        )
    return cells[0], cells[1], "\t".join(cells[2:])


def _spaced(line: str) -> tuple[str, str, str]:
    fields = _SPACED_FIELDS.fullmatch(" ".join(line.split()))
    if not fields:
        raise InputError("has only one field; expected start, end and speaker")
    return fields[1], fields[2], fields[3] or ""


def _without_numbers(labels: list[str]) -> list[str]:
    """A number after every label is a confidence. One before every label is a third time."""
    firsts = [_THIRD_NUMBER.match(label) for label in labels]
    if all(firsts) and any(found and float(found[1]) % 1 for found in firsts):
        raise InputError(
            "its lines open with three numbers, so its start and end are unclear; "
            "save it as a table with a header row that names the columns"
        )
    scores = [found[1] for label in labels if (found := _SCORED.fullmatch(label))]
    return scores if len(scores) == len(labels) else labels


def _before_colons(labels: list[str]) -> list[_Said]:
    """From `Ada Reed: tea`. Nothing if the labels repeat, or are names such as `Guest: Ada`."""
    said = [found.groups() for label in labels if (found := _NAME_AND_COLON.fullmatch(label))]
    names = {name for name, _ in said}
    are_names = all(is_capitalised(name) for name in names if " " in name)
    if not are_names or all(is_capitalised(text) for _, text in said):
        return []
    are_speeches = len(said) == len(labels) and len(set(labels)) > 0.75 * len(labels)
    return [(name, text) for name, text in said] if are_speeches and len(names) > 1 else []


def _tabbed_speakers(labels: list[str]) -> list[_Said]:
    """Nothing, if the labels are blank or are sentences."""
    marked = [_WHISPERX_LABEL.match(label) for label in labels]
    if any(marked):
        pairs = zip(marked, labels, strict=True)
        return [(found[1], found[2]) if found else (UNATTRIBUTED, text) for found, text in pairs]
    parts = [label.partition("\t") for label in labels]
    names = [name for name, _, _ in parts]
    sentences = {name for name in names if name.count(" ") > 3 or name.endswith((".", "?", "!"))}
    if not any(names) or len(sentences) > max(2, len(names) / 2):
        return []
    texts = _texts([text for _, _, text in parts])
    return list(zip(names, texts, strict=True))


def _spaced_speakers(labels: list[str]) -> list[_Said]:
    """A label is a name, or a name and its words. Nothing, if the first words are no names."""
    parts = [_NAME_AND_TEXT.match(label) for label in labels]
    written = [found[1] if found else "" for found in parts]
    # pyannote-whisper prints Python's None for a sentence that touches no turn.
    names = [UNATTRIBUTED if name == "None" else clean_name(name.rstrip(":")) for name in written]
    texts = _texts([found[2] if found else "" for found in parts])
    said = list(zip(names, texts, strict=True))
    if not any(texts):
        return said if any(names) else []
    if all(name.endswith(":") or _CLUSTER.fullmatch(name) for name in written):
        return said
    # Names come again and again, and sentences do not.
    most_names = max(2, 1.5 * sqrt(len(labels)))
    is_short = all(label.count(" ") < 3 for label in labels)
    is_titled = all(is_capitalised(label) for label in labels if " " in label)
    if is_short and (is_titled or len(set(labels)) <= min(most_names, len(labels) / 2)):
        return [(label, None) for label in labels]
    return said if len(set(names)) <= most_names else []


def _texts(cells: list[str]) -> list[str | None]:
    """What follows the names is no text if it is all blank, or all confidences."""
    if all(not cell or re.fullmatch(r"[01]\.\d+", cell) for cell in cells):
        return [None] * len(cells)
    return list(cells)
