"""Finding what a job is to review, and reviewing it with the rules."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.report import Gap, Report
from sergeant_lsp.missions.jobs import ChangeScope, Job
from sergeant_lsp.missions.scope import UNTITLED, stands_in, uncrawled, why_left_out
from sergeant_lsp.review.pipeline import Request, Reviewed, review
from sergeant_lsp.workspace.listing import list_files
from sergeant_lsp.workspace.reading import read_input
from sergeant_lsp.workspace.snapshot import Snapshot

if TYPE_CHECKING:
    from sergeant_lsp.workspace.changes.change import Change


def local_files(job: Job) -> Snapshot:
    # A change names its own files, some of which may be deleted.
    named = [path for path in job.paths or () if not job.scope and not path.startswith(UNTITLED)]
    for path in named:
        if path not in job.buffers and not (job.root / path).exists():
            raise SergeantError(f"{path}: no such file or folder")
    saved = list_files(job.root, named) if job.root.is_dir() else uncrawled(job.root)
    buffers, failures = {}, list(saved.failures)
    for path, text in job.buffers.items():
        if why_left_out(saved, path):
            continue
        if stands_in(saved, path, text):
            buffers[path] = text
        elif path in (job.paths or ()) and path not in saved.versions:
            failures.append(Gap(path, "this buffer cannot be reviewed until it is saved"))
    return replace(saved, failures=tuple(failures)).overlaid(buffers)


def change_for(job: Job, local: Snapshot, is_evidence: Callable[[str], bool]) -> "Change | None":
    """None where the mission is to review the tree."""
    scope, kind = job.scope, job.mission.scope
    if scope is None:
        return None
    from sergeant_lsp.workspace.changes.scope import NothingToCompare, Scope, resolve_change

    wanted = Scope(scope.staged, scope.base, job.paths or (), _patch(scope), scope.pr, scope.within)
    if kind == "changes" or job.paths or scope != ChangeScope(within=scope.within):
        return resolve_change(job.root, wanted, local)
    if kind == "release":
        from sergeant_lsp.workspace.git.history import last_tag

        if (tag := last_tag(job.root)) is None:
            return None
        change = resolve_change(job.root, Scope(base=f"refs/tags/{tag}"), local)
        return replace(change, source=msgspec.structs.replace(change.source, ref=tag))
    try:
        change = resolve_change(job.root, wanted, local)
    except NothingToCompare:
        return None
    # A test report or a stray picture must not stand in for the tree that the user asked about.
    is_real = any(not file.skipped and not is_evidence(file.path) for file in change.files)
    return change if is_real else None


def _patch(scope: ChangeScope) -> bytes | None:
    try:
        return read_input(scope.diff) if isinstance(scope.diff, Path) else scope.diff
    except OSError as error:
        raise SergeantError(f"Cannot read the patch {error.filename}: {error.strerror}") from None


def by_the_rules(
    job: Job, local: Snapshot, change: "Change | None", progress: Callable[[int, int], None]
) -> Reviewed:
    paths = job.paths or (job.scope.within if job.scope else None) or None
    request = Request(
        mission=job.name,
        paths=paths,
        officers=job.officers,
        cached=job.cached,
        personal=not job.mission.gate,
    )
    if change is None:
        reviewed = review(local, request, progress=progress)
    else:
        from sergeant_lsp.review.change.report import review_change
        from sergeant_lsp.review.change.strengths import strengths

        reviewed = review_change(change, request, progress=progress)
        reviewed.report.strengths += strengths(reviewed.report, change.files)
    if job.paths and job.lines:
        _keep_selection(reviewed.report, job.paths[0], job.lines)
    return reviewed


def _keep_selection(report: Report, path: str, lines: range) -> None:
    selected = [
        finding
        for finding in report.findings
        if any(
            at.path == path and at.line < lines.stop and at.end_line >= lines.start
            for at in (finding, *finding.calls)
        )
    ]
    outside = len(report.findings) - len(selected)
    reason = f"outside lines {lines.start} to {lines.stop - 1}, with {outside} of its findings"
    report.skipped = [*report.skipped, Gap(path, reason)]
    report.findings = selected


def keep_rules(report: Report, rules: tuple[str, ...]) -> None:
    report.findings = [it for it in report.findings if it.rule in rules or it.origin == "external"]
    report.fixed = [finding for finding in report.fixed if finding.rule in rules]
    for entry in report.manifest:
        if entry.rule not in rules and entry.status == "ran":
            entry.status, entry.reason = "skipped", "the mission does not have it"
