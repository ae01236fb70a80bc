"""The project as a gate sees it."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from sergeant_lsp.core.errors import keep_going
from sergeant_lsp.core.findings import Finding, Officer
from sergeant_lsp.core.missions import Standard
from sergeant_lsp.core.report import ManifestEntry
from sergeant_lsp.missions.evidence.gathering import Outside
from sergeant_lsp.missions.jobs import Job
from sergeant_lsp.review.learning.sifting import sift
from sergeant_lsp.review.outcome import Outcome, officers_for
from sergeant_lsp.review.pipeline import Reviewed
from sergeant_lsp.review.workers import settle
from sergeant_lsp.workspace.snapshot import Snapshot


@dataclass
class Candidate:
    job: Job
    reviewed: Reviewed
    outside: Outside
    local: Snapshot

    @property
    def snapshot(self) -> Snapshot:
        return self.reviewed.reviewer.snapshot

    @property
    def standard(self) -> Standard:
        return self.reviewed.reviewer.settings.for_path("").standard

    @cached_property
    def paths(self) -> list[str]:
        """Those that are not reviewed too, such as lock files and pictures."""
        return sorted({*self.snapshot.versions, *(gap.path for gap in self.local.skipped)})

    def text(self, path: str) -> str:
        with suppress(OSError):
            return str(self.snapshot.text(path)) if path in self.snapshot.versions else ""
        return ""

    @cached_property
    def whole(self) -> Outcome:
        """The findings of the whole tree, however old."""
        reviewer = self.reviewed.reviewer
        settle(reviewer, keep_going)
        asked = officers_for(reviewer.settings.for_path(""), self.job.officers)
        officers: set[Officer] = {*asked, "security"}
        return reviewer.outcome(None, officers, personal=False)

    def add(self, rule: str, findings: Iterable[Finding], seconds: float) -> list[Finding]:
        """Reports a gate's own findings, and gives those that the repository does not answer."""
        report = self.reviewed.report
        kept = sift(list(findings), self.reviewed, report.hidden)
        report.findings += kept
        report.manifest.append(
            ManifestEntry(rule, "architecture", "ran", seconds=round(seconds, 6))
        )
        return kept
