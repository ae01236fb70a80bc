"""Finds the files that differ between two sides."""

from typing import NamedTuple

from sergeant_lsp.core.change import FileKind, Status
from sergeant_lsp.workspace import kinds
from sergeant_lsp.workspace.changes.renames import find_renames
from sergeant_lsp.workspace.changes.sides import Content, Side, Sides, WorkingTree
from sergeant_lsp.workspace.exclusions import passed_over


class Difference(NamedTuple):
    path: str
    old_path: str
    old: Content | None
    new: Content | None

    @property
    def status(self) -> Status:
        if not self.old or not self.new:
            return "added" if self.new else "deleted"
        return "modified" if self.path == self.old_path else "renamed"

    @property
    def latest(self) -> Content:
        return self.new or self.old or Content(b"")


def kind_of(path: str, content: Content) -> FileKind:
    if content.kind != "text":
        return content.kind
    by_name = kinds.kind_of_file(path.rpartition("/")[2]) == kinds.BINARY
    return "binary" if by_name or passed_over(path, content.text, included=True) else "text"


def differences(sides: Sides, working: WorkingTree) -> list[Difference]:
    """Also makes the sides agree on files that turn out the same, so that tokens agree too."""
    before, after = sides.before, sides.after
    for side in (before, after):
        _share_with_disk(side, working)
    held = {path for side in (before, after) for path, content in side.items() if content}
    old: dict[str, Content] = {}
    new: dict[str, Content] = {}
    for path in held | (before.keys() ^ after.keys()) | sides.touched:
        was, now = working.content(before, path), working.content(after, path)
        for side, content in ((before, was), (after, now)):
            if not content:
                side.pop(path, None)
        if was and now and was.same_as(now):
            before[path] = after[path] = after[path] if before[path] else None
            if path not in sides.touched:
                continue
        old |= {path: was} if was else {}
        new |= {path: now} if now else {}
    renames = {to: at for to, at in sides.renames.items() if to in new and at in old}
    deleted = old.keys() - new.keys() - set(renames.values())
    added = new.keys() - old.keys() - renames.keys()
    if deleted and added:
        renames |= find_renames(_comparable(old, deleted), _comparable(new, added))
    moved = set(renames.values())
    found = [Difference(to, at, old[at], new[to]) for to, at in renames.items()]
    old = {path: content for path, content in old.items() if path not in moved}
    new = {path: content for path, content in new.items() if path not in renames}
    found += (Difference(path, path, old.get(path), new.get(path)) for path in {*old, *new})
    for difference in found:
        _match_line_ends(before, difference.old_path, difference.new)
        _match_line_ends(after, difference.path, difference.old)
    return sorted(found, key=lambda difference: (difference.path, difference.old_path))


def _share_with_disk(side: Side, working: WorkingTree) -> None:
    """What the disk has too keeps the disk's token, under which results are already cached."""
    for path in [path for path, content in side.items() if content]:
        saved = working.read(path) if path in working.listing.versions else None
        if saved and (content := side[path]) and content.same_as(saved):
            side[path] = None


def _comparable(contents: dict[str, Content], paths: set[str]) -> dict[str, bytes]:
    return {
        path: content.text.data
        for path, content in contents.items()
        if path in paths and content.kind == "text" and not content.unread
    }


def _match_line_ends(side: Side, path: str, other: Content | None) -> None:
    """As a checkout would, so that a string of several lines is the same on both sides."""
    content = side.get(path)
    if not content or not other or b"\r" in content.saved or b"\0" in content.saved:
        return
    if b"\r\n" in other.text.data:
        side[path] = content._replace(saved=content.saved.replace(b"\n", b"\r\n"))
