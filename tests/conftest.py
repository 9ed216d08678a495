"""Fixtures for driving voxeval as a user does."""

import json
import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from voxeval.cli import cli

DATA = os.environ.get("VOXEVAL_DATA") and Path(os.environ["VOXEVAL_DATA"]).resolve()

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.register_profile("thorough", deadline=None, database=None, max_examples=2000)
settings.load_profile("seeded")


class Voxeval:
    """Runs the command in this process, inside the test's own folder."""

    def __call__(self, *arguments):
        return CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)

    def json(self, *arguments, status=0):
        result = self(*arguments, "--json")
        assert result.exit_code == status, result.stderr
        return json.loads(result.stdout)

    def error(self, *arguments):
        """The one line that bad input must give, with status 2 and no other output."""
        result = self(*arguments)
        assert (result.exit_code, result.stdout) == (2, ""), result.stdout
        assert len(result.stderr.splitlines()) == 1, result.stderr
        return result.stderr


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Voxeval()


@pytest.fixture
def write(tmp_path):
    """Saves text, bytes or a JSON value under a name, and gives the path."""

    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, str | bytes):
            content = json.dumps(content, ensure_ascii=False)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture(scope="session")
def data():
    """Public corpora that are not ours to commit; docs/development.md lists them."""
    if not DATA:
        pytest.skip("set VOXEVAL_DATA to the folder of public corpora")
    return DATA


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs everything, so there a skip means that a check was lost."""
    report = yield
    if report.skipped and os.environ.get("VOXEVAL_NO_SKIPS"):
        report.outcome = "failed"
    return report
