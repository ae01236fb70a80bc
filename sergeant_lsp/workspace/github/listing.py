"""The open pull requests of the repository that a checkout came from."""

from contextlib import closing
from pathlib import Path

from msgspec import Struct

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.workspace.git.repository import open_repository
from sergeant_lsp.workspace.github.client import Client
from sergeant_lsp.workspace.github.remotes import home_of

MAX_OFFERED_PULLS = 15
MAX_TITLE_CHARACTERS = 70

_OTHERWISE = "To review one, write its URL on a line and ask for the code actions there."


class _Head(Struct):
    ref: str = ""


class _Listed(Struct):
    number: int
    title: str
    head: _Head


def open_pulls(root: Path) -> dict[str, str]:
    """Each one's address by its label: the current branch's, then the latest updated.

    Raises SergeantError if there is none.
    """
    repository = open_repository(root)
    home = repository and home_of(repository.git)
    if not repository or not home:
        raise SergeantError(f"This project has no remote on GitHub. {_OTHERWISE}")
    url = f"{home.repository_url}/pulls?state=open&sort=updated&direction=desc&per_page=100"
    with closing(Client(home, lambda: None)) as client:
        pulls = client.get(url, list[_Listed])
    if not pulls:
        raise SergeantError(f"{home} has no open pull request. {_OTHERWISE}")
    branch = repository.git.ask("symbolic-ref", "--quiet", "--short", "HEAD")
    pulls.sort(key=lambda pull: pull.head.ref != branch)
    return {_label(pull): f"{home}#{pull.number}" for pull in pulls[:MAX_OFFERED_PULLS]}


def _label(pull: _Listed) -> str:
    title = "".join(letter if letter.isprintable() else " " for letter in pull.title)
    if len(title) > MAX_TITLE_CHARACTERS:
        title = f"{title[: MAX_TITLE_CHARACTERS - 1]}…"
    return f"#{pull.number} {title}"
