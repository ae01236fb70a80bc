"""Comparing a change whose saved sides are known. Buffers are laid over them without git."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from sergeant_lsp.core import limits
from sergeant_lsp.core.errors import Checkpoint, SergeantError, keep_going
from sergeant_lsp.core.text import Text
from sergeant_lsp.missions.scope import UNTITLED
from sergeant_lsp.review.change.comparison import Compared, compare
from sergeant_lsp.review.change.earlier import Earlier, Settled
from sergeant_lsp.review.pipeline import batch_reviewer
from sergeant_lsp.review.reviewer import Reviewer
from sergeant_lsp.workspace.changes.assembly import assemble
from sergeant_lsp.workspace.changes.change import Change
from sergeant_lsp.workspace.changes.sides import Content, Sides, WorkingTree
from sergeant_lsp.workspace.listing import relisted
from sergeant_lsp.workspace.snapshot import Snapshot, content_version


class Outdated(Exception):
    """A file has been saved since the sides were read."""


@dataclass(frozen=True)
class SavedSides:
    listing: Snapshot
    sides: Sides

    @property
    def size(self) -> int:
        """About how many files differ."""
        before, after = self.sides.before, self.sides.after
        return len(before.keys() ^ after.keys()) + sum(map(bool, before.values()))

    def hold(self, paths: list[str]) -> None:
        """Keeps what the earlier side shares with the disk, as a buffer is about to cover it."""
        listing, before = self.listing, self.sides.before
        for path in paths:
            if path in listing.versions and path in before and before[path] is None:
                try:
                    saved = listing.store.read(path)
                except OSError:
                    raise Outdated from None
                version = listing.versions[path]
                if version != content_version(saved) and version != (
                    relisted(listing, [path]).versions.get(path)
                ):
                    raise Outdated
                before[path] = Content(saved)

    def under(self, edited: Mapping[str, Text], checkpoint: Checkpoint) -> Change:
        """The change that ends in the listing under these buffers."""
        buffers = {p: text for p, text in edited.items() if not p.startswith(UNTITLED)}
        self.hold(list(buffers))
        saved = self.sides
        sides = replace(
            saved,
            before=dict(saved.before),
            after=saved.after | dict.fromkeys(buffers),
            touched=saved.touched - buffers.keys(),
            limits=list(saved.limits),
            failures=list(saved.failures),
            newly_excluded=list(saved.newly_excluded),
        )
        return assemble(sides, WorkingTree(self.listing.overlaid(buffers)), (), checkpoint)


class Comparer:
    """Compares on an editor's own Reviewer, in this process, and keeps what the next one needs."""

    def __init__(self) -> None:
        self._earlier: Earlier | None = None
        self._settled: Settled | None = None

    def compare(self, reviewer: Reviewer, change: Change, checkpoint: Checkpoint) -> Compared:
        """`reviewer` is settled on the later side."""
        now, digest = reviewer.snapshot, reviewer.standard
        # Git may track a file that the listing ignores. Unchanged, it is left out of both sides.
        unlisted = change.after.versions.keys() - now.versions.keys()
        versions = {p: it for p, it in change.before.versions.items() if p not in unlisted}
        before = replace(change.before, versions=versions, standard=now)
        if self._earlier is None or not change.files:
            present = Settled(digest, dict(now.versions), dict(reviewer.reviews))
            self._earlier = Earlier(self._settled, present)
        if not self._earlier.recall(before, digest):
            # One file at a time, since `settle` would start processes at full priority.
            earlier = self._earlier.reviewer(before, reviewer)
            while pending := sorted(earlier.pending):
                for path in pending:
                    earlier.review_file(path, checkpoint)
        compared = compare(
            reviewer, replace(change, before=before), self._earlier, None, checkpoint
        )
        self._settled = self._earlier.settled
        # Starting again costs a small change less than a second Reviewer's memory is worth.
        if len(change.files) <= limits.MAX_COMPARED_AFRESH:
            self.rest()
        return compared

    @property
    def is_resting(self) -> bool:
        return self._earlier is None

    def rest(self) -> None:
        """Lets go of the earlier side's Reviewer, and keeps only what it found."""
        self._earlier = None


def compare_apart(saved: SavedSides, edited: Mapping[str, Text], _: object) -> Compared:
    """The work of a process of its own, for a change that is too large for the editor's."""
    try:
        change = saved.under(edited, keep_going)
    except Outdated:
        raise SergeantError("A file changed while it was being read.") from None
    with batch_reviewer(change.after, cached=True) as reviewer:
        return compare(reviewer, change, Earlier())
