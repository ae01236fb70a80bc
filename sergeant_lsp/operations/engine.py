"""Keeps a Reviewer on an editor's buffers, even while the settings are bad."""

from collections.abc import Callable, Mapping, Set
from contextlib import suppress
from dataclasses import replace

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.settings import SETTINGS_FILES
from sergeant_lsp.core.text import Text
from sergeant_lsp.missions.scope import is_settings_file, stands_in, why_left_out
from sergeant_lsp.review.reviewer import Reviewer
from sergeant_lsp.rules.catalogue import RULES
from sergeant_lsp.workspace.settings import ProjectSettings
from sergeant_lsp.workspace.snapshot import Snapshot

_DEFAULT_SETTINGS = {SETTINGS_FILES[0]: Text(b"")}


class Engine:
    """While the saved settings are bad, the last good ones apply, else the defaults."""

    def __init__(
        self, listing: Snapshot, buffers: Mapping[str, Text], warn: Callable[[str], None]
    ) -> None:
        self.problem: str | None = None
        self._warn = warn
        self._good_settings = _DEFAULT_SETTINGS
        self._left_out: dict[str, bool] = {}
        self._reviewer: Reviewer | None = None
        self.listing = self._base = listing
        self._relist(listing, buffers)

    @property
    def reviewer(self) -> Reviewer:
        assert self._reviewer
        return self._reviewer

    def move_to(self, listing: Snapshot, buffers: Mapping[str, Text]) -> None:
        if listing is self.listing:
            with suppress(SergeantError):  # Settings can go bad on disk before the news arrives.
                return self._move(self._base, buffers)
        return self._relist(listing, buffers)

    def forget(self, paths: Set[str]) -> None:
        """Has these files read again, although their versions have not changed."""
        reviewer, now = self.reviewer, self.reviewer.snapshot
        unknown = dict.fromkeys(paths & now.versions.keys(), "unknown")
        reviewer.sources.shed(reviewer.sources.kept - paths, 0)
        with suppress(SergeantError):
            reviewer.move_to(replace(now, versions={**now.versions, **unknown}))
            reviewer.move_to(now)

    def restart(self, buffers: Mapping[str, Text]) -> None:
        """Starts again from the disk cache, which another process has filled."""
        self._reviewer = None
        self._relist(self.listing, buffers)

    def _relist(self, listing: Snapshot, buffers: Mapping[str, Text]) -> None:
        self.listing = listing
        self._left_out.clear()
        try:
            # Settings above the root are in no snapshot, so a Reviewer cannot see them change.
            settings = ProjectSettings(listing, RULES)
            if self._reviewer and self._reviewer.settings.digest != settings.digest:
                self._reviewer = None
            self._move(listing, buffers)
        except SergeantError as error:
            if self.problem != str(error):
                self._warn(f"{error} (until this is mended, earlier or default settings apply)")
            self.problem = str(error)
            try:
                self._move(_under_settings(listing, self._good_settings), buffers)
            except SergeantError:
                self._move(_under_settings(listing, _DEFAULT_SETTINGS), buffers)
        else:
            self.problem = None
            paths = [*filter(is_settings_file, listing.versions), *listing.unlisted_settings]
            with suppress(OSError):
                self._good_settings = {path: listing.text(path) for path in paths}

    def _move(self, base: Snapshot, buffers: Mapping[str, Text]) -> None:
        for path in buffers.keys() - self._left_out.keys():
            self._left_out[path] = bool(why_left_out(self.listing, path))
        admitted = {
            path: text
            for path, text in buffers.items()
            if not self._left_out[path] and stands_in(base, path, text)
        }
        if self._reviewer:
            self._reviewer.move_to(base.overlaid(admitted))
        else:
            self._reviewer = Reviewer(base.overlaid(admitted))
        self._base = base


def _under_settings(listing: Snapshot, settings: Mapping[str, Text]) -> Snapshot:
    others = {path: it for path, it in listing.versions.items() if not is_settings_file(path)}
    return replace(listing, versions=others, unlisted_settings=()).overlaid(settings)
