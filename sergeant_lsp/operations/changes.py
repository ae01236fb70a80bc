"""Reviews a change, and marks a plain folder's state as reviewed."""

from collections.abc import Callable
from pathlib import Path

from sergeant_lsp.core.findings import Officer
from sergeant_lsp.core.report import Report
from sergeant_lsp.reports.frames import ReadText
from sergeant_lsp.review.change.report import review_change
from sergeant_lsp.review.pipeline import Request
from sergeant_lsp.review.secrecy import quoting
from sergeant_lsp.rules.security.secrets.scan import scan
from sergeant_lsp.workspace.changes.scope import Scope, resolve_change
from sergeant_lsp.workspace.edit_log import EditLog
from sergeant_lsp.workspace.listing import list_files


def review_scope(
    root: Path,
    scope: Scope,
    *,
    officers: tuple[Officer, ...] | None = None,
    cached: bool = True,
    progress: Callable[[int, int], None] | None = None,
) -> tuple[Report, ReadText]:
    """The report on the change that the scope names, and the text to quote beside it."""
    change = resolve_change(root, scope)
    mission = "pull-request" if scope.pr else "changes"
    request = Request(mission=mission, officers=officers, cached=cached)
    report = review_change(change, request, progress=progress).report
    return report, quoting(change.after, report.findings)


def mark_reviewed(root: Path) -> int:
    """Later changes are measured from the present state. Returns how many files that holds."""
    return EditLog(root).mark_reviewed(list_files(root), lambda path, text: scan(path, text).masked)
