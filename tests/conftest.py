import os
import subprocess
import sys

import pytest


@pytest.fixture(autouse=True)
def sergeant_home(tmp_path_factory, monkeypatch):
    """Keeps each test from the user's own cache, settings, models and git configuration."""
    for name in [name for name in os.environ if name.startswith("SERGEANT_")]:
        monkeypatch.delenv(name)
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("SERGEANT_LLM_POLICY", "disabled")
    monkeypatch.setenv("SERGEANT_HOME", str(home))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(home / "gitconfig"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "xdg"))
    return home


@pytest.fixture
def project(tmp_path):
    """`project({"a/b.py": "text" or b"bytes"})` writes files exactly so, and returns their root."""
    root = tmp_path.resolve() / "project"
    root.mkdir(exist_ok=True)

    def write(files):
        for path, content in files.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes(content if isinstance(content, bytes) else content.encode())
        return root

    return write


@pytest.fixture
def sergeant(project):
    """`sergeant("review", ...)` runs the real command, in the project's root unless given `cwd`."""

    def run(*arguments, cwd=None, env=None, input=""):
        return subprocess.run(
            [sys.executable, "-P", "-m", "sergeant_lsp.cli", *map(str, arguments)],
            cwd=cwd or project({}),
            env={**os.environ, **(env or {})},
            input=input,
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )

    return run
