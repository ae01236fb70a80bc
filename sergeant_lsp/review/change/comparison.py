"""Comparing the two sides of a change. The editor and every other front end use this function."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cache
from operator import attrgetter

from msgspec import Struct

from sergeant_lsp.core import limits
from sergeant_lsp.core.errors import Checkpoint, keep_going
from sergeant_lsp.core.findings import Finding, Officer
from sergeant_lsp.core.forking import alongside
from sergeant_lsp.core.report import AddedSuppression, Gap
from sergeant_lsp.review.change.change_rules import added_suppressions, run_change_rules
from sergeant_lsp.review.change.earlier import Earlier, Settled
from sergeant_lsp.review.change.lines import Lines
from sergeant_lsp.review.change.matching import View, match
from sergeant_lsp.review.change.sides import ProjectSide
from sergeant_lsp.review.file_review import FileReview
from sergeant_lsp.review.learning.hiding import hide_accepted, hide_learned
from sergeant_lsp.review.learning.learned import Learned, learned_for
from sergeant_lsp.review.outcome import Outcome, collect
from sergeant_lsp.review.reviewer import Reviewer
from sergeant_lsp.review.workers import Progress, settle
from sergeant_lsp.rules.comparing import Comparison
from sergeant_lsp.workspace.changes.change import Change

_by_place = attrgetter("span", "rule")


class Compared(Struct):
    outcome: Outcome
    """Its findings are the introduced ones, and its gaps those that bear on the change."""
    pre_existing: list[Finding]
    fixed: list[Finding]
    suppressions: list[AddedSuppression]


class _Aside(Struct):
    """What can be worked out while the later side is being reviewed."""

    own: Outcome
    settled: Settled | None


def compare(
    reviewer: Reviewer,
    change: Change,
    earlier: Earlier,
    officers: Collection[Officer] | None = None,
    checkpoint: Checkpoint = keep_going,
    progress: Progress | None = None,
    personal: bool = True,
) -> Compared:
    """`reviewer` stands on the content of `change.after`. It is settled here, and never moved."""
    settings, snapshot = reviewer.settings, reviewer.snapshot
    learned = learned_for(snapshot, personal)
    standard, anyway = snapshot.standard or snapshot, snapshot.reviewed_anyway
    old_snapshot = replace(change.before, standard=standard, reviewed_anyway=anyway)
    before = ProjectSide(
        old_snapshot, settings, lambda: earlier.reviewer(old_snapshot, reviewer), checkpoint
    )
    after = ProjectSide(snapshot, settings, lambda: reviewer, checkpoint)

    @cache
    def comparison() -> Comparison:
        # Named files are reviewed whole: nothing is known of how they changed.
        edited = () if change.source.kind == "files" else change.files
        added = added_suppressions(edited, before, after)
        return Comparison(edited, before, after, change.fragments, added, change.newly_excluded)

    def settle_before() -> Settled:
        if (settled := earlier.recall(old_snapshot, reviewer.standard)) is None:
            settle(before.reviewer, checkpoint)
            settled = earlier.remember(
                Settled(
                    reviewer.standard, dict(old_snapshot.versions), dict(before.reviewer.reviews)
                )
            )
        return settled

    is_known = earlier.recall(old_snapshot, reviewer.standard) is not None
    pending = len(reviewer.pending)

    def work() -> None:
        settle(reviewer, checkpoint, progress)
        if not pending:
            settle_before()

    def errand() -> _Aside:
        own = run_change_rules(comparison(), before, after, officers, learned.personal, checkpoint)
        return _Aside(own, settle_before() if pending and not is_known else None)

    # Much pending work is shared among workers, and the earlier side then starts from its results.
    is_small = pending < 2 * limits.FILES_FOR_EACH_WORKER
    if is_small and (pending or not is_known) and len(change.files) >= limits.MIN_FILES_TO_FORK:
        aside = alongside(work, errand, _Aside)
    else:
        work()
        aside = errand()
    settled = earlier.remember(aside.settled) if aside.settled else settle_before()
    return weigh(change, comparison(), settled.reviews, reviewer, aside.own, officers, learned)


def weigh(
    change: Change,
    comparison: Comparison,
    old_reviews: Mapping[str, FileReview],
    reviewer: Reviewer,
    own: Outcome,
    officers: Collection[Officer] | None,
    learned: Learned,
) -> Compared:
    """`own` is what the rules that compare found."""
    settings = reviewer.settings
    old = collect(old_reviews, settings, None, officers, learned.personal)
    new = collect(reviewer.reviews, settings, None, officers, learned.personal)
    lines = Lines(change.files)
    was = View(comparison, old_reviews, lines, is_before=True)
    now = View(comparison, reviewer.reviews, lines, is_before=False)
    matched = match(was, old.findings + old.minor, now, new.findings + new.minor)
    # A finding that the change only silenced is not fixed.
    silent = _ids(old.suppressed)
    silenced = [found for found in new.suppressed if found.id not in silent]
    gone = match(was, matched.gone, now, silenced).gone

    minor, old_minor = _ids(new.minor), _ids(old.minor)
    introduced = [it for it in matched.introduced if it.id not in minor or lines.was_added(it)]
    if change.fragments:  # The files that its links lead to are not here either.
        introduced = [it for it in introduced if it.rule != "doc-drift"]
    standing = [found for found in matched.pre_existing if found.id not in minor]
    # The old findings claim their entries first, so that none is left over for a look-alike.
    outcome = Outcome(standing + introduced, new.hidden, failed_rules=own.failed_rules)
    hide_accepted(outcome, reviewer)
    kept = _ids(outcome.findings)
    standing = [found for found in standing if found.id in kept]
    # A route that lost its guard is one flaw, although it now lacks its siblings' guard too.
    unguarded = {found.span for found in own.findings if found.rule == "guard-removed"}
    introduced = [it for it in introduced if it.rule != "authz" or it.span not in unguarded]
    shown = [found for found in introduced if found.id in kept] + own.findings + own.minor
    outcome.findings = standing + shown
    hide_learned(outcome, reviewer, learned, introduced=_ids(shown))
    unwanted = _ids(outcome.unwanted)
    standing = [found for found in standing if found.id not in unwanted]
    outcome.findings = sorted((it for it in shown if it.id not in unwanted), key=_by_place)
    outcome.hidden.pre_existing = len(standing)
    outcome.hidden.not_asked_for = len(minor - _ids(introduced))
    outcome.hidden.suppressed += own.hidden.suppressed
    outcome.hidden.below_threshold += own.hidden.below_threshold
    outcome.failures += own.failures
    _add_gaps(outcome, old, new, change, lines)
    unread = {gap.path for gap in (*new.failures, *new.skipped, *change.after.failures)}
    fixed = [
        it for it in gone if it.id not in old_minor and lines.path_after(it.path) not in unread
    ]
    return Compared(outcome, sorted(standing, key=_by_place), fixed, list(comparison.suppressions))


def _ids(findings: list[Finding]) -> set[str]:
    return {finding.id for finding in findings}


def _add_gaps(outcome: Outcome, old: Outcome, new: Outcome, change: Change, lines: Lines) -> None:
    """A failure that the change neither caused nor touches is a known limit."""
    changed = {file.path for file in change.files}
    outcome.skipped += (*change.limits, *change.after.skipped)
    outcome.skipped += (gap for gap in new.skipped if gap.path in changed)
    outcome.failures += change.after.failures
    for gap in new.failures:
        if gap.path in changed or gap not in old.failures:
            outcome.failures.append(gap)
            outcome.failed_rules |= new.failed_rules
        else:
            outcome.skipped.append(Gap(gap.path, f"as before the change, {gap.reason}"))
    # A failure on the earlier side can only make an old finding look new.
    doubtful = {found.path for found in outcome.findings}
    for gap in old.failures:
        if lines.path_after(gap.path) in doubtful and gap not in new.failures:
            outcome.failures.append(Gap(gap.path, f"before the change, {gap.reason}"))
    outcome.skipped, outcome.failures = sorted(set(outcome.skipped)), sorted(set(outcome.failures))
