"""Keeps the comparison of a root's change up to date. It belongs to the session's thread."""

import threading
import time
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from sergeant_lsp.core import limits
from sergeant_lsp.core.change import Source
from sergeant_lsp.core.errors import Checkpoint, SergeantError, describe
from sergeant_lsp.core.findings import Finding
from sergeant_lsp.core.text import Text
from sergeant_lsp.missions.runner import Run
from sergeant_lsp.missions.scope import UNTITLED
from sergeant_lsp.operations.carrying import paths_of
from sergeant_lsp.operations.documents import Document
from sergeant_lsp.operations.saved_change import Reading, SavedChange
from sergeant_lsp.operations.stale import StaleBuffers, same_lines, saved_text
from sergeant_lsp.review.reviewer import Reviewer
from sergeant_lsp.workspace.roots import is_repository
from sergeant_lsp.workspace.snapshot import Snapshot

if TYPE_CHECKING:
    from sergeant_lsp.missions.comparing import Comparer
    from sergeant_lsp.review.change.comparison import Compared

# How long typing must pause before a comparison. Neither changes what one finds.
_PAUSE_SECONDS = 0.3
_PAUSE_APART_SECONDS = 1.5


class LiveChange:
    def __init__(
        self,
        root: Path,
        warn: Callable[[str], None],
        post: Callable[[Callable[[], None]], None],
        relist: Callable[[], None],
    ) -> None:
        """`relist` is called when files may have changed without the listing's knowledge."""
        self._relist = relist
        self.saved = SavedChange(
            root, lambda: post(self._start_again), lambda: post(lambda: None), self._warn_later
        )
        self.compared: Compared | None = None
        """The latest comparison. It may be behind the text."""
        self.problem: str | None = None
        """Why there can be none."""
        self.apart: Run[Compared] | None = None
        self.stale = StaleBuffers(root)
        self._left_behind: set[str] = set()
        self._root, self._warn, self._post = root, warn, post
        self._started = time.time()
        self._explained: set[str] = set()
        self._originals: dict[str, Text | None] = {}
        self._comparer: Comparer | None = None
        self._reading: Reading | None = None
        """What the latest comparison rests on; None once the text has moved on."""
        self._arrived: Compared | SergeantError | None = None

    def note_opening(self, document: Document) -> None:
        """In a plain folder, the file as it is now is what its first edit will record."""
        path = document.place.path
        self.stale.among({path: document.text})
        if document.file and not is_repository(self._root):
            self._originals[path] = saved_text(self._root / path)

    def note_text(self, document: Document) -> None:
        path = document.place.path
        if path in self._originals and not same_lines(self._originals[path], document.text):
            self.saved.record(path, self._originals.pop(path))

    def note_closing(self, path: str) -> None:
        self._originals.pop(path, None)
        self.stale.forget(path)

    def outdate(self) -> None:
        self._reading = self._arrived = None
        if self.apart:
            # Ending a process takes longer than a keystroke may.
            threading.Thread(target=self.apart.cancel, daemon=True).start()
            self.apart = None

    def forget(self) -> None:
        """What was read of either side cannot be trusted."""
        self._comparer = None
        self.saved.forget()

    def pause(self, listing: Snapshot) -> float | None:
        """How long after the last keystroke to call `advance`; None if it has nothing to do."""
        reading = self.saved.reading
        if self._arrived:
            return 0
        if reading is None or reading is self._reading or reading.listing is not listing:
            return None
        return _PAUSE_APART_SECONDS if _is_large(reading) or self._left_behind else _PAUSE_SECONDS

    def advance(self, reviewer: Reviewer, checkpoint: Checkpoint) -> bool:
        """Given a settled Reviewer. Says whether `compared` or `problem` is new."""
        reading, arrived = self.saved.reading, self._arrived
        if reading is not self._reading:
            self.outdate()
            arrived = self._compare(reading, reviewer, checkpoint) if reading else None
            self._reading = reading
        self._arrived = None
        if isinstance(arrived, SergeantError):
            self.give_up(str(arrived))
        elif arrived:
            self.compared, self.problem = arrived, None
        return arrived is not None

    def give_up(self, problem: str) -> None:
        self.compared, self.problem = None, problem
        self._explain(f"{problem.rstrip('.')}. Without the change, every finding shows as new.")

    @property
    def introduced(self) -> list[Finding]:
        """A buffer with no file is no part of the change."""
        findings = self.compared.outcome.findings if self.compared else ()
        return [it for it in findings if not any(p.startswith(UNTITLED) for p in paths_of(it))]

    @property
    def source(self) -> Source | None:
        """What is being compared, once that is known."""
        reading = self.saved.reading or self._reading
        return reading.saved.sides.source if reading and reading.saved else None

    def added_lines(self, now: Snapshot, path: str) -> Collection[int] | None:
        """Just after a comparison. None if the file is no part of the change."""
        from sergeant_lsp.workspace.changes.diffing import replacements

        assert self._reading
        assert self._reading.saved
        sides = self._reading.saved.sides
        if path not in now.versions:
            return () if path in sides.before and path not in sides.after else None
        earlier = sides.before.get(path)
        if path.startswith(UNTITLED) or (earlier is None and path in sides.before):
            return None
        with suppress(OSError):
            old = earlier.text.data.splitlines() if earlier else []
            edits = replacements(old, now.text(path).data.splitlines())
            if edits or earlier is None:
                return {at + 1 for edit in edits for at in range(edit.new_start, edit.new_end)}
        return None

    def worth_showing(self, findings: Iterable[Finding], now: Snapshot) -> list[Finding]:
        """Merely opening a folder that has no history must not list all that is in it."""
        root, reading = self._root, self._reading
        present = [it for it in findings if it.path in now.versions or (root / it.path).is_file()]
        present = [it for it in present if it.path not in self._left_behind]
        if not (reading and reading.saved and reading.presumed_new):
            return present
        recorded = reading.saved.sides.before

        def is_touched(path: str) -> bool:
            with suppress(OSError):
                status = (root / path).stat()
                return path in recorded or max(status.st_mtime, status.st_ctime) > self._started
            return True

        return [
            it for it in present if it.path in now.buffers or any(map(is_touched, paths_of(it)))
        ]

    @property
    def is_small(self) -> bool:
        return not self._comparer or self._comparer.is_resting

    def show_all(self) -> None:
        """The user has asked for the change, however much that is."""
        self._started = 0

    def rest(self) -> None:
        if self._comparer:
            self._comparer.rest()

    def close(self) -> None:
        self.outdate()
        self.saved.close()

    def _compare(
        self, reading: Reading, reviewer: Reviewer, checkpoint: Checkpoint
    ) -> "Compared | SergeantError | None":
        if reading.saved is None:
            return SergeantError(reading.problem)
        from sergeant_lsp.missions.comparing import Comparer, Outdated, compare_apart

        now = reviewer.snapshot
        stale = self._left_behind = self.stale.among(now.buffers)
        buffers = {path: text for path, text in now.buffers.items() if path not in stale}
        try:
            reading.saved.hold(list(buffers))
            # The editor's Reviewer has to stay on the text of stale buffers.
            if not _is_large(reading) and not stale:
                change = reading.saved.under(buffers, checkpoint)
                # The editor's Reviewer has no file that is ignored, even one that git tracks.
                changed = (file.new_path for file in change.files)
                if all(it in now.versions or it not in change.after.versions for it in changed):
                    self._comparer = self._comparer or Comparer()
                    return self._comparer.compare(reviewer, change, checkpoint)
        except Outdated:
            self._start_again()
            return None
        except SergeantError as error:
            return error
        except Exception as crash:
            self._comparer = None
            return SergeantError(f"The comparison crashed with {describe(crash)}.")

        def arrive(ending: "Compared | SergeantError | None") -> None:
            if self.apart is run:
                self.apart, self._arrived = None, ending

        run = self.apart = Run(
            partial(compare_apart, reading.saved, buffers),
            lambda ending: self._post(lambda: arrive(ending)),
        )
        return None

    def _start_again(self) -> None:
        self.saved.forget()
        self._relist()

    def _warn_later(self, message: str) -> None:
        self._post(lambda: self._explain(message))

    def _explain(self, message: str) -> None:
        if message not in self._explained:
            self._explained.add(message)
            self._warn(message)


def _is_large(reading: Reading) -> bool:
    return bool(reading.saved and reading.saved.size > limits.MAX_COMPARED_IN_PROCESS)
