import asyncio
import json
import os
from contextlib import ExitStack
from pathlib import Path

import pytest
from changes.conftest import folder, plain_environment, repo  # noqa: F401
from editor import PATIENCE_SECONDS, SERVER, Editor, until
from semantic.fake_models import FakeServer, unused_address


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

    async def start(files, folders=None, encoding="utf-16", answers=None, llm=None, **options):
        root = project(files)
        editor = await launch(root, encoding)
        if answers is not None:
            editor.take_questions(answers)
        if llm:
            editor.client.set_configuration({"llm": llm}, section="sergeant")
        await editor.initialize([root] if folders is None else folders, **options)
        return editor

    return start


@pytest.fixture
def model(sergeant_home, monkeypatch):
    """`model("ollama", ["a"])` starts a server where discovery looks for that kind. A "plain" one
    is configured instead, with any settings. Discovery finds nothing else."""
    monkeypatch.delenv("SERGEANT_LLM_POLICY")
    places = {it: f"SERGEANT_LLM_{it.upper()}_URL" for it in ("fcc", "ollama", "lm_studio")}
    for variable in places.values():
        monkeypatch.setenv(variable, unused_address())

    def start(kind="plain", models=("test-model",), **settings):
        server = stack.enter_context(FakeServer(kind, models))
        variables = {places[kind]: server.url} if kind in places else server.env(**settings)
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        return server

    with ExitStack() as stack:
        yield start


class Probe:
    """Logs what the server lists, imports and runs, prints into its output, and holds missions."""

    def __init__(self, notes):
        self.folder, self.latch = notes, notes / "latch"

    async def held(self):
        await until((self.folder / "held").exists)

    def limit(self, **bounds):
        """For servers that are started afterwards."""
        (self.folder / "limits").write_text(json.dumps(bounds))

    def listed(self):
        return self._log("listed")

    def imported(self):
        """By the server itself."""
        return self._log("imported")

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
