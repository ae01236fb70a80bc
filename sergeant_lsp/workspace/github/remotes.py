"""The repository on GitHub that a checkout came from."""

import re

from sergeant_lsp.workspace.git.command import Git
from sergeant_lsp.workspace.github.address import Address, parse_address

# A fork's pull requests are in its upstream.
_PREFERRED_REMOTES = ("upstream", "origin")
_REMOTE = re.compile(
    r"(?:(?P<scheme>[a-z+]+)://)?(?:[^/]*@)?(?P<host>[\w.-]+)(?P<port>:\d+(?=/[^/]+/[^/]))?[:/]"
    r"(?P<repository>\w[\w.-]*/[\w.-]+?)(?:\.git)?/?",
    re.ASCII,
)


class Home(Address):
    """A repository, with no pull request chosen."""

    def __str__(self) -> str:
        return f"{self.owner}/{self.name}"


def home_of(git: Git, preferred: tuple[str, ...] = _PREFERRED_REMOTES) -> Home | None:
    """Only on the server that the user configured: a repository's files choose no host."""
    listed = git.ask("config", "--get-regexp", r"^remote\..*\.url$").splitlines()
    urls = {key: url for key, _, url in (line.partition(" ") for line in listed)}
    first = (urls.get(f"remote.{name}.url", "") for name in preferred)
    for remote in filter(None, map(_REMOTE.fullmatch, (*first, *urls.values()))):
        # The port of SSH says nothing of the API's.
        port = remote["port"] if remote["port"] and remote["scheme"] in ("http", "https") else ""
        address = parse_address(f"{remote['host']}{port}/{remote['repository']}/pull/0")
        if address.configured:
            return Home(**vars(address))
    return None
