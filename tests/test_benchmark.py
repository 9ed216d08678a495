"""The speed benchmark runs, and checks its scores. Its timings are not tested."""

import pytest
from click.testing import CliRunner
from helpers import ROOT

import voxeval
from benchmarks.speed import __main__ as speed
from benchmarks.speed import corpora, peers


def benchmark(*arguments):
    """The speed benchmark's exit status, and the cells of its rows."""
    result = CliRunner().invoke(
        speed.main, ["--quick", "--seed", "1", *map(str, arguments)], catch_exceptions=False
    )
    lines = [line for line in result.stdout.splitlines() if line.startswith("| ")]
    return result.exit_code, [
        [cell.strip() for cell in line.split("|")[1:-1]] for line in lines[2:]
    ]


@pytest.mark.parametrize("case", speed.CASES)
def test_every_case_of_the_benchmark_runs_and_agrees_with_its_peers(case):
    status, rows = benchmark("--only", case)
    assert status == 0, rows
    if any("not installed" in row[2] for row in rows):
        pytest.skip("needs the extra `bench`")
    scores = {row[-1] for row in rows} - {""}
    assert rows
    assert scores == (set() if case == "odd-files" else {"agree"})


def test_the_benchmark_fails_when_scores_differ(monkeypatch):
    monkeypatch.setattr(corpora, "score", lambda ref, *_: voxeval.score_diarization(ref, ref))
    monkeypatch.setattr(peers, "find_spec", lambda module: None)
    status, rows = benchmark("--only", "voxconverse")
    assert status == 1
    assert "der@0 is 0.0, not 0." in rows[0][-1]
    assert "spyder is not installed" in rows[-1][2]


def test_the_benchmark_times_a_given_corpus(write):
    demo = ROOT / "benchmarks/demo"
    lines = (demo / "reference.rttm").read_text("utf-8").splitlines(keepends=True)
    uem = "".join(f"{id} 1 10 60\n" for id in {line.split()[1] for line in lines})
    # Turns that stand twice, which stock pyannote.metrics would count twice.
    reference = write("reference.rttm", "".join(lines + lines[:20]))
    status, rows = benchmark(
        "--corpus", reference, demo / "baseline.rttm", "--uem", write("all.uem", uem)
    )
    assert status == 0, rows
    assert "12 recordings" in rows[0][0]
    assert [row[-1] for row in rows[:2]] == ["agree", "agree"]  # the four families, and DER
