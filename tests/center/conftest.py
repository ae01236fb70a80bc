from contextlib import ExitStack

import pytest
from center.visitor import sergeant_ui
from changes.conftest import folder, plain_environment, repo  # noqa: F401
from semantic.fake_models import FakeServer, unused_address


@pytest.fixture
def ui(project):
    """`ui(files)` writes a project and runs `sergeant ui` on it."""
    with ExitStack() as stack:
        yield lambda files, *options: stack.enter_context(sergeant_ui(project(files), *options))


@pytest.fixture
def model(monkeypatch):
    """`model("ollama", ["a"])` starts a fake server where discovery looks, and enables the model.

    With settings, as in `model("plain", ["a"], council="single")`, it is the base URL instead.
    """

    def start(kind, names, key=None, **settings):
        server = stack.enter_context(FakeServer(kind, names, key))
        monkeypatch.setenv("SERGEANT_LLM_POLICY", "preferred")
        found = {f"SERGEANT_LLM_{kind.upper().replace('-', '_')}_URL": server.url}
        for name, value in (server.env(**settings) if settings else found).items():
            monkeypatch.setenv(name, value)
        return server

    for provider in ("FCC", "OLLAMA", "LM_STUDIO"):
        monkeypatch.setenv(f"SERGEANT_LLM_{provider}_URL", unused_address())
    with ExitStack() as stack:
        yield start
