"""The findings that a gate makes itself, so that each has a place and can be answered."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sergeant_lsp.analysis.program import Program
from sergeant_lsp.core.findings import Finding, Severity
from sergeant_lsp.core.text import Text
from sergeant_lsp.review.file_review import fingerprint


class Fault(NamedTuple):
    path: str
    offset: int
    message: str
    identity: str
    severity: Severity = "medium"


def as_findings(rule: str, faults: Iterable[Fault], program: Program) -> Iterator[Finding]:
    """Each covers its line. A line has one finding for each identity."""
    alike: Counter[tuple[str, str]] = Counter()
    placed: set[tuple[str, int, str]] = set()
    for path, offset, message, identity, severity in faults:
        text = program.text(path) or Text(b"")
        line = text.line_of(offset)
        if (path, line, identity) in placed:
            continue
        placed.add((path, line, identity))
        code, signature = text.line(line).rstrip(), fingerprint(rule, identity)
        alike[path, signature] += 1
        yield Finding(
            *(path, line, len(code) - len(code.lstrip()) + 1, line, len(code) + 1),
            id=fingerprint(path, signature, alike[path, signature]),
            rule=rule,
            officer="architecture",
            severity=severity,
            confidence=95,
            message=message,
            signature=signature,
        )
