"""Requests to GitHub: redirects, paging, rate limits, and keeping the token on its own server."""

import time
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import NamedTuple, TypeVar

import httpx
import msgspec

from sergeant_lsp import __version__
from sergeant_lsp.core import limits
from sergeant_lsp.core.errors import Checkpoint, SergeantError
from sergeant_lsp.workspace.github.address import Address

T = TypeVar("T")

JSON = "application/vnd.github+json"
_TIMEOUT_SECONDS = 30


class Refused(SergeantError):
    """GitHub answered with an error status."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class TooLarge(SergeantError):
    pass


class _Reply(NamedTuple):
    response: httpx.Response
    body: bytes


class _Complaint(msgspec.Struct):
    message: str = ""


class Client:
    def __init__(self, address: Address, checkpoint: Checkpoint) -> None:
        self.address = address
        self._checkpoint = checkpoint
        headers = {"User-Agent": f"sergeant/{__version__}"}
        try:
            self._http = httpx.Client(headers=headers, timeout=_TIMEOUT_SECONDS)
        except (ImportError, OSError, ValueError, httpx.InvalidURL):
            # The error is not repeated: a proxy's URL may hold a password.
            raise self.failure("the environment's proxy or certificate is not usable") from None

    def close(self) -> None:
        self._http.close()

    def download(self, url: str, accept: str, bound: int = limits.MAX_DOWNLOAD_BYTES) -> bytes:
        return self._request(url, accept, bound=bound).body

    def get(self, url: str, shape: type[T]) -> T:
        return self._decoded(self._request(url), shape)

    def pages(self, url: str, shape: type[list[T]]) -> list[T]:
        items: list[T] = []
        url = f"{url}?per_page=100"
        for _ in range(limits.MAX_GITHUB_PAGES):
            reply = self._request(url)
            items += self._decoded(reply, shape)
            following = reply.response.links.get("next", {}).get("url")
            if not following:
                return items
            url = str(self._joined(reply.response.url, following))
            if not self._is_own(httpx.URL(url)):
                raise self.failure("a list's next page is on another server")
        raise self.failure(f"a list has more than {limits.MAX_GITHUB_PAGES} pages")

    def query(self, query: str, variables: Mapping[str, object], shape: type[T]) -> T:
        """GraphQL reads by POST. This is the only request that is not a GET."""
        content = msgspec.json.encode({"query": query, "variables": variables})
        return self._decoded(self._request(self.address.graphql_url, content=content), shape)

    def failure(self, cause: str) -> SergeantError:
        return SergeantError(self._message(cause))

    def _message(self, cause: str) -> str:
        if self.address.token:
            cause = cause.replace(self.address.token, "***")
        printable = "".join(letter if letter.isprintable() else " " for letter in cause[:300])
        return f"Cannot read {self.address}: {printable.rstrip('.')}."

    def _decoded(self, reply: _Reply, shape: type[T]) -> T:
        try:
            return msgspec.json.decode(reply.body, type=shape)
        except (msgspec.DecodeError, UnicodeError):
            path = reply.response.url.path
            raise self.failure(f"the answer to {path} is not what GitHub's API sends") from None

    def _is_own(self, url: httpx.URL) -> bool:
        api = httpx.URL(self.address.api)
        return (url.scheme, url.host, url.port) == (api.scheme, api.host, api.port)

    def _joined(self, base: httpx.URL | str, target: str) -> httpx.URL:
        try:
            return httpx.URL(base).join(target)
        except httpx.InvalidURL:
            raise self.failure("a server's address is not a valid URL") from None

    def _request(
        self,
        url: str,
        accept: str = JSON,
        content: bytes | None = None,
        bound: int = limits.MAX_DOWNLOAD_BYTES,
    ) -> _Reply:
        target = self._joined(url, "")
        redirects = retries = 0
        while True:
            reply = self._send(target, accept, content, bound)
            response = reply.response
            if response.is_success:
                return reply
            wait = _rate_limit_wait(reply)
            if response.has_redirect_location and content is None:
                moved = self._joined(target, response.headers["location"])
                redirects += 1
                if redirects > limits.MAX_GITHUB_REDIRECTS:
                    raise self.failure("the server redirects without end")
                if moved.scheme not in ("https", target.scheme):
                    raise self.failure("the server redirects to an unencrypted address")
                target = moved
            elif wait is None:
                raise Refused(self._message(self._refusal(reply)), response.status_code)
            elif wait <= limits.MAX_GITHUB_WAIT_SECONDS and retries < limits.MAX_GITHUB_RETRIES:
                retries += 1
                time.sleep(wait)
            else:
                until = datetime.fromtimestamp(time.time() + wait, UTC)
                hint = "" if self.address.token else f"; {self._token_hint()}"
                raise self.failure(f"GitHub's rate limit is spent until {until:%H:%M} UTC{hint}")

    def _send(self, url: httpx.URL, accept: str, content: bytes | None, bound: int) -> _Reply:
        headers = {"Accept": accept}
        if content:
            headers["Content-Type"] = "application/json"
        if self.address.token and self._is_own(url):
            headers["Authorization"] = f"Bearer {self.address.token}"
        body = bytearray()
        self._checkpoint()
        try:
            method = "POST" if content else "GET"
            with self._http.stream(method, url, headers=headers, content=content) as response:
                for piece in response.iter_bytes():
                    self._checkpoint()
                    body += piece
                    if len(body) > bound:
                        raise TooLarge(self._message(f"{url.path} is too large to download"))
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise self.failure(f"the request to {url.host} failed ({error})") from None
        return _Reply(response, bytes(body))

    def _refusal(self, reply: _Reply) -> str:
        status, path = reply.response.status_code, reply.response.url.path
        if status == 401 and self.address.token:
            return "GitHub rejected the token (401)"
        if status in (401, 404):
            hint = "the token may lack access" if self.address.token else self._token_hint()
            return f"{path} was not found ({status}); if the repository is private, {hint}"
        return f"the server answered {status} for {path} ({_complaint(reply) or 'no reason given'})"

    def _token_hint(self) -> str:
        if self.address.configured:
            return "set GITHUB_TOKEN or GH_TOKEN"
        return "set GH_HOST to this host, since a token goes only to the configured one"


def _complaint(reply: _Reply) -> str:
    try:
        return msgspec.json.decode(reply.body, type=_Complaint).message
    except (msgspec.DecodeError, UnicodeError):
        return ""


def _rate_limit_wait(reply: _Reply) -> float | None:
    """Seconds until GitHub will answer again; None if the refusal is not a rate limit."""
    status, headers = reply.response.status_code, reply.response.headers
    if status not in (403, 429):
        return None
    after, reset = (headers.get(name, "")[:10] for name in ("retry-after", "x-ratelimit-reset"))
    if after.isdecimal():
        return int(after)
    if headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(int(reset) - time.time(), 0)
    # With neither header, GitHub asks for at least a minute.
    return 60 if status == 429 or "rate limit" in _complaint(reply).lower() else None
