"""What a review finds before the change. It is worked out once for each content of that side."""

from msgspec import Struct
from msgspec.structs import replace

from sergeant_lsp.core import limits
from sergeant_lsp.review.cache import Knowledge
from sergeant_lsp.review.file_review import FileReview
from sergeant_lsp.review.reviewer import Reviewer
from sergeant_lsp.workspace.snapshot import Snapshot, content_version


class Settled(Struct, array_like=True):
    """A finished review of every file, without the workings."""

    settings: str
    versions: dict[str, str]
    reviews: dict[str, FileReview]

    @classmethod
    def of(cls, known: Knowledge | None) -> "Settled | None":
        if known is None or known.pending or known.touched:
            return None
        return cls(known.settings, dict(known.versions), dict(known.reviews))

    def describes(self, snapshot: Snapshot, settings: str) -> bool:
        """The disk and git give one content different versions, so digests have the last word."""
        versions, now = self.versions, snapshot.versions
        if settings != self.settings or versions.keys() != now.keys():
            return False
        differing = (path for path, version in versions.items() if version != now[path])
        return all(is_of(self.reviews[path], snapshot, path) for path in differing)


def is_of(review: FileReview, snapshot: Snapshot, path: str) -> bool:
    """Whether a review read the content that this file has."""
    try:
        return review.digest == content_version(snapshot.text(path).data)
    except OSError:
        return False


class Earlier:
    """Keep one for as long as a project is open, and pass it to every comparison."""

    def __init__(self, *known: Settled | None, kept_bytes: int = limits.MAX_PARSED_BYTES_LIVE):
        """`known` are reviews of any states, one of which may be the side that is wanted."""
        self._known = [settled for settled in known if settled]
        self._kept_bytes = kept_bytes
        self._reviewer: Reviewer | None = None
        self.settled: Settled | None = None

    def recall(self, before: Snapshot, settings: str) -> Settled | None:
        self._known = [it for it in self._known if it.describes(before, settings)][:1]
        self.settled = next(iter(self._known), None)
        if self.settled:
            self.settled.versions = dict(before.versions)
        return self.settled

    def remember(self, settled: Settled) -> Settled:
        self.settled, self._known = settled, [settled]
        return settled

    def reviewer(self, before: Snapshot, after: Reviewer) -> Reviewer:
        """It starts as a copy of the other side's, so only what the change touched is new to it."""
        if self._reviewer and self._reviewer.standard == after.standard:
            self._reviewer.move_to(before)
        else:
            known = _copy(after.knowledge())
            self._reviewer = Reviewer(
                before, asked=after.asked, knowledge=known, kept_bytes=self._kept_bytes
            )
        return self._reviewer


def _copy(known: Knowledge) -> Knowledge:
    return replace(
        known,
        versions=dict(known.versions),
        reviews=dict(known.reviews),
        pending=set(known.pending),
        touched=set(known.touched),
        consulted={path: set(others) for path, others in known.consulted.items()},
        tables={path: list(layers) for path, layers in known.tables.items()},
    )
