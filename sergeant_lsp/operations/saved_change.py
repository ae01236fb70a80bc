"""Reads the two sides of the saved change, from git or the edit log, when an event calls for it."""

import threading
from collections.abc import Callable, Collection
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from sergeant_lsp.core.errors import SergeantError, describe
from sergeant_lsp.core.text import Text
from sergeant_lsp.missions.processes import cause_of
from sergeant_lsp.operations.watching import Watch
from sergeant_lsp.rules.security.secrets.scan import scan
from sergeant_lsp.workspace.roots import is_repository
from sergeant_lsp.workspace.snapshot import Snapshot

if TYPE_CHECKING:
    from sergeant_lsp.missions.comparing import SavedSides
    from sergeant_lsp.workspace.edit_log import EditLog

MAX_READING_SECONDS = 15
"""For so long the last verdict stands while git is asked. A later answer is still taken."""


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
        self._overdue: Reading | None = None
        """What stands in for a reading that is taking too long."""
        self._watches: list[Watch] = []
        self._watched_place: int | None = None
        self._closed = False
        self._reader = ThreadPoolExecutor(1, "change")

    @property
    def reading(self) -> Reading | None:
        """None while an event has yet to be taken in."""
        with self._lock:
            return self._reading if self._answered == self._asked else self._overdue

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
                self._overdue = self._overdue and self._overdue._replace(listing=self._listing)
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
        alarm = threading.Timer(MAX_READING_SECONDS, self._stop_waiting, [asked, listing])
        alarm.daemon = True
        alarm.start()
        try:
            self._watch()
            reading = self._sides(listing)
        except SergeantError as error:
            reading = Reading(listing, problem=str(error))
        except OSError as error:
            reading = Reading(listing, problem=cause_of(error))
        except Exception as crash:
            reading = Reading(listing, problem=f"Reading the change failed: {describe(crash)}.")
        alarm.cancel()
        with self._lock:
            self._reading, self._answered, self._overdue = reading, asked, None
        self._on_reading()

    def _stop_waiting(self, asked: int, listing: Snapshot) -> None:
        source = "Git" if is_repository(self._root) else "The edit log"
        with self._lock:
            if self._answered < asked:
                problem = f"{source} has not answered in {MAX_READING_SECONDS} seconds."
                self._overdue = Reading(self._listing or listing, problem=problem)
        self._on_reading()

    def _sides(self, listing: Snapshot) -> Reading:
        from sergeant_lsp.missions.comparing import SavedSides
        from sergeant_lsp.workspace.changes.from_folder import edited_sides
        from sergeant_lsp.workspace.changes.from_git import branch_sides
        from sergeant_lsp.workspace.changes.sides import WorkingTree
        from sergeant_lsp.workspace.git.bases import default_base
        from sergeant_lsp.workspace.git.repository import open_repository

        if not self._root.is_dir():
            return Reading(listing, problem=f"The workspace {self._root} was deleted or moved.")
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
        # Another clone may have been moved into this one's place.
        place = in_git and (self._root / ".git").lstat().st_ino
        if place == self._watched_place and self._watches:
            return
        self._stop_watching()
        try:
            watched = watched_paths(self._root)
        except SergeantError:
            # Whatever mends the repository is likely to write here.
            self._watches = [Watch({self._root / ".git"}, False, lambda _: self._on_event())]
            self._watched_place = None
            raise
        files = watched.files if in_git else (self._edit_log().file,)
        if not in_git:
            with suppress(OSError):
                files[0].parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        names, folders = {file.name for file in files}, {file.parent for file in files}

        def among_files(changed: Collection[Path]) -> None:
            # A folder that was deleted and made again has lost its watch.
            if is_lost := not folders.isdisjoint(changed):
                self._watched_place = None
            if is_lost or any(path.name in names for path in changed):
                self._on_event()

        self._watches = [
            Watch(folders, False, among_files),
            Watch(set(watched.folders), True, lambda _: self._on_event()),
        ]
        self._watched_place = place

    def _stop_watching(self) -> None:
        while self._watches:
            self._watches.pop().stop()


def _masked(path: str, text: Text) -> Text:
    return scan(path, text).masked
