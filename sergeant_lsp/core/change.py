"""What a change did to each file, where it came from, and what reviewers said of it."""

from typing import Literal

from msgspec import Struct

Status = Literal["added", "modified", "deleted", "renamed"]
FileKind = Literal["text", "binary", "symlink", "submodule"]
SourceKind = Literal["branch", "staged", "files", "diff", "pr", "edits"]


class DiffLine(Struct, frozen=True, rename="camel", omit_defaults=True):
    type: Literal["add", "del", "context"]
    content: str
    """Without its line end."""
    old_line: int | None = None
    new_line: int | None = None


class Hunk(Struct, frozen=True, rename="camel"):
    """As in a unified diff: a side with no lines starts at the line before the hunk."""

    header: str
    old_start: int
    old_lines: int
    new_start: int
    new_lines: int
    lines: tuple[DiffLine, ...]


class ChangedFile(Struct, frozen=True):
    path: str
    """Where the file is after the change, or was if the change deleted it."""
    status: Status
    previous_path: str | None = None
    kind: FileKind = "text"
    hunks: tuple[Hunk, ...] = ()
    skipped: str | None = None
    """Why the file is not reviewed, such as "binary" or "vendored". It then has no hunks."""

    @property
    def old_path(self) -> str | None:
        return None if self.status == "added" else self.previous_path or self.path

    @property
    def new_path(self) -> str | None:
        return None if self.status == "deleted" else self.path

    @property
    def added(self) -> list[DiffLine]:
        return [line for hunk in self.hunks for line in hunk.lines if line.type == "add"]

    @property
    def removed(self) -> list[DiffLine]:
        return [line for hunk in self.hunks for line in hunk.lines if line.type == "del"]

    @property
    def additions(self) -> int:
        return len(self.added)

    @property
    def deletions(self) -> int:
        return len(self.removed)

    def line_after(self, old_line: int) -> int:
        """Where a line is after the change; for one that went, what stands in its place."""
        shift = 0
        for hunk in self.hunks:
            if old_line < hunk.old_start + (not hunk.old_lines):
                break
            coming = hunk.new_start + (not hunk.new_lines)
            for line in hunk.lines:
                if line.old_line == old_line:
                    return line.new_line or coming
                coming += line.type != "del"
            shift += hunk.new_lines - hunk.old_lines
        return old_line + shift


class Source(Struct, frozen=True, rename="camel", omit_defaults=True):
    kind: SourceKind
    ref: str
    title: str | None = None
    base_sha: str | None = None
    head_sha: str | None = None


class ReviewComment(Struct, frozen=True):
    """A comment on a pull request's code. Its text is a stranger's."""

    path: str
    line: int | None
    """In the file after the change. None if outdated, on a removed line, or on the whole file."""
    end_line: int | None
    author: str
    body: str
    url: str
    outdated: bool
    reply: bool
    resolved: bool | None
    """None if GitHub would not say, as without a token."""
