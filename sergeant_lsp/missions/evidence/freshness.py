"""Whether evidence was produced from the code that is under review."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.missions.evidence.gathering import Exhibit
from sergeant_lsp.missions.jobs import lines_digest
from sergeant_lsp.review.pipeline import Reviewed
from sergeant_lsp.workspace.git.history import commit_time, removed_since
from sergeant_lsp.workspace.git.index import find_suspects
from sergeant_lsp.workspace.git.repository import Repository, open_repository
from sergeant_lsp.workspace.snapshot import Disk, Snapshot

# Runs give their own times in whole seconds, and some give only their start.
_ROUNDING_SECONDS = 2


class Freshness:
    def __init__(self, reviewed: Reviewed, local: Snapshot, matters: Callable[[str], bool]) -> None:
        self._reviewed, self._local, self._matters = reviewed, local, matters

    def why_stale(self, exhibit: Exhibit) -> str | None:
        if self._not_on_disk:
            return f"{self._not_on_disk} is not on disk as it was reviewed"
        saved = exhibit.file.stat().st_mtime
        times, written = self._times, exhibit.results.written
        newest = max(times, key=times.__getitem__, default=None)
        if newest is not None and times[newest] > saved:
            return f"{newest} has changed since it was written"
        repository = self._repository
        if repository and (
            gone := next(filter(self._matters, removed_since(repository, saved)), None)
        ):
            return f"{gone} has been removed since it was written"
        if written and (later := self._changed_after(written + _ROUNDING_SECONDS)):
            return f"by its own timestamp, its run came before the last change to {later}"
        return None

    @cached_property
    def _repository(self) -> Repository | None:
        with suppress(SergeantError):
            return open_repository(self._local.root)
        return None

    @cached_property
    def _times(self) -> dict[str, float]:
        times = {}
        for path in filter(self._matters, self._local.versions):
            with suppress(OSError):
                times[path] = (self._local.root / path).stat().st_mtime
        return times

    def _changed_after(self, moment: float) -> str | None:
        """A copy has a new date. So has a checkout, but its files are as old as their commit."""
        later = [path for path, time in self._times.items() if time > moment]
        if later and (repository := self._repository):
            committed = commit_time(repository)
            if committed is not None and committed <= moment:
                edited = find_suspects(repository.git).modes
                later = [path for path in later if path in edited]
        return min(later, default=None)

    @cached_property
    def _not_on_disk(self) -> str | None:
        """A buffer, the index, a patch or a pull request may differ from what any run can see."""
        change, root = self._reviewed.change, self._local.root
        after, disk = change.after if change else self._local, Snapshot(root, Disk(root), {})
        versions = self._local.versions
        differing = {path for path, it in after.versions.items() if it != versions.get(path)}
        for path in sorted(filter(self._matters, {*self._local.buffers, *differing})):
            try:
                if path not in versions or lines_digest(after.text(path)) != lines_digest(
                    disk.text(path)
                ):
                    return path
            except OSError:
                return path
        return None
