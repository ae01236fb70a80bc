"""From a snapshot and a request to a report. Every front end's review is this function."""

import gc
import os
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from msgspec import Struct

from sergeant_lsp.core import limits
from sergeant_lsp.core.errors import Checkpoint, keep_going
from sergeant_lsp.core.findings import Finding, Officer
from sergeant_lsp.core.report import AuditEvent, Gap, Report, Stats
from sergeant_lsp.languages.registry import language_name, unparsed_language
from sergeant_lsp.review import cache
from sergeant_lsp.review.callers import with_callers
from sergeant_lsp.review.conclusion import conclude
from sergeant_lsp.review.learning.learned import learned_for
from sergeant_lsp.review.learning.shown import note_shown
from sergeant_lsp.review.manifest import manifest_of
from sergeant_lsp.review.outcome import Outcome, is_within
from sergeant_lsp.review.reviewer import Reviewer
from sergeant_lsp.review.roster import width_of
from sergeant_lsp.review.secrecy import secret_values
from sergeant_lsp.review.workers import Progress, review_all, settle
from sergeant_lsp.workspace.snapshot import Snapshot

if TYPE_CHECKING:
    from sergeant_lsp.workspace.changes.change import Change


class Request(Struct, frozen=True, kw_only=True):
    mission: str = "repository"
    paths: tuple[str, ...] | None = None
    """The files and folders whose findings are wanted; None for all."""
    officers: tuple[Officer, ...] | None = None
    cached: bool = True
    personal: bool = True
    """Whether what this user has taught applies. Gates answer alike for everyone."""

    def note_shown(self, snapshot: Snapshot, findings: Sequence[Finding]) -> None:
        """So that the user can name them afterwards."""
        if self.cached and self.personal:
            note_shown(snapshot.root, findings)


@dataclass
class Reviewed:
    """A report from the rules, with what later passes need in order to add to it."""

    request: Request
    report: Report
    reviewer: Reviewer
    """It stands on the files as they were reviewed."""
    change: "Change | None" = None
    pre_existing: Sequence[Finding] = ()


@contextmanager
def batch_reviewer(
    snapshot: Snapshot,
    cached: bool,
    asked: Collection[Officer] | None = None,
    known: cache.Knowledge | None = None,
) -> Iterator[Reviewer]:
    """A Reviewer for one piece of work, whose results are saved if that work finishes."""
    # Nearly all that is allocated stays in use, so collecting would only walk it again and again.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        reviewer = Reviewer(
            snapshot,
            asked=asked,
            cached=cached,
            knowledge=known,
            kept_bytes=limits.MAX_PARSED_BYTES,
        )
        yield reviewer
        if cached and reviewer.has_learned and not snapshot.is_overtaken():
            secrets = secret_values(snapshot, reviewer.candidates())
            cache.save(snapshot.root, cache.without(reviewer.knowledge(), secrets), width_of(asked))
    finally:
        if was_collecting:
            gc.freeze()
            gc.enable()


def review(
    snapshot: Snapshot,
    request: Request,
    *,
    checkpoint: Checkpoint = keep_going,
    progress: Progress | None = None,
) -> Reviewed:
    started = time.perf_counter()
    wanted = None if request.paths is None else frozenset(request.paths)
    files = sorted(path for path in snapshot.versions if is_within(path, wanted))
    with batch_reviewer(snapshot, request.cached, _to_run(snapshot, request)) as reviewer:
        if len(files) * 2 > len(snapshot.versions):
            settle(reviewer, checkpoint, progress)
            outcome = reviewer.outcome(wanted, request.officers, personal=request.personal)
        else:
            review_all(reviewer, files, checkpoint, progress)
            among = with_callers(reviewer, files, checkpoint)
            if dismissals := learned_for(snapshot, request.personal).dismissals:
                from sergeant_lsp.review.learning.rivals import with_rivals

                among = with_rivals(reviewer, among, wanted, dismissals, checkpoint)
            outcome = reviewer.outcome(wanted, request.officers, among, request.personal)
    return Reviewed(request, report(reviewer, request, outcome, files, started), reviewer)


def _to_run(snapshot: Snapshot, request: Request) -> tuple[Officer, ...] | None:
    """The default officers' cache answers for security too, and beats starting from nothing."""
    root, asked = snapshot.root, request.officers
    if not request.cached or set(asked or ()) != {"security"}:
        return asked
    has_own, has_default = (cache.exists(root, width_of(it)) for it in (asked, None))
    return None if has_default and not has_own else asked


def report(
    reviewer: Reviewer,
    request: Request,
    outcome: Outcome,
    files: list[str],
    started: float,
    compares: bool = False,
) -> Report:
    reviews = reviewer.reviews
    read = [path for path in files if path in reviews and not reviews[path].skipped]
    unparsed = [(path, unparsed_language(path)) for path in read if not language_name(path)]
    known_limits = [Gap(p, f"no parser for {name}: secrets only") for p, name in unparsed if name]
    stats = Stats(len(read), sum(reviews[path].lines for path in read))
    complete = not outcome.failures
    stats.seconds = round(time.perf_counter() - started, 3)
    result = Report(
        id=f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{os.urandom(3).hex()}",
        mission=request.mission,
        verdict=None,
        complete=complete,
        findings=outcome.findings,
        hidden=outcome.hidden,
        skipped=sorted(outcome.skipped + known_limits),
        failures=outcome.failures,
        manifest=manifest_of(reviewer, request.officers, outcome.failed_rules, compares),
        audit=[AuditEvent("scope", ", ".join(request.paths or ["the whole project"]))],
        stats=stats,
    )
    conclude(result)
    request.note_shown(reviewer.snapshot, result.findings)
    return result
