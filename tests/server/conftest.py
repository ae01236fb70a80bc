import asyncio
import json
import os
from pathlib import Path

import pytest
from changes.conftest import folder, plain_environment, repo  # noqa: F401
from editor import PATIENCE_SECONDS, SERVER, Editor, until


@pytest.fixture
async def launch():
    """Starts a real server, which has yet to be initialised."""
    editors = []

    async def start(root, encoding="utf-16"):
        editor = Editor(root, encoding)
        await editor.client.start_io(str(SERVER), "--stdio", cwd=root)
        editors.append(editor)
        return editor

    yield start
    for editor in editors:
        editor.client._server.stdin.close()
        await asyncio.wait_for(editor.client.stop(), PATIENCE_SECONDS)
        assert editor.client.error is None
        assert not [message for message in editor.messages if "crashed" in message]


@pytest.fixture
def edit(launch, project):
    """`await edit(files)` writes a project and opens it in an editor."""

    async def start(files, folders=None, encoding="utf-16", **options):
        root = project(files)
        editor = await launch(root, encoding)
        await editor.initialize([root] if folders is None else folders, **options)
        return editor

    return start


class Probe:
    """Records what the server lists and runs, prints into its output, and can hold a mission."""

    def __init__(self, notes):
        self.folder, self.latch = notes, notes / "latch"

    async def held(self):
        await until((self.folder / "held").exists)

    def limit(self, **bounds):
        """For servers that are started afterwards."""
        (self.folder / "limits").write_text(json.dumps(bounds))

    def listed(self):
        return self._log("listed")

    def started(self):
        return self._log("started")

    def _log(self, name):
        log = self.folder / name
        return log.read_text(encoding="utf-8").splitlines() if log.exists() else []


@pytest.fixture
def probe(tmp_path_factory, monkeypatch):
    probe = Probe(tmp_path_factory.mktemp("probe"))
    monkeypatch.setenv("PROBE_FOLDER", str(probe.folder))
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent / "probe"), prepend=os.pathsep)
    yield probe
    probe.latch.unlink(missing_ok=True)
