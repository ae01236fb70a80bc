"""Reviews files and folders as they are on disk."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from sergeant_lsp.core.findings import Officer
from sergeant_lsp.core.report import Report
from sergeant_lsp.reports.frames import ReadText
from sergeant_lsp.review.pipeline import Request, review
from sergeant_lsp.review.sources import masked_text
from sergeant_lsp.workspace.listing import list_files
from sergeant_lsp.workspace.roots import resolve_paths


def review_paths(
    paths: Sequence[Path],
    *,
    officers: tuple[Officer, ...] | None = None,
    cached: bool = True,
    progress: Callable[[int, int], None] | None = None,
) -> tuple[Report, ReadText]:
    """The report on these paths, or on the current folder, and the text to quote beside it."""
    root, named = resolve_paths(paths)
    snapshot = list_files(root, named)
    request = Request(paths=None if "." in named else named, officers=officers, cached=cached)
    return review(snapshot, request, progress=progress), partial(masked_text, snapshot)
