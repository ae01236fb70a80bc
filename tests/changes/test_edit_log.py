import re
import sqlite3
import subprocess
import sys
import zlib
from contextlib import closing

import pytest

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.report import Gap
from sergeant_lsp.core.text import Text
from sergeant_lsp.workspace.edit_log import EditLog
from sergeant_lsp.workspace.listing import list_files

SECRET = 'KEY = "hush-abcdé"\n'


def mask(path, text):
    secrets = rb"hush-[^'\"]+|(?s:BEGIN.*END)"
    return Text(re.sub(secrets, lambda found: b"*" * len(found[0]), text.data))


def edit(folder, path, content):
    log = EditLog(folder.root)
    if (folder.root / path).exists():
        text = Text((folder.root / path).read_bytes())
        log.record(path, mask(path, text), text)
    else:
        log.record_creation(path)
    folder.write({path: content})


def mark(folder):
    return EditLog(folder.root).mark_reviewed(list_files(folder.root), mask)


def stored(folder):
    with closing(sqlite3.connect(EditLog(folder.root).file)) as database:
        rows = database.execute("SELECT path, content FROM originals").fetchall()
    return {path: zlib.decompress(content) for path, content in rows}


def test_edits_are_compared_with_the_content_before_the_first(folder):
    folder.write({"a.py": "a\r\nb\r\n", "gone.py": "g\n", "unrecorded.py": "u\n"})
    for path, content in [
        ("a.py", "a\r\nb\r\nc\r\n"), ("a.py", "a\r\nb\r\nc\r\nd\r\n"), ("gone.py", None),
        ("new.py", "1\n"), ("new.py", "1\n2\n"),
    ]:  # fmt: skip
        edit(folder, path, content)
    assert folder.changed() == {
        "a.py": ("modified", [(3, "c"), (4, "d")]),
        "gone.py": ("deleted", []),
        "new.py": ("added", [(1, "1"), (2, "2")]),
        "unrecorded.py": ("added", [(1, "u")]),
    }
    assert sorted(path.name for path in folder.root.iterdir()) == [
        "a.py",
        "new.py",
        "unrecorded.py",
    ]


def test_marking_as_reviewed_starts_again(folder):
    folder.write({"a.py": "a\n", "b.py": SECRET, "data.bin": b"\0\xff\r\1"})
    edit(folder, "a.py", "A\n")
    assert mark(folder) == 3
    change = folder.change()
    assert not change.files and change.before.versions == change.after.versions
    folder.write({"a.py": "A\noutside edit\n", "later.py": "unreviewed\n"})
    edit(folder, "later.py", "unreviewed\nmore\n")
    assert folder.changed() == {
        "a.py": ("modified", [(2, "outside edit")]),
        "later.py": ("added", [(1, "unreviewed"), (2, "more")]),
    }


@pytest.mark.parametrize(
    "now",
    [SECRET + "x = 1\n", "x = 1\n" + SECRET, "if x:\n    " + SECRET, "NAME = 'hush-abcdé'  # y\n"],
)
def test_a_secret_that_stayed_is_in_the_earlier_side_but_not_in_the_log(folder, now):
    folder.write({"a.py": SECRET})
    edit(folder, "a.py", now)
    assert str(folder.change().before.text("a.py")) == SECRET
    assert b"abcd" not in stored(folder)["a.py"]


def test_a_secret_of_several_lines_keeps_its_lines(folder):
    key = "BEGIN\r\nAAAA\r\nBBBB\r\nEND\r\n"
    folder.write({"k.txt": key})
    edit(folder, "k.txt", key + "x\r\n")
    assert folder.changed() == {"k.txt": ("modified", [(5, "x")])}


@pytest.mark.parametrize(
    ("old", "new"),
    [(SECRET, 'KEY = "hush-uvwxé"\n'), ('KEY = "***********"\n', SECRET), ("a * b\n", "a + b\n")],
)
def test_what_replaces_a_secret_or_real_stars_is_a_changed_line(folder, old, new):
    folder.write({"a.py": old})
    edit(folder, "a.py", new)
    assert folder.changed() == {"a.py": ("modified", [(1, new.strip())])}


def test_a_renamed_file_keeps_its_secret(folder):
    folder.write({"a.py": SECRET})
    mark(folder)
    folder.write({"a.py": None, "b.py": SECRET})
    assert folder.changed() == {"b.py": ("renamed", [])}


def test_ignored_files_are_left_out(folder):
    folder.write({".gitignore": ".env\n", ".env": "A=1\n", "a.py": "a\n", "../outside.py": "o\n"})
    for path in (".env", "a.py", "../outside.py"):
        edit(folder, path, "edited\n")
    assert list(stored(folder)) == ["a.py"]
    EditLog(folder.root).mark_reviewed(list_files(folder.root).overlaid({".env": Text(b"x")}), mask)
    assert sorted(stored(folder)) == [".gitignore", "a.py"]


def test_a_file_that_becomes_ignored_is_listed_and_not_deleted(folder):
    folder.write({"a.py": "a\n"})
    mark(folder)
    folder.write({".gitignore": "a.py\n"})
    change = folder.change()
    assert [file.path for file in change.files] == [".gitignore"]
    assert change.newly_excluded == (Gap("a.py", "ignored"),)


def test_only_an_agents_edits_are_churn_and_no_process_loses_one(folder):
    folder.write({"a.py": "a\n", "saved.py": "s\n"})
    script = (
        "import sys, pathlib; from sergeant_lsp.workspace.edit_log import EditLog\n"
        "for _ in range(10): EditLog(pathlib.Path(sys.argv[1])).count_agent_edit('a.py')"
    )
    agents = [subprocess.Popen([sys.executable, "-c", script, folder.root]) for _ in range(3)]
    edit(folder, "saved.py", "S\n")
    assert [agent.wait() for agent in agents] == [0, 0, 0]
    assert EditLog(folder.root).agent_edits() == {"a.py": 30}


def test_a_newer_or_damaged_log_is_an_error_and_is_kept(folder):
    mark(folder)
    file = EditLog(folder.root).file
    with closing(sqlite3.connect(file)) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(SergeantError, match="newer Sergeant"):
        mark(folder)
    file.write_bytes(b"damaged" * 100)
    with pytest.raises(SergeantError, match="cannot be used"):
        folder.change()
    assert file.read_bytes() == b"damaged" * 100
