"""One HTTP exchange: under a total deadline, bounded in size, and quick to abandon."""

import socket
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from threading import Event, Thread
from time import monotonic
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import urlsplit

import msgspec

from sergeant_lsp import __version__
from sergeant_lsp.core.errors import Checkpoint
from sergeant_lsp.core.limits import MAX_REPLY_BYTES
from sergeant_lsp.semantic.routes.addresses import is_loopback
from sergeant_lsp.semantic.routes.failures import ServerError, TimedOut, Unreachable
from sergeant_lsp.semantic.routes.models import Server

if TYPE_CHECKING:
    import ssl

    import httpx

"""A stream spends about 200 bytes on each token."""
MAX_KNOCK_SECONDS = 0.15
"""Windows takes two seconds to refuse a connection to itself."""
MAX_CONNECT_SECONDS = 10

POLL_SECONDS = 0.1

T = TypeVar("T")


class Response(msgspec.Struct, frozen=True):
    status: int
    headers: Mapping[str, str]
    body: Iterator[bytes]


class Dropped(Unreachable):
    """The connection broke, which may not happen again."""

    ends_mission = False


def is_listening(address: str) -> bool:
    """Far quicker than importing httpx."""
    url = urlsplit(address)
    port = url.port or (443 if url.scheme == "https" else 80)
    try:
        socket.create_connection((url.hostname, port), MAX_KNOCK_SECONDS).close()
    except (OSError, UnicodeError):
        return False
    return True


def at_once(tasks: Sequence[Callable[[], T]], checkpoint: Checkpoint) -> list[T]:
    """Runs each on a thread, which is left behind if the checkpoint raises."""
    results: dict[int, T] = {}
    errors: list[BaseException] = []

    def run(index: int) -> None:
        try:
            results[index] = tasks[index]()
        except BaseException as error:
            errors.append(error)

    threads = [Thread(target=run, args=(index,), daemon=True) for index in range(len(tasks))]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(POLL_SECONDS)
        while thread.is_alive():
            checkpoint()
            thread.join(POLL_SECONDS)
    if errors:
        raise errors[0]
    return [results[index] for index in range(len(tasks))]


def exchange(
    server: Server,
    url: str,
    body: object | None,
    read: Callable[[Response], T],
    deadline: float,
    checkpoint: Checkpoint,
) -> T:
    """GETs, or POSTs the body, and gives what `read` makes of it. Redirects are not followed."""
    line = _Line()

    def watch() -> None:
        checkpoint()
        if monotonic() >= deadline:
            raise _late(server)

    watch()
    try:
        return at_once([lambda: _send(server, url, body, read, deadline, line)], watch)[0]
    finally:
        line.hang_up()


class _Line:
    """Lets one thread end the connection that another reads, so the server stops working too."""

    def __init__(self) -> None:
        self._sockets: list[socket.socket] = []
        self._over = Event()

    def trace(self, event: str, details: Mapping[str, Any]) -> None:
        if event.endswith("connect_tcp.complete"):
            # A copy, as TLS takes the original over.
            self._sockets.append(details["return_value"].get_extra_info("socket").dup())
            if self._over.is_set():
                self.hang_up()

    def hang_up(self) -> None:
        self._over.set()
        with suppress(IndexError):
            while True:
                with self._sockets.pop() as connection, suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)


def _send(
    server: Server,
    url: str,
    body: object | None,
    read: Callable[[Response], T],
    deadline: float,
    line: _Line,
) -> T:
    import httpx

    headers = {"User-Agent": f"sergeant/{__version__}", "Accept-Encoding": "identity"}
    if server.key:
        headers["Authorization"] = f"Bearer {server.key.value}"
    if body is not None:
        headers["Content-Type"] = "application/json"
    left = max(deadline - monotonic(), POLL_SECONDS)
    # No library's error is repeated: it may quote a header, or a proxy's password.
    try:
        with (
            _client(server) as client,
            client.stream(
                "GET" if body is None else "POST",
                url,
                headers=headers,
                content=None if body is None else msgspec.json.encode(body),
                timeout=httpx.Timeout(left, connect=min(left, MAX_CONNECT_SECONDS)),
                extensions={"trace": line.trace},
            ) as response,
        ):
            return read(Response(response.status_code, response.headers, _body(server, response)))
    except httpx.ProxyError:
        raise Unreachable(f"the environment's proxy would not connect to {server}") from None
    except (httpx.ConnectError, httpx.ConnectTimeout, httpx.InvalidURL, UnicodeError) as error:
        untrusted = "CERTIFICATE_VERIFY_FAILED" in str(error)
        problem = "has a certificate that is not trusted" if untrusted else "cannot be reached"
        raise Unreachable(f"{server} {problem}") from None
    except httpx.TimeoutException:
        raise _late(server) from None
    except httpx.HTTPError:
        raise Dropped(f"the connection to {server} broke") from None


def _client(server: Server) -> "httpx.Client":
    import httpx

    try:
        return httpx.Client(
            trust_env=not is_loopback(server.base_url),
            verify=_certificates(server.base_url.startswith("https:")),
            follow_redirects=False,
        )
    except (ImportError, OSError, ValueError, httpx.InvalidURL):
        raise Unreachable("the environment's proxy or certificate is not usable") from None


@cache
def _certificates(needed: bool) -> "ssl.SSLContext":
    """Loading them is slow, so plain HTTP gets a context that trusts nobody."""
    import ssl

    import httpx

    return httpx.create_ssl_context() if needed else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def _body(server: Server, response: "httpx.Response") -> Iterator[bytes]:
    size = 0
    for piece in response.iter_bytes():
        size += len(piece)
        if size > MAX_REPLY_BYTES:
            raise ServerError(f"{server} sent more than {MAX_REPLY_BYTES // 10**6} MB")
        yield piece


def _late(server: Server) -> TimedOut:
    return TimedOut(f"{server} timed out")
