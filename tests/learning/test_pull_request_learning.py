"""A pull request is judged by its base's file, and its comments can become lessons."""

import pytest
from changes.fake_github import FakeGitHub
from samples import HEAD, PING, TEAM, TOKEN

PULL = "pr-review", "--pr", "o/r#7"


@pytest.fixture
def github(repo, monkeypatch):
    server = FakeGitHub(repo)
    monkeypatch.setenv("GITHUB_API_URL", server.url)
    monkeypatch.setenv("GITHUB_TOKEN", "test-token-0123")
    monkeypatch.setenv("NO_PROXY", "*")
    monkeypatch.setenv("no_proxy", "*")
    repo.commit({"a.py": HEAD})
    repo.git("switch", "-c", "feature")
    yield server
    server.stop()


def test_it_cannot_dismiss_its_own_findings(repo, github, user):
    repo.write({"a.py": HEAD + PING})
    user.dismisses("a.py", 5)
    user.ask("feedback", "export")
    user.ask("feedback", "reset")
    repo.commit()
    assert user.sees(*PULL) == ([("a.py", 5), (TEAM, 4)], 0)
    repo.git("switch", "main")
    user.dismisses("a.py", 5, after=PULL)
    assert user.sees(*PULL) == ([(TEAM, 4)], 1)


def test_a_comment_is_proposed_as_a_lesson_and_can_be_dismissed(repo, github, user):
    repo.commit({"a.py": f"{HEAD}PRICE = 1\n"})
    place = {"path": "a.py", "line": 4, "side": "RIGHT", "user": {"login": "reader"}}
    github.comments = [{**place, "id": 1, "body": f"Note: cents. {TOKEN}", "html_url": "one"}]
    user.dismisses("a.py", 4, after=PULL)
    assert user.sees(*PULL) == ([], 1)
    [lesson] = user.ask("feedback")["lessons"]
    assert (lesson["text"][:12], lesson["paths"]) == ("Note: cents.", ["/a.py"])
    assert (lesson["confirmed"], TOKEN in lesson["text"]) == (False, False)
    user.ask("feedback", "confirm", lesson["id"])
    assert [it["confirmed"] for it in user.ask("feedback")["lessons"]] == [True]
