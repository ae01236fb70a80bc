"""The last filters of every review: the baseline, dismissals, and thresholds that have risen."""

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING

from sergeant_lsp.core.baseline import BASELINE_FILE
from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.report import Gap
from sergeant_lsp.review.baseline import accepted_ids
from sergeant_lsp.review.file_review import FileReview
from sergeant_lsp.review.learning.learned import Learned
from sergeant_lsp.review.outcome import Outcome

if TYPE_CHECKING:
    from sergeant_lsp.review.reviewer import Reviewer


def hide_accepted(outcome: Outcome, reviewer: "Reviewer") -> None:
    try:
        accepted = accepted_ids(outcome.findings, reviewer.snapshot)
    except SergeantError as error:
        outcome.failures.append(Gap(BASELINE_FILE, str(error)))
    else:
        outcome.findings = [found for found in outcome.findings if found.id not in accepted]
        outcome.hidden.baseline += len(accepted)


def hide_learned(
    outcome: Outcome,
    reviewer: "Reviewer",
    learned: Learned,
    reviews: Mapping[str, FileReview] | None = None,
    introduced: Collection[str] = (),
) -> None:
    """`reviews` are those that are up to date, if not all."""
    personal, settings = learned.personal, reviewer.settings.for_path
    if learned.failure:
        outcome.failures.append(learned.failure)
    if personal.problem:
        outcome.skipped.append(Gap(".", personal.problem))
    if entries := learned.dismissals:
        from sergeant_lsp.review.learning.dismissals import dismissed_among

        reviews = reviewer.reviews if reviews is None else reviews
        dismissed = dismissed_among(outcome.findings, entries, reviewer, reviews, introduced)
        outcome.hidden.dismissed += _take(outcome, dismissed)
    if personal.votes or personal.raised:
        doubtful = {
            it.id
            for it in outcome.findings
            if it.confidence < personal.needed_by(it, settings(it.path))
        }
        outcome.hidden.below_threshold += _take(outcome, doubtful)


def _take(outcome: Outcome, ids: Collection[str]) -> int:
    taken = [finding for finding in outcome.findings if finding.id in ids]
    outcome.findings = [finding for finding in outcome.findings if finding.id not in ids]
    outcome.unwanted += taken
    return len(taken)
