"""Putting a finished mission's report in the locker."""

from collections import Counter
from pathlib import Path

from sergeant_lsp.core.findings import SEVERITIES
from sergeant_lsp.core.report import AuditEvent, Report
from sergeant_lsp.core.settings import Settings
from sergeant_lsp.missions.locker import Filed, Ground, Label, Locker
from sergeant_lsp.missions.placing import digests_in, sums_of
from sergeant_lsp.reports.frames import ReadText
from sergeant_lsp.review.outcome import candidates_in, merged
from sergeant_lsp.review.pipeline import Reviewed


def keep(root: Path, report: Report, read_text: ReadText, reviewed: Reviewed | None) -> None:
    """If that fails, the report still reaches its reader, and says so."""
    filed, settings = Filed.of(report, read_text), Settings()
    if reviewed is not None:
        settings = reviewed.reviewer.settings.for_path("")
        filed.paths = None if reviewed.change else reviewed.request.paths
        standing = {it.finding.id for it in merged(candidates_in(reviewed.reviewer.reviews))}
        filed.unreported = sorted(standing - {finding.id for finding in report.findings})
        digests, request = digests_in(reviewed.reviewer.snapshot, report), reviewed.request
        sums = sums_of(report, read_text)
        filed.ground = Ground(digests, sums, request.officers, bool(request.paths))
    counts = Counter(finding.severity for finding in report.findings)
    label = Label(report.id, report.mission, report.started, report.verdict, report.complete)
    label.counts, label.scope = (
        {it: counts[it] for it in SEVERITIES if counts[it]},
        report.audit[0].detail,
    )
    locker = Locker(root)
    try:
        locker.put(label, filed, settings.keep_reports)
    except OSError as error:
        problem = f"it could not be kept in {locker.folder}: {error.strerror}"
        report.audit.append(AuditEvent("locker", problem))
        report.remaining.append(f"Save this report yourself: {problem}.")
