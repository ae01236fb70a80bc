from pathlib import Path

import pytest

from sergeant_lsp.workspace import home
from sergeant_lsp.workspace.roots import find_root, is_project, resolve_paths


@pytest.fixture
def user(project, monkeypatch):
    files = (
        ".git/HEAD loose/a.py repo/.git repo/src/a.py app/package.json app/src/a.js plain/b/a.py"
    )
    root = project(dict.fromkeys(files.split(), ""))
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(root))
    return root


@pytest.mark.parametrize(
    ("current", "paths", "root"),
    [
        (".", ["repo/src/a.py"], "repo"),
        ("repo/src", [], "repo"),
        (".", ["app/src"], "app/src"),
        (".", ["app/src/a.js"], "app"),
        ("plain", ["b/a.py"], "plain"),
        (".", ["plain/b/a.py"], "plain/b"),
        ("loose", ["../plain/b/a.py"], "plain/b"),
        (".", ["repo", "app"], "."),
    ],
)
def test_the_root(user, monkeypatch, current, paths, root):
    monkeypatch.chdir(user / current)
    assert find_root([Path(path) for path in paths]) == user / root


def test_paths_are_spelled_from_the_root(user, monkeypatch):
    monkeypatch.chdir(user / "repo/src")
    typed = [Path("a.py"), Path("../src/a.py"), user / "repo"]
    assert resolve_paths(typed) == (user / "repo", ("src/a.py", "."))


def test_only_a_project_may_be_crawled(user):
    assert is_project(user / "plain")
    assert not any(map(is_project, (user, user.parent, user / "Downloads", Path(user.anchor))))


def test_a_projects_key_follows_the_folder_and_not_its_spelling(user):
    assert home.project_key(user / "app/src/..") == home.project_key(user / "app")
    assert home.project_key(user / "app/src") != home.project_key(user / "repo/src")


def test_a_failed_write_keeps_the_old_content_and_leaves_nothing(sergeant_home):
    path = home.data_folder() / "a" / "b"
    home.write_atomically(path, b"old")
    with pytest.raises(TypeError):
        home.write_atomically(path, None)
    assert path.is_relative_to(sergeant_home.resolve())
    assert [file.read_bytes() for file in path.parent.iterdir()] == [b"old"]
