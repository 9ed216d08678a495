"""Folders, globs, and the ids that files take from their names."""

import subprocess
import sys

import pytest
from format_samples import ALIGNMENTS, EVENTS, SPEECH, TURNS, read
from helpers import ROOT, at, rttm

ZOOM = SPEECH["rec.transcript.vtt"]


@pytest.mark.parametrize(
    ("name", "content", "id"),
    [
        ("m.v2.transcript.vtt", ZOOM, "m.v2"),
        ("CALL.TRANSCRIPT.VTT", ZOOM, "CALL"),
        ("monday/transcript.vtt", ZOOM, "monday"),
        ("a.transcript.vtt.txt", ZOOM, "a"),
        ("a.srt.txt", SPEECH["rec.srt"], "a"),
        ("m.v2.txt", SPEECH["rec.txt"], "m.v2"),
        ("fireside-chat.txt", SPEECH["rec.txt"], "fireside-chat"),
        ("cafe\u0301.vtt", ZOOM, "café"),
        ("007-events.jsonl", EVENTS, "007"),
        ("NA-reference.json", SPEECH["rec-reference.json"], "NA"),
        ("kaldi/rttm", SPEECH["x.rttm"], "rec"),
        ("a.b.mmif", ALIGNMENTS["rec.mmif"], "a.b"),
        ("silent.seglst.jsonl", "", "silent"),
        ("silent.rttm", ";; nothing\n", "silent"),
        ("silent.json", "\ufeff[ ]", "silent"),
    ],
    ids=lambda value: value[:25],
)
def test_ids_are_the_same_for_a_file_and_in_a_folder(write, tmp_path, name, content, id):
    assert [*read(write(name, content))] == [*read(tmp_path)] == [id]


def test_a_folder_may_hold_other_files(run, write):
    write("zoom/deep/rec.transcript.vtt", ZOOM)
    write("zoom/deep/rec.cc.vtt", "WEBVTT\n\n00:00.000 --> 00:01.000\ntea\n")
    write("zoom/rec.newChat.txt", "00:01:02\tAda:\thello\n")
    write("zoom/settings.json", {"theme": "dark"})
    for name in ("rec.m4a", "._rec.vtt", ".git/rec.rttm", "~$rec.csv", "blob"):
        write(f"zoom/{name}", b"\0\x81")
    report = run.json("diarization", "zoom", write("x.rttm", SPEECH["x.rttm"]))
    assert [row["session_id"] for row in report["sessions"]] == ["rec"]
    assert at(report, "aggregate/der/0/rate") == 0
    assert "Reference: files of no known format passed over: 1: settings.json" in report["notes"]


def test_a_broken_file_in_a_folder_is_never_passed_over(run, write):
    write("labels/a.rttm", rttm("ines 0-1"))
    write("labels/b.txt", "0\t?\tines\n1\t2\tomar\n")
    assert "b.txt: line 1: '?' is not a time" in run.error("survey", "labels")


def test_two_files_for_one_recording_need_a_glob(run, write):
    folder = write("calls [2024]/x.rttm", SPEECH["x.rttm"]).parent
    write("calls [2024]/deep/rec.vtt", ZOOM.replace("Omar", "Zoë"))
    error = run.error("survey", folder)
    assert all(part in error for part in ("x.rttm", "rec.vtt", "both give the recording 'rec'"))
    assert read(folder / "*.rttm") == {"rec": TURNS}
    assert read(folder / "**/*.vtt")["rec"][1][2] == "Zoë"


@pytest.mark.parametrize(
    ("place", "message"),
    [
        ("absent.rttm", "absent.rttm: cannot be read"),
        ("*.stm", "*.stm: no file has that name or matches it"),
        ("audio", "audio: holds no file of a known format"),
        ("", "a path is empty"),
    ],
)
def test_nothing_to_read(run, write, place, message):
    write("audio/a.wav", b"RIFF")
    assert message in run.error("survey", place)


def test_an_empty_file_is_silence_and_prints_no_warning(write):
    command = [sys.executable, "-m", "voxeval", "survey", write("quiet.rttm", ""), "--json"]
    result = subprocess.run(command, capture_output=True, text=True, cwd=ROOT)
    assert '"speakers": 0' in result.stdout
    assert result.stderr == ""
