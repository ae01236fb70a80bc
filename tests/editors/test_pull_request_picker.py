# ruff: noqa: F401, F811 - fixtures are imported
import pytest
from real_editors import folder, github, plain_environment, repo

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.workspace.github.listing import open_pulls

LISTING = "/repos/o/r/pulls?"


@pytest.mark.parametrize(
    "url",
    [
        "git@github.com:o/r.git",
        "https://github.com/o/r",
        "https://me:pass@GitHub.com/o/r.git/",
        "ssh://git@github.com:22/o/r.git",
    ],
)
def test_each_spelling_of_a_remote(repo, github, url):
    repo.git("remote", "set-url", "origin", url)
    assert [*open_pulls(repo.root).items()] == [("#8 Tidy up", "o/r#8"), ("#7 Add ping", "o/r#7")]


def test_a_forks_upstream_is_asked_and_the_current_branch_comes_first(repo, github):
    repo.git("remote", "set-url", "origin", "git@github.com:me/r.git")
    repo.git("remote", "add", "upstream", "https://github.com/o/r.git")
    repo.git("switch", "-c", "feature")
    assert [*open_pulls(repo.root).values()] == ["o/r#7", "o/r#8"]


def test_a_host_that_only_the_repository_names_is_never_asked(repo, github, monkeypatch):
    repo.git("remote", "set-url", "origin", f"{github.url}/o/r.git")
    repo.git("remote", "add", "local", "../elsewhere")
    monkeypatch.setenv("GITHUB_API_URL", github.url.replace("127.0.0.1", "localhost"))
    with pytest.raises(SergeantError, match="no remote on GitHub"):
        open_pulls(repo.root)
    assert github.requests == []


@pytest.mark.parametrize(
    ("reply", "message"),
    [((200, [], {}), "o/r has no open pull request"), ((404, {}, {}), "Cannot read o/r: .*404")],
)
def test_nothing_to_offer_is_explained(repo, github, reply, message):
    github.overrides[LISTING] = reply
    with pytest.raises(SergeantError, match=message):
        open_pulls(repo.root)
