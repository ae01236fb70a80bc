"""Who may ask, and what a browser may do with the answers."""

import re
from collections.abc import Iterable
from secrets import compare_digest, token_urlsafe

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sergeant_lsp.core.errors import SergeantError

# On any port, since a forwarded one is not the one that was bound.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?")
_ORIGIN = re.compile(r"(https?)://((?:[a-z0-9._-]+|\[[0-9a-f:]+\])(?::\d{1,5})?)(?:[/?#]\S*)?")
_USUAL_PORTS = {"http": ":80", "https": ":443"}
# A browser checks every frame above the page: the webview's, and the editor's own window.
_EDITORS = (
    "'self'", "vscode-webview:", "vscode-file:", "https://*.vscode-cdn.net", "https://vscode.dev",
    "https://*.vscode.dev", "https://*.github.dev", "http://127.0.0.1:*", "http://localhost:*",
)  # fmt: skip
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors "
)


def origin_of(address: str) -> str:
    """As a browser spells it. Raises SergeantError."""
    if not (match := _ORIGIN.fullmatch(address.strip().lower())):
        raise SergeantError(f"{address!r} is not an origin, such as https://code.example.com:8443")
    return f"{match[1]}://{match[2].removesuffix(_USUAL_PORTS[match[1]])}"


class Guard:
    """Wraps the whole application, so that no route and no error page is outside it."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self.token = token_urlsafe(32)
        self._origins: frozenset[str] = frozenset()
        self._framers: frozenset[str] = frozenset()

    def admit(self, origins: Iterable[str], framers: Iterable[str] = ()) -> None:
        """The origins under which a proxy serves the pages, and those that may frame them."""
        served, framing = {*map(origin_of, origins)}, {*map(origin_of, framers)}
        self._origins, self._framers = self._origins | served, self._framers | framing

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(self._headers())
            await send(message)

        refusal = self._refusal(Request(scope))
        app = PlainTextResponse(refusal, 403) if refusal else self._app
        await app(scope, receive, send_guarded)

    def _refusal(self, request: Request) -> str | None:
        host, origin = request.headers.get("host", "").lower(), request.headers.get("origin")
        named = {it.partition("://")[2] for it in self._origins}
        if not _LOOPBACK.fullmatch(host) and host not in named:
            return "The Command Center does not answer to this host's name."
        own = {f"http://{host}"} if _LOOPBACK.fullmatch(host) else set()
        if origin is not None and origin not in own | self._origins:
            return "The Command Center does not answer other sites."
        token = request.query_params.get("token", "")
        if not compare_digest(token.encode(errors="replace"), self.token.encode()):
            return "This link has expired. Open the Command Center again for a new one."
        return None

    def _headers(self) -> dict[str, str]:
        return {
            "content-security-policy": _POLICY + " ".join((*_EDITORS, *sorted(self._framers))),
            "x-content-type-options": "nosniff",
            "referrer-policy": "same-origin",
            "cache-control": "no-store",
        }
