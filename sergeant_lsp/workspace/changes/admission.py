"""Which of a side's files are reviewed."""

from collections.abc import Collection, Iterable
from functools import cached_property

from sergeant_lsp.core.report import Gap
from sergeant_lsp.workspace.changes.sides import Side, whole_snapshot
from sergeant_lsp.workspace.exclusions import STEERING_FILES, Exclusions, Folder, excluded_by_path
from sergeant_lsp.workspace.patterns import NO_PATTERNS
from sergeant_lsp.workspace.snapshot import Snapshot

_STEERING_ENDINGS = tuple(f"/{name}" for name in (*STEERING_FILES, "pyvenv.cfg"))


def steers(path: str) -> bool:
    """Whether the file decides which others are reviewed."""
    return f"/{path}".endswith(_STEERING_ENDINGS)


def is_within(path: str, named: Iterable[str]) -> bool:
    return any(name in (".", path) or path.startswith(f"{name}/") for name in named)


class _TrackedExclusions(Exclusions):
    """Ignore files do not hide what git tracks or a patch names."""

    def top(self, entries: Collection[str]) -> Folder:
        return _without_ignores(super().top(entries))

    def enter(self, parent: Folder, name: str, entries: Collection[str]) -> Folder:
        return _without_ignores(super().enter(parent, name, entries))


def _without_ignores(folder: Folder) -> Folder:
    folder.ignore = NO_PATTERNS
    return folder


class Admission:
    """One side's exclusions. Where they are the disk's too, the listing has most answers."""

    def __init__(self, side: Side, listing: Snapshot, like_disk: bool) -> None:
        self._side, self._listing = dict(side), listing
        self.listed: Collection[str] = ()
        self._skipped: dict[str, str] = {}
        self._folders: tuple[str, ...] = ()
        if like_disk:
            # A buffer is listed because it is open, whatever the exclusions say.
            opened = {path for path in listing.buffers if not is_within(path, listing.named)}
            self.listed = listing.versions.keys() - opened
            self._skipped = {gap.path: gap.reason for gap in listing.skipped}
            self._folders = tuple(path for path in self._skipped if path.endswith("/"))

    def skipped_on_disk(self, path: str) -> bool:
        return path in self._skipped or path.startswith(self._folders)

    def leaves_out(self, path: str) -> str | None:
        return None if path in self.listed else excluded_by_path(path, self._tracked)

    def governs(self, settings_file: str) -> bool:
        return not self._tracked.folder(settings_file[: settings_file.rfind("/") + 1]).reason

    def newly_left_out(self, earlier: "Admission", paths: Collection[str]) -> list[Gap]:
        """Counts ignore files too: a tracked file that they match drops out of other reviews."""
        views = ((self._with_ignores, earlier._with_ignores), (self._tracked, earlier._tracked))
        reasons = {
            path: reason
            for now, then in views
            for path in paths
            if (reason := excluded_by_path(path, now)) and not excluded_by_path(path, then)
        }
        return [Gap(path, reason) for path, reason in reasons.items()]

    @cached_property
    def _tracked(self) -> Exclusions:
        return _TrackedExclusions.within(whole_snapshot(self._side, self._listing))

    @cached_property
    def _with_ignores(self) -> Exclusions:
        return Exclusions.within(whole_snapshot(self._side, self._listing))
