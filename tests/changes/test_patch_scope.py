import json
from pathlib import Path

import pytest

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.workspace.listing import list_files

PATCHES = Path(__file__).parent / "patches"
EXPECTED = json.loads((PATCHES / "expected.json").read_bytes())
EDIT = b"--- a/f.py\n+++ b/f.py\n@@ -1,3 +1,3 @@\n a\n-b\n+B\n c\n"
LONG = "".join(f"line {number}\n" for number in range(1, 31))


def contents(snapshot):
    return {path: str(snapshot.text(path)) for path in snapshot.versions}


@pytest.mark.parametrize("name", [name for name in EXPECTED if EXPECTED[name] != "error"])
def test_every_patch_names_its_files_even_where_it_does_not_apply(folder, name):
    change = folder.change(diff=(PATCHES / f"{name}.diff").read_bytes())
    assert {file.path for file in change.files} == {file[0] for file in EXPECTED[name]}
    for file in change.files:
        for line in file.added:
            shown = change.after.text(file.path).line(line.new_line)
            assert shown == line.content.replace("\r", " ")


def test_an_empty_patch_is_no_change(folder):
    folder.write({"f.py": "a\n"})
    assert folder.changed(diff=b"") == {}


@pytest.mark.parametrize("applied", [False, True])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_patch_fits_at_an_offset_either_way_and_writes_nothing(folder, applied, end):
    old, new = (f"x\ny\na\n{middle}\nc\n".replace("\n", end) for middle in "bB")
    folder.write({"f.py": new if applied else old, "other.py": "o\n"})
    disk = list_files(folder.root)
    change = folder.change(disk, diff=EDIT)
    assert contents(change.before) == {"f.py": old, "other.py": "o\n"}
    assert contents(change.after) == {"f.py": new, "other.py": "o\n"}
    assert (change.after if applied else change.before).versions == disk.versions
    assert [line.new_line for line in change.files[0].added] == [4]
    assert not change.limits and not change.fragments
    assert contents(list_files(folder.root))["f.py"] == (new if applied else old)


@pytest.mark.parametrize("applied", [False, True])
@pytest.mark.parametrize(
    ("hunk", "old", "new"),
    [
        ("@@ -1 +1,2 @@\n a\n+b\n", "a\n", "a\nb\n"),
        ("@@ -1 +1 @@\n-a \n+a\n", "a \n", "a\n"),
        ("@@ -1,2 +1 @@\n a\n-b\n", "a\nb\n", "a\n"),
        ("@@ -0,0 +1 @@\n+x\n", "a\nx\n", "x\na\nx\n"),
        ("@@ -1 +1 @@\n-\ufeffa\n+\ufeffA\n", "a\n", "A\n"),
    ],
)
def test_a_hunk_that_fits_both_ways_is_not_applied_twice(folder, applied, hunk, old, new):
    folder.write({"f.py": new if applied else old})
    change = folder.change(diff=f"--- a/f.py\n+++ b/f.py\n{hunk}".encode())
    assert (contents(change.before), contents(change.after)) == ({"f.py": old}, {"f.py": new})


@pytest.mark.parametrize("applied", [False, True])
@pytest.mark.parametrize(
    "command",
    [["diff", "-M", "HEAD~2"], ["diff", "-U0", "HEAD~2"], ["format-patch", "--stdout", "-2"],
     ["log", "-p", "-2"]],
)  # fmt: skip
def test_gits_own_patches_give_both_commits(repo, applied, command):
    old = {"a.py": LONG, "gone.py": "gone\n", "moved.py": LONG.upper(), "same.py": "s\n"}
    repo.commit(old)
    repo.commit({"a.py": "top\n" + LONG, "gone.py": None, "new.py": "first\n"})
    last = {"a.py": f"top\n{LONG}end\n", "new.py": "first\nsecond\n", "é.py": LONG.upper() + "x\n"}
    repo.commit({**last, "moved.py": None})
    patch = repo.git(*command).encode()
    if not applied:
        repo.git("switch", "--detach", "HEAD~2")
    change = repo.change(diff=patch)
    assert (contents(change.before), contents(change.after)) == (old, {**last, "same.py": "s\n"})
    assert [file.status for file in change.files] == ["modified", "deleted", "added", "renamed"]
    assert not change.limits


def test_a_patch_that_does_not_apply_gives_fragments_at_their_true_lines(folder):
    folder.write({"f.txt": "something else\n"})
    change = folder.change(diff=b"--- a/f.txt\n+++ b/f.txt\n@@ -40,2 +55,3 @@\n a\n+new\n c\n")
    assert contents(change.before) == {"f.txt": "\n" * 39 + "a\nc\n"}
    assert contents(change.after) == {"f.txt": "\n" * 54 + "a\nnew\nc\n"}
    assert change.fragments == {"f.txt"}
    assert "does not apply" in change.limits[0].reason


def test_a_series_that_does_not_apply_is_one_fragment(folder):
    patch = (PATCHES / "format_patch_same_file_twice.diff").read_bytes()
    assert folder.changed(diff=patch) == {"f.py": ("modified", [(1, "x"), (3, "B")])}


def test_a_hunk_at_an_absurd_line_is_an_error(folder):
    with pytest.raises(SergeantError, match="past line"):
        folder.change(diff=b"--- a/f.py\n+++ b/f.py\n@@ -9999999999 +9999999999 @@\n-a\n+b\n")


@pytest.mark.parametrize("end", [b"\n", b"   \n"])
def test_a_patch_whose_line_ends_were_stripped_or_padded_still_applies(folder, end):
    folder.write({"f.py": "a \nb\nc\n"})
    change = folder.change(diff=(PATCHES / "format_patch.diff").read_bytes().replace(b"\n", end))
    assert [(f.path, f.additions) for f in change.files] == [("f.py", 1), ("n.py", 1)]
    assert not change.fragments


def test_a_copy_is_a_new_file_and_leaves_its_source(folder):
    folder.write({"o.py": LONG})
    change = folder.change(diff=(PATCHES / "copy.diff").read_bytes())
    assert contents(change.before) == {"o.py": LONG}
    assert contents(change.after) == {"o.py": LONG, "n.py": LONG.replace("line 2\n", "B\n")}


def test_a_recursive_diff_finds_its_files_below_the_compared_folders(folder):
    folder.write({"f.py": "a\nb\nc\n"})
    patch = (PATCHES / "diff_ru.diff").read_bytes() + b"Only in new: extra.py\n"
    assert folder.changed(diff=patch) == {"f.py": ("modified", [(2, "B")])}
    assert [gap.path for gap in folder.change(diff=patch).limits] == ["new/extra.py"]


def test_a_patch_cannot_read_ignored_files_or_through_links(folder, tmp_path):
    folder.write({".gitignore": ".env\n", ".env": "KEY=private\n", "../outside/x.py": "private\n"})
    (folder.root / "link").symlink_to(tmp_path / "outside")
    for source in (".env", "link/x.py"):
        patch = f"diff --git a/{source} b/n.py\ncopy from {source}\ncopy to n.py\n"
        assert contents(folder.change(diff=patch.encode()).after)["n.py"] == ""


def test_a_patch_applies_to_a_tracked_file_that_is_ignored(repo):
    repo.commit({"f.py": "a\nb\nc\nd\n"})
    repo.write({".gitignore": "f.py\n"})
    assert contents(repo.change(diff=EDIT).after)["f.py"] == "a\nB\nc\nd\n"
