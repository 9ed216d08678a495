"""Every format, at one hour and at ten. Each file is scored against the labels that it holds."""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import voxeval
from benchmarks import formats, responses, service_examples
from benchmarks.formats import clock
from benchmarks.speed.bench import Bench, scores_of
from benchmarks.speed.scaling import repeated
from benchmarks.speed.table import Row, Scores, amount, compare, cost
from benchmarks.synthetic import Token, Turn, conversation, reading, word_by_word

Files = dict[str, str]  # text by file name

_SCORERS: dict[str, Callable[..., voxeval.Report]] = {
    "diarization": voxeval.score_diarization,
    "forced-alignment": voxeval.score_forced_alignment,
}


def speech_formats(bench: Bench) -> Iterator[Row]:
    """Against RTTM, so that reading is most of the work."""
    turns = conversation(bench.dice("speech"), "012", bench.size(800, 8), backchannels=0, text=True)
    # One speaker at a time, on a grid of 10 ms: every format can say that.
    hour, now = [], 0
    for turn in turns:
        hour.append(turn._replace(start=now + 500, end=now + 500 + 380 * len(turn.words)))
        now = hour[-1].end
    sizes = (_speech_files(repeated([hour], hours)[0]) for hours in (1, 10))
    return _rows(bench, "diarization", list(sizes), {"der@0": 0})


def alignment_formats(bench: Bench) -> Iterator[Row]:
    dice, words = bench.dice("aligners"), bench.size(9000, 20)
    sizes = [_alignment_files(_in_hundredths(reading(dice, hours * words))) for hours in (1, 10)]
    return _rows(bench, "forced-alignment", sizes, {"der": 0})


def _in_hundredths(tokens: list[Token]) -> list[Token]:
    """Gentle's times are no finer."""
    return [
        t._replace(times=(t.times[0] // 10 * 10, t.times[1] // 10 * 10)) for t in tokens if t.times
    ]


def _rows(bench: Bench, task: str, sizes: list[Files], expected: Scores) -> Iterator[Row]:
    """The first file of each size is the reference."""
    hour, ten = (
        [bench.save(f"{task}/{size}/{name}", text) for name, text in files.items()]
        for size, files in enumerate(sizes)
    )

    def timed(reference: Path, path: Path) -> tuple[float, voxeval.Report]:
        return bench.time(partial(_SCORERS[task], reference, path), runs=2)

    for short, long in zip(hour, ten, strict=True):
        (before, _), (seconds, report) = timed(hour[0], short), timed(ten[0], long)
        name = f"{task}, 10 h of {long.name} ({amount(long.stat().st_size / 1e6, 'MB')})"
        row = cost(name, seconds, "1 h", before, compare(scores_of(report), expected))
        command = bench.command(task, ten[0], long, runs=1)
        yield replace(row, measured=f"{row.measured}; whole command {amount(command)}")


def _speech_files(turns: list[Turn]) -> Files:
    def lines(template: str) -> str:
        return "".join(
            template.format(start / 1000, end / 1000, who, " ".join(said), clock(start), clock(end))
            for start, end, who, said in turns
        )

    services = responses.with_word_times(word_by_word(turns), turns) | {
        "openai": responses.openai(turns),
        "whisper-cpp": responses.whisper_cpp(turns),
        "fluidaudio": responses.fluidaudio(turns),
    }
    named = [turn._replace(speaker=f"Speaker {turn.speaker}") for turn in turns]
    return {
        "turns.rttm": formats.rttm({"rec": turns}),
        "turns.stm": lines("rec 1 {2} {0} {1} {3}\n"),
        "turns.csv": "start,end,speaker,text\n" + lines("{0},{1},{2},{3}\n"),
        "turns.lab": lines("{0} {1} s{2}\n"),
        "pyannote.txt": lines("[ {4} -->  {5}] _ s{2}\n"),
        "zoom.vtt": service_examples.zoom_vtt(named),
        "seglst.json": formats.seglst({"rec": turns}),
        "voxterm.jsonl": formats.voxterm_events(turns),
        **{f"{name.replace('/', '-')}.json": json.dumps(own) for name, own in services.items()},
    }


def _alignment_files(tokens: list[Token]) -> Files:
    timed = [(*token.times, token.word) for token in tokens if token.times]
    entries = [(start / 1000, end / 1000, word) for start, end, word in timed]
    lasting = "".join(f"rec 1 {start} {end - start:.3f} {word}\n" for start, end, word in entries)
    rows = "".join(f"{start},{end},{word},words,\n" for start, end, word in entries)
    ends = "".join(f"{start} 1 <SIL>\n{end} 1 {word}\n" for start, end, word in entries)
    words = [{"start": start, "end": end, "text": word} for start, end, word in entries]
    return {
        "words.ctm": lasting,
        "short.TextGrid": formats.textgrid(tokens),
        "long.TextGrid": formats.long_textgrid(tokens),
        "elan.eaf": formats.elan(tokens),
        "mfa.csv": "Begin,End,Label,Type,Speaker\n" + rows,
        "mfa.json": json.dumps({"tiers": {"words": {"type": "interval", "entries": entries}}}),
        "timit.wrd": "".join(f"{16 * start} {16 * end} {word}\n" for start, end, word in timed),
        "buckeye.words": "signal rec\nnfields 1\n#\n" + ends,
        "words.json": json.dumps(words),
        "gentle.json": formats.gentle(tokens),
        "clams.mmif": formats.mmif("rec", tokens),
    }
