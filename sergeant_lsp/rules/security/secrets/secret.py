"""A secret's place and kind, as each finder hands it over."""

import re
from functools import cache

from msgspec import Struct

from sergeant_lsp.core.findings import Severity

CREDENTIAL = (798,)
PASSWORD = (798, 259)
CRYPTOGRAPHIC_KEY = (798, 321)


class Secret(Struct, frozen=True):
    start: int
    end: int
    problem: str = ""
    """What is wrong, as a sentence without its full stop."""
    confidence: int = 0
    """0 for a value that could be real, and so is masked, but is not worth reporting."""
    cwe: tuple[int, ...] = CREDENTIAL
    severity: Severity = "high"
    pieces: tuple[tuple[int, int], ...] = ()
    """The spans to mask, when syntax runs through the value."""


@cache
def compiled(pattern: bytes) -> re.Pattern[bytes]:
    """Compiles on first use: most runs need few of these patterns, and start-up is short."""
    return re.compile(pattern, re.VERBOSE)
