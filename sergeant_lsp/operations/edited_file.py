"""The file that an agent edits: its project, its text, and its edit as a change."""

import stat
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from sergeant_lsp.core.baseline import BASELINE_FILE
from sergeant_lsp.core.change import ChangedFile, Source, Status
from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.learning import TEAM_FILE
from sergeant_lsp.core.limits import MAX_FILE_BYTES
from sergeant_lsp.core.text import Text, decode
from sergeant_lsp.missions.scope import is_settings_file, may_crawl, uncrawled
from sergeant_lsp.workspace.changes.change import Change
from sergeant_lsp.workspace.changes.diffing import hunks_between
from sergeant_lsp.workspace.changes.sides import TOO_LARGE, Layered
from sergeant_lsp.workspace.exclusions import EXCLUDED, IGNORED, passed_over
from sergeant_lsp.workspace.listing import list_files, listed_during, why_unlisted
from sergeant_lsp.workspace.roots import MANIFESTS, as_listed, find_root, is_project, is_repository
from sergeant_lsp.workspace.snapshot import Disk, Snapshot, content_version


@dataclass(frozen=True)
class EditedFile:
    root: Path
    path: str
    is_loose: bool
    """Whether it is in no project, so that it is judged alone and nothing is kept about it."""

    @classmethod
    def at(cls, file: Path, folders: Sequence[Path]) -> "EditedFile":
        """`folders` are where the agent works, the likeliest root first."""
        file = file.resolve()  # A write goes through a link.
        root = find_root([file])
        if not is_repository(root):
            working = (folder.resolve() for folder in folders)
            if around := [it for it in working if file.is_relative_to(it) and is_project(it)]:
                return cls(around[0], as_listed(around[0], file), False)
        is_marked = any((root / name).exists() for name in (".git", *MANIFESTS))
        return cls(root, as_listed(root, file), not (is_marked and is_project(root)))

    def read(self) -> str | None:
        """None if there is no such file. Raises SergeantError and OSError."""
        file = self.root / self.path
        try:
            status = file.stat()
        except (FileNotFoundError, NotADirectoryError):
            return None
        if not stat.S_ISREG(status.st_mode):
            raise SergeantError(f"{self.path} is not a regular file")
        if status.st_size > MAX_FILE_BYTES:
            raise SergeantError(f"{self.path} is {TOO_LARGE}")
        return plain(decode(file.read_bytes()))

    def change(self, before: str | None, after: str, meanwhile: Callable[[], None]) -> Change:
        """Judged by the settings, the baseline and the team's file from before it.

        `meanwhile` is run while the project is being listed.
        """
        old, new = Text.of(before or ""), Text.of(after)
        if len(new.data) > MAX_FILE_BYTES:
            raise SergeantError(f"{self.path} is {TOO_LARGE}")
        listing = listed_during(meanwhile, self._listing)
        earlier = self._side(listing, None if before is None else old)
        status: Status = "added" if before is None else "modified"
        file = ChangedFile(self.path, status, hunks=hunks_between(old, new))
        # What an agent writes is not generated, whatever its header says.
        was_plain = before is None or not passed_over(self.path, old, included=False)
        return Change(
            Source("edits", self.path),
            earlier,
            self._side(listing, new),
            earlier,
            (file,),
            reviewed_anyway=frozenset([self.path] * was_plain),
        )

    def _listing(self) -> Snapshot:
        is_crawled = not self.is_loose and may_crawl(self.root)
        return list_files(self.root) if is_crawled else uncrawled(self.root)

    def _side(self, listing: Snapshot, text: Text | None) -> Snapshot:
        versions = dict(listing.versions)
        versions.pop(self.path, None)
        unlisted = tuple(path for path in listing.unlisted_settings if path != self.path)
        on_disk = frozenset({*versions, *unlisted, BASELINE_FILE, TEAM_FILE} - {self.path})
        held = {self.path: text.data} if text else {}
        versions |= {path: content_version(data) for path, data in held.items()}
        store = Layered(held, on_disk, Disk(self.root))
        return Snapshot(self.root, store, versions, unlisted_settings=unlisted)

    @property
    def is_reviewed(self) -> bool:
        """As in a change, no ignore pattern hides a tracked file, and settings never hide."""
        reason = why_unlisted(self.root, self.path)
        if reason in (IGNORED, EXCLUDED) and self.steers_reviews:
            return True
        if reason == IGNORED and is_repository(self.root):
            from sergeant_lsp.workspace.git.command import Git

            return self.path in Git(self.root).fields("ls-files", "--", self.path)
        return reason is None

    @property
    def steers_reviews(self) -> bool:
        return self.path in (BASELINE_FILE, TEAM_FILE) or is_settings_file(self.path)


def plain(text: str) -> str:
    """As an agent's tools see a file: with no byte-order mark, and with \\n line ends."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n")
