"""Trying a rule's fix in memory before anyone is offered it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from sergeant_lsp.core.findings import Edit, Finding, Fix
from sergeant_lsp.core.text import Text
from sergeant_lsp.languages.fixing import FixSite
from sergeant_lsp.review.secrecy import quoting
from sergeant_lsp.rules.catalogue import RULES

if TYPE_CHECKING:
    from sergeant_lsp.review.reviewer import Reviewer

_FILLER = re.compile(rb"\*+")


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
        plain, span = text.with_line_feeds(), text.span(finding)
        fix = rule.fix(
            FixSite(finding.path, plain, *span, cause.sink, cause.style, reviewer.program)
        )
    except Exception:
        # A fix that cannot be worked out is one that is not offered.
        return []
    masked = quoting(snapshot, reviewer.candidates())(finding.path) if fix else None
    if fix is None or masked is None:
        return []
    edits = [part for edit in fix.edits for part in _around_secrets(edit, text, masked)]
    if text.newline == "\r":
        edits = [Edit(it.start, it.end, it.text.replace("\n", "\r")) for it in edits]
    fix = Fix(fix.title, fix.path, tuple(edits))
    paths = sorted({finding.path, *causes})
    before = _tally(reviewer, paths, finding.path)
    try:
        reviewer.move_to(snapshot.overlaid({fix.path: Text(fix.applied_to(text.data))}))
        after = _tally(reviewer, paths, finding.path)
    finally:
        reviewer.move_to(snapshot)
        _tally(reviewer, paths, finding.path)
    return [fix] if after[finding.rule] < before[finding.rule] and after <= before else []


def _secrets(text: Text, masked: Text, start: int, end: int) -> list[tuple[int, int]]:
    runs = _FILLER.finditer(masked.data, start, end)
    return [run.span() for run in runs if run[0] != text.data[run.start() : run.end()]]


def _around_secrets(edit: Edit, text: Text, masked: Text) -> Iterator[Edit]:
    """The same change, leaving in place each secret that it keeps: editors log their edits."""
    position, rest = edit.start, edit.text
    for start, end in _secrets(text, masked, edit.start, edit.end):
        before, kept, after = rest.partition(text.slice(start, end))
        if kept:
            yield Edit(position, start, before)
            position, rest = end, after
    yield Edit(position, edit.end, rest)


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
