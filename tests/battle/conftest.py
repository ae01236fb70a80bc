import json
import os

import pytest
import rtoml
from changes.conftest import folder, plain_environment, repo  # noqa: F401
from changes.fake_github import FakeGitHub


@pytest.fixture(autouse=True)
def github(plain_environment, repo, monkeypatch):  # noqa: F811
    """Serves `repo` as o/r, and stands in for GitHub in every test."""
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    server = FakeGitHub(repo)
    monkeypatch.setenv("GITHUB_API_URL", server.url)
    yield server
    server.stop()


@pytest.fixture
def elsewhere(tmp_path):
    """A project that has none of the commits."""
    (tmp_path / "else where").mkdir()
    return tmp_path / "else where"


@pytest.fixture
def keep(elsewhere):
    """Writes one of that project's own fixtures."""

    def write(base, head, *labels, name="one", **fields):
        fields = {"repository": "o/r", "base": base, "head": head, "labelled": "model", **fields}
        file = elsewhere / ".sergeant" / "battles" / f"{name}.toml"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(rtoml.dumps({**fields, "expect": [*labels]}, none_value=None), "utf-8")
        return file

    return write


@pytest.fixture
def battle(sergeant, elsewhere):
    """Runs the mission there, and gives its exit status and its report."""

    def run(*arguments, cwd=elsewhere, **options):
        done = sergeant("mission", "battle", *arguments, "--format", "json", cwd=cwd, **options)
        assert done.stdout, done.stderr
        return done.returncode, json.loads(done.stdout)

    return run
