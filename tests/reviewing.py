"""Reviewing projects that exist only in memory."""

from pathlib import Path

from sergeant_lsp.core.change import Source
from sergeant_lsp.core.errors import keep_going
from sergeant_lsp.core.findings import OFFICERS
from sergeant_lsp.core.text import Text
from sergeant_lsp.review.change.comparison import compare
from sergeant_lsp.review.change.earlier import Earlier
from sergeant_lsp.review.pipeline import Request, review
from sergeant_lsp.review.reviewer import Reviewer
from sergeant_lsp.review.workers import settle
from sergeant_lsp.workspace.changes.assembly import assemble
from sergeant_lsp.workspace.changes.sides import Content, Sides, WorkingTree
from sergeant_lsp.workspace.snapshot import Disk, Snapshot

ROOT = Path(Path.cwd().anchor) / "no-such-project"
# Quality and polish remark on nearly any small example, so only their own cases ask for them.
USUAL_OFFICERS = [officer for officer in OFFICERS if officer not in ("quality", "polish")]


def snapshot_of(files):
    buffers = {path: Text.of(text) for path, text in files.items()}
    return Snapshot(ROOT, Disk(ROOT), {}).overlaid(buffers)


def reviewer_of(files, officers=None):
    reviewer = Reviewer(snapshot_of(files), asked=officers, cached=False)
    settle(reviewer, keep_going)
    return reviewer


def findings_of(files, officers=USUAL_OFFICERS):
    outcome = reviewer_of(files, officers).outcome(officers=officers)
    assert not outcome.failures
    return outcome.findings


def report_of(files, officers=None):
    return review(snapshot_of(files), Request(officers=officers)).report


def with_all_fixes(reviewer):
    """Each file's text once no fix is left to apply."""
    while fix := next(
        (x for f in reviewer.outcome(officers=reviewer.asked).findings for x in reviewer.fixes(f)),
        None,
    ):
        text = Text(fix.applied_to(reviewer.snapshot.text(fix.path).data))
        reviewer.move_to(reviewer.snapshot.overlaid({fix.path: text}))
        settle(reviewer, keep_going)
    return {path: str(text) for path, text in reviewer.snapshot.buffers.items()}


def change_of(before, after):
    """The change between two sets of files."""
    sides = (
        {path: Content(text.encode()) for path, text in sorted(files.items())}
        for files in (before, after)
    )
    working = WorkingTree(snapshot_of(after))
    return assemble(Sides(Source("branch", "main"), *sides), working, (), keep_going)


def compared(before, after, officers=None):
    change = change_of(before, after)
    result = compare(
        Reviewer(change.after, asked=officers, cached=False), change, Earlier(), officers
    )
    assert not result.outcome.failures
    return result
