import re
from pathlib import Path

import pytest
import rtoml
from missions.scenarios import PING

from sergeant_lsp.harness.battle.drafts import gist
from sergeant_lsp.harness.battle.fixtures import find_fixtures

SAFE = PING.replace('request.args["host"]', '"uptime"')
GUARDED = (
    "import math\n\n\n\n\n\n\n\ndef half(n):\n    if n is None:\n        return 0\n    return n\n"
)


@pytest.fixture
def drafted(sergeant):
    def run(*arguments, **options):
        done = sergeant("fixture", *arguments, "--output", "-", **options)
        assert done.returncode == 0, done.stderr
        return rtoml.loads(done.stdout), done.stderr

    return run


def places(fixture):
    return [(it["path"], *it["lines"]) for it in fixture["expect"]]


def test_a_fix_becomes_a_fixture_that_the_mission_replays(repo, sergeant, battle, github):
    faulty = repo.commit({"é ping.py": PING})
    fix = repo.commit({"é ping.py": SAFE, "tests/test_ping.py": "x = 1\n", "NEWS.md": "Fixed.\n"})
    done = sergeant("fixture", "--fix", "HEAD")
    [file] = (repo.root / ".sergeant" / "battles").iterdir()
    assert (file.name, "with 1 label" in done.stdout) == (f"fix-{fix[:8]}.toml", True)
    assert "NEWS.md, tests/test_ping.py" in done.stderr
    fixture = rtoml.load(file)
    assert (fixture["base"], fixture["head"], fixture["paths"]) == (fix, faulty, ["é ping.py"])
    assert (places(fixture), "system" in file.read_text("utf-8")) == ([("é ping.py", 6, 6)], False)
    assert (battle(cwd=repo.root)[1]["verdict"], github.requests) == ("PASS", [])
    file.write_text("edited")
    assert (sergeant("fixture", "--fix", fix).returncode, file.read_text()) == (2, "edited")


def test_added_code_is_labelled_where_it_was_missing_and_imports_are_not(repo, drafted):
    repo.commit({"a.py": re.sub(r"import math\n|    if.*\n.*0\n", "", GUARDED)})
    repo.commit({"a.py": GUARDED, "new.py": "x = 1\n"})
    bare = repo.clone("--bare").root
    assert places(drafted("--fix", "main", bare)[0]) == [("a.py", 8, 8)]


@pytest.mark.parametrize(
    ("remote", "name"),
    [
        ("git@github.com:o/r.js.git", "o/r.js"),
        ("https://user:word@github.com/o/r", "o/r"),
        ("https://git.example.invalid/o/r.git", None),
        ("../o/r", None),
    ],
)
def test_only_a_remote_on_github_names_the_repository(repo, drafted, remote, name):
    repo.commit({"a.py": PING})
    repo.commit({"a.py": SAFE})
    repo.git("remote", "add", "origin", remote)
    assert drafted("--fix", "HEAD")[0].get("repository") == name


def test_a_fix_on_github_costs_only_its_own_files(repo, drafted, github, elsewhere):
    faulty, fix = repo.commit({"a.py": PING, "b.py": "b = 1\n"}), repo.commit({"a.py": SAFE})
    described = {"sha": fix, "parents": [{"sha": faulty}], "commit": {"message": "work\n\nMore."}}
    github.overrides[f"/commits/{fix[:8]}"] = 200, described, {}
    for name in (f"o/r@{fix[:8]}", f"{github.url}/o/r/commit/{fix}"):
        local = drafted("--fix", fix)[0]
        assert drafted("--fix", name, cwd=elsewhere)[0] == {"repository": "o/r", **local}
    assert github.asked("b.py") == []


@pytest.fixture
def reviewed(repo, github):
    """The reviewers saw the first commit, and the second answered them."""
    base = repo.commit({"a.py": SAFE})
    repo.git("switch", "--create", "feature")
    seen, last = repo.commit({"a.py": PING}), repo.commit({"a.py": SAFE + "x = 1\n"})
    pull = {"title": "Work", "base": {"sha": base}, "head": {"sha": last}, "user": {"login": "au"}}
    github.overrides["/pulls/7 "] = 200, pull, {}
    usual = {"path": "a.py", "user": {"login": "re"}, "body": "No.", "original_commit_id": seen}
    usual |= {"line": None, "original_line": 6}
    github.comments = [
        usual | unusual
        for unusual in (
            {"body": "This runs `host`.\r\n```suggestion\r\nreturn 1\r\n```", "html_url": "u"},
            {"in_reply_to_id": 1},
            {"user": {"login": "au"}},
            {"user": {"login": "ci[bot]", "type": "Bot"}},
            {"subject_type": "file"},
            {"original_commit_id": last, "original_start_line": 5, "original_line": 7},
        )
    ]
    return base, seen, last


def test_review_comments_are_placed_in_the_commit_that_was_reviewed(
    reviewed, drafted, sergeant, battle, elsewhere
):
    base, seen, last = reviewed
    fixture, notes = drafted("--pr", "o/r#7")
    assert (fixture["base"], fixture["head"], fixture["labelled"]) == (base, seen, "reviewers")
    label = {"path": "a.py", "lines": [6, 6], "says": "This runs `host`.", "source": "u"}
    assert (fixture["expect"], notes.count("Left out 1 comment")) == ([label], 5)
    assert places(drafted("--pr", "o/r#7", "--head", last[:7])[0]) == [("a.py", 5, 7)]
    assert sergeant("fixture", "--pr", "o/r#7", cwd=elsewhere).returncode == 0
    assert battle()[1]["verdict"] == "PASS"


def test_a_comment_on_a_removed_line_goes_beside_the_gap(reviewed, drafted, github):
    hunk = "@@ -40,5 +3,3 @@ def ping():\n one\n+two\n-gone"
    github.comments = [github.comments[0] | {"side": "LEFT", "diff_hunk": hunk}]
    assert places(drafted("--pr", "o/r#7")[0]) == [("a.py", 4, 4)]


def test_words_hold_no_code_and_no_secret():
    token = "ghp_" + "q7Zx3Lm9Vb2Nc8Kd4Rf6Tg1Yh5Uj0Wi3Eo7P"
    words = gist(f"> quoted\n\nUse `a.b()`, not `x = y + 1`:\n\n    code\n\n{token}\n~~~\nopen")
    assert words.startswith("Use `a.b()`, not …: ")
    assert not any(it in words for it in ("quoted", "code", "open", token))


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        ([], "one of the arguments --pr --fix is required"),
        (["--fix", "nope"], "has no such commit"),
        (["--fix", "HEAD~"], "has no parent"),
        (["--fix", "HEAD"], "changes no existing code"),
        (["--fix", "HEAD", "--head", "a"], "goes with --pr"),
        (["--fix", "o/r@1234567"], "was not found (404)"),
        (["--pr", "o/r#7"], "No reviewer commented"),
        (["--pr", "o/r#8"], "was not found (404)"),
    ],
)
def test_what_cannot_be_a_fixture_is_an_error_and_writes_nothing(
    repo, sergeant, arguments, problem
):
    repo.commit({"a.py": PING})
    repo.commit({"README.md": "Words.\n"})
    repo.git("branch", "feature")
    done = sergeant("fixture", *arguments)
    assert (done.returncode, problem in done.stderr) == (2, True), done.stderr
    assert not (repo.root / ".sergeant").exists()


def test_the_fixture_in_the_docs_is_valid(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "battles.md").read_text("utf-8")
    [example] = re.findall(r"```toml\n(.*?)```", page, re.DOTALL)
    (tmp_path / "example.toml").write_text(example, "utf-8")
    assert find_fixtures([tmp_path / "example.toml"])["example"].expect
