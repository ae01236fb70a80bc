"""Finds a quote in masked code: exactly, but for white space."""

import re
from functools import lru_cache

from sergeant_lsp.core.findings import Finding
from sergeant_lsp.core.text import Text
from sergeant_lsp.semantic.grounding.result import Unfounded

MAX_QUOTE_BYTES = 6_000

Span = tuple[int, int]

_LEAST_BYTES, _LEAST_BYTES_OF_A_WORD = 8, 20
_WORD = rb"[\w\x80-\xff]"
_TOKEN = re.compile(rb"(%b+)|(\*{3,})|\S" % _WORD)
_MASK = re.compile(r"\*{3,}")
_GUTTER = re.compile(r"(?m)^ *\d* ?[-+ ]\| ?")


def spans_of(quote: str, text: Text) -> list[Span]:
    return [match.span() for match in _pattern(quote).finditer(text.data)]


def tidied(quote: str) -> str:
    """Without the margin that a model was shown its lines with. Raises Unfounded."""
    lines = [line for line in quote.splitlines() if line.strip()]
    if all(_GUTTER.match(line) and not line.lstrip().startswith("|") for line in lines):
        quote = _GUTTER.sub("", quote)
    if len(quote.encode()) > MAX_QUOTE_BYTES:
        raise Unfounded("the quote is too long: quote only the lines at fault")
    tokens = [token for token in _TOKEN.finditer(quote.encode()) if not token[2]]
    size, words = sum(len(token[0]) for token in tokens), sum(bool(token[1]) for token in tokens)
    if not words or size < (_LEAST_BYTES if len(tokens) > 1 else _LEAST_BYTES_OF_A_WORD):
        raise Unfounded("the quote is too short to identify code: quote a whole statement or more")
    return quote


@lru_cache(maxsize=64)
def _pattern(quote: str) -> re.Pattern[bytes]:
    """Words match whole, and a mask matches one of any length, since models miscount."""
    parts = []
    for token in _TOKEN.finditer(quote.encode()):
        if token[1]:
            parts.append(b"(?<!%b)%b(?!%b)" % (_WORD, token[1], _WORD))
        else:
            parts.append(rb"(?<!\*)\*{3,}+" if token[2] else re.escape(token[0]))
    return re.compile(rb"\s*+".join(parts))


def has_mask(words: str) -> bool:
    return bool(_MASK.search(words))


def quoted_span(finding: Finding, text: Text) -> Span | None:
    """Where a model's finding stands in its file's real text, or None if that code has changed."""
    start, end = text.span(finding)
    there, quote = text.data[start:end].replace(b"\r\n", b"\n").replace(b"\r", b"\n"), finding.quote
    if not quote or len(there) != len(quote.encode()):
        return None
    pairs = zip(quote.encode(), there, strict=True)
    return (start, end) if all(shown in (real, ord("*")) for shown, real in pairs) else None
