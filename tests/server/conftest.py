import asyncio
import os
from pathlib import Path

import pytest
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
    """Records what the server lists, prints into its output, and can hold a mission mid-review."""

    def __init__(self, folder):
        self.folder, self.latch = folder, folder / "latch"

    async def held(self):
        await until((self.folder / "held").exists)

    def listed(self):
        log = self.folder / "listed"
        return log.read_text(encoding="utf-8").splitlines() if log.exists() else []


@pytest.fixture
def probe(tmp_path_factory, monkeypatch):
    probe = Probe(tmp_path_factory.mktemp("probe"))
    monkeypatch.setenv("PROBE_FOLDER", str(probe.folder))
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent / "probe"), prepend=os.pathsep)
    yield probe
    probe.latch.unlink(missing_ok=True)
