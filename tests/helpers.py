"""Short spellings for test inputs. `ines 0-10, omar 10-20` is two turns."""

from pathlib import Path

from pyannote.core import Annotation, Segment

ROOT = Path(__file__).parent.parent
ENGINES = ["numpy", "pyannote"]
CARD = "hf-speaker-diarization-3.1/reproducible_research/{}.SpeakerDiarization.Benchmark.test.rttm"


def turns(text):
    parts = (turn.strip().rsplit(" ", 1) for turn in text.split(",") if turn.strip())
    return [(name, *map(float, span.split("-"))) for name, span in parts]


def rttm(text, id="rec"):
    return "".join(
        f"SPEAKER {id} 1 {start} {round(end - start, 9)} <NA> <NA> {name} <NA> <NA>\n"
        for name, start, end in turns(text)
    )


def seglst(segments, id="rec"):
    """From (speaker, start, end, words) tuples."""
    keys = "speaker", "start_time", "end_time", "words"
    return [{"session_id": id, **dict(zip(keys, segment, strict=True))} for segment in segments]


def annotation(given, uri="rec"):
    """From that spelling, or from (name, start, end) tuples."""
    result = Annotation(uri=uri)
    for track, (name, start, end) in enumerate(turns(given) if isinstance(given, str) else given):
        result[Segment(start, end), track] = name
    return result


def at(tree, path):
    """`at(report, "aggregate/der/0/rate")`"""
    for key in path.split("/"):
        tree = tree[int(key)] if isinstance(tree, list) else tree[key]
    return tree
