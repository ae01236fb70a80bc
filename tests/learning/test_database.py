"""The database, under several processes and when it cannot be used."""

import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from samples import HEAD, PING

from sergeant_lsp.review.learning.learned import database_file

WRITER = """
import sys
from pathlib import Path
from sergeant_lsp.operations.learning import add_lesson, give_feedback
from sergeant_lsp.operations.syllabus import syllabus
print(flush=True)
sys.stdin.read()
give_feedback(Path.cwd(), "show-more", officer="polish")
for number in range(15):
    add_lesson(Path.cwd(), f"Lesson {number} of {sys.argv[1]}.")
    assert not syllabus(Path.cwd()).problems
"""
KILLED = """
import os, sqlite3, sys
connection = sqlite3.connect(sys.argv[1], isolation_level=None)
connection.execute("PRAGMA cache_size = 1")
connection.execute("BEGIN")
connection.execute("DELETE FROM dismissals")
connection.executemany("INSERT INTO rejected VALUES (?)", [(f"{n:0999}",) for n in range(500)])
os._exit(1)
"""


def run_sql(*statements):
    def spoil(file):
        with closing(sqlite3.connect(file, isolation_level=None)) as connection:
            for statement in statements:
                connection.execute(statement)

    return spoil


def test_a_review_loads_no_sqlite_and_stores_nothing(repo, sergeant, sergeant_home):
    repo.write({"a.py": HEAD + PING})
    # A change review has SQLite for the log of edits.
    for command, module in (("review", "sqlite"), ("pr-review", "learning.database")):
        imports = sergeant(command, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
        assert ("msgspec" in imports, module in imports) == (True, False)
    assert sergeant("feedback").returncode == 0
    assert not (sergeant_home / "data" / "learning").exists()


def test_processes_that_start_together_lose_nothing(folder, user):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "cwd": folder.root}
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, name], **pipes) for name in "abcd"]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.close()
    for writer in writers:
        with writer:
            assert writer.wait() == 0
    assert (len(user.ask("feedback")["lessons"]), user.thresholds()["polish"]) == (60, 65)


def test_a_killed_writer_leaves_what_was_there(folder, user):
    folder.write({"a.py": HEAD + PING})
    user.dismisses("a.py", 5)
    file = database_file(folder.root)
    subprocess.run([sys.executable, "-c", KILLED, file], check=False)
    assert file.with_name(f"{file.name}-journal").exists()
    assert user.sees() == ([], 1)


@pytest.mark.parametrize(
    ("spoil", "word"),
    [
        (run_sql("PRAGMA user_version = 99"), "newer"),
        (run_sql("PRAGMA journal_mode = WAL", "PRAGMA user_version = 2"), "newer"),
        (run_sql("PRAGMA user_version = 0"), "damaged"),
        (run_sql("DROP TABLE votes"), "damaged"),
        (run_sql("UPDATE dismissals SET entry = '{'"), "damaged"),
        (lambda file: file.write_bytes(b"not a database" * 99), "damaged"),
        (lambda file: file.write_bytes(b"x"), "damaged"),
        (lambda file: file.write_bytes(file.read_bytes()[:5000]), "damaged"),
        (lambda file: file.write_bytes(file.read_bytes()[:-4096] + b"\xff" * 4096), "damaged"),
    ],
)
def test_an_unusable_one_is_reported_and_left_alone(folder, user, sergeant, spoil, word):
    folder.write({"a.py": HEAD + PING})
    name = user.dismisses("a.py", 5)["id"]
    spoil(file := database_file(folder.root))
    content = file.read_bytes()
    for command in ("review", "pr-review"):
        report = user.ask(command)
        assert (len(report["findings"]), report["complete"]) == (1, True)
        assert sum(word in gap["reason"] for gap in report["skipped"]) == 1
    assert word in sergeant("review").stdout
    for command in (["dismiss", name], ["feedback"], ["feedback", "reset"]):
        assert word in user.is_refused(*command)
    assert file.read_bytes() == content
