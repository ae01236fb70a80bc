import json
from pathlib import Path

import pytest

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.workspace.patches.reading import read_patch

PATCHES = Path(__file__).parent / "patches"
# A byte that is not UTF-8 is read as the replacement character.
EXPECTED = json.loads((PATCHES / "expected.json").read_bytes().replace(rb"\udce9", rb"\ufffd"))
HUNK = "@@ -1,3 +1,3 @@\n a\n-b\n+B\n c\n"
EDIT = [["f.py", "M", [[2, "B"]], ""]]


def summary(saved):
    return [
        [
            file.path,
            file.status[0].upper(),
            [
                [line.new_line, line.content]
                for hunk in file.hunks
                for line in hunk.lines
                if line.type == "add"
            ],
            "" if file.kind == "text" else file.kind,
        ]
        for file in read_patch(saved.encode() if isinstance(saved, str) else saved).files
    ]


@pytest.mark.parametrize("path", sorted(PATCHES.glob("*.diff")), ids=lambda path: path.stem)
def test_each_patch_reads_as_expected(path):
    if EXPECTED[path.stem] == "error":
        with pytest.raises(SergeantError, match=r"cut short|not a patch"):
            read_patch(path.read_bytes())
    else:
        assert summary(path.read_bytes()) == EXPECTED[path.stem]


@pytest.mark.parametrize("saved", [b"", b"\n", b" \r\n", b"\xef\xbb\xbf", b"\xff\xfe"])
def test_empty_input_has_no_files(saved):
    assert summary(saved) == []


@pytest.mark.parametrize(
    "name", ["plain", "rename_edit", "deleted", "new_file_space", "diff_u", "combined_conflict"]
)
def test_a_patch_cut_after_any_line_is_an_error(name):
    lines = (PATCHES / f"{name}.diff").read_bytes().splitlines(keepends=True)
    for count in range(1, len(lines)):
        with pytest.raises(SergeantError):
            read_patch(b"".join(lines[:count]))


def test_a_cut_in_the_second_files_header_is_an_error():
    saved = (PATCHES / "two_files.diff").read_bytes()
    for length in range(saved.rindex(b"diff --git") + len("diff "), saved.rindex(b"+x")):
        with pytest.raises(SergeantError):
            read_patch(saved[:length])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("<!doctype html>\n<p>Sign in", "web page"),
        ('{"message": "Not Found"}', "no `diff --git` line"),
        ("2c2\n< b\n---\n> B\n", "diff -u"),
        (HUNK, "line 1: a hunk has no file"),
        (f"--- a/f.py\n+++ b/f.py\n{HUNK}+eval(x)\n", "more lines than its header"),
        ("--- a/f.py\n+++ b/f.py\n@@ -1 +1,2 @@\n-a\n-b\n+c\n+d\n", "header counts"),
        ("--- a/f.py\n+++ b/f.py\n@@ nonsense @@\n", "header cannot be read"),
        (f"---\n 2 files changed\n\n--- a/f.py\n+++ b/f.py\n{HUNK}", "cut short"),
    ],
)
def test_errors_name_their_cause(text, cause):
    with pytest.raises(SergeantError, match=cause):
        summary(text)


@pytest.mark.parametrize(
    "path", ["../x.py", "a/../../x.py", "/etc/x.py", "C:\\x.py", "a\\..\\..\\x.py", ".git/config"]
)
def test_paths_that_leave_the_project_are_refused(path):
    for text in (
        f"--- a/{path}\n+++ b/{path}\n{HUNK}",
        f"diff --git a/{path} b/n.py\nrename from {path}\nrename to n.py\n",
        f"diff --git a/o.py b/{path}\ncopy from o.py\ncopy to {path}\n",
    ):
        with pytest.raises(SergeantError, match="outside the project"):
            summary(text)


def test_changed_lines_that_look_like_headers_are_content():
    text = "--- a/q.sql\n+++ b/q.sql\n@@ -1 +1 @@\n--- old\n+++ new\n@@ -5 +5 @@\n-x\n+y\n"
    assert summary(text) == [["q.sql", "M", [[1, "++ new"], [5, "y"]], ""]]


@pytest.mark.parametrize(
    "text",
    [
        f"Here is the fix:\n```diff\n--- a/f.py\n+++ b/f.py\n{HUNK}```\n- and a list item\n",
        f"--- ./f.py\n+++ ./f.py\n{HUNK}",
        f"--- a/f.py\n+++ b/f.py\n{HUNK}\n- A note after the patch\n",
        f"--- f.py   2020-01-01 00:00:00 +0000\n+++ f.py   2020-01-01 00:00:00 +0000\n{HUNK}",
        f"diff --git a/old.py b/f.py\nindex 1..2 100644\n--- a/old.py\n+++ b/f.py\n{HUNK}",
        f"--- a/f.py\n+++ b/f.py\n{HUNK}".rstrip(),
        f"--- a/f.py\n+++ b/f.py\n{HUNK}".replace("\n", "\r"),
    ],
)
def test_patches_as_people_paste_them(text):
    assert summary(text) == EDIT
