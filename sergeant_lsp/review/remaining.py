"""What a report leaves to be done, the most important first."""

from collections.abc import Iterator

from sergeant_lsp.core.findings import Finding, Severity
from sergeant_lsp.core.report import Report
from sergeant_lsp.core.wording import counted, some_of


def remaining(report: Report) -> list[str]:
    counting = [finding for finding in report.findings if finding.counts]
    return [
        *_to_fix(counting, "critical"),
        *_to_fix(counting, "high"),
        *_to_finish(report),
        *dict.fromkeys(clause.remedy for clause in report.gate if clause.status == "unmet"),
        *_to_fix(counting, "medium"),
        *(
            f"Produce {it.path} {'again, as it is stale' if it.status == 'stale' else 'first'}."
            for it in report.evidence
            if it.status != "fresh"
        ),
        *_to_consider(report),
    ]


def _to_fix(findings: list[Finding], severity: Severity) -> Iterator[str]:
    places: dict[str, list[str]] = {}
    for finding in findings:
        if finding.severity == severity:
            places.setdefault(finding.rule, []).append(f"{finding.path}:{finding.line}")
    for rule, found in sorted(places.items(), key=lambda entry: -len(entry[1])):
        yield f"Fix {counted(len(found), f'{severity} {rule} finding')}: {some_of(found)}."


def _to_finish(report: Report) -> Iterator[str]:
    if report.failures:
        causes = [f"{gap.path} ({gap.reason})" for gap in report.failures]
        yield f"Complete the review, which failed at {some_of(causes)}."
    elif not report.complete:
        yield f"Complete the model's review. {report.semantic.detail}"


def _to_consider(report: Report) -> Iterator[str]:
    rest = [it.rule for it in report.findings if it.severity in ("low", "info") or not it.counts]
    if rest:
        rules = some_of(list(dict.fromkeys(rest)))
        yield f"Consider {counted(len(rest), 'finding')} outside the verdict: {rules}."
