"""What Windows and macOS do differently, as far as any system can imitate it."""

import os
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from changes.conftest import folder, plain_environment, repo  # noqa: F401

from sergeant_lsp.core.text import Text
from sergeant_lsp.operations.documents import Desk
from sergeant_lsp.operations.edited_file import EditedFile
from sergeant_lsp.workspace import home, listing
from sergeant_lsp.workspace.changes import from_git

# A name that git or a user gives, and the name that the disk lists.
ALIKE = [("Shop.py", "shop.py"), ("caf\u00e9.py", "cafe\u0301.py")]


def open_by_both(root, given, listed):
    """Returns a listing without `given`, which still opens the file."""
    (root / given).rename(root / "draft")
    (root / "draft").rename(root / listed)
    disk = listing.list_files(root)
    if not (root / given).exists():
        os.link(root / listed, root / given)
    return disk


@pytest.mark.parametrize(("given", "listed"), ALIKE, ids=["case", "accents"])
def test_a_tracked_file_goes_by_its_listed_name(repo, given, listed):  # noqa: F811
    repo.commit({given: "x = 1\n"})
    disk = open_by_both(repo.root, given, listed)
    (repo.root / ".git/info/exclude").write_text(listed, "utf-8")
    assert repo.changed(disk) == {}
    typed = disk.overlaid({listed: Text.of("x = 1\ny = 2\n")})
    assert repo.changed(typed) == {listed: ("modified", [(2, "y = 2")])}


def test_two_files_with_like_names_stay_two(repo):  # noqa: F811
    repo.commit({"Shop.py": "x = 1\n"})
    if (repo.root / "shop.py").exists():
        pytest.skip("this disk cannot hold both")
    disk = replace(listing.list_files(repo.root), versions={"shop.py": "1"})
    repo.write({"shop.py": "y = 2\n"})
    assert repo.changed(disk) == {"shop.py": ("added", [(1, "y = 2")])}


def test_a_new_file_is_found_although_git_composes_its_accents(repo, monkeypatch):  # noqa: F811
    given, listed = ALIKE[1]
    repo.commit()
    repo.write({given: "x = 1\n"})
    disk = open_by_both(repo.root, given, listed)
    monkeypatch.setattr(from_git, "untracked_files", lambda *_: [given])
    assert repo.changed(disk) == {listed: ("added", [(1, "x = 1")])}


@pytest.mark.parametrize(("given", "listed"), ALIKE, ids=["case", "accents"])
def test_a_named_file_goes_by_its_listed_name(folder, monkeypatch, given, listed):  # noqa: F811
    folder.write({given: "x = 1\n"})
    disk = open_by_both(folder.root, given, listed)
    monkeypatch.setattr(os, "listdir", lambda _: [listed])
    assert folder.changed(disk, files=(given,)) == {listed: ("added", [(1, "x = 1")])}
    assert Desk().place_of(folder.root / given).path == listed
    assert EditedFile.at(folder.root / given, [folder.root]).path == listed


def test_macos_keeps_one_history_for_every_spelling_of_a_root(monkeypatch, tmp_path):
    monkeypatch.setattr(home, "sys", SimpleNamespace(platform="darwin"))
    keys = [home.project_key(tmp_path / name) for name in ("Caf\u00e9", "cafe\u0301", "cafe")]
    assert keys[0] == keys[1] != keys[2]


@pytest.mark.parametrize(("refusals", "kept"), [(3, b"new"), (home.MAX_REPLACE_TRIES, b"old")])
def test_windows_may_refuse_to_replace_an_open_file(monkeypatch, tmp_path, refusals, kept):
    file, really, tries = tmp_path / "kept", Path.replace, []

    def reluctantly(draft, path):
        tries.append(path)
        if len(tries) <= refusals:
            raise PermissionError
        return really(draft, path)

    file.write_bytes(b"old")
    monkeypatch.setattr(home, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(home, "_RETRY_SECONDS", 0)
    monkeypatch.setattr(Path, "replace", reluctantly)
    if kept == b"new":
        home.write_atomically(file, b"new")
    else:
        with pytest.raises(PermissionError):
            home.write_atomically(file, b"new")
    assert [it.read_bytes() for it in tmp_path.iterdir()] == [kept]


class WindowsEntry:
    def __init__(self, entry):
        self._entry = entry

    def __getattr__(self, name):
        return getattr(self._entry, name)

    def stat(self, follow_symlinks=True):
        tag = 0xA0000003 if self.name == "junction" else 0
        return self._entry.stat() if follow_symlinks else SimpleNamespace(st_reparse_tag=tag)


def test_a_junction_is_a_link(project, monkeypatch):
    root, really = project({"real/a.py": "", "junction/b.py": ""}), listing._entries
    monkeypatch.setattr(listing, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(
        listing, "_entries", lambda at: {name: WindowsEntry(it) for name, it in really(at).items()}
    )
    listed = listing.list_files(root)
    assert list(listed.versions) == ["real/a.py"]
    assert [(gap.path, gap.reason) for gap in listed.skipped] == [("junction", "link")]


def test_output_is_utf_8_whatever_the_code_page(project, sergeant):
    project({"日本 é.py": "def f(a=[]):\n    a.append('😀')\n"})
    done = sergeant("review", env={"PYTHONIOENCODING": "cp1252"})
    assert (done.returncode, "日本 é.py:1" in done.stdout) == (1, True)


@pytest.mark.parametrize(
    "command", [("mission", "repository", "--format", "html"), ("baseline",), ("doctor",)]
)
def test_no_file_is_opened_in_the_systems_own_encoding(project, sergeant, command):
    project({"a.py": "def f(a=[]):\n    a.append('é')\n"})
    done = sergeant(*command, env={"PYTHONWARNDEFAULTENCODING": "1"})
    assert done.stdout and not [
        line for line in done.stderr.splitlines() if "sergeant_lsp" in line and "Encoding" in line
    ]
