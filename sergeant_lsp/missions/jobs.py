"""A review as a worker process receives it, performs it and answers."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.findings import Finding, Officer
from sergeant_lsp.core.report import Gap, Report
from sergeant_lsp.core.text import Text
from sergeant_lsp.missions.scope import UNTITLED, stands_in, uncrawled, why_left_out
from sergeant_lsp.review.pipeline import Request, review
from sergeant_lsp.review.secrecy import quoting
from sergeant_lsp.review.verdict import verdict
from sergeant_lsp.workspace.listing import list_files
from sergeant_lsp.workspace.snapshot import Snapshot, content_version


@dataclass(frozen=True)
class ChangeScope:
    """With nothing set, the change that the live review follows too."""

    staged: bool = False
    base: str | None = None
    pr: str | None = None
    diff: bytes | Path | None = None


@dataclass(frozen=True)
class Job:
    root: Path
    mission: str = "repository"
    paths: tuple[str, ...] | None = None
    lines: range | None = None
    officers: tuple[Officer, ...] | None = None
    buffers: Mapping[str, Text] = field(default_factory=dict)
    scope: ChangeScope | None = None
    """None to review files as they stand."""

    @property
    def is_live_change(self) -> bool:
        return self.scope == ChangeScope() and not self.paths and not self.officers


@dataclass(frozen=True)
class Progress:
    done: int
    total: int

    @property
    def percent(self) -> int:
        return min(100, 100 * self.done // max(self.total, 1))


@dataclass(frozen=True)
class Result:
    report: Report
    sources: dict[str, Text | None]
    """The masked text of each file that a finding names, as it was reviewed."""
    placed: list[Finding]
    """The findings that can be shown, as their files hold the text that was reviewed."""
    is_local: bool = True
    """Whether every changed file does."""
    digests: dict[str, str | None] = field(default_factory=dict)
    """For a change, the local text of each file that it or a finding names; None if missing."""


def lines_digest(text: Text) -> str:
    """An editor or a checkout may change line ends, which moves no finding."""
    return content_version(b"\n".join(text.data.splitlines()))


def perform(job: Job, on_progress: Callable[[Progress], None]) -> Result:
    told = -1

    def progress(done: int, total: int) -> None:
        nonlocal told
        if (step := Progress(done, total)).percent > told:
            told = step.percent
            on_progress(step)

    snapshot = _snapshot(job)
    request = Request(mission=job.mission, paths=job.paths, officers=job.officers)
    if job.scope:
        return _review_change(job, job.scope, snapshot, request, progress)
    report = review(snapshot, request, progress=progress).report
    if job.paths and job.lines:
        _keep_selection(report, job.paths[0], job.lines)
    return Result(report, _sources(report, snapshot), report.findings)


def _review_change(
    job: Job,
    scope: ChangeScope,
    local: Snapshot,
    request: Request,
    progress: Callable[[int, int], None],
) -> Result:
    # Imported here because the server itself loads this module, and seldom needs these.
    from sergeant_lsp.review.change.report import review_change
    from sergeant_lsp.workspace.changes.scope import Scope, resolve_change

    try:
        patch = scope.diff.read_bytes() if isinstance(scope.diff, Path) else scope.diff
    except OSError as error:
        raise SergeantError(f"Cannot read the patch {error.filename}: {error.strerror}") from None
    wanted = Scope(scope.staged, scope.base, job.paths or (), patch, scope.pr)
    change = resolve_change(job.root, wanted, local)
    report = review_change(change, request, progress=progress).report
    sources = _sources(report, change.after)
    digests = {path: _digest(local, path) for path in {*sources, *(it.path for it in change.files)}}
    foreign = {path for path, digest in digests.items() if digest != _digest(change.after, path)}
    placed = [
        msgspec.structs.replace(
            finding,
            trace=tuple(step for step in finding.trace if step.path not in foreign),
            calls=tuple(call for call in finding.calls if call.path not in foreign),
        )
        for finding in report.findings
        if digests[finding.path] and finding.path not in foreign
    ]
    return Result(report, sources, placed, not foreign, digests)


def _digest(snapshot: Snapshot, path: str) -> str | None:
    """A pull request can name any path, so only listed files are read."""
    with suppress(OSError):
        return lines_digest(snapshot.text(path)) if path in snapshot.versions else None
    return None


def _sources(report: Report, reviewed: Snapshot) -> dict[str, Text | None]:
    named = {at.path for it in report.findings for at in (it, *it.trace, *it.calls)}
    read = quoting(reviewed, report.findings)
    return {path: read(path) for path in named}


def _snapshot(job: Job) -> Snapshot:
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
    report.verdict = verdict(selected, report.complete)
    for entry in report.manifest:
        entry.findings = sum(finding.rule == entry.rule for finding in selected)
