"""Tells what a server's error means, in whichever shape and with whichever status it comes."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from time import time

from sergeant_lsp.semantic.routes.documents import Document, at
from sergeant_lsp.semantic.routes.failures import (
    ModelFailure,
    Overflow,
    Refused,
    ServerError,
    Unauthorised,
    Unreachable,
)
from sergeant_lsp.semantic.routes.models import Server

MAX_COMPLAINT_CHARACTERS = 200

_OVERFLOW = re.compile(
    r"exceed_context_size|context_length_exceeded|maximum context length|n_keep"
    r"|loaded with context length"
    r"|(?:exceed|overflow|greater than|longer than)[^.]{0,60}context"
    r"|context(?! deadline)[^.]{0,30}(?:exceeded|overflow)|(?:prompt|input) (?:is )?too long"
)
_WINDOW = re.compile(
    r"(?:n_ctx|maximum context length is|context (?:length|size|window)(?: of)?(?: only)?)"
    r"""[\\"': (=]{1,6}(\d{3,8})\b"""
)
_REFUSAL = re.compile(r"content_filter|content_policy|invalid_prompt")
_PASSING = re.compile(r"rate_limit|server_error|overloaded")
_FIELDS = {
    "temperature": r"temperature",
    "max_tokens": r"max_tokens",
    "schema": r"response_format|text\.format|json_schema|^text\b",
    "stream": r"^stream\b",
}


class Busy(ServerError):
    """Worth asking again, after `wait` seconds if the server named a time."""

    def __init__(self, message: str, wait: float | None) -> None:
        super().__init__(message)
        self.wait = wait


class BadField(ServerError):
    """The request may succeed without this part."""

    def __init__(self, message: str, field: str) -> None:
        super().__init__(message)
        self.field = field


class Forbidden(Unauthorised):
    """The key may be good for other requests, as when it may ask a model and not list them."""


class Redirected(Unreachable):
    pass


class NotFound(Unreachable):
    """There is no such model, or no such protocol."""


def complaint_in(document: Document) -> object:
    """The error that a document reports, if any."""
    if document.get("type") == "error" or document.get("object") == "error":
        return document.get("error") or document
    return document.get("error") or at(document, dict, "response").get("error")


def failure_of(
    server: Server, status: int, headers: Mapping[str, str], complaint: object
) -> ModelFailure:
    whole = complaint if isinstance(complaint, str) else json.dumps(complaint)
    words = whole.lower()
    said = _said(server, at(complaint, str, "message") or whole)
    code = status if status >= 300 else at(complaint, int, "code")
    message = f"{server} answered {status if status >= 300 else 'with an error'}{said}"
    if 300 <= status < 400:
        return Redirected(f"{server} redirects, and code is never sent on; set the final URL")
    if "insufficient_quota" in words or code == 402:
        return Unauthorised(f"{server} says that the quota is spent")
    if code in (401, 403) and not _REFUSAL.search(words):
        # Its own words are left out, as they often hold a part of the key.
        problem = "rejected the key" if server.key else "needs a key, and none is set for it"
        kind = Forbidden if code == 403 or "scope" in words else Unauthorised
        return kind(f"{server} {problem} ({code})")
    if code == 413 or (code != 429 and _OVERFLOW.search(words)):
        window = int(named[1]) if (named := _WINDOW.search(words)) else None
        size = f" of {window:,} tokens" if window else ""
        return Overflow(f"the request overflows the model's context window{size}", window)
    if _REFUSAL.search(words):
        return Refused(f"{server} refused the request{said}")
    if code in (404, 405):
        return NotFound(message)
    if code in (408, 429) or code >= 500 or _PASSING.search(words):
        return Busy(message, _wait(headers))
    subject = at(complaint, str, "param") or words
    for field, pattern in _FIELDS.items():
        if re.search(pattern, subject):
            return BadField(message, field)
    return ServerError(message)


def _said(server: Server, text: str) -> str:
    if server.key:
        text = server.key.hidden_in_error(text)
    if text.lstrip().startswith("<"):  # A gateway's page.
        return ""
    shown = "".join(c if c.isprintable() else " " for c in text[:MAX_COMPLAINT_CHARACTERS])
    return f": {' '.join(shown.split()).rstrip('.')}" if shown.strip() else ""


def _wait(headers: Mapping[str, str]) -> float | None:
    from email.utils import parsedate_to_datetime

    after = headers.get("retry-after", "")
    if re.fullmatch(r"\d{1,9}(\.\d+)?", after):
        return float(after)
    with suppress(ValueError, OverflowError):
        return max(parsedate_to_datetime(after).timestamp() - time(), 0)
    return None
