"""The manual's examples run, and print what it shows. `...` stands for any text."""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest
from helpers import CARD, ROOT

from voxeval.cli import cli

PAGES = {path.name: path for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}


def blocks(page, language):
    text = PAGES[page].read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


@pytest.fixture
def clone(run):
    for folder in ("benchmarks", "configs"):
        ignored = shutil.ignore_patterns("data", "private", "__pycache__")
        shutil.copytree(ROOT / folder, folder, ignore=ignored)


def fetch_ami(ami):
    """Lay the files out as the page's instructions do."""
    for place, source in {
        "AMI-diarization-setup/only_words/rttms/test": "reference",
        "AMI-diarization-setup/uems/test": "uem",
        CARD.format("AMI"): "pyannote-3.1.rttm",
        CARD.format("AMI-SDM"): "pyannote-3.1-sdm.rttm",
        "diarizen": "diarizen",
    }.items():
        for file in sorted((ami / source).glob("*")) or [ami / source]:
            target = Path("configs/data", place, file.relative_to(ami / source))
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, target)
    with Path("configs/ami.toml").open("a", encoding="utf-8") as config:
        config.write(blocks("published.md", "toml")[0])


@pytest.mark.parametrize(
    "example",
    [pytest.param(block, id=page) for page in PAGES for block in blocks(page, "console")],
)
def test_commands(run, clone, request, example):
    command, shown = example.split("\n", 1)
    if "ami.toml" in command:
        fetch_ami(request.getfixturevalue("data") / "ami")
    result = run(*shlex.split(command.removeprefix("$ voxeval")))
    assert result.exit_code == 0, result.stderr
    shown = re.sub(r"(?m)^\.\.\.\n", "...", shown)
    assert doctest.OutputChecker().check_output(shown, result.stdout, doctest.ELLIPSIS), (
        result.stdout
    )


def test_python(clone):
    session = "\n".join(blocks("python.md", "pycon"))
    test = doctest.DocTestParser().get_doctest(session, {}, "python.md", None, 0)
    failed, attempted = doctest.DocTestRunner().run(test)
    assert attempted > 0 == failed


def test_the_example_config(run, clone, write):
    result = run.json("batch", write("example.toml", blocks("batch.md", "toml")[0]))
    assert [gate["passed"] for gate in result["experiments"][0]["gates"]] == [True]


@pytest.mark.parametrize("command", cli.commands)
def test_the_examples_in_help(run, clone, write, command):
    write("call.transcript.vtt", "WEBVTT\n\n00:01.000 --> 00:02.000\nAda: hello\n")
    for name, system in (("last-week", "baseline"), ("today", "improved")):
        demo = "benchmarks/demo/{}.rttm".format
        run("diarization", demo("reference"), demo(system), "-o", f"{name}.json")
    example = re.search(r"\n    voxeval (.*)", run(command, "--help").stdout)[1]
    assert run(*shlex.split(example)).exit_code == 0


def test_links_lead_somewhere():
    for path in PAGES.values():
        for target, anchor in re.findall(
            r"\]\(([\w./-]+)(?:#([\w-]+))?\)", path.read_text("utf-8")
        ):
            assert (path.parent / target).exists(), f"{path.name}: {target}"
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", (path.parent / target).read_text("utf-8"))
                assert anchor in [title.lower().replace(" ", "-") for title in headings]
