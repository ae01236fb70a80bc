"""Trying a rule's fix in memory before anyone is offered it."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from sergeant_lsp.core.findings import Finding, Fix
from sergeant_lsp.core.text import Text
from sergeant_lsp.languages.fixing import FixSite
from sergeant_lsp.rules.catalogue import RULES

if TYPE_CHECKING:
    from sergeant_lsp.review.reviewer import Reviewer


def verified(reviewer: Reviewer, finding: Finding) -> list[Fix]:
    rule, snapshot = RULES.get(finding.rule), reviewer.snapshot
    causes = {
        path: candidate
        for path, review in reviewer.reviews.items()
        for candidate in review.candidates
        if candidate.finding.span == finding.span and candidate.finding.rule == finding.rule
    }
    if rule is None or rule.fix is None or not causes:
        return []
    cause = causes[min(causes)]
    try:
        text = snapshot.text(finding.path)
        span = text.span(finding)
        fix = rule.fix(
            FixSite(finding.path, text, *span, cause.sink, cause.style, reviewer.program)
        )
    except Exception:
        # A fix that cannot be worked out is one that is not offered.
        return []
    if fix is None:
        return []
    paths = sorted({finding.path, *causes})
    before = _tally(reviewer, paths, finding.path)
    try:
        reviewer.move_to(snapshot.overlaid({fix.path: Text(fix.applied_to(text.data))}))
        after = _tally(reviewer, paths, finding.path)
    finally:
        reviewer.move_to(snapshot)
        _tally(reviewer, paths, finding.path)
    return [fix] if after[finding.rule] < before[finding.rule] and after <= before else []


def _tally(reviewer: Reviewer, paths: list[str], fixed: str) -> Counter[str]:
    """How many findings of each rule these files cause in the fixed one, and its syntax errors."""
    for path in paths:
        reviewer.review_file(path)
    found = {
        (candidate.finding.rule, candidate.finding.span)
        for path in paths
        for candidate in reviewer.reviews[path].candidates
        if candidate.finding.path == fixed
    }
    review = reviewer.reviews[fixed]
    return Counter([rule for rule, _ in found] + [""] * len(review.unparsed + review.crashes))
