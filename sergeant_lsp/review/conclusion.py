"""What follows from a report's findings. It is drawn again whenever they change."""

from collections import Counter

from sergeant_lsp.core.report import AuditEvent, Report
from sergeant_lsp.review.verdict import verdict


def conclude(report: Report) -> None:
    report.verdict = verdict(report.findings, report.complete)
    report.audit = [event for event in report.audit if event.event != "verdict"]
    report.audit.append(AuditEvent("verdict", report.verdict or "none: the review is incomplete"))
    counts = Counter(finding.rule for finding in report.findings)
    for entry in report.manifest:
        entry.findings = counts[entry.rule]
        if entry.findings and entry.status == "skipped":
            entry.status = "ran"
