"""Keeps the listing of a root's saved files up to date, off the threads that answer typing."""

import logging
import os
import threading
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path

from sergeant_lsp.core.limits import MAX_RELISTED_PATHS
from sergeant_lsp.missions.scope import may_crawl, uncrawled, why_left_out
from sergeant_lsp.operations.watching import TreeWatch
from sergeant_lsp.workspace.exclusions import IGNORED, STEERING_FILES
from sergeant_lsp.workspace.listing import list_files, relisted
from sergeant_lsp.workspace.roots import is_repository
from sergeant_lsp.workspace.snapshot import Disk, Snapshot, content_version

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _CheckedDisk(Disk):
    """Notices a file that is read while it is not as it was listed.

    A stash, a branch switch or a rename can take a file away and bring it back under the same
    version. What was worked out from it meanwhile would then pass for current.
    """

    versions: Mapping[str, str] = field(compare=False)
    misread: set[str] = field(compare=False)

    def read(self, path: str) -> bytes:
        version = self.versions.get(path)
        try:
            data = super().read(path)
        except OSError:
            self.misread.update([path] if version else ())
            raise
        # A version that is made of timestamps does not come back after an edit.
        if version and "-" not in version and version != content_version(data):
            self.misread.add(path)
        return data

    def __reduce__(self) -> tuple[type[Disk], tuple[Path]]:
        return Disk, (self.root,)


def _checked(listing: Snapshot, misread: set[str]) -> Snapshot:
    """The same listing, which adds such files to `misread`, from any thread."""
    return replace(listing, store=_CheckedDisk(listing.root, listing.versions, misread))


class SavedTree:
    """Any thread may call it. `on_listing` comes on its own, after each change is taken in."""

    def __init__(self, root: Path, on_listing: Callable[[], None]) -> None:
        self.root = root
        self.listing = uncrawled(root)
        self.crawled = False
        self.current = threading.Event()
        """Set while the listing reflects every change that has been reported."""
        self._on_listing = on_listing
        self._lock = threading.Lock()
        self._changed: set[Path] = set()
        self._watch: TreeWatch | None = None
        self._misread: set[str] = set()
        self._closed = False
        self._in_git = is_repository(root)
        self._lister = ThreadPoolExecutor(1, "listing")
        self.refresh([root])

    def refresh(self, paths: Collection[Path]) -> None:
        """These files or folders have changed. The root itself stands for anything."""
        with self._lock:
            if paths and not self._closed:
                self._changed.update(paths)
                self.current.clear()
                self._lister.submit(self._take_changes)

    def take_misread(self) -> set[str]:
        """The files that were read, since the last call, while they were not as listed."""
        return {self._misread.pop() for _ in range(len(self._misread))}

    def watch(self) -> None:
        with self._lock:
            if not self._closed:
                self._lister.submit(self._start_watching)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._lister.submit(self._stop_watching)
            self._lister.shutdown(wait=False)

    def _start_watching(self) -> None:
        if not self._watch:
            self._watch_anew()

    def _stop_watching(self) -> None:
        if self._watch:
            self._watch.stop()

    def _watch_anew(self) -> None:
        while self.crawled:
            watch = TreeWatch(self.listing, self.refresh)
            self._stop_watching()
            self._watch = watch
            # Something may have changed after the listing was made and before it was watched.
            if (listing := self._listed()) != self.listing:
                self.listing = listing
                self._on_listing()
            if watch.covers(self.listing):
                return

    def _take_changes(self) -> None:
        with self._lock:
            changed, self._changed = self._changed, set()
        if not changed:
            return
        try:
            self._relist(changed)
        except Exception:
            _log.exception("Cannot list the files of %s", self.root)
        with self._lock:
            if not self._changed:
                self.current.set()
        self._on_listing()
        steered = any(path.name in STEERING_FILES for path in changed)
        if self._watch and self._watch.outgrown_by(changed, steered):
            self._watch_anew()

    def _relist(self, changed: Collection[Path]) -> None:
        if self.root / ".git" in changed and self._in_git != is_repository(self.root):
            self._in_git, changed = not self._in_git, [self.root]
        if self.root in changed:
            self.crawled = self.crawled or may_crawl(self.root)
        if not self.crawled:
            self.listing = uncrawled(self.root)
        elif self.root in changed or len(changed) > MAX_RELISTED_PATHS:
            self.listing = self._listed()
        elif telling := list(filter(self._may_matter, changed)):
            # A save is heard of twice: from the editor, and as a file event.
            listing = _checked(relisted(self.listing, telling), self._misread)
            self.listing = self.listing if listing == self.listing else listing

    def _listed(self) -> Snapshot:
        return _checked(list_files(self.root), self._misread)

    def _may_matter(self, path: Path) -> bool:
        """An ignored log or database can change all day, and must cost next to nothing."""
        if path.name in STEERING_FILES or path.parent.match(".git/info"):
            return True
        name = path.relative_to(self.root).as_posix()
        reason = why_left_out(self.listing, name)
        if reason in (None, IGNORED):
            return reason is None
        # Whether a file that is passed over is there at all bears on the change, and on documents.
        skipped = {gap.path.rstrip("/") for gap in self.listing.skipped}
        is_inside = any(folder.as_posix() in skipped for folder in Path(name).parents)
        return not is_inside and (name in skipped) != os.path.lexists(path)
