"""Hears of changed files from the operating system, for editors that do not report them."""

import logging
import os
import sys
import threading
from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from sergeant_lsp.workspace.listing import why_unlisted
from sergeant_lsp.workspace.snapshot import Snapshot

# Linux needs a watch for each folder, and a recursive one would spend them all on node_modules.
_BY_FOLDER = sys.platform == "linux"
_GATHER_MILLISECONDS = 200

_log = logging.getLogger(__name__)


class Watch:
    """Watches folders, from when the constructor returns until `stop`."""

    def __init__(
        self, folders: set[Path], recursive: bool, on_change: Callable[[Collection[Path]], None]
    ) -> None:
        self._folders, self._recursive = folders, recursive
        self._stopped = False
        self._started = threading.Event()
        threading.Thread(target=self._watch, args=(on_change,), name="watch", daemon=True).start()
        self._started.wait()

    def stop(self) -> None:
        self._stopped = True

    def is_set(self) -> bool:
        """Makes this watchfiles' stop event, which it first consults once every watch is set."""
        self._started.set()
        return self._stopped

    def _watch(self, on_change: Callable[[Collection[Path]], None]) -> None:
        import watchfiles

        try:
            while self._folders and not self._stopped:
                try:
                    for changes in watchfiles.watch(
                        *self._folders,
                        watch_filter=None,
                        step=_GATHER_MILLISECONDS,
                        stop_event=self,
                        rust_timeout=0,
                        force_polling=False,
                        recursive=self._recursive,
                        ignore_permission_denied=True,
                    ):
                        on_change({Path(path) for _, path in changes})
                except FileNotFoundError:
                    remaining = set(filter(Path.is_dir, self._folders))
                    if remaining == self._folders:
                        raise
                    self._folders = remaining
        except (OSError, RuntimeError, ValueError) as error:
            _log.warning("Changes made outside the editor go unseen: %s", error)
        finally:
            self._started.set()


class TreeWatch(Watch):
    """Watches the folders of one listing; if its root has gone, the place it may return to."""

    def __init__(self, listing: Snapshot, on_change: Callable[[Collection[Path]], None]) -> None:
        root = self._root = listing.root
        self._nearest = _nearest(root)

        def on_return(changed: Collection[Path]) -> None:
            if any(root.is_relative_to(path) for path in changed):
                on_change([root])

        if self._nearest != root:
            super().__init__({self._nearest}, False, on_return)
        else:
            super().__init__(_folders(listing) if _BY_FOLDER else {root}, not _BY_FOLDER, on_change)

    def covers(self, listing: Snapshot) -> bool:
        """A folder that was made while the watches were being set has none, and sent no event."""
        if self._nearest != _nearest(self._root):
            return False
        return not _BY_FOLDER or _folders(listing) <= self._folders

    def outgrown_by(self, changed: Collection[Path], listing_differs: bool) -> bool:
        """Whether folders have come, gone, or ceased to be ignored."""
        if self._nearest != _nearest(self._root):
            return True
        return _BY_FOLDER and (
            listing_differs or any(path in self._folders or path.is_dir() for path in changed)
        )


def _nearest(folder: Path) -> Path:
    """The folder, or else the nearest above it that exists."""
    return next(filter(os.path.isdir, (folder, *folder.parents)), folder)


def _folders(listing: Snapshot) -> set[Path]:
    """Those that hold a listed file, or could."""
    root = listing.root
    listed = {path.rpartition("/")[0] for path in listing.versions}
    found = set()
    for folder, names, _ in os.walk(root):
        found.add(Path(folder))
        inside = ((Path(folder) / name).relative_to(root).as_posix() for name in names)
        names[:] = [
            path.rpartition("/")[2]
            for path in inside
            if path in listed or not why_unlisted(root, f"{path}/module.py")
        ]
    return found


class FolderWatch:
    """Watches folders that may not exist, each by way of the nearest above it that does.

    They share one watch, as each has a thread that must wake to see whether it was stopped.
    """

    def __init__(self) -> None:
        self._wanted: Mapping[Path, Callable[[], None]] = {}
        self._lock = threading.Lock()
        self._watch: Watch | None = None
        self._watched: set[Path] = set()

    def follow(self, wanted: Mapping[Path, Callable[[], None]]) -> None:
        """Each is also called whenever watching begins, since something may have been missed."""
        added, self._wanted = wanted.keys() - self._wanted.keys(), wanted
        if added:
            threading.Thread(target=self._hear, args=(added,), daemon=True).start()

    def _hear(self, changed: Collection[Path]) -> None:
        wanted = self._wanted
        on_the_way = {it for folder in wanted for it in (folder, *folder.parents)} & {*changed}
        with self._lock:
            # A folder that was deleted and made again has lost its watch.
            self._watched -= on_the_way
            while on_the_way and (nearest := {*map(_nearest, self._wanted)}) != self._watched:
                if self._watch:
                    self._watch.stop()
                self._watch, self._watched = Watch(set(nearest), False, self._hear), nearest
        touched = {path.parent for path in changed}
        for folder, on_change in wanted.items():
            if on_the_way or folder in touched:
                on_change()
