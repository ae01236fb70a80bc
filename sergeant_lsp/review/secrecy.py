"""Keeping a secret that was found in one file from being repeated by way of another."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache

from ahocorasick_rs import BytesAhoCorasick

from sergeant_lsp.core.findings import Finding
from sergeant_lsp.core.text import Text
from sergeant_lsp.rules.security.secrets.scan import scan
from sergeant_lsp.workspace.snapshot import Snapshot

# A shorter value is as likely to be an ordinary word elsewhere.
_SHORTEST = 8


def secret_values(snapshot: Snapshot, findings: Iterable[Finding]) -> set[bytes]:
    read, values = cache(snapshot.text), set()
    for finding in findings:
        if finding.rule == "secret-exposure" and finding.line == finding.end_line:
            with suppress(OSError):
                text = read(finding.path)
                values.add(text.data[slice(*text.span(finding))])
    return {value for value in values if len(value) >= _SHORTEST and not value.isalpha()}


def quoting(snapshot: Snapshot, findings: Iterable[Finding]) -> Callable[[str], Text | None]:
    """Reads files in the only form that may be shown beside these findings."""
    search = cache(lambda: BytesAhoCorasick(list(secret_values(snapshot, findings))))

    def read(path: str) -> Text | None:
        try:
            data = scan(path, snapshot.text(path)).masked.data
        except OSError:
            return None
        masked = bytearray(data)
        for _, start, end in search().find_matches_as_indexes(data, overlapping=True):
            masked[start:end] = b"*" * (end - start)
        return Text(bytes(masked))

    return read
