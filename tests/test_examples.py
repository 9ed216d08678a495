"""The committed examples and configs, used as their comments say."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest
from helpers import CARD, ROOT

from benchmarks import examples

BENCHMARKS, CONFIGS = ROOT / "benchmarks", ROOT / "configs"


def verdicts(experiment):
    return {
        each["system"]: each["verdict"]
        for each in experiment["comparisons"]
        if (each["metric"], each["group"]) == (experiment["metric"], None)
    }


def test_the_committed_examples_are_what_the_generator_writes():
    written = examples.files()
    committed = {
        path.relative_to(BENCHMARKS).as_posix(): path.read_bytes().decode()
        for folder in {name.split("/")[0] for name in written}
        for path in (BENCHMARKS / folder).rglob("[!.]*")
        if path.is_file()
    }
    differing = [name for name in written | committed if written.get(name) != committed.get(name)]
    assert not differing, "run `python -m benchmarks.examples`"


def test_the_manifest_passes_strictly_with_errors_to_look_at(run):
    report = run.json("diarization", BENCHMARKS / "diarization/manifest.json", "--strict")
    assert report["benchmark_passed"]
    assert 0.91 < report["aggregate"]["segment_accuracy"] < 0.95
    assert report["aggregate"]["words"]["wder"]["errors"] > 0
    assert {row["timing"] for row in report["sessions"]} == {"audio"}
    assert any(row["predicted_speakers"] > row["reference_speakers"] for row in report["sessions"])


def test_the_demo_tells_a_real_difference_from_chance(run):
    (experiment,) = run.json("batch", CONFIGS / "demo.toml")["experiments"]
    assert verdicts(experiment) == {
        "improved": "significantly better",
        "retuned": "no clear difference",
    }
    groups = experiment["systems"]["baseline"]["groups"]
    assert {name: group["sessions"] for name, group in groups.items()} == {
        "meetings": 6,
        "calls": 6,
    }
    assert len(experiment["gates"]) == 3


def test_the_alignment_config_shows_the_drift(run):
    (experiment,) = run.json("batch", CONFIGS / "alignment.toml")["experiments"]
    assert set(experiment["systems"]) == {"aligner", "gentle"}
    steady, drifting = experiment["systems"]["aligner"]["sessions"]
    assert drifting["boundaries"]["start"]["bias_ms"] > 150
    assert abs(steady["boundaries"]["start"]["bias_ms"]) < 75


@pytest.mark.parametrize(
    ("name", "clones", "ders"),
    [
        (
            "ami",
            {
                "AMI-diarization-setup/only_words/rttms/test": "reference",
                "AMI-diarization-setup/uems/test": "uem",
                CARD.format("AMI"): "pyannote-3.1.rttm",
                CARD.format("AMI-SDM"): "pyannote-3.1-sdm.rttm",
            },
            [18.80, 22.45],
        ),
        (
            "voxconverse",
            {"voxconverse/test": "reference", CARD.format("VoxConverse"): "pyannote-3.1.rttm"},
            [11.29],
        ),
    ],
)
def test_a_public_config_gives_the_published_der(run, data, tmp_path, name, clones, ders):
    config = Path(shutil.copy(CONFIGS / f"{name}.toml", tmp_path))
    cloned = re.findall(r"git clone .* configs/data/(\S+)", config.read_text("utf-8"))
    assert set(cloned) == {place.split("/")[0] for place in clones}
    for place, source in clones.items():
        source, target = data / name / source, tmp_path / "data" / place
        target.parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if source.is_dir() else shutil.copy)(source, target)
    reports = run.json("batch", config)["experiments"][0]["systems"].values()
    assert [round(100 * each["aggregate"]["der"]["0"]["rate"], 2) for each in reports] == ders
    assert all(each["published"]["comparable"] for each in reports)


@pytest.fixture
def zoom(write):
    """Fills in the template. Its diarizer copies the "audio", which holds the wanted output."""
    private = (CONFIGS / "zoom.private.toml.example").read_text("utf-8")
    write("zoom.private.toml", private.replace("~/", ""))
    copy = [sys.executable, "-c", "import shutil, sys; shutil.copy(*sys.argv[1::2])"]
    template = (CONFIGS / "zoom.toml").read_text("utf-8")
    config = write("zoom.toml", template.replace('"my-diarizer"', json.dumps(copy)[1:-1]))

    def call(id, speakers, clusters):
        cues = [
            f"00:01:{n:02}.000 --> 00:01:{n + 1:02}.000\n{name}: pour the tea\n"
            for n, name in enumerate(speakers)
        ]
        heard = [
            {"start": 60 + n, "end": 61 + n, "speaker": name, "text": "pour the tea"}
            for n, name in enumerate(clusters)
        ]
        write(f"zoom/{id}/Recording.transcript.vtt", "\n".join(["WEBVTT\n", *cues]))
        write(f"zoom/{id}/Recording.m4a", {"segments": heard})

    call("weekly", "AB" * 15, "xy" * 15)
    call("review", "AB" * 5, "xy" * 5)
    call("monologue", "A" * 10, "x" * 10)
    call("shared-room", "AAAB", "xyzw")
    return config, call


def test_the_zoom_template_runs_and_passes(run, zoom):
    config, _ = zoom
    report = run.json("batch", config, "--run")["experiments"][0]["systems"]["mine"]
    assert set(report["groups"]) == {"tuning", "held-out", "control", "stress"}
    assert report["aggregate"]["sessions"] == 3
    assert [row["speaker_count_error"] for row in report["sessions"]] == [0, 0, 0, 0]


@pytest.mark.parametrize(
    ("mistake", "passed"),
    [
        (("weekly", "AB" * 15, "xx" * 6 + "xy" * 9), [False, True, True]),
        (("review", "AB" * 5, "xx" * 3 + "xy" * 2), [True, False, True]),
        (("monologue", "A" * 10, "x" * 9 + "y"), [True, True, False]),
    ],
)
def test_each_gate_of_the_zoom_template_catches_its_mistake(run, zoom, mistake, passed):
    config, call = zoom
    call(*mistake)
    (experiment,) = run.json("batch", config, "--run", status=1)["experiments"]
    assert [gate["passed"] for gate in experiment["gates"]] == passed
