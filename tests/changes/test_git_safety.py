"""Each setting here makes plain git run a program. The test first proves that, then reviews."""

import hashlib
import os
import shutil
import subprocess

import pytest

from sergeant_lsp.core.change import ChangedFile
from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.workspace.git.command import Git
from sergeant_lsp.workspace.git.repository import recent_commits, watched_paths

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the programs are shell scripts")
EDITED = {"a.py": ("modified", [(1, "A")])}


@pytest.fixture
def program(tmp_path):
    """Leaves a file named `ran` beside itself."""
    script = tmp_path / "program"
    script.write_text(f"#!/bin/sh\n: > '{tmp_path}/ran'\nexit 1\n")
    script.chmod(0o755)
    return script


def ran(program):
    return program.with_name("ran").exists()


def use_everything(repo):
    """Every question that Sergeant asks of git."""
    change = repo.change(base="HEAD")
    repo.change(staged=True)
    repo.change()
    recent_commits(repo.root, change.files, change.source.head_sha)
    watched_paths(repo.root)
    Git(repo.root).run("diff", "HEAD")
    return repo.changed(base="HEAD")


def make_racy(repo):
    """Git compares the content, through its filters, of files as new as the index."""
    os.utime(repo.root / ".git/index", (1, 1))


@pytest.mark.parametrize(
    ("key", "attribute", "command"),
    [
        ("core.fsmonitor", "", "status"),
        ("diff.external", "", "diff"),
        ("diff.x.command", "diff=x", "diff"),
        ("diff.x.textconv", "diff=x", "diff"),
        ("filter.x.clean", "filter=x", "diff-files"),
        ("filter.x.process", "filter=x", "diff-files"),
        ("filter.X.y=z.clean", "filter=X.y=z", "diff-files"),
    ],
)
def test_a_configured_program_never_runs(repo, program, key, attribute, command):
    repo.commit({"a.py": "a\n", "same.py": "s\n", ".gitattributes": f"*.py {attribute}\n"})
    repo.git("config", key, program)
    repo.git("config", "filter.x.required", "true")
    repo.write({"a.py": "A\n"})
    make_racy(repo)
    assert use_everything(repo) == EDITED
    assert not ran(program)
    repo.git(command, check=False)
    assert ran(program)


def test_a_submodules_filter_never_runs(repo, program):
    repo.commit({"a.py": "a\n", ".gitattributes": "*.py filter=x\n"})
    outer = repo.clone()
    outer.git("submodule", "add", repo.root.as_uri(), "sub")
    outer.commit()
    outer.git("-C", "sub", "config", "filter.x.clean", program)
    outer.write({"a.py": "A\n", "sub/a.py": "B\n"})
    assert use_everything(outer) == EDITED
    assert not ran(program)
    outer.git("status")
    assert ran(program)


def test_signatures_are_never_checked(repo, program):
    repo.commit({"a.py": "first\n"})
    head, _, message = repo.git("cat-file", "commit", repo.commit({"a.py": "a\n"})).partition(
        "\n\n"
    )
    signature = "gpgsig -----BEGIN PGP SIGNATURE-----\n x\n -----END PGP SIGNATURE-----"
    repo.write({".git/signed": f"{head}\n{signature}\n\n{message}", "a.py": "A\n"})
    repo.git("update-ref", "HEAD", repo.git("hash-object", "-wt", "commit", ".git/signed").strip())
    repo.git("config", "log.showSignature", "true")
    repo.git("config", "gpg.program", program)
    assert use_everything(repo) == EDITED
    assert not ran(program)
    repo.git("log", check=False)
    assert ran(program)


def test_a_partial_clone_never_fetches(repo, program):
    repo.commit({"a.py": "first\n"})
    repo.commit({"a.py": "a\n"})
    clone = repo.clone("--filter=blob:none")
    clone.git("config", "remote.origin.uploadpack", program)
    clone.write({"a.py": "A\n"})
    assert use_everything(clone) == EDITED
    with pytest.raises(SergeantError, match="partial clone"):
        clone.change(base="HEAD~1")
    assert not ran(program)
    clone.git("diff", "HEAD~1", check=False)
    assert ran(program)


def test_the_index_is_never_locked_or_rewritten(repo, program):
    repo.commit({"a.py": "a\n", "same.py": "s\n"})
    shutil.copy(program, repo.root / ".git/hooks/post-index-change")
    repo.write({"a.py": "A\n"})
    os.utime(repo.root / "same.py", (1, 1))
    os.utime(repo.root / ".git", (1, 1))
    assert use_everything(repo) == EDITED
    # A lock file, even a brief one, would have dated its folder.
    assert (repo.root / ".git").stat().st_mtime == 1
    assert not ran(program)
    repo.git("status")
    assert ran(program)


def test_a_projects_own_program_named_git_never_runs(repo, program, monkeypatch):
    repo.commit({"a.py": "a\n", ".gitignore": "/git\n"})
    shutil.copy(program, repo.root / "git")
    monkeypatch.chdir(repo.root)
    monkeypatch.setenv("PATH", f".{os.pathsep}{os.environ['PATH']}")
    assert repo.changed() == {}
    assert not ran(program)
    subprocess.run(["git"])
    assert ran(program)


def test_an_unchanged_lfs_file_is_no_change(repo):
    content = b"weights\n"
    digest = hashlib.sha256(content).hexdigest()
    repo.commit({"m.txt": f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\n"})
    repo.write({"m.txt": content})
    assert repo.changed() == {}


def test_a_worktrees_watched_paths_change_on_add_commit_and_switch(repo):
    repo.commit({"a.py": "a\n"})
    repo.git("worktree", "add", "../linked")
    linked = repo.beside("linked")
    watched = watched_paths(linked.root)

    def state():
        below = (path for folder in watched.folders for path in folder.rglob("*"))
        return {path: path.read_bytes() for path in (*watched.files, *below) if path.is_file()}

    linked.write({"a.py": "A\n"})
    for command in (["add", "."], ["commit", "-m", "x"], ["switch", "--detach"]):
        earlier = state()
        linked.git(*command)
        assert state() != earlier


def test_churn_counts_recent_commits_under_both_names(repo):
    repo.commit({"hot.py": "0\n", "cold.py": "0\n", "old é.py": "0\n"})
    for number in range(3):
        head = repo.commit({"hot.py": f"{number}!\n", "old é.py": f"{number // 2}!\n"})
    files = [
        ChangedFile("hot.py", "modified"),
        ChangedFile("cold.py", "modified"),
        ChangedFile("new.py", "renamed", "old é.py"),
    ]
    assert recent_commits(repo.root, files, head) == {"hot.py": 3, "cold.py": 0, "new.py": 2}
    assert recent_commits(repo.root, files, "f" * 40)["hot.py"] == 0
