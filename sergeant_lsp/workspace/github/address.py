"""Which pull request is meant, which server has it, and whether that server gets the token."""

import os
import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from sergeant_lsp.core.errors import SergeantError

_REPOSITORY = r"(?P<owner>\w[\w.-]*)/(?P<name>(?!\.\.?[/#])[\w.-]+)"
_SHORT = re.compile(rf"{_REPOSITORY}#(?P<number>\d{{1,12}})", re.ASCII)
_URL = re.compile(
    r"(?:(?P<scheme>https?)://)?(?P<host>[\w.-]+(?::\d{1,5})?)/"
    rf"{_REPOSITORY}/pull/(?P<number>\d{{1,12}})(?:[/?#].*|\.diff|\.patch)?",
    re.ASCII | re.IGNORECASE,
)
_PUBLIC = "github.com"


@dataclass(frozen=True)
class Address:
    api: str
    owner: str
    name: str
    number: int
    token: str | None = field(repr=False)
    configured: bool
    """False for a host that only the pull request's URL names."""

    def __str__(self) -> str:
        return f"{self.owner}/{self.name}#{self.number}"

    @property
    def repository_url(self) -> str:
        return f"{self.api}/repos/{self.owner}/{self.name}"

    @property
    def pull_url(self) -> str:
        return f"{self.repository_url}/pulls/{self.number}"

    @property
    def graphql_url(self) -> str:
        return f"{self.api.removesuffix('/v3')}/graphql"


def parse_address(text: str) -> Address:
    named = _SHORT.fullmatch(text.strip()) or _URL.fullmatch(text.strip())
    if not named:
        # The text is not repeated: a pasted URL may hold a password.
        raise SergeantError(
            "Name a pull request as owner/repo#123 or https://github.com/owner/repo/pull/123."
        )
    api, hosts = _configured_server()
    host = (named.groupdict().get("host") or "").lower().removeprefix("www.")
    configured = not host or host in hosts
    if not configured:
        api = _api_of(named["scheme"] or "https", host)
    token = _token() if configured else None
    return Address(api, named["owner"], named["name"], int(named["number"]), token, configured)


def _configured_server() -> tuple[str, set[str]]:
    """The API's URL, and the hosts whose pull requests it serves."""
    scheme, _, host = os.environ.get("GH_HOST", "").strip().rstrip("/").lower().rpartition("://")
    api = os.environ.get("GITHUB_API_URL", "").strip().rstrip("/")
    # Actions always sets GITHUB_API_URL, so there GH_HOST is the deliberate choice.
    if not api or (host and api == _api_of("https", _PUBLIC)):
        return _api_of(scheme or "https", host or _PUBLIC), {host or _PUBLIC}
    if not re.fullmatch(r"https?://[\w.:\[\]-]+(/[\w./-]*)?", api, re.ASCII):
        raise SergeantError("GITHUB_API_URL must be a URL such as https://HOST/api/v3.")
    server = urlsplit(api).netloc.lower()
    if api.endswith("/api/v3") or server.startswith("api."):
        return api, {server, host or server.removeprefix("api.")}
    return api, {server, host or _PUBLIC}  # A gateway in front of GitHub.


def _api_of(scheme: str, host: str) -> str:
    if host == _PUBLIC or host.endswith(".ghe.com"):
        return f"https://api.{host}"
    return f"{scheme.lower()}://{host}/api/v3"


def _token() -> str | None:
    for variable in ("GITHUB_TOKEN", "GH_TOKEN"):
        if token := os.environ.get(variable, "").strip():
            if not re.fullmatch(r"[!-~]+", token):
                raise SergeantError(f"{variable} holds characters that no token has.")
            return token
    return None
