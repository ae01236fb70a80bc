import os
import pickle
import subprocess
import sys

import pytest

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.report import Gap
from sergeant_lsp.core.text import Text
from sergeant_lsp.workspace.listing import list_files

LONG = "".join(f"value_{number} = {number}\n" for number in range(20))
posix = pytest.mark.skipif(os.name == "nt", reason="needs links, modes or a shell")


def text(snapshot, path):
    return str(snapshot.text(path))


def test_the_default_is_the_branchs_work_with_untracked_files_and_buffers(repo):
    fork = repo.commit({"a.py": "a\n", "b.py": "b\n", "c.py": "c\n", "same.py": "s\n"})
    repo.commit({"later.py": "on main\n"})
    repo.git("switch", "-c", "feature", fork)
    head = repo.commit({"a.py": "a\ncommitted\n", ".gitignore": "*.log\n"})
    repo.write({"b.py": None, "é new.py": "untracked\n", "debug.log": "x\n"})
    buffers = {"c.py": "c\nunsaved\n", "draft.py": "d\n", "debug.log": "y\n", "same.py": "s\n"}
    disk = list_files(repo.root).overlaid({path: Text.of(data) for path, data in buffers.items()})
    assert repo.changed(disk) == {
        ".gitignore": ("added", [(1, "*.log")]),
        "a.py": ("modified", [(2, "committed")]),
        "b.py": ("deleted", []),
        "c.py": ("modified", [(2, "unsaved")]),
        "draft.py": ("added", [(1, "d")]),
        "é new.py": ("added", [(1, "untracked")]),
    }
    change = pickle.loads(pickle.dumps(repo.change(disk)))
    assert (change.source.ref, change.source.base_sha, change.source.head_sha) == (
        "main",
        fork,
        head,
    )
    assert {path: text(change.before, path) for path in change.before.versions} == {
        "a.py": "a\n", "b.py": "b\n", "c.py": "c\n", "same.py": "s\n",
    }  # fmt: skip
    assert text(change.after, "c.py") == "c\nunsaved\n"
    assert change.after.versions == {p: v for p, v in disk.versions.items() if p != "debug.log"}
    assert change.before.versions["same.py"] == disk.versions["same.py"]
    assert change.before.versions["a.py"] != disk.versions["a.py"]
    with pytest.raises(FileNotFoundError):
        change.before.text("é new.py")


def test_a_buffer_that_undoes_a_saved_edit_is_no_change(repo):
    repo.commit({"a.py": "a\n"})
    repo.write({"a.py": "edited\n"})
    assert repo.changed(list_files(repo.root).overlaid({"a.py": Text.of("a\n")})) == {}


@pytest.mark.parametrize("name", ["main", "master", "trunk"])
def test_a_detached_head_is_compared_with_the_default_branch(repo, name):
    repo.commit({"a.py": "a\n"})
    repo.git("branch", "-M", name)
    assert repo.changed() == {}
    repo.git("switch", "--detach")
    repo.commit({"b.py": "b\n"})
    assert list(repo.changed()) == ["b.py"]


def test_with_no_default_branch_only_uncommitted_work_counts(repo):
    repo.commit({"a.py": "a\n"})
    repo.git("branch", "-M", "solo")
    repo.write({"b.py": "b\n"})
    assert list(repo.changed()) == ["b.py"]


def test_the_remote_names_the_default_branch_and_unpushed_commits_are_work(repo):
    repo.commit({"a.py": "a\n"})
    repo.git("switch", "-c", "develop")
    repo.commit({"b.py": "b\n"})
    clone = repo.clone()
    clone.commit({"unpushed.py": "u\n"})
    assert list(clone.changed()) == ["unpushed.py"]
    clone.git("switch", "-c", "feature")
    clone.commit({"mine.py": "m\n"})
    assert list(clone.changed()) == ["mine.py"]


def test_a_stale_local_default_branch_adds_no_work_of_others(repo):
    repo.commit({"a.py": "a\n"})
    clone = repo.clone()
    repo.commit({"theirs.py": "t\n"})
    clone.git("fetch")
    clone.git("switch", "-c", "feature", "origin/main")
    clone.commit({"mine.py": "m\n"})
    assert list(clone.changed()) == ["mine.py"]


def test_staged_reads_the_index_and_not_the_disk(repo):
    repo.commit({"a.py": "a\n", "b.py": "b\n", "gone.py": "g\n", "same.py": "s\n"})
    repo.write({"a.py": "a\nstaged\n"})
    repo.git("add", "a.py")
    repo.write({"a.py": "a\n", "b.py": "unstaged\n", "new.py": "n\n", "gone.py": None, "i.py": "i"})
    repo.git("add", "--intent-to-add", "i.py")
    disk = list_files(repo.root)
    assert repo.changed(disk, staged=True) == {"a.py": ("modified", [(2, "staged")])}
    change = repo.change(disk, staged=True)
    assert list(change.after.versions) == ["a.py", "b.py", "gone.py", "same.py"]
    assert text(change.after, "b.py") == "b\n"
    assert change.before.versions["b.py"] == change.after.versions["b.py"] != disk.versions["b.py"]
    assert change.before.versions["a.py"] == disk.versions["a.py"]


@posix
@pytest.mark.parametrize("how", [["--all"], ["a.py"]])
@pytest.mark.parametrize("linked", [False, True])
def test_a_hook_sees_the_index_of_the_commit_being_made(repo, tmp_path, how, linked):
    repo.commit({"a.py": "a\n"})
    (tmp_path / "hook.py").write_text(
        "from pathlib import Path\n"
        "from sergeant_lsp.workspace.changes.scope import Scope, resolve_change\n"
        "files = resolve_change(Path.cwd(), Scope(staged=True)).files\n"
        f"Path({str(tmp_path / 'seen')!r}).write_text(files[0].added[0].content)\n"
    )
    repo.write({".git/hooks/pre-commit": f"#!/bin/sh\n'{sys.executable}' '{tmp_path}/hook.py'\n"})
    (repo.root / ".git/hooks/pre-commit").chmod(0o755)
    if linked:
        repo.git("worktree", "add", "../linked")
        repo = repo.beside("linked")
    repo.write({"a.py": "never added\n"})
    repo.git("commit", "-m", "x", *how)
    assert (tmp_path / "seen").read_text() == "never added"


def test_another_repositorys_hook_variables_are_not_followed(repo, monkeypatch):
    repo.commit({"a.py": "a\n"})
    other = repo.clone()
    other.commit({"b.py": "b\n"})
    monkeypatch.setenv("GIT_DIR", str(other.root / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(other.root / ".git/index"))
    assert repo.changed(staged=True) == {}


def test_a_base_is_met_at_the_merge_base(repo):
    first = repo.commit({"a.py": "a\n"})
    repo.git("tag", "-a", "-m", "release", "v1")
    repo.git("switch", "-c", "release")
    repo.commit({"theirs.py": "t\n"})
    repo.git("switch", "main")
    repo.commit({"b.py": "b\n"})
    for base in ("release", "v1", "HEAD~1", first[:8]):
        assert list(repo.changed(base=base)) == ["b.py"]


@pytest.mark.parametrize(
    "base",
    ["nope", "", "--output=x", "-h", "HEAD~9", "HEAD:a.py", "a..b", "^HEAD", "@{u}", "0" * 40],
)
def test_a_base_that_is_no_commit_is_an_error(repo, base):
    repo.commit({"a.py": "a\n"})
    with pytest.raises(SergeantError, match="is not a commit"):
        repo.change(base=base)


def test_named_files_alone_are_all_new_in_the_whole_project(repo):
    repo.commit({"a.py": "a\n", "b.py": "b\n", "lib/c.py": "c\n", ".gitignore": "local.py\n"})
    repo.write({"local.py": "l\n"})
    change = repo.change(files=(str(repo.root / "a.py"), "./lib/", "local.py"))
    assert [(file.path, file.status) for file in change.files] == [
        ("a.py", "added"), ("lib/c.py", "added"), ("local.py", "added"),
    ]  # fmt: skip
    assert list(change.before.versions) == [".gitignore", "b.py"]
    assert "local.py" in change.after.versions


def test_named_files_filter_another_scope(repo):
    repo.commit({"a.py": "a\n", "b.py": "b\n", "c.py": "c\n"})
    repo.write({"a.py": "A\n", "b.py": "B\n", "new.py": "n\n"})
    change = repo.change(base="HEAD", files=("a.py", "c.py"))
    assert [file.path for file in change.files] == ["a.py"]
    before, after = change.before.versions, change.after.versions
    assert [path for path in after if before[path] != after[path]] == ["a.py"]
    assert change.limits == (Gap("c.py", "not part of this change"),)


@pytest.mark.parametrize("scope", [{}, {"staged": True}])
@pytest.mark.parametrize("name", ["typo.py", "../outside.py", ""])
def test_a_named_file_that_is_not_there_is_an_error(repo, scope, name):
    repo.commit({"a.py": "a\n"})
    with pytest.raises(SergeantError, match=r"no such file|not a file"):
        repo.change(files=(name,), **scope)


def test_scopes_that_contradict_are_an_error(repo):
    with pytest.raises(SergeantError, match="Choose one"):
        repo.change(staged=True, diff=b"")


@pytest.mark.parametrize("staged", [False, True])
def test_renames_are_followed_staged_or_not(repo, staged):
    repo.commit({"old.py": LONG, "other.py": "unrelated = 1\n"})
    repo.write(
        {"old.py": None, "pkg/new.py": LONG + "added = 1\n", "other.py": None, "x.py": "x\n"}
    )
    if staged:
        repo.git("add", "--all")
    files = repo.change(staged=staged).files
    assert [(f.path, f.previous_path, f.status, f.additions, f.deletions) for f in files] == [
        ("other.py", None, "deleted", 0, 1),
        ("pkg/new.py", "old.py", "renamed", 1, 0),
        ("x.py", None, "added", 1, 0),
    ]


@pytest.mark.parametrize("staged", [False, True])
def test_an_autocrlf_checkout_changes_only_the_edited_line(repo, staged):
    repo.commit({"a.py": "a\nb\nc\n", "same.py": "s\n"})
    clone = repo.clone("--config", "core.autocrlf=true")
    clone.write({"a.py": "a\r\nB\r\nc\r\n", "same.py": "s\r\n"})
    if staged:
        clone.git("add", "a.py")
    disk = list_files(clone.root)
    assert clone.changed(disk, staged=staged) == {"a.py": ("modified", [(2, "B")])}
    change = clone.change(disk, staged=staged)
    assert change.after.versions == disk.versions
    assert text(change.before, "a.py") == "a\r\nb\r\nc\r\n"


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig"])
def test_files_with_a_byte_order_mark_have_hunks(repo, encoding):
    repo.commit({"a.py": "a\nb".encode(encoding), ".gitattributes": "*.py -diff\n"})
    repo.write({"a.py": "a\nb\n🙂".encode(encoding)})
    assert repo.changed() == {"a.py": ("modified", [(3, "🙂")])}


@posix
def test_binaries_links_and_modes(repo, tmp_path):
    repo.commit({"logo.png": b"\x89PNG\0\xfe", "run.sh": "x\n", "data.bin": b"\0\xfe"})
    (tmp_path / "private.py").write_text("private\n")
    repo.write({"logo.png": b"\x89PNG\0\xff", "data.bin": b"\0\xff"})
    (repo.root / "link.py").symlink_to(tmp_path / "private.py")
    (repo.root / "run.sh").chmod(0o755)
    change = repo.change()
    assert [(file.path, file.kind, file.hunks) for file in change.files] == [
        ("data.bin", "binary", ()), ("link.py", "symlink", ()),
        ("logo.png", "binary", ()), ("run.sh", "text", ()),
    ]  # fmt: skip
    assert "link.py" not in change.after.versions
    assert Gap("link.py", "link") in change.after.skipped


def test_source_too_large_to_read_makes_the_review_incomplete(repo):
    huge = "x = 1\n" * 700_000
    repo.commit({"old.py": huge})
    repo.write({"old.py": huge, "big.py": huge, "big.csv": huge})
    for staged in (False, True):
        change = repo.change(staged=staged)
        assert [file.path for file in change.files] == ["big.csv", "big.py"]
        assert [gap.path for gap in change.after.failures] == ["big.py"]
        repo.git("add", "--all")


def test_a_repository_with_no_commit(repo):
    repo.write({"a.py": "a\n", "b.py": "b\n"})
    repo.git("add", "a.py")
    assert list(repo.changed()) == ["a.py", "b.py"]
    assert list(repo.changed(staged=True)) == ["a.py"]


def test_a_sha256_repository(folder):
    folder.git("init", "--object-format=sha256")
    folder.commit({"a.py": "a\n", "same.py": "s\n"})
    folder.write({"a.py": "A\n", "same.py": "s\n"})
    assert folder.changed() == {"a.py": ("modified", [(1, "A")])}


def test_a_linked_worktree(repo):
    repo.commit({"a.py": "a\n"})
    repo.git("worktree", "add", "../linked")
    linked = repo.beside("linked")
    linked.commit({"a.py": "A\n"})
    assert linked.changed() == {"a.py": ("modified", [(1, "A")])}
    assert repo.changed() == {}


def test_a_submodule_is_one_entry_and_its_own_project(repo):
    repo.commit({"lib.py": "l\n"})
    outer = repo.clone()
    outer.git("submodule", "add", repo.root.as_uri(), "sub")
    outer.commit()
    assert outer.changed(base="HEAD") == {}
    inner = type(repo)(outer.root / "sub")
    inner.commit({"lib.py": "L\n"})
    change = outer.change(base="HEAD")
    assert [(file.path, file.kind) for file in change.files] == [("sub", "submodule")]
    assert inner.changed() == {"lib.py": ("modified", [(1, "L")])}


def test_a_shallow_clone_never_passes_for_want_of_history(repo):
    repo.commit({"a.py": "a\n"})
    repo.git("switch", "-c", "feature")
    repo.commit({"b.py": "b\n"})
    repo.git("switch", "main")
    with pytest.raises(SergeantError, match="shallow clone lacks the default branch"):
        repo.clone("--depth=1", "--branch=feature").change()
    change = repo.clone("--depth=1", "--no-single-branch", "--branch=feature").change()
    assert [file.path for file in change.files] == ["b.py"]
    assert "no merge base" in change.limits[0].reason


@pytest.mark.parametrize("option", ["--sparse-index", "--no-sparse-index"])
def test_a_sparse_checkout_deletes_nothing_and_reads_changed_files_from_git(repo, option):
    repo.commit({"in/a.py": "a\n", "out/b.py": "b\n", "out/c.py": "c\n"})
    repo.git("switch", "-c", "feature")
    repo.commit({"out/b.py": "B\n"})
    repo.git("sparse-checkout", "set", "--cone", option, "in")
    assert repo.changed() == {"out/b.py": ("modified", [(1, "B")])}
    assert "sparse" in repo.change().limits[0].reason


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_local_edits_that_git_is_told_to_overlook_are_no_change(repo, flag):
    repo.commit({"config.py": "a\n"})
    repo.git("update-index", flag, "config.py")
    repo.write({"config.py": "local\n"})
    assert repo.changed() == {}


def test_a_tracked_file_counts_although_ignored(repo):
    repo.commit({"build/a.py": "a\n", "build/same.py": "s\n"})
    repo.commit({".gitignore": "build/\n"})
    repo.write({"build/a.py": "A\n", "build/output.py": "o\n"})
    change = repo.change()
    assert [(file.path, file.skipped) for file in change.files] == [("build/a.py", None)]
    assert list(change.after.versions) == [".gitignore", "build/a.py", "build/same.py"]
    assert change.before.versions["build/same.py"] == change.after.versions["build/same.py"]


def test_exclusions_apply_to_each_side(repo):
    repo.commit({"sergeant.toml": 'exclude = ["old/"]\n', "old/a.py": LONG, "old/b.py": "b\n"})
    repo.write({"old/a.py": None, "src/a.py": LONG, "old/b.py": "B\n", "node_modules/m/x.js": "x"})
    change = repo.change()
    assert list(change.before.versions) == ["sergeant.toml"]
    assert list(change.after.versions) == ["sergeant.toml", "src/a.py"]
    assert [(f.path, f.skipped, f.hunks) for f in change.files] == [
        ("old/b.py", "excluded by settings", ()), ("src/a.py", None, ()),
    ]  # fmt: skip
    assert change.limits == (Gap("node_modules/", "vendored"),)


def test_what_a_change_hides_is_listed_and_does_not_look_fixed(repo):
    repo.commit({"a.py": "a\n", "b.py": "b\n", "c.py": "c\n", "d.py": "d\n", "e.py": LONG})
    repo.write(
        {
            "sergeant.toml": 'exclude = ["a.py"]\n',
            ".gitattributes": "b.py linguist-generated\n",
            ".gitignore": "c.py\n",
            "d.py": "# Code generated by tool. DO NOT EDIT.\nd\n",
            "e.py": None,
            "third_party/e.py": LONG,
        }
    )
    repo.git("add", "third_party")
    change = repo.change()
    assert change.newly_excluded == (
        Gap("a.py", "excluded by settings"), Gap("b.py", "generated"), Gap("c.py", "ignored"),
        Gap("d.py", "generated"), Gap("third_party/e.py", "vendored"),
    )  # fmt: skip
    assert list(change.before.versions) == ["c.py"]


def test_unstaged_settings_do_not_hide_staged_files(repo):
    repo.commit({"a.py": "a\n"})
    repo.write({"a.py": "A\n"})
    repo.git("add", "a.py")
    repo.write({"sergeant.toml": 'exclude = ["a.py"]\n'})
    assert list(repo.change(staged=True).after.versions) == ["a.py"]


@pytest.mark.parametrize("other", ["main", "colleague"])
@pytest.mark.parametrize("staged", [False, True])
def test_what_a_merge_brings_is_not_this_branchs_work(repo, other, staged):
    repo.commit({"both.py": LONG, "clash.py": "x\n", "dropped.py": "d\n"})
    repo.git("branch", "feature")
    repo.git("switch", "-C", other)
    theirs = {"theirs.py": "t\n", "both.py": "top\n" + LONG, "clash.py": "T\n", "dropped.py": None}
    repo.commit(theirs)
    repo.git("switch", "feature")
    repo.commit({"both.py": LONG + "mine\n", "clash.py": "M\n"})
    repo.git("merge", other, check=False)
    changed = repo.changed(staged=staged)
    assert (1, "<<<<<<< HEAD") in changed.pop("clash.py")[1]
    assert changed == ({} if staged else {"both.py": ("modified", [(22, "mine")])})


def test_a_plain_folder_has_no_index_and_no_base(folder):
    for scope in ({"staged": True}, {"base": "main"}):
        with pytest.raises(SergeantError, match="not a git repository"):
            folder.change(**scope)


def test_a_missing_git_is_an_error(repo, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SergeantError, match="needs git"):
        repo.change()


def test_dubious_ownership_is_an_error(repo, monkeypatch):
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    with pytest.raises(SergeantError, match=r"safe\.directory"):
        repo.change()


def test_a_broken_repository_is_an_error(repo):
    repo.commit({"a.py": "a\n"})
    repo.write({".git/index": "garbage"})
    with pytest.raises(SergeantError, match="git ls-files failed"):
        repo.change()


def test_a_broken_repository_inside_another_is_not_taken_for_it(repo):
    repo.commit({"inner/a.py": "a\n"})
    (repo.root / "inner/.git").mkdir()
    with pytest.raises(SergeantError, match="not a git repository"):
        type(repo)(repo.root / "inner").change()


def test_only_changed_files_are_read_from_git_although_all_were_touched(repo, monkeypatch):
    files = {f"f{number}.py": f"x = {number}\n" for number in range(30)}
    repo.commit(files)
    repo.write({**files, "f0.py": "edited\n"})
    for path in files:
        os.utime(repo.root / path, (1, 1))
    asked, run = set(), subprocess.run
    monkeypatch.setattr(
        subprocess, "run", lambda *a, **k: asked.update(k["input"].split()) or run(*a, **k)
    )
    assert list(repo.changed()) == ["f0.py"]
    assert len(asked) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_new_file_whose_name_is_not_utf8_makes_the_review_incomplete(repo):
    repo.commit({"old\udce9.py": "o\n"})
    assert not repo.change().after.failures
    repo.write({"new\udce9.py": "n\n"})
    assert [gap.path for gap in repo.change().after.failures] == ["new?.py"]
    repo.git("add", "--all")
    assert [gap.path for gap in repo.change(staged=True).after.failures] == ["new?.py"]


def test_a_file_replaced_by_a_folder_and_the_reverse(repo):
    repo.commit({"x": "file\n", "y/a.py": "a\n"})
    repo.write({"x": None, "y/a.py": None})
    (repo.root / "y").rmdir()
    repo.write({"x/b.py": "b\n", "y": "now a file\n"})
    statuses = {path: status for path, (status, _) in repo.changed().items()}
    assert statuses == {"x": "deleted", "x/b.py": "added", "y": "added", "y/a.py": "deleted"}


def test_a_file_removed_from_the_index_and_then_ignored_is_deleted(repo):
    repo.commit({"local.py": "a\n"})
    repo.git("rm", "--cached", "local.py")
    assert repo.changed() == {}
    repo.write({".gitignore": "local.py\n"})
    assert repo.changed()["local.py"] == ("deleted", [])
