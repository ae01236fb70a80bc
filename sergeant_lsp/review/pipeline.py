"""From a snapshot and a request to a report. Every front end's review is this function."""

import gc
import os
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import Struct

from sergeant_lsp.core import limits
from sergeant_lsp.core.errors import Checkpoint, keep_going
from sergeant_lsp.core.findings import Officer
from sergeant_lsp.core.report import AuditEvent, Gap, ManifestEntry, Report, Stats
from sergeant_lsp.languages.registry import language_name, unparsed_language
from sergeant_lsp.review import cache
from sergeant_lsp.review.callers import with_callers
from sergeant_lsp.review.outcome import Outcome, is_within, officers_for
from sergeant_lsp.review.reviewer import Reviewer
from sergeant_lsp.review.secrecy import secret_values
from sergeant_lsp.review.verdict import verdict
from sergeant_lsp.review.workers import Progress, review_all, settle
from sergeant_lsp.rules.catalogue import RULES, custom_rule
from sergeant_lsp.workspace.snapshot import Snapshot


class Request(Struct, frozen=True, kw_only=True):
    mission: str = "repository"
    paths: tuple[str, ...] | None = None
    """The files and folders whose findings are wanted; None for all."""
    officers: tuple[Officer, ...] | None = None
    cached: bool = True


@contextmanager
def batch_reviewer(
    snapshot: Snapshot, cached: bool, known: cache.Knowledge | None = None
) -> Iterator[Reviewer]:
    """A Reviewer for one piece of work, whose results are saved if that work finishes."""
    # Nearly all that is allocated stays in use, so collecting would only walk it again and again.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        reviewer = Reviewer(
            snapshot, cached=cached, knowledge=known, kept_bytes=limits.MAX_PARSED_BYTES
        )
        yield reviewer
        if cached and reviewer.has_learned:
            secrets = secret_values(snapshot, reviewer.candidates())
            cache.save(snapshot.root, cache.without(reviewer.knowledge(), secrets))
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
) -> Report:
    started = time.perf_counter()
    wanted = None if request.paths is None else frozenset(request.paths)
    files = sorted(path for path in snapshot.versions if is_within(path, wanted))
    with batch_reviewer(snapshot, request.cached) as reviewer:
        if len(files) * 2 > len(snapshot.versions):
            settle(reviewer, checkpoint, progress)
            outcome = reviewer.outcome(wanted, request.officers)
        else:
            review_all(reviewer, files, checkpoint, progress)
            among = with_callers(reviewer, files, checkpoint)
            outcome = reviewer.outcome(wanted, request.officers, among)
    return report(reviewer, request, outcome, files, started)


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
    result = verdict(outcome.findings, complete)
    stats.seconds = round(time.perf_counter() - started, 3)
    return Report(
        id=f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{os.urandom(3).hex()}",
        mission=request.mission,
        verdict=result,
        complete=complete,
        findings=outcome.findings,
        hidden=outcome.hidden,
        skipped=sorted(outcome.skipped + known_limits),
        failures=outcome.failures,
        manifest=_manifest(reviewer, request, outcome, compares),
        audit=[
            AuditEvent("scope", ", ".join(request.paths or ["the whole project"])),
            AuditEvent("verdict", result or "none: the review is incomplete"),
        ],
        stats=stats,
    )


def _manifest(
    reviewer: Reviewer, request: Request, outcome: Outcome, compares: bool
) -> list[ManifestEntry]:
    settings = reviewer.settings.for_path("")
    officers = officers_for(settings, request.officers)
    counts = Counter(finding.rule for finding in outcome.findings)
    entries = []
    for rule in (*RULES.values(), *map(custom_rule, settings.custom_rules)):
        entry = ManifestEntry(rule.id, rule.officer, "ran", counts[rule.id])
        if rule.id in outcome.failed_rules:
            entry.status = "failed"
        elif not entry.findings and (
            rule.officer not in officers
            or settings.rules.get(rule.id) == "off"
            or (rule.compares and not compares)
        ):
            entry.status = "skipped"
        entries.append(entry)
    return entries
