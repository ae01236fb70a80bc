"""The verdict over the findings that count."""

from collections.abc import Iterable

from sergeant_lsp.core.findings import Finding, at_least
from sergeant_lsp.core.report import Verdict


def blocks(finding: Finding) -> bool:
    """One model's word is never enough."""
    is_proven = finding.origin != "model" or finding.standing == "upheld"
    return is_proven and at_least(finding.severity, "high")


def verdict(findings: Iterable[Finding], complete: bool) -> Verdict | None:
    """An incomplete review never passes."""
    counted = [finding for finding in findings if finding.counts]
    if any(map(blocks, counted)):
        return "BLOCK"
    if any(at_least(finding.severity, "medium") for finding in counted):
        return "NEEDS WORK"
    return "PASS" if complete else None
