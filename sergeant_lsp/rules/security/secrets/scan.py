"""Finds a file's secrets and masks them."""

import re

from msgspec import Struct

from sergeant_lsp.core.text import Text
from sergeant_lsp.rules.rule import Hit

_TOKEN = re.compile(rb"gh[pousr]_[A-Za-z0-9]{36,}|AKIA[A-Z0-9]{16}|sk_live_[A-Za-z0-9]{24,}")


class Scanned(Struct, frozen=True):
    hits: tuple[Hit, ...]
    masked: Text
    """The same offsets and line ends, with every secret's value overwritten."""


def scan(path: str, text: Text) -> Scanned:
    message = "A provider's token is written here. Revoke it, and read it from the environment."
    hits = tuple(
        Hit(*token.span(), message, 95, "critical") for token in _TOKEN.finditer(text.data)
    )
    if not hits:
        return Scanned((), text)
    return Scanned(hits, Text(_TOKEN.sub(lambda token: b"*" * len(token[0]), text.data)))
