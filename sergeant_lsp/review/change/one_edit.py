"""What one edit to one file introduces: a change review of only the code that it can affect."""

from collections.abc import Collection
from copy import copy
from dataclasses import replace
from typing import Any

from msgspec import Struct

from sergeant_lsp.analysis.flows import Role
from sergeant_lsp.analysis.library import shipped_library
from sergeant_lsp.core import limits
from sergeant_lsp.core.change import ChangedFile
from sergeant_lsp.core.errors import keep_going
from sergeant_lsp.core.findings import Finding, Officer
from sergeant_lsp.core.report import Gap
from sergeant_lsp.core.strictness import USUAL_OFFICERS
from sergeant_lsp.core.text import Text
from sergeant_lsp.languages.registry import language_for
from sergeant_lsp.review.change.change_rules import added_suppressions, run_change_rules
from sergeant_lsp.review.change.comparison import _weigh
from sergeant_lsp.review.change.earlier import Earlier
from sergeant_lsp.review.change.forking import alongside
from sergeant_lsp.review.change.lines import Lines
from sergeant_lsp.review.change.matching import View, match
from sergeant_lsp.review.change.ripples import Ripples, spread, units_on
from sergeant_lsp.review.change.sides import ProjectSide
from sergeant_lsp.review.file_review import review_file
from sergeant_lsp.review.learning.learned import NOBODY, learned_for
from sergeant_lsp.review.outcome import Outcome, collect
from sergeant_lsp.review.reviewer import Reviewer
from sergeant_lsp.rules.catalogue import rules_of
from sergeant_lsp.rules.comparing import Comparison
from sergeant_lsp.rules.security.access.naming import GUARD_WORDS, OPENING_WORDS, words
from sergeant_lsp.rules.security.access.routing import has_routes
from sergeant_lsp.rules.security.secrets.scan import scan
from sergeant_lsp.workspace.changes.change import Change


class EditReview(Struct):
    introduced: list[Finding] = []
    silenced: list[Finding] = []
    """Those that a comment hides, where the edit writes the comment or the flaw."""
    unchecked: list[Gap] = []


def load_engine(path: str, text: Text, officers: Collection[Officer] | None) -> None:
    """Does the part of `review_edit` that needs no project, so that listing can overlap it."""
    rules_of(officers or USUAL_OFFICERS)
    scan(path, text)
    if language := language_for(path):
        shipped_library(language.name)


def review_edit(
    change: Change, officers: Collection[Officer] | None, left_out: Collection[str] = ()
) -> EditReview:
    """`change` has one file. Nothing personal applies, and the cache is left alone.

    Minor rules and those `left_out` may not run, unless the settings give them a severity.
    """
    (file,) = change.files
    old_snapshot, snapshot = (
        replace(side, standard=change.standard, reviewed_anyway=change.reviewed_anyway)
        for side in (change.before, change.after)
    )
    new = Reviewer(snapshot, asked=officers, cached=False, kept_bytes=limits.MAX_PARSED_BYTES)
    rated = new.settings.for_path(file.path).rules
    new.roster.rules = [
        rule
        for rule in new.roster.rules
        if rule.id in rated or not (rule.minor or rule.id in left_out)
        if rule.id != "guard-removed" or _may_unguard(file)
    ]
    # The earlier side starts from what the later one has worked out about the functions called.
    for unit in units_on(new, file.path, (line.new_line or 0 for line in file.added)):
        new.program.output(file.path, unit)
    old = Earlier(kept_bytes=limits.MAX_PARSED_BYTES).reviewer(old_snapshot, new)
    old.roster.rules = new.roster.rules
    before = ProjectSide(old_snapshot, new.settings, lambda: old, keep_going)
    after = ProjectSide(snapshot, new.settings, lambda: new, keep_going)
    suppressions = added_suppressions(change.files, before, after)
    comparison = Comparison(change.files, before, after, suppressions=suppressions)
    edited = {unit.new or unit.old or "" for unit in comparison.edited_units(file)}
    ripples = Ripples({file.path: edited})

    def work() -> None:
        spread(ripples, file, old, new)
        _review(new, ripples)

    def errand() -> Outcome:
        return run_change_rules(comparison, before, after, officers, NOBODY, keep_going)

    # Only on routes do the rules that compare take long enough to repay a fork.
    if has_routes(new.program, file.path) and _may_unguard(file):
        own = alongside(work, errand, Outcome)
    else:
        work()
        own = errand()
    learned = learned_for(snapshot, personal=False)

    def weighed() -> Outcome:
        old.reviews.clear()
        if new.candidates():
            _review(old, ripples)
        return _weigh(change, comparison, old.reviews, new, own, officers, learned).outcome

    outcome = weighed()
    if outcome.hidden.baseline or outcome.hidden.dismissed:
        # An entry's own finding may be in a function that was passed over, and must claim it first.
        ripples.whole |= {*ripples.units, *(found.path for found in new.candidates())}
        _review(new, ripples)
        outcome = weighed()
    lines = Lines(change.files)
    silenced = _silenced(comparison, old, new, officers) + own.suppressed
    named = {rule for added in suppressions for rule in added.rules}
    unchecked = (
        outcome.failures
        + [
            Gap(file.path, f"does not parse at line {span.line}")
            for span in new.reviews[file.path].unparsed
            if lines.was_added(span)
        ][:1]
    )
    if count := len(ripples.unreached):
        unchecked.append(Gap(file.path, f"{count} more files may use the edited code"))
    return EditReview(
        outcome.findings,
        [found for found in silenced if found.rule in named or lines.was_added(found)],
        unchecked,
    )


def _may_unguard(file: ChangedFile) -> bool:
    """Added lines take a guard away only if they speak of guards, as `permissions = []` does."""
    added = {word for line in file.added for word in words(line.content)}
    return bool(file.removed or added & GUARD_WORDS or added & OPENING_WORDS)


def _review(reviewer: Reviewer, ripples: Ripples) -> None:
    """Leaves it with reviews of the affected units alone."""
    output = reviewer.program.output

    def affected_output(path: str, unit: str, role: Role | None = None) -> Any:
        is_served = role is not None and (path, unit) in ripples.handlers
        return output(path, unit, role) if is_served or ripples.covers(path, unit) else None

    program = copy(reviewer.program)
    program.output = affected_output  # type: ignore[method-assign]
    reviewer.reviews.clear()
    # In the files that only use the edited code, no rule that judges a whole file runs.
    edited, by_unit = next(iter(ripples.units)), copy(reviewer.roster)
    by_unit.rules = []
    for path in sorted({edited, *ripples.whole, *filter(ripples.units.get, ripples.units)}):
        if path in reviewer.snapshot.versions:
            roster = reviewer.roster if path == edited else by_unit
            reviewer.reviews[path] = review_file(program, reviewer.sources, roster, path)


def _silenced(
    comparison: Comparison, old: Reviewer, new: Reviewer, officers: Collection[Officer] | None
) -> list[Finding]:
    """The suppressed findings that were not suppressed findings before."""
    lines = Lines(comparison.files)
    was, now = (collect(it.reviews, new.settings, None, officers).suppressed for it in (old, new))
    before = View(comparison, old.reviews, lines, is_before=True)
    after = View(comparison, new.reviews, lines, is_before=False)
    return match(before, was, after, now).introduced
