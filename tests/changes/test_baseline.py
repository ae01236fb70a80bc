"""`sergeant baseline`, and what it then hides."""

import json

import pytest

from sergeant_lsp.core.errors import keep_going
from sergeant_lsp.review.reviewer import Reviewer
from sergeant_lsp.review.workers import settle
from sergeant_lsp.workspace.listing import list_files

FILE = "sergeant-baseline.json"
HEAD = "import os\nfrom flask import request\n\n"
CALL = '    os.system("ping " + request.args["host"])\n'
PING = f"def ping():\n{CALL}"
TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


@pytest.fixture
def shown(sergeant):
    """The findings' places, and how many the baseline hid."""

    def run(*command):
        report = json.loads(sergeant(*command, "--format", "json").stdout)
        return [(it["path"], it["line"]) for it in report["findings"]], report["hidden"]["baseline"]

    return run


def test_the_file_holds_no_lines_and_no_secrets(folder, sergeant, shown):
    folder.write({"b.py": HEAD + PING, "a.py": f'TOKEN = "{TOKEN}"\n'})
    assert sergeant("baseline").returncode == 0
    written = (folder.root / FILE).read_text()
    assert [entry["path"] for entry in json.loads(written)["findings"]] == ["a.py", "b.py"]
    assert TOKEN[4:] not in written
    assert shown("review") == ([], 2)
    assert shown("review", "b.py") == ([], 1)
    folder.write({"b.py": f"\n\n{HEAD}{PING}"})
    sergeant("baseline")
    assert (folder.root / FILE).read_text() == written
    reviewer = Reviewer(list_files(folder.root))
    settle(reviewer, keep_going)
    assert (reviewer.outcome().findings, reviewer.outcome().hidden.baseline) == ([], 2)


def test_an_entry_follows_renames_and_hides_one_finding(folder, sergeant, shown):
    folder.write({"a.py": HEAD + PING})
    sergeant("baseline")
    folder.write({"a.py": HEAD + PING + CALL, "b.py": HEAD + PING})
    assert shown("review") == ([("a.py", 6), ("b.py", 5)], 1)
    assert shown("review", "b.py") == ([("b.py", 5)], 0)
    folder.write({"a.py": None})
    assert shown("review") == ([], 1)
    folder.write({"a.py": HEAD + PING.replace("ping()", "reach()"), "b.py": None})
    assert shown("review") == ([], 1)


def test_a_new_source_is_not_accepted(folder, sergeant, shown):
    code = f'{HEAD}def run(it):\n    os.system(it)\n\ndef one():\n    run(request.args["a"])\n'
    folder.write({"a.py": code})
    sergeant("baseline")
    folder.write({"a.py": f'{code}\ndef two():\n    run(request.args["b"])\n'})
    assert shown("review") == ([("a.py", 5)], 0)


def test_a_change_cannot_spend_an_old_entry_or_add_one_unseen(repo, sergeant, shown):
    repo.write({"a.py": f"{HEAD}def ping():\n    prepare()\n    check()\n{CALL}"})
    sergeant("baseline")
    repo.commit()
    repo.write({"a.py": f"{HEAD}{PING}    prepare()\n    check()\n{CALL}"})
    assert shown("pr-review") == ([("a.py", 5)], 1)
    sergeant("baseline")
    findings, hidden = shown("pr-review")
    assert ([path for path, _ in findings], hidden) == ([FILE], 2)


def test_accepting_one_folder_keeps_the_other_entries(repo, sergeant, shown):
    repo.write({f"{name}/views.py": HEAD + PING for name in "abc"})
    sergeant("baseline", "a")
    sergeant("baseline", cwd=repo.root / "b")
    assert shown("review") == ([("c/views.py", 5)], 2)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_it_is_read_as_editors_save_it(folder, sergeant, shown, encoding):
    folder.write({"é.py": HEAD + PING})
    sergeant("baseline")
    text = (folder.root / FILE).read_text("utf-8")
    folder.write({FILE: text.replace("\n", "\r\n").encode(encoding)})
    assert shown("review") == ([], 1)


@pytest.mark.parametrize("content", ['{"version": 1, "find', "[]", '{"version": 2}'])
def test_a_file_that_cannot_be_used_fails_the_review_and_is_kept(folder, sergeant, content):
    folder.write({"a.py": HEAD, FILE: content})
    for command in ("review", "pr-review", "baseline"):
        done = sergeant(command)
        assert (done.returncode, FILE in done.stderr) == (2, True)
    assert (folder.root / FILE).read_text() == content
