"""The two sides of a change, each told as its differences from the working tree."""

import os
import stat
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from sergeant_lsp.core.change import ChangedFile, FileKind, Hunk, Source
from sergeant_lsp.core.limits import MAX_FILE_BYTES
from sergeant_lsp.core.report import Gap
from sergeant_lsp.core.text import Text, decode
from sergeant_lsp.workspace.reading import larger_than, read_file
from sergeant_lsp.workspace.snapshot import Snapshot, Store

NOT_TEXT = {"binary": "binary", "symlink": "link", "submodule": "submodule"}
TOO_LARGE = larger_than(MAX_FILE_BYTES)


class Content(NamedTuple):
    saved: bytes
    """For a file that could not be read, anything that tells it from its other versions."""
    kind: FileKind = "text"
    """Binary content is told from text later, with the file's name."""
    unread: str | None = None

    @property
    def text(self) -> Text:
        return Text.of(decode(self.saved))

    def same_as(self, other: "Content") -> bool:
        """Line ends and encodings are not differences: a checkout may convert both."""
        if self == other:
            return True
        if self.kind != other.kind or self.unread or other.unread:
            return False
        mine, theirs = self.text.data, other.text.data
        return b"\0" not in mine and mine.splitlines() == theirs.splitlines()


def fetched(saved: bytes | None, name: str, kind: FileKind = "text") -> Content:
    """Content from git or GitHub, which give None for a file that is too large."""
    return Content(name.encode(), kind, TOO_LARGE) if saved is None else Content(saved, kind)


Side = dict[str, Content | None]
"""Every file of one side. None stands for the working tree's file, which is then left unread."""


@dataclass
class Sides:
    source: Source
    before: Side
    after: Side
    judge: Literal["each", "base", "listing"] = "each"
    """Whose exclusions apply: each side's own, the base's to both, or the disk listing's."""
    touched: set[str] = field(default_factory=set)
    """Files to list even if their lines are the same, as when only the mode changed."""
    renames: dict[str, str] = field(default_factory=dict)
    """Old paths by new, where the source says. Others are found by content."""
    stated: list[ChangedFile] = field(default_factory=list)
    """Changes whose content the source does not show."""
    fragments: dict[str, tuple[Hunk, ...] | None] = field(default_factory=dict)
    """Files known only in part, with the hunks to report if they are not to be computed."""
    limits: list[Gap] = field(default_factory=list)
    failures: list[Gap] = field(default_factory=list)
    newly_excluded: list[Gap] = field(default_factory=list)


class WorkingTree:
    """The disk under unsaved buffers. Reads each file once, and never through a link."""

    def __init__(self, listing: Snapshot) -> None:
        self.listing, self.root = listing, listing.root
        self._read: dict[str, Content | None] = {}

    def content(self, side: Side, path: str) -> Content | None:
        return side[path] or self.read(path) if path in side else None

    def read(self, path: str) -> Content | None:
        """None if there is no such file."""
        if path not in self._read:
            try:
                self._read[path] = self._load(path)
            except (FileNotFoundError, NotADirectoryError):
                self._read[path] = None
            except OSError as error:
                self._read[path] = Content(b"", unread=f"cannot be read: {error.strerror}")
        return self._read[path]

    def _load(self, path: str) -> Content | None:
        if buffer := self.listing.buffers.get(path):
            return Content(buffer.data)
        if path in self.listing.versions:
            return Content(self.listing.store.read(path))
        file = self.root / path
        status = file.lstat()
        if file.parent.resolve() != (self.root.resolve() / path).parent:
            return None
        if stat.S_ISLNK(status.st_mode):
            return Content(os.fsencode(file.readlink()), "symlink")
        if not stat.S_ISREG(status.st_mode):
            return None
        if status.st_size > MAX_FILE_BYTES:
            return Content(b"", unread=TOO_LARGE)
        return Content(read_file(file))


@dataclass(frozen=True)
class Layered:
    """A side's store. It holds what the disk does not, so workers need no git and no network."""

    held: Mapping[str, bytes]
    on_disk: frozenset[str]
    disk: Store

    def read(self, path: str) -> bytes:
        if path in self.held:
            return self.held[path]
        if path in self.on_disk:
            return self.disk.read(path)
        raise FileNotFoundError(2, "No such file on this side of the change", path)


def whole_snapshot(side: Side, listing: Snapshot) -> Snapshot:
    """The side before any exclusion, with no version tokens yet."""
    held = {path: item.saved for path, item in side.items() if item and not item.unread}
    on_disk = frozenset(path for path, item in side.items() if item is None)
    return Snapshot(
        listing.root,
        Layered(held, on_disk, listing.store),
        dict.fromkeys(side, ""),
        buffers={path: text for path, text in listing.buffers.items() if path in on_disk},
        named=listing.named,
    )
