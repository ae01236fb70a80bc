"""A review as a worker process receives it, performs it and answers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.findings import Officer
from sergeant_lsp.core.report import Gap, Report
from sergeant_lsp.core.text import Text
from sergeant_lsp.missions.scope import UNTITLED, stands_in, uncrawled, why_left_out
from sergeant_lsp.review.pipeline import Request, review
from sergeant_lsp.review.sources import masked_text
from sergeant_lsp.review.verdict import verdict
from sergeant_lsp.workspace.listing import list_files
from sergeant_lsp.workspace.snapshot import Snapshot


@dataclass(frozen=True)
class Job:
    root: Path
    mission: str = "repository"
    paths: tuple[str, ...] | None = None
    lines: range | None = None
    officers: tuple[Officer, ...] | None = None
    buffers: Mapping[str, Text] = field(default_factory=dict)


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


def perform(job: Job, on_progress: Callable[[Progress], None]) -> Result:
    told = -1

    def progress(done: int, total: int) -> None:
        nonlocal told
        if (step := Progress(done, total)).percent > told:
            told = step.percent
            on_progress(step)

    snapshot = _snapshot(job)
    request = Request(mission=job.mission, paths=job.paths, officers=job.officers)
    report = review(snapshot, request, progress=progress)
    if job.paths and job.lines:
        _keep_selection(report, job.paths[0], job.lines)
    named = {at.path for it in report.findings for at in (it, *it.trace, *it.calls)}
    return Result(report, {path: masked_text(snapshot, path) for path in named})


def _snapshot(job: Job) -> Snapshot:
    named = [path for path in job.paths or () if not path.startswith(UNTITLED)]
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
