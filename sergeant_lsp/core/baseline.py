"""The file of findings that a project has accepted. It has no lines or dates, so it merges well."""

from collections.abc import Iterable
from functools import lru_cache

import msgspec
from msgspec import Struct

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.findings import Finding, Severity

BASELINE_FILE = "sergeant-baseline.json"
FORMAT_VERSION = 1


class Accepted(Struct, frozen=True, order=True):
    path: str
    rule: str
    scope: str
    signature: str
    severity: Severity
    sources: int
    """How many sources reached it."""

    @classmethod
    def of(cls, it: Finding) -> "Accepted":
        return cls(it.path, it.rule, it.scope, it.signature, it.severity, len(it.sources))


class _Versioned(Struct):
    version: int


class _Baseline(_Versioned):
    findings: tuple[Accepted, ...]


@lru_cache(maxsize=2)
def parse_baseline(text: str) -> tuple[Accepted, ...]:
    """Raises SergeantError."""
    try:
        if text.strip() and msgspec.json.decode(text, type=_Versioned).version > FORMAT_VERSION:
            raise SergeantError("a newer Sergeant wrote it; upgrade to read it")
        return msgspec.json.decode(text, type=_Baseline).findings if text.strip() else ()
    except msgspec.DecodeError as error:
        advice = "mend it, or delete it and run `sergeant baseline`"
        raise SergeantError(f"not a baseline ({error}); {advice}") from None


def baseline_text(entries: Iterable[Accepted]) -> str:
    """Sorted, with one entry a line."""
    lines = (msgspec.json.format(msgspec.json.encode(it), indent=0) for it in sorted(entries))
    listed = ",".join(f"\n    {line.decode()}" for line in lines)
    return f'{{\n  "version": {FORMAT_VERSION},\n  "findings": [{listed}\n  ]\n}}\n'
