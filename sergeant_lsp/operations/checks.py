"""Which files of a root have been reviewed as they now stand, and which are being typed in."""

import time
from collections.abc import Callable
from itertools import count

from sergeant_lsp.core import limits
from sergeant_lsp.core.errors import Checkpoint
from sergeant_lsp.core.findings import Finding
from sergeant_lsp.operations.carrying import paths_of, touches
from sergeant_lsp.review.reviewer import Reviewer

HALF_TYPED_SECONDS = 2.0
"""How long code with a syntax error keeps its last findings."""


class _TooFar(BaseException):
    """Like a cancellation, it loses no finished answer."""


class Checks:
    def __init__(self, crashed: Callable[[Exception], None]) -> None:
        self._crashed = crashed
        self.done: set[str] = set()
        """The files that have been reviewed since anything last changed."""
        self.failed: set[str] = set()
        self.typed_at: dict[str, float] = {}
        """By the monotonic clock, for the files that were typed in lately."""
        self.is_half_typed = False
        self.in_use: set[str] = set()
        """The files whose answers the last review for the editor asked for."""

    @property
    def last_typed(self) -> float:
        return max(self.typed_at.values(), default=0)

    def check(self, reviewer: Reviewer, path: str, checkpoint: Checkpoint) -> None:
        try:
            reviewer.review_file(path, checkpoint)
            self.failed.discard(path)
        except Exception as error:
            self.failed.add(path)
            self._crashed(error)
        self.done.add(path)

    def check_or_sketch(self, reviewer: Reviewer, path: str, checkpoint: Checkpoint) -> bool:
        """False if the file's calls lead so far that it has only provisional findings for now."""
        outline = reviewer.sources.outline(path)
        steps = count(-len(outline.module.units) if outline else 0)

        def impatient() -> None:
            checkpoint()
            if next(steps) > limits.MAX_FUNCTIONS_BEFORE_ANSWER:
                raise _TooFar

        try:
            self.check(reviewer, path, impatient)
        except _TooFar:
            reviewer.sketch_file(path, checkpoint)
            return False
        self.in_use = reviewer.program.memo.paths_in_use()
        return True

    def doubts(self, reviewer: Reviewer) -> Callable[[Finding], bool]:
        """Tells whether a finding that the review no longer gives may still be true."""
        recently = time.monotonic() - HALF_TYPED_SECONDS
        self.typed_at = {path: at for path, at in self.typed_at.items() if at > recently}
        typed = self.typed_at.keys() & reviewer.snapshot.buffers.keys()
        self.is_half_typed = any(map(reviewer.unparsed, typed))

        def in_doubt(finding: Finding) -> bool:
            paths = paths_of(finding)
            half_typed = (span for path in paths & typed for span in reviewer.unparsed(path))
            return not paths <= self.done or touches(finding, half_typed)

        return in_doubt
