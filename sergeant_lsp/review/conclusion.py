"""What follows from a report's findings and gate. It is drawn again whenever they change."""

from collections import Counter

from sergeant_lsp.core.findings import OFFICERS, Finding, Officer
from sergeant_lsp.core.report import AuditEvent, ManifestEntry, OfficerEntry, Report, RunStatus
from sergeant_lsp.review.remaining import remaining
from sergeant_lsp.review.verdict import verdict

_FULL_MARKS = 10.0
_PENALTIES = {"critical": 6, "high": 4, "medium": 2, "low": 0.5, "info": 0.1}


def conclude(report: Report) -> None:
    report.verdict = verdict(report.findings, report.complete)
    if report.verdict in ("PASS", None) and any(it.status == "unmet" for it in report.gate):
        report.verdict = "NEEDS WORK"
    report.audit = [event for event in report.audit if event.event != "verdict"]
    report.audit.append(AuditEvent("verdict", report.verdict or "none: the review is incomplete"))
    counts = Counter(finding.rule for finding in report.findings if finding.origin == "rule")
    for entry in report.manifest:
        entry.findings = counts[entry.rule]
        if entry.findings and entry.status == "skipped":
            entry.status, entry.reason = "ran", ""
    report.officers = [_officer(it, report.findings, report.manifest) for it in OFFICERS]
    report.remaining = remaining(report)


def _officer(officer: Officer, findings: list[Finding], rules: list[ManifestEntry]) -> OfficerEntry:
    own = [finding for finding in findings if finding.officer == officer]
    entries = [entry for entry in rules if entry.officer == officer]
    statuses = {entry.status for entry in entries}
    status: RunStatus = "ran" if own or "ran" in statuses else "skipped"
    status = "failed" if "failed" in statuses else status
    lost = sum(_PENALTIES[finding.severity] for finding in own if finding.counts)
    score = round(max(0.0, _FULL_MARKS - lost), 1) if status == "ran" else None
    return OfficerEntry(
        officer, status, len(own), round(sum((it.seconds for it in entries), 0.0), 6), score
    )
