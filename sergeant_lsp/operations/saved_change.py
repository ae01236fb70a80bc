"""Reads the two sides of the saved change, from git or the edit log, when an event calls for it."""

import threading
from collections.abc import Callable, Collection
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from sergeant_lsp.core.errors import SergeantError, describe
from sergeant_lsp.core.text import Text
from sergeant_lsp.operations.watching import Watch
from sergeant_lsp.rules.security.secrets.scan import scan
from sergeant_lsp.workspace.roots import is_repository
from sergeant_lsp.workspace.snapshot import Snapshot

if TYPE_CHECKING:
    from sergeant_lsp.missions.comparing import SavedSides
    from sergeant_lsp.workspace.edit_log import EditLog


class Reading(NamedTuple):
    listing: Snapshot
    saved: "SavedSides | None" = None
    problem: str | None = None
    """Why there are no sides."""
    presumed_new: bool = False
    """Whether a file counts as added merely because nothing is known of its past."""


class SavedChange:
    """Any thread may call it. It works, imports and calls back on a thread of its own."""

    def __init__(
        self,
        root: Path,
        on_event: Callable[[], None],
        on_reading: Callable[[], None],
        warn: Callable[[str], None],
    ) -> None:
        """After `on_event`, nothing is read until `follow` is given the listing again."""
        self._root, self._on_event, self._on_reading, self._warn = root, on_event, on_reading, warn
        self._lock = threading.Lock()
        self._listing: Snapshot | None = None
        self._asked = self._answered = 0
        self._reading: Reading | None = None
        self._watches: list[Watch] = []
        self._watches_git: bool | None = None
        self._closed = False
        self._reader = ThreadPoolExecutor(1, "change")

    @property
    def reading(self) -> Reading | None:
        """None while an event has yet to be taken in."""
        with self._lock:
            return self._reading if self._answered == self._asked else None

    def follow(self, listing: Snapshot) -> None:
        if listing is not self._listing:
            self._listing = listing
            self.refresh()

    def forget(self) -> None:
        with self._lock:
            self._listing = None
            self._asked += 1

    def refresh(self) -> None:
        """Calls that come while git is running share one later run."""
        with self._lock:
            if self._listing and not self._closed:
                self._asked += 1
                self._reader.submit(self._read)

    def record(self, path: str, original: Text | None) -> None:
        """Notes a file's content before its first edit; None if there was no such file."""

        def record() -> None:
            try:
                if original is None:
                    self._edit_log().record_creation(path)
                else:
                    self._edit_log().record(path, _masked(path, original), original)
            except SergeantError as error:
                self._warn(str(error))

        self._reader.submit(record)
        self.refresh()

    def mark_reviewed(self, present: Snapshot) -> Future[int]:
        marked = self._reader.submit(lambda: self._edit_log().mark_reviewed(present, _masked))
        self.refresh()
        return marked

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._reader.submit(self._stop_watching)
            self._reader.shutdown(wait=False)

    def _edit_log(self) -> "EditLog":
        from sergeant_lsp.workspace.edit_log import EditLog

        return EditLog(self._root)

    def _read(self) -> None:
        with self._lock:
            asked, listing = self._asked, self._listing
            if listing is None or asked == self._answered:
                return
        try:
            self._watch()
            reading = self._sides(listing)
        except SergeantError as error:
            reading = Reading(listing, problem=str(error))
        except Exception as crash:
            reading = Reading(listing, problem=f"Reading the change failed: {describe(crash)}.")
        with self._lock:
            self._reading, self._answered = reading, asked
        self._on_reading()

    def _sides(self, listing: Snapshot) -> Reading:
        from sergeant_lsp.missions.comparing import SavedSides
        from sergeant_lsp.workspace.changes.from_folder import edited_sides
        from sergeant_lsp.workspace.changes.from_git import branch_sides
        from sergeant_lsp.workspace.changes.sides import WorkingTree
        from sergeant_lsp.workspace.git.bases import default_base
        from sergeant_lsp.workspace.git.repository import open_repository

        working = WorkingTree(listing)
        if not (repository := open_repository(self._root)):
            saved = SavedSides(listing, edited_sides(working))
            return Reading(listing, saved, presumed_new=not self._edit_log().is_marked())
        base = default_base(repository)
        saved = SavedSides(listing, branch_sides(repository, working, base, staged=False))
        if base.blind and not saved.size:
            return Reading(listing, problem="This shallow clone lacks the default branch.")
        return Reading(listing, saved)

    def _watch(self) -> None:
        """No editor reports these: they are hidden, or outside the workspace."""
        from sergeant_lsp.workspace.git.repository import watched_paths

        in_git = is_repository(self._root)
        if in_git == self._watches_git and self._watches:
            return
        self._stop_watching()
        try:
            watched = watched_paths(self._root)
        except SergeantError:
            # Whatever mends the repository is likely to write here.
            self._watches = [Watch({self._root / ".git"}, False, lambda _: self._on_event())]
            self._watches_git = None
            raise
        files = watched.files if in_git else (self._edit_log().file,)
        if not in_git:
            with suppress(OSError):
                files[0].parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        names = {file.name for file in files}

        def among_files(changed: Collection[Path]) -> None:
            if any(path.name in names for path in changed):
                self._on_event()

        self._watches = [
            Watch({file.parent for file in files}, False, among_files),
            Watch(set(watched.folders), True, lambda _: self._on_event()),
        ]
        self._watches_git = in_git

    def _stop_watching(self) -> None:
        while self._watches:
            self._watches.pop().stop()


def _masked(path: str, text: Text) -> Text:
    return scan(path, text).masked
