"""Passes findings from a model or from outside evidence through the filters that rules' pass."""

import re
from collections.abc import Iterable
from functools import cache

from msgspec.structs import replace

from sergeant_lsp.core.findings import Finding
from sergeant_lsp.core.report import Hidden
from sergeant_lsp.review.file_review import Candidate, fingerprint
from sergeant_lsp.review.learning.hiding import hide_accepted, hide_learned
from sergeant_lsp.review.learning.learned import learned_for
from sergeant_lsp.review.outcome import Outcome, screen
from sergeant_lsp.review.pipeline import Request, Reviewed
from sergeant_lsp.review.reviewer import Reviewer
from sergeant_lsp.review.suppressions import Suppression, is_suppressed, suppressions_in


def sift(findings: Iterable[Finding], reviewed: Reviewed, hidden: Hidden) -> list[Finding]:
    """Those that no comment, threshold, baseline entry or dismissal hides. Counts the others.

    Each needs an id of its own. A dismissal goes by `rule`, `path`, `scope` and `signature`, so
    none of these should hold a model's wording. An empty signature is made from the code.
    """
    kept = sifted(findings, reviewed.reviewer, reviewed.request, hidden)
    reviewed.request.note_shown(reviewed.reviewer.snapshot, kept)
    return kept


def sifted(
    findings: Iterable[Finding], reviewer: Reviewer, request: Request, hidden: Hidden
) -> list[Finding]:
    """The same, before there is a report."""
    outcome, learned = Outcome(hidden=hidden), learned_for(reviewer.snapshot, request.personal)

    @cache
    def comments(path: str) -> list[Suppression]:
        source = reviewer.sources.source(path) if path in reviewer.snapshot.versions else None
        return suppressions_in(source) if source else []

    for finding in findings:
        settings = reviewer.settings.for_path(finding.path)
        if (chosen := settings.rules.get(finding.rule)) == "off":
            continue
        finding = replace(finding, severity=chosen) if chosen else finding
        source = reviewer.sources.source(finding.path) if comments(finding.path) else None
        suppressed = source is not None and is_suppressed(
            source, comments(finding.path), finding.rule, *source.text.span(finding)
        )
        candidate = Candidate(_signed(finding, reviewer), suppressed)
        if screen(outcome, candidate, settings, learned.personal):
            outcome.findings.append(candidate.finding)
    hide_accepted(outcome, reviewer)
    hide_learned(outcome, reviewer, learned)
    return outcome.findings


def _signed(finding: Finding, reviewer: Reviewer) -> Finding:
    if finding.signature:
        return finding
    text = (
        reviewer.sources.text(finding.path) if finding.path in reviewer.snapshot.versions else None
    )
    words = re.findall(r"\w+", text.slice(*text.span(finding))) if text else None
    return replace(finding, signature=fingerprint(finding.rule, words or finding.id))
