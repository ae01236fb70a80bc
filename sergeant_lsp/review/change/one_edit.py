"""What one edit to one file introduces: a change review of only the code that it can affect."""

from collections.abc import Collection
from copy import copy
from dataclasses import replace
from typing import Any

from msgspec import Struct

from sergeant_lsp.analysis.flows import Role, Summary
from sergeant_lsp.analysis.library import shipped_library
from sergeant_lsp.analysis.program import Program
from sergeant_lsp.analysis.values import Symbol
from sergeant_lsp.core import limits
from sergeant_lsp.core.errors import keep_going
from sergeant_lsp.core.findings import Finding, Officer
from sergeant_lsp.core.report import Gap
from sergeant_lsp.core.strictness import USUAL_OFFICERS
from sergeant_lsp.core.text import Text
from sergeant_lsp.core.wording import counted
from sergeant_lsp.languages.registry import language_for
from sergeant_lsp.review.change.change_rules import added_suppressions, run_change_rules
from sergeant_lsp.review.change.comparison import weigh
from sergeant_lsp.review.change.earlier import Earlier
from sergeant_lsp.review.change.lines import Lines
from sergeant_lsp.review.change.matching import View, match
from sergeant_lsp.review.change.ripples import Ripples, outer_lines, spread, units_on
from sergeant_lsp.review.change.sides import ProjectSide
from sergeant_lsp.review.file_review import review_file
from sergeant_lsp.review.learning.learned import NOBODY, learned_for
from sergeant_lsp.review.outcome import Outcome, collect
from sergeant_lsp.review.reviewer import Reviewer
from sergeant_lsp.rules.catalogue import rules_of
from sergeant_lsp.rules.comparing import Comparison, Edited
from sergeant_lsp.rules.security.access.conduct import unit_conduct
from sergeant_lsp.rules.security.access.guards import marks
from sergeant_lsp.rules.security.access.naming import GUARD_WORDS, OPENING_WORDS, words
from sergeant_lsp.rules.security.access.registered import unit_routing
from sergeant_lsp.rules.security.secrets.scan import scan
from sergeant_lsp.workspace.changes.change import Change

_ABOUT_GUARDS = ("authz", "guard-removed")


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
    # The earlier side starts from what the later one has worked out about the functions called.
    for unit in units_on(new, file.path, (line.new_line or 0 for line in file.added)):
        new.program.output(file.path, unit)
    old = Earlier(kept_bytes=limits.MAX_PARSED_BYTES).reviewer(old_snapshot, new)
    before = ProjectSide(old_snapshot, new.settings, lambda: old, keep_going)
    after = ProjectSide(snapshot, new.settings, lambda: new, keep_going)
    suppressions = added_suppressions(change.files, before, after)
    comparison = Comparison(change.files, before, after, suppressions=suppressions)
    edited = list(comparison.edited_units(file))
    outer = outer_lines(old, file.path, file.removed) | outer_lines(new, file.path, file.added)
    if not outer and _keeps_guards(comparison, edited):
        left_out = [*left_out, *_ABOUT_GUARDS]
    rated = new.settings.for_path(file.path).rules
    old.roster.rules = new.roster.rules = [
        rule
        for rule in new.roster.rules
        if rule.id in rated or not (rule.minor or rule.id in left_out)
    ]
    ripples = Ripples({file.path: {unit.new or unit.old or "" for unit in edited}})
    spread(ripples, file, old, new)
    _review(new, ripples)
    own = run_change_rules(comparison, before, after, officers, NOBODY, keep_going)
    learned = learned_for(snapshot, personal=False)

    def weighed() -> Outcome:
        old.reviews.clear()
        if new.candidates():
            _review(old, ripples)
        return weigh(change, comparison, old.reviews, new, own, officers, learned).outcome

    outcome = weighed()
    if outcome.hidden.baseline or outcome.hidden.dismissed:
        # An entry's own finding may be in a function that was passed over, and must claim it first.
        ripples.whole |= {*ripples.units, *(found.path for found in new.candidates())}
        _review(new, ripples)
        outcome = weighed()
    lines = Lines(change.files)
    silenced = _silenced(comparison, old, new, officers) + own.suppressed
    named = {rule for added in suppressions for rule in added.rules}
    unparsed = [span for span in new.reviews[file.path].unparsed if lines.was_added(span)]
    limited = [f"does not parse at line {span.line}" for span in unparsed[:1]]
    if ripples.unreached:
        limited.append(f"{counted(len(ripples.unreached), 'more file')} may use the edited code")
    return EditReview(
        outcome.findings,
        [found for found in silenced if found.rule in named or lines.was_added(found)],
        outcome.failures + [Gap(file.path, reason) for reason in limited],
    )


def _keeps_guards(change: Comparison, edited: list[Edited]) -> bool:
    """Whether each of these has the guards and routes that it had. Asking of all is far slower."""

    def protection(program: Program, path: str, unit: str | None) -> list[object]:
        if unit is None:
            return []
        routing = unit_routing(program, path, unit)
        routes = (
            (it.guards, it.conduct.guards, it.inherited, it.router, it.url, it.methods)
            for it in routing.routes
        )
        conduct = unit_conduct(program, path, unit)
        checks = (guard for guard in conduct.guards if guard.kind != "aware")
        own = (*marks(program, path, unit), *checks, *(it.owned for it in conduct.loads))
        return [*own, *routes, *routing.covers, *filter(GUARD_WORDS.__contains__, words(unit))]

    (file,), old, new = change.files, change.before.program, change.after.program
    added = {word for line in file.added for word in words(line.content)}
    is_plain = not (file.removed or added & GUARD_WORDS or added & OPENING_WORDS)
    if is_plain and all(it.old for it in edited):
        return True
    # A method that comes or goes may be a route of its class, or hide a guarded one.
    return all(
        (it.old == it.new or "." not in (it.old or it.new or ""))
        and protection(old, it.file.path, it.old) == protection(new, it.file.path, it.new)
        for it in edited
    )


def _review(reviewer: Reviewer, ripples: Ripples) -> None:
    """Leaves it with reviews of the affected units alone."""
    output, summary = reviewer.program.output, reviewer.program.summary

    def affected_output(path: str, unit: str, role: Role | None = None) -> Any:
        is_served = role is not None and (path, unit) in ripples.handlers
        return output(path, unit, role) if is_served or ripples.covers(path, unit) else None

    def affected_summary(function: Symbol) -> Summary | None:
        is_passed_over = function.path == edited and not ripples.covers(edited, function.name)
        return None if is_passed_over else summary(function)

    edited, program = next(iter(ripples.units)), copy(reviewer.program)
    program.summary = affected_summary  # type: ignore[method-assign]
    program.output = affected_output  # type: ignore[method-assign]
    reviewer.reviews.clear()
    # In the files that only use the edited code, no rule that judges a whole file runs.
    by_unit = copy(reviewer.roster)
    by_unit.rules = []
    for path in sorted({edited, *ripples.whole, *filter(ripples.units.get, ripples.units)}):
        if path in reviewer.snapshot.versions:
            roster = reviewer.roster if path == edited or path in ripples.whole else by_unit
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
