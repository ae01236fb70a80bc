"""A change, ready to review."""

from dataclasses import dataclass

from sergeant_lsp.core.change import ChangedFile, ReviewComment, Source
from sergeant_lsp.core.report import Gap
from sergeant_lsp.workspace.snapshot import Snapshot


@dataclass(frozen=True)
class Change:
    source: Source
    before: Snapshot
    after: Snapshot
    """Both are whole projects. Their `skipped` and `failures` name only what the change touches."""
    standard: Snapshot
    """Whose settings, baseline and dismissals apply: a pull request's base, or else `after`."""
    files: tuple[ChangedFile, ...]
    limits: tuple[Gap, ...] = ()
    """To name beside the verdict. They leave the review complete."""
    fragments: frozenset[str] = frozenset()
    """Files of which only a patch's hunks are known. Their other lines are blank."""
    newly_excluded: tuple[Gap, ...] = ()
    """Files that the change ignores, excludes, or marks as generated or vendored."""
    reviewed_anyway: frozenset[str] = frozenset()
    """Files that a pull request made look generated or minified, which must not hide them."""
    comments: tuple[ReviewComment, ...] = ()
