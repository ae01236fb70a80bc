"""Reviews files and folders as they are on disk, and accepts what is found in them."""

from collections.abc import Callable, Sequence
from pathlib import Path

from sergeant_lsp.core.baseline import BASELINE_FILE, Accepted, baseline_text
from sergeant_lsp.core.errors import SergeantError, keep_going
from sergeant_lsp.core.findings import Officer
from sergeant_lsp.core.report import Report
from sergeant_lsp.reports.frames import ReadText
from sergeant_lsp.review.baseline import read_baseline
from sergeant_lsp.review.outcome import collect, is_within
from sergeant_lsp.review.pipeline import Request, batch_reviewer, review
from sergeant_lsp.review.secrecy import quoting
from sergeant_lsp.review.workers import settle
from sergeant_lsp.workspace.listing import list_files
from sergeant_lsp.workspace.roots import resolve_paths
from sergeant_lsp.workspace.snapshot import Snapshot


def review_paths(
    paths: Sequence[Path],
    *,
    officers: tuple[Officer, ...] | None = None,
    cached: bool = True,
) -> tuple[Report, ReadText]:
    """The report on these paths, or on the current folder, and the text to quote beside it."""
    return review_listed(list_files(*resolve_paths(paths)), officers, cached)


def review_listed(
    snapshot: Snapshot,
    officers: tuple[Officer, ...] | None,
    cached: bool,
    progress: Callable[[int, int], None] | None = None,
) -> tuple[Report, ReadText]:
    """As `review_paths`, for the paths that a listing names."""
    named = snapshot.named
    request = Request(paths=None if "." in named else named, officers=officers, cached=cached)
    reviewed = review(snapshot, request, progress=progress)
    return reviewed.report, quoting(snapshot, reviewed.reviewer.candidates())


def accept_findings(
    paths: Sequence[Path], progress: Callable[[int, int], None] | None = None
) -> tuple[Path, int]:
    """Rewrites the baseline for these paths. Returns its file, and how many entries that has."""
    root, named = resolve_paths(paths)
    snapshot, wanted = list_files(root, named), None if "." in named else named
    file = root / BASELINE_FILE
    try:
        entries = [it for it in read_baseline(snapshot) if not is_within(it.path, wanted)]
    except SergeantError as error:
        raise SergeantError(f"{BASELINE_FILE}: {error}") from None
    with batch_reviewer(snapshot, cached=True) as reviewer:
        settle(reviewer, keep_going, progress)
    outcome = collect(reviewer.reviews, reviewer.settings, wanted, None)
    for gap in (*outcome.failures, *snapshot.failures):
        if is_within(gap.path, wanted):
            raise SergeantError(f"nothing was accepted: {gap.path}: {gap.reason}")
    findings = (it for it in (*outcome.findings, *outcome.minor) if is_within(it.path, wanted))
    entries += map(Accepted.of, findings)
    if file.is_symlink():
        raise SergeantError(f"{BASELINE_FILE} is a link, and Sergeant writes only in the project")
    file.write_bytes(baseline_text(entries).encode())
    return file, len(entries)
