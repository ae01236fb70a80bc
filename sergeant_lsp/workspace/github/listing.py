"""The open pull requests of the repository that a checkout came from."""

import re
from contextlib import closing
from pathlib import Path

from msgspec import Struct

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.workspace.git.command import Git
from sergeant_lsp.workspace.git.repository import open_repository
from sergeant_lsp.workspace.github.address import Address, parse_address
from sergeant_lsp.workspace.github.client import Client

MAX_OFFERED_PULLS = 15
MAX_TITLE_CHARACTERS = 70

# A fork's pull requests are in its upstream.
_PREFERRED_REMOTES = ("upstream", "origin")
_REMOTE = re.compile(
    r"(?:(?P<scheme>[a-z+]+)://)?(?:[^/]*@)?(?P<host>[\w.-]+)(?P<port>:\d+(?=/[^/]+/[^/]))?[:/]"
    r"(?P<repository>\w[\w.-]*/[\w.-]+?)(?:\.git)?/?",
    re.ASCII,
)
_OTHERWISE = "To review one, write its URL on a line and ask for the code actions there."


class _Home(Address):
    """A repository, with no pull request chosen yet."""

    def __str__(self) -> str:
        return f"{self.owner}/{self.name}"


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
    home = repository and _home_of(repository.git)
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


def _home_of(git: Git) -> _Home | None:
    """Only on the server that the user configured: a repository's files choose no host."""
    listed = git.ask("config", "--get-regexp", r"^remote\..*\.url$").splitlines()
    urls = {key: url for key, _, url in (line.partition(" ") for line in listed)}
    preferred = (urls.get(f"remote.{name}.url", "") for name in _PREFERRED_REMOTES)
    for remote in filter(None, map(_REMOTE.fullmatch, (*preferred, *urls.values()))):
        # The port of SSH says nothing of the API's.
        port = remote["port"] if remote["port"] and remote["scheme"] in ("http", "https") else ""
        address = parse_address(f"{remote['host']}{port}/{remote['repository']}/pull/0")
        if address.configured:
            return _Home(**vars(address))
    return None


def _label(pull: _Listed) -> str:
    title = "".join(letter if letter.isprintable() else " " for letter in pull.title)
    if len(title) > MAX_TITLE_CHARACTERS:
        title = f"{title[: MAX_TITLE_CHARACTERS - 1]}…"
    return f"#{pull.number} {title}"
