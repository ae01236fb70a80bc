import json
import os
import subprocess
import sys

import pytest

from sergeant_lsp import __version__

VIEWS = """\
from flask import request

from db import find


def search():
    return find(request.args["name"])
"""
DB = """\
import sqlite3


def find(name):
    sqlite3.connect("shop.db").execute("SELECT * FROM users WHERE name = '" + name + "'")
"""
SHOP = {"views.py": VIEWS, "db.py": DB}
SWALLOWED = "def load():\n    try:\n        save()\n    except Exception:\n        pass\n"
TOKEN = "ghp_" + "R7mK2xQ9vLp4Tz8WcY3nB6dF1hJ5sA0uGeXo"
COMMAND = [sys.executable, "-m", "sergeant_lsp.cli"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX terminals and signals")


def found(result):
    return [(f["rule"], f["path"], f["line"]) for f in json.loads(result.stdout)["findings"]]


def test_a_flow_across_files_blocks_and_shows_both_ends(project, sergeant):
    root = project(SHOP)
    result = sergeant("review")
    assert (result.returncode, result.stderr) == (1, "")
    assert result.stdout.startswith("high[sql-injection]: ")
    assert "--> db.py:5:" in result.stdout
    assert '7 |     return find(request.args["name"])' in result.stdout
    assert result.stdout.splitlines()[-1] == "BLOCK: 1 finding (1 high), 2 files reviewed"
    assert {path.name for path in root.iterdir()} == set(SHOP)


def test_named_paths_narrow_the_findings_and_not_the_analysis(project, sergeant):
    root = project({".git/HEAD": "", "sub/load.py": SWALLOWED, **SHOP})
    narrow = sergeant("review", "../db.py", "--format", "json", cwd=root / "sub")
    assert found(narrow) == [("sql-injection", "db.py", 5)]
    here = sergeant("review", "--format", "json", cwd=root / "sub")
    assert [path for _, path, _ in found(here)] == ["sub/load.py"]
    assert len(found(sergeant("review", "db.py", "--format", "json", "sub"))) == 2


@pytest.mark.parametrize(
    ("files", "options", "status"),
    [
        ({"a.py": "x = 1\n"}, [], 0),
        ({"a.py": SWALLOWED}, [], 1),
        ({"a.py": SWALLOWED}, ["--fail-on", "block"], 0),
        ({"a.py": SWALLOWED}, ["--officers", "security, bugs"], 0),
        (SHOP, ["--fail-on", "block", "--no-cache"], 1),
        (SHOP, ["--fail-on", "never"], 0),
    ],
)
def test_the_exit_status_follows_the_gate(project, sergeant, files, options, status):
    project(files)
    assert sergeant("review", *options).returncode == status


def test_an_incomplete_review_fails_unless_its_findings_already_do(project, sergeant):
    project({"huge.py": "x = 1\n" * 800_000})
    result = sergeant("review", "--format", "json", "--fail-on", "never")
    report = json.loads(result.stdout)
    assert (result.returncode, report["verdict"], report["complete"]) == (2, None, False)
    assert result.stderr.startswith("sergeant: the review is incomplete: huge.py: ")
    project(SHOP)
    assert sergeant("review").returncode == 1


@pytest.mark.parametrize(
    ("files", "arguments", "cause"),
    [
        ({}, ["review", "nowhere.py"], "nowhere.py: no such file or folder"),
        ({}, ["review", "--officers", "securty"], "unknown officer 'securty'"),
        ({}, ["review", "--officers", ""], "unknown officer ''"),
        ({}, ["review", "--format", "yaml"], "yaml"),
        ({}, ["review", "--output", "."], "is a folder"),
        ({"a": ""}, ["review", "--output", "a/b"], "cannot write a"),
        ({"sergeant.toml": 'rules.sqli = "off"'}, ["review"], "sergeant.toml: rules.sqli"),
        ({}, ["rules", "sql-injecton"], "did you mean sql-injection?"),
        ({}, ["revue"], "revue"),
    ],
)
def test_bad_input_is_one_line_and_status_2(project, sergeant, files, arguments, cause):
    project(files)
    result = sergeant(*arguments)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert cause in result.stderr


@pytest.mark.parametrize(
    "command", ["review --output app.py", "packet --output app.py", "mission docs --output .env"]
)
def test_output_never_replaces_code_or_secrets(project, sergeant, command):
    files = {"app.py": "x = 1\n", ".env": "A=1\n"}
    root = project(files)
    result = sergeant(*command.split())
    assert (result.returncode, "is not overwritten" in result.stderr) == (2, True)
    assert {name: (root / name).read_text() for name in files} == files


@pytest.mark.parametrize("format", ["text", "json", "sarif", "markdown", "github"])
def test_no_format_repeats_a_secret(project, sergeant, format):
    project({"a.py": f'token = "{TOKEN}"\n', ".env": f"TOKEN={TOKEN}\n", ".gitignore": ".env\n"})
    result = sergeant("review", "a.py", "--format", format)
    assert "a.py" in result.stdout
    assert TOKEN[8:] not in result.stdout + result.stderr


def test_an_ignored_env_gets_no_finding_even_when_named(project, sergeant):
    project({".env": f"TOKEN={TOKEN}\n"})
    assert sergeant("review", ".env").returncode == 1
    project({".gitignore": ".env\n"})
    result = sergeant("review", ".env")
    assert result.returncode == 0
    assert "ignored: .env" in result.stdout


def test_output_is_utf_8_whatever_the_locale(project, sergeant):
    root = project({"café 日本.py": SWALLOWED})
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONIOENCODING": "ascii"}
    shown = sergeant("review", env=locale)
    assert "café 日本.py:" in shown.stdout
    written = sergeant("review", "--output", "../new/report.txt", env={"FORCE_COLOR": "1"})
    assert (written.returncode, written.stdout) == (1, "")
    assert (root.parent / "new/report.txt").read_text(encoding="utf-8") == shown.stdout


def test_a_reader_that_leaves_early_changes_nothing(project):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "review"], cwd=project(SHOP), **pipes) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 1)


@pytest.mark.parametrize(
    ("failure", "status", "said"),
    [("KeyboardInterrupt", 130, ""), ("ValueError('hunter2')", 2, "internal error: ValueError")],
)
def test_an_interrupt_is_quiet_and_a_crash_is_one_line(project, failure, status, said):
    script = (
        "from sergeant_lsp.cli import main, review\n"
        f"def fail(*_, **__): raise {failure}\n"
        "review.deliver = fail\n"
        "main.main()"
    )
    command = [sys.executable, "-c", script, "review"]
    result = subprocess.run(command, cwd=project({}), capture_output=True, text=True)
    assert (result.returncode, result.stderr.count("\n")) == (status, bool(said))
    assert said in result.stderr
    assert "hunter2" not in result.stderr


@posix_only
@pytest.mark.parametrize("no_colour", ["", "1"])
def test_a_terminal_gets_progress_and_colour(project, no_colour):
    import pty

    reader, terminal = pty.openpty()
    env = {**os.environ, "TERM": "xterm", "NO_COLOR": no_colour, "FORCE_COLOR": ""}
    command = [*COMMAND, "review"]
    with subprocess.Popen(command, cwd=project(SHOP), env=env, stdout=terminal, stderr=terminal):
        os.close(terminal)
        shown = b""
        while b"files reviewed" not in shown:
            chunk = os.read(reader, 4096)
            assert chunk, shown
            shown += chunk
    os.close(reader)
    assert shown.startswith(b"\rReviewing: ")
    assert (b"\x1b[" in shown) == (not no_colour)


def test_rules_are_listed_and_explained(sergeant):
    listed = json.loads(sergeant("rules", "--format", "json").stdout)
    names = [line.split()[0] for line in sergeant("rules").stdout.splitlines()]
    assert sorted(names) == sorted(rule["id"] for rule in listed)
    rule = json.loads(sergeant("rules", "sql-injection", "--format", "json").stdout)
    assert rule in listed
    explained = sergeant("rules", "sql-injection").stdout
    assert "CWE-89" in explained
    assert rule["example"]["good"].strip().splitlines()[-1].strip() in explained


def test_the_version_and_help(sergeant):
    assert sergeant("--version").stdout == f"sergeant {__version__}\n"
    helped = sergeant("review", "--help")
    assert helped.returncode == 0
    assert "--fail-on" in helped.stdout
