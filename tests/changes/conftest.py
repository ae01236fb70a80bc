import os
import subprocess

import pytest

from sergeant_lsp.workspace.changes.scope import Scope, resolve_change


class Repo:
    """A real repository, driven as a user would."""

    def __init__(self, root):
        self.root = root

    def git(self, *arguments, check=True):
        done = subprocess.run(["git", *map(str, arguments)], cwd=self.root, capture_output=True)
        assert not (check and done.returncode), done.stderr
        return done.stdout.decode()

    def write(self, files):
        """None deletes a file."""
        for path, content in files.items():
            file = self.root / path
            if content is None:
                file.unlink()
            else:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(content if isinstance(content, bytes) else content.encode())

    def commit(self, files=None):
        self.write(files or {})
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", "work")
        return self.git("rev-parse", "HEAD").strip()

    def clone(self, *options):
        target = self.root.with_name(f"clone{len(list(self.root.parent.iterdir()))}")
        self.git("clone", *options, self.root.as_uri(), target)
        return Repo(target)

    def beside(self, name):
        return Repo(self.root.with_name(name))

    def change(self, disk=None, **scope):
        return resolve_change(self.root, Scope(**scope), disk)

    def changed(self, disk=None, **scope):
        """Each changed file's status and added lines."""
        return {
            file.path: (file.status, [(line.new_line, line.content) for line in file.added])
            for file in self.change(disk, **scope).files
        }


@pytest.fixture(autouse=True)
def plain_environment(sergeant_home, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("GIT", "GH_")) and name != "GIT_CONFIG_GLOBAL":
            monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    (sergeant_home / "gitconfig").write_text(
        "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n"
        '[protocol "file"]\nallow = always\n[uploadpack]\nallowFilter = true\n'
        "[maintenance]\nauto = false\n"
    )


@pytest.fixture
def folder(project):
    return Repo(project({}))


@pytest.fixture
def repo(folder):
    folder.git("init")
    return folder
