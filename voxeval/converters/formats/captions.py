"""WebVTT, SRT and Teams' text transcript. A file names its speakers in one of four ways."""

import html
import re
from collections import Counter
from collections.abc import Callable, Container
from itertools import pairwise

from msgspec.structs import replace

from voxeval.converters.parsing.cues import TIMING, Cue, cues_of
from voxeval.converters.parsing.json_values import first_json_value
from voxeval.converters.parsing.records import needs_speakers
from voxeval.converters.parsing.values import clean_name, is_capitalised, speaker_name
from voxeval.converters.source import Source
from voxeval.model.errors import InputError, located
from voxeval.model.notes import Note, counted
from voxeval.model.options import ALIGNMENT
from voxeval.model.recording import UNATTRIBUTED, Recording, Utterance

_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s([^<>]*)>", re.IGNORECASE)
_JSON_CUE = re.compile(r'\{\s*"')
_MARKUP = re.compile(
    r"<r[tp]>[^<]*"  # ruby text tells how to say the word before it
    r"|</?(?:[vcibu]|lang|ruby|r[tpb]|font)(?:[.\s][^<>]*)?>|<[\d:.]+>"
    r"|\{\\[^{}]*\}",  # a position, such as {\an8}
    re.IGNORECASE,
)
_HIGHLIGHT = re.compile(r"<[ub]>|<font ")
_ENTITY = re.compile(r"&#?\w{1,8};")
_DIALOGUE_MARK = re.compile(r"(?:[-–—]|>>+)(?!\d)\s*")
_SOUND = re.compile(r"\[.*\]|\(.*\)|♪.*|")
_PREFIX = re.compile(r"(.{1,200}?)(?::(?:\s|$)|：)")
_BRACKETED = re.compile(r"\(((?:[^()]|\([^()]*\)){1,80})\)(?!:)\s*|\[([^\[\]]{1,80})\](?!:)\s*")
_NOBODY = ("(unattributed)", "speaker ?", "Speaker?")  # VoxTerm's, and whisper.cpp's two
_LONGEST_NAME = 48
_LEAST_NAMED = 0.1  # captions without speakers still have the odd colon

_Voices = list[tuple[str, str]]  # who says what in one cue


def matches(source: Source) -> bool:
    if source.ending in (".vtt", ".srt"):
        return True
    head = source.text[:200].lstrip().split("\n")[:2]  # SRT opens with a number and its times
    return head[0].upper().startswith("WEBVTT") or any(map(TIMING.match, head))


def read(source: Source) -> list[Recording]:
    has_tags = _VOICE.search(source.text) is not None
    cues = [cue for cue in cues_of(source.lines, is_teams=has_tags) if cue.lines]
    if _HIGHLIGHT.search(source.text):
        cues = _without_highlights(cues)
    if "><c>" in source.text:
        cues = _without_rolled_lines(cues)
    voices_of = _way_of_naming(cues, source, has_tags)
    utterances = []
    for cue in cues:
        with located("line", cue.line_number):
            voices = voices_of(cue.lines)
        utterances += [Utterance(cue.start, cue.end, name, text) for name, text in voices]
    notes: list[Note] = []
    if not has_tags and source.options.task != ALIGNMENT:
        utterances, notes = _with_names_carried_on(utterances)
    named = sum(utterance.speaker != UNATTRIBUTED for utterance in utterances)
    # In alignment an occasional `ANCHOR:` stays, since the aligner was given it as text too.
    least_named = 0.5 if source.options.task == ALIGNMENT and not has_tags else _LEAST_NAMED
    if named < least_named * len(utterances):
        if needs_speakers(source):
            raise InputError(
                "its cues name no speakers; for Zoom's closed captions (.cc.vtt), "
                "use the .transcript.vtt of the same recording"
            )
        utterances = [Utterance(c.start, c.end, UNATTRIBUTED, _plain(c.lines)) for c in cues]
    recording = Recording.from_utterances(source.id, utterances, notes=notes)
    return [replace(recording, captions=True, unit_is_written=True)]


def _with_names_carried_on(cues: list[Utterance]) -> tuple[list[Utterance], list[Note]]:
    """Subtitlers name a speaker only at a change. Zoom and WhisperX name one in every cue."""
    names = [cue.speaker for cue in cues if cue.speaker != UNATTRIBUTED]
    only_at_changes = all(before != name for before, name in pairwise(names))
    come_again = len(names) > 3 and len(set(names)) <= len(names) / 2
    if not (only_at_changes and come_again and len(names) < 0.75 * len(cues)):
        return cues, []
    filled, speaker = [], UNATTRIBUTED
    for cue in cues:
        speaker = speaker if cue.speaker == UNATTRIBUTED else cue.speaker
        filled.append(cue if _SOUND.fullmatch(cue.text or "") else replace(cue, speaker=speaker))
    count = sum(new != old for new, old in zip(filled, cues, strict=True))
    return filled, counted("cues without a name, given to the speaker before them", count)


def _without_highlights(cues: list[Cue]) -> list[Cue]:
    """WhisperX and stable-ts can repeat a cue for each word, with that word marked. Join those."""
    joined: list[Cue] = []
    last_text, reached = "", 0  # how far in the text the mark has come
    for cue in cues:
        written, text = " ".join(cue.lines), _plain(cue.lines)
        mark = _HIGHLIGHT.search(written)
        place = mark.start() + 1 if mark else 0
        is_finished = reached and " ".join(joined[-1].lines).endswith(("</u>", "</b>", "</font>"))
        goes_on = place > reached or (reached and not place)  # a pause has no mark
        if joined and text == last_text and goes_on and not is_finished:
            joined[-1].end, joined[-1].lines = cue.end, cue.lines
            reached = place or reached
        else:
            joined.append(cue)
            last_text, reached = text, place
    return joined


def _without_rolled_lines(cues: list[Cue]) -> list[Cue]:
    """YouTube's automatic captions show each line again, above the next one."""
    last = ""
    for cue in cues:
        is_repeated = cue.lines[0] == last
        last = _plain(cue.lines[-1:])
        cue.lines = cue.lines[1:] if is_repeated else cue.lines
    return [cue for cue in cues if cue.lines]


def _way_of_naming(
    cues: list[Cue], source: Source, has_tags: bool
) -> Callable[[list[str]], _Voices]:
    if has_tags or any(_JSON_CUE.match(cue.lines[0]) for cue in cues):
        return _by_tags
    if _is_teams_text(cues, source):
        return lambda lines: [(speaker_name(lines[0]), _plain(lines[1:]))]
    names = {_split_prefix(_speeches(cue.lines[:1], ())[0])[0] for cue in cues} - {""}
    texts = [text for cue in cues for text in _speeches(cue.lines, names)]
    prefixes = Counter(_split_prefix(text)[0] for text in texts)
    with_prefix = len(texts) - prefixes[""]
    # `(laughs)` opens a cue now and then, and `(music)` fills it; a name opens most cues.
    in_brackets = sum(all(_split_brackets(text)) for text in texts)
    if 2 * in_brackets > len(texts) and in_brackets > with_prefix:
        return lambda lines: [_by_brackets(_plain(lines))]
    return lambda lines: [_by_prefix(text, prefixes) for text in _speeches(lines, names)]


def _is_teams_text(cues: list[Cue], source: Source) -> bool:
    """It has no header and no numbers, and a name stands on each cue's first line."""
    if not TIMING.match(source.text.lstrip()):
        return False
    firsts = [cue.lines[0] for cue in cues if cue.lines[1:]]
    names = [line for line in firsts if len(line) <= 2 * _LONGEST_NAME and not _PREFIX.match(line)]
    is_name_like = len(set(names)) <= len(names) / 2 or all(map(is_capitalised, names))
    return is_name_like and len(names) > 0.9 * len(cues)


def _speeches(lines: list[str], names: Container[str]) -> list[str]:
    """A cue's text, cut where a line opens with one of `names`, or with a dash and any name."""
    speeches: list[list[str]] = []
    for line in lines:
        text = _plain([line])
        mark = _DIALOGUE_MARK.match(text)
        text = text[mark.end() :] if mark else text
        if not speeches or (mark and _PREFIX.match(text)) or _split_prefix(text)[0] in names:
            speeches.append([])
        speeches[-1].append(text)
    return [" ".join(speech) for speech in speeches]


def _split_prefix(text: str) -> tuple[str, str]:
    prefix = _PREFIX.match(text)
    return (clean_name(prefix[1]), text[prefix.end() :]) if prefix else ("", text)


def _split_brackets(text: str) -> tuple[str, str]:
    found = _BRACKETED.match(text)
    return (clean_name(found[1] or found[2]), text[found.end() :]) if found else ("", text)


def _by_prefix(text: str, prefixes: Counter[str]) -> tuple[str, str]:
    name, words = _split_prefix(text)
    parts = name.split()
    sentence = len(parts) >= 3 and 2 * sum(part.islower() for part in parts) > len(parts)
    if not name or (prefixes[name] == 1 and (sentence or len(name) > _LONGEST_NAME)):
        return UNATTRIBUTED, text
    return UNATTRIBUTED if name in _NOBODY else name, words.lstrip()


def _by_brackets(text: str) -> tuple[str, str]:
    name, words = _split_brackets(text)
    return UNATTRIBUTED if name in _NOBODY or not (name and words) else name, words


def _by_tags(lines: list[str]) -> _Voices:
    text = " ".join(lines)
    if _JSON_CUE.match(text):
        cue = first_json_value(text)[0]
        return [(speaker_name(str(cue.get("speakername") or "")), str(cue.get("spokentext") or ""))]
    before, *rest = _VOICE.split(text)
    if not rest:
        return [(UNATTRIBUTED, _plain(lines))]
    rest[1] = f"{before} {rest[1]}"
    names = [
        UNATTRIBUTED if name in _NOBODY else speaker_name(_plain([name])) for name in rest[::2]
    ]
    return [(name, _plain([words])) for name, words in zip(names, rest[1::2], strict=True)]


def _plain(lines: list[str]) -> str:
    text = _MARKUP.sub("", " ".join(lines))
    # Zoom leaves `&` raw, so only a whole entity is one.
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text).strip()
