"""What the tests of real editors share."""

import os
import shutil
import sysconfig
from pathlib import Path

import pytest
from changes.conftest import folder, plain_environment, repo  # noqa: F401
from changes.fake_github import FakeGitHub
from server.shop import PING

HERE = Path(__file__).parent
CHECKOUT = HERE.parent.parent
SERVER = os.environ.get("SERGEANT_TEST_SERVER") or shutil.which(
    "sergeant-lsp", path=sysconfig.get_path("scripts")
)


def needed(found, what):
    if found:
        return found
    if os.environ.get("CI"):
        pytest.fail(f"CI must have {what}")
    pytest.skip(f"this needs {what}")


@pytest.fixture
def server_on_path(tmp_path, monkeypatch):
    """As a user has it. While the file named by LATCH exists, a mission waits at `db.py`."""
    notes = tmp_path / "probe"
    notes.mkdir()
    monkeypatch.setenv("PATH", str(Path(SERVER).parent), prepend=os.pathsep)
    monkeypatch.setenv("PYTHONPATH", str(HERE.parent / "server" / "probe"))
    monkeypatch.setenv("PROBE_FOLDER", str(notes))
    monkeypatch.setenv("LATCH", str(notes / "latch"))
    yield
    (notes / "latch").unlink(missing_ok=True)


@pytest.fixture
def github(repo, monkeypatch):  # noqa: F811
    """Lists two pull requests of the checkout's origin, and serves the branch `feature` as #7."""
    fake = FakeGitHub(repo)
    listed = [
        {"number": 8, "title": "Tidy\nup", "head": {"ref": "tidy"}},
        {"number": 7, "title": "Add ping", "head": {"ref": "feature"}},
    ]
    fake.overrides["/repos/o/r/pulls?"] = 200, listed, {}
    repo.git("remote", "add", "origin", "git@github.com:o/r.git")
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GITHUB_API_URL", fake.url)
    yield fake
    fake.stop()


def commit_with_pull_request(checkout, files):
    checkout.commit(files)
    checkout.git("switch", "-c", "feature")
    checkout.commit({"ping.py": PING})
    checkout.git("switch", "main")
