"""From a change and a request to a report."""

import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import msgspec

from sergeant_lsp.core import limits
from sergeant_lsp.core.errors import Checkpoint, keep_going
from sergeant_lsp.core.findings import SEVERITIES, Finding
from sergeant_lsp.core.report import AuditEvent
from sergeant_lsp.core.text import Text
from sergeant_lsp.review import cache
from sergeant_lsp.review.cache import Knowledge
from sergeant_lsp.review.change.comparison import compare
from sergeant_lsp.review.change.earlier import Earlier, Settled, is_of
from sergeant_lsp.review.change.risk import TIERS, Activity, assess
from sergeant_lsp.review.file_review import fingerprint
from sergeant_lsp.review.learning.shown import COMMENT
from sergeant_lsp.review.learning.sifting import sifted
from sergeant_lsp.review.pipeline import Request, Reviewed, batch_reviewer, report
from sergeant_lsp.review.reviewer import Reviewer
from sergeant_lsp.review.roster import width_of
from sergeant_lsp.review.workers import Progress
from sergeant_lsp.rules.security.secrets.scan import scan
from sergeant_lsp.workspace.changes.change import Change
from sergeant_lsp.workspace.edit_log import EditLog
from sergeant_lsp.workspace.git.repository import recent_commits
from sergeant_lsp.workspace.snapshot import Snapshot

_BEFORE = "-before"


def review_change(
    change: Change,
    request: Request,
    *,
    checkpoint: Checkpoint = keep_going,
    progress: Progress | None = None,
) -> Reviewed:
    """The change's own scope decides the files, so the request's `paths` are not used."""
    started = time.perf_counter()
    standard = None if change.standard is change.after else change.standard
    after = replace(change.after, standard=standard, reviewed_anyway=change.reviewed_anyway)
    cached, width = request.cached, width_of(request.officers)
    known = cache.load(after.root, width) if cached else None
    saved = cache.read(after.root, Settled, width + _BEFORE) if cached else None
    earlier = Earlier(saved, Settled.of(known), kept_bytes=limits.MAX_PARSED_BYTES)
    after = _with_known_versions(after, change, known) if known else after
    # A lone hunk may hold the middle of a key, which nothing marks as a secret.
    cached &= not change.fragments
    with batch_reviewer(after, cached, request.officers, known) as reviewer:
        compared = compare(
            reviewer, change, earlier, request.officers, checkpoint, progress, request.personal
        )
        if cached and earlier.settled and earlier.settled is not saved:
            cache.save(after.root, earlier.settled, width + _BEFORE)
    outcome = compared.outcome
    consulted = reviewer.knowledge().consulted
    risk = assess(change.files, outcome.findings, consulted, _activity(change))
    tiers = {file.path: TIERS.index(file.tier) for file in risk}
    outcome.findings += sifted(_comments(change, reviewer), reviewer, request, outcome.hidden)
    outcome.findings.sort(key=lambda it: (SEVERITIES.index(it.severity), tiers.get(it.path, 0)))
    files = [file.path for file in change.files if file.new_path in after.versions]
    result = report(reviewer, request, outcome, files, started, compares=True)
    title = change.source.title and _masked(change.source.title)
    result.source = msgspec.structs.replace(change.source, title=title)
    result.risk, result.fixed = risk, compared.fixed
    result.suppressions_added = compared.suppressions
    result.newly_excluded = list(change.newly_excluded)
    result.audit[0] = AuditEvent("scope", f"{change.source.kind}: {change.source.ref}")
    return Reviewed(request, result, reviewer, change, compared.pre_existing)


def _with_known_versions(after: Snapshot, change: Change, known: Knowledge) -> Snapshot:
    """Staging or touching a file gives it a new version, and no reason to review it again."""
    same = {}
    for path in (file.path for file in change.files if file.path in after.versions):
        review = None if path in known.pending else known.reviews.get(path)
        if review and known.versions[path] != after.versions[path] and is_of(review, after, path):
            same[path] = known.versions[path]
    return replace(after, versions={**after.versions, **same})


def _masked(words: str) -> str:
    return str(scan("words.md", Text.of(words)).masked)


def _activity(change: Change) -> Activity:
    root, source = change.after.root, change.source
    commits = recent_commits(root, change.files, source.head_sha or source.base_sha)
    return Activity(commits, {} if source.kind == "pr" else EditLog(root).agent_edits())


def _comments(change: Change, reviewer: Reviewer) -> Iterator[Finding]:
    """The comment that opens each unresolved thread, as outside evidence."""
    alike: Counter[str] = Counter()
    for comment in change.comments:
        if comment.resolved or comment.reply:
            continue
        line = comment.line or 1
        last = max(line, comment.end_line or line)
        text = reviewer.sources.text(comment.path)
        body = " ".join(_masked(comment.body).split())
        if len(body) > limits.MAX_COMMENT_CHARACTERS:
            body = f"{body[: limits.MAX_COMMENT_CHARACTERS]}…"
        signature = fingerprint(comment.url, comment.author, body)
        alike[signature] += 1
        yield Finding(
            *(comment.path, line, 1, last, len(text.line(last)) + 1 if text else 1),
            id=fingerprint(comment.path, signature, alike[signature]),
            rule=COMMENT,
            officer="bugs",
            origin="external",
            severity="info",
            confidence=100,
            message=f"{comment.author} commented{' on earlier code' * comment.outdated}: {body}",
            signature=signature,
        )
