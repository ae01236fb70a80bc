"""Finds a file's secrets and masks them. Everything after this reads only the masked text."""

from collections.abc import Callable, Iterator
from functools import cache
from zlib import crc32

from ahocorasick_rs import BytesAhoCorasick, Implementation, MatchKind
from msgspec import Struct

from sergeant_lsp.core.text import Text
from sergeant_lsp.rules.rule import Hit
from sergeant_lsp.rules.security.secrets import entries, tokens, uses
from sergeant_lsp.rules.security.secrets.masking import masked
from sergeant_lsp.rules.security.secrets.names import NAME_KEYWORDS
from sergeant_lsp.rules.security.secrets.secret import Secret
from sergeant_lsp.rules.security.secrets.source import Source

# Each finder looks at the place where one of its keywords stands in the lowered text.
_FINDERS: dict[bytes, Callable[[Source, int, int], Secret | None]] = {
    **dict.fromkeys(NAME_KEYWORDS, entries.named_value),
    **dict.fromkeys(tokens.TOKEN_PREFIXES, tokens.provider_token),
    **dict.fromkeys(uses.CALL_OPENINGS, uses.call_argument),
    **dict.fromkeys(uses.SESSION_OPENINGS, uses.session_secret),
    **dict.fromkeys((b"bearer ", b"basic "), uses.authorization),
    b"identified by ": uses.database_account,
    b"@tcp(": uses.driver_password,
    b"://": uses.url_password,
    b"-----begin ": tokens.private_key,
}
_BY_INDEX = tuple(_FINDERS.values())

# Enough to tell a changed secret from the one that was accepted, and too little to test guesses.
_IDENTITY_MASK = 0xFFF


class Scanned(Struct, frozen=True):
    hits: tuple[Hit, ...]
    masked: Text
    """The same offsets and line ends, with every secret's value overwritten."""


def scan(path: str, text: Text) -> Scanned:
    source = Source(path, text.data)
    secrets = [
        secret
        for index, start, end in _keywords().find_matches_as_indexes(source.lowered)
        if (secret := _BY_INDEX[index](source, start, end))
    ]
    if not secrets:
        return Scanned((), text)
    hidden = masked(source, secrets)
    hits = sorted(_hits(text.data, secrets), key=lambda hit: hit.start)
    return Scanned(tuple(hits), Text(hidden))


@cache
def _keywords() -> BytesAhoCorasick:
    return BytesAhoCorasick(list(_FINDERS), MatchKind.LeftmostLongest, Implementation.DFA)


def _hits(data: bytes, secrets: list[Secret]) -> Iterator[Hit]:
    """One hit for each value, from the finder that is surest of it."""
    taken = bytearray(len(data))
    for secret in sorted(secrets, key=lambda secret: -secret.confidence):
        start, end = secret.start, secret.end
        if not secret.confidence or 1 in taken[start:end]:
            continue
        taken[start:end] = b"\1" * (end - start)
        first_step = "Revoke it" if secret.severity == "critical" else "Change it"
        message = f"{secret.problem}. {first_step}, and read the new one from the environment."
        value = b"".join(data[slice(*piece)] for piece in secret.pieces) or data[start:end]
        identity = f"{crc32(value) & _IDENTITY_MASK:03x}"
        yield Hit(start, end, message, secret.confidence, secret.severity, secret.cwe, identity)
