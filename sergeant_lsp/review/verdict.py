"""The verdict over the findings that count."""

from collections.abc import Iterable

from sergeant_lsp.core.findings import Finding, at_least
from sergeant_lsp.core.report import Verdict


def verdict(findings: Iterable[Finding], complete: bool) -> Verdict | None:
    """An incomplete review never passes."""
    severities = {finding.severity for finding in findings}
    if any(at_least(severity, "high") for severity in severities):
        return "BLOCK"
    if "medium" in severities:
        return "NEEDS WORK"
    return "PASS" if complete else None
