"""Lessons, and the file in which a team shares them with its dismissals."""

import json

import pytest
from samples import HEAD, PING, TEAM, reviewed

from sergeant_lsp.review.learning.lessons import confirmed_lessons
from sergeant_lsp.workspace.listing import list_files


def lessons(root, personal=True):
    return confirmed_lessons(list_files(root), personal)


@pytest.fixture
def shared(repo, user):
    """A dismissal that only the team's file holds, which is yet to be committed."""
    repo.commit({"a.py": HEAD + PING})
    name = user.dismisses("a.py", 5, "--reason", "für Admins 🔒")["id"]
    user.ask("feedback", "export")
    user.ask("feedback", "reset")
    return name


def test_a_lesson_by_hand_covers_its_paths(folder, user):
    added = user.ask("feedback", "lesson", "Money is in cents.", "--paths", "./shop/, *.sql")
    [lesson] = lessons(folder.root)
    assert lesson.text == "Money is in cents."
    paths = "shop/a/b.py", "db/x.sql", "web/shop/a.py"
    assert [lesson.covers(path) for path in paths] == [True, True, False]
    assert lessons(folder.root, personal=False) == []
    user.ask("feedback", "undo", added["id"])
    assert lessons(folder.root) == []


def test_a_reason_is_proposed_and_waits_for_confirmation(folder, user, sergeant):
    folder.write({"[id].py": HEAD + PING, "b.py": HEAD + PING})
    user.dismisses("[id].py", 5, "--reason", "The proxy checks hosts.")
    user.dismisses("b.py", 5, "--reason", "Dead \x1b[31mcode.")
    kept, rejected = user.ask("feedback")["lessons"]
    listing = sergeant("feedback").stdout
    assert (kept["id"] in listing, "\x1b" in listing, lessons(folder.root)) == (True, False, [])
    user.ask("feedback", "confirm", kept["id"])
    user.ask("feedback", "undo", rejected["id"])
    [lesson] = lessons(folder.root)
    assert lesson.text.endswith("The proxy checks hosts.")
    assert (lesson.covers("[id].py"), lesson.covers("i.py")) == (True, False)
    assert [it["confirmed"] for it in user.ask("feedback")["lessons"]] == [True]


def test_the_teams_file_applies_to_everyone_and_to_gates(repo, user, shared):
    user.ask("feedback", "lesson", "Money is in cents.")
    user.ask("feedback", "export")
    repo.commit()
    clone = repo.clone().root
    report = reviewed(clone, personal=False).report
    assert (report.findings, report.hidden.dismissed) == ([], 1)
    assert [it.text for it in lessons(clone, personal=False)] == ["Money is in cents."]
    user.ask("feedback", "undo", shared)
    assert user.sees() == ([("a.py", 5)], 0)


def test_an_exported_dismissal_still_hides_only_one(folder, user):
    folder.write({"a.py": HEAD + PING})
    user.dismisses("a.py", 5)
    user.ask("feedback", "export")
    written = (folder.root / TEAM).read_bytes()
    folder.write({"a.py": HEAD + PING + PING.partition("\n")[2]})
    user.ask("feedback", "export")
    assert (user.sees(), (folder.root / TEAM).read_bytes()) == (([("a.py", 6)], 1), written)


def test_a_change_that_adds_a_dismissal_is_seen_and_cannot_dismiss_that(repo, user, shared):
    [found] = user.ask("pr-review")["findings"]
    assert (found["rule"], found["path"]) == ("review-weakened", TEAM)
    team = json.loads((repo.root / TEAM).read_text("utf-8"))
    own = {key: found[key] for key in ("id", "path", "rule", "scope", "signature", "severity")}
    team["dismissals"] = [own | {"officer": "security", "sources": 0}]
    repo.write({TEAM: json.dumps(team)})
    assert [it["id"] for it in user.ask("pr-review")["findings"]] == [found["id"]]
    repo.commit({"sergeant.toml": 'exclude = ["*.json"]\n', TEAM: None})
    repo.write({TEAM: json.dumps(team)})
    assert user.sees("pr-review")[0] == [(TEAM, 1)]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_it_is_read_as_editors_save_it(repo, user, shared, encoding):
    text = (repo.root / TEAM).read_text("utf-8")
    repo.write({TEAM: text.replace("\n", "\r\n").encode(encoding)})
    assert user.sees() == ([], 1)
    assert user.ask("feedback")["dismissals"][0]["reason"] == "für Admins 🔒"


@pytest.mark.parametrize("content", ["[]", '{"version": 2}', '{"version": 1, "x": []}'])
def test_one_that_cannot_be_used_fails_the_review_and_is_kept(folder, user, content):
    user.ask("feedback", "lesson", "Money is in cents.")
    folder.write({"a.py": HEAD, TEAM: content})
    for command in (["review"], ["feedback"], ["feedback", "export"]):
        assert TEAM in user.is_refused(*command)
    assert (folder.root / TEAM).read_text() == content
