"""Findings as an editor shows them: which file each marks, and where, in the editor's units."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Literal

from msgspec import Struct

from sergeant_lsp.core.findings import Finding, Fix, Location
from sergeant_lsp.core.text import Encoding, Text, units
from sergeant_lsp.operations.documents import Document, Place, Position
from sergeant_lsp.workspace.snapshot import Disk, Snapshot


class Counting(Struct, frozen=True):
    """How an editor counts positions."""

    encoding: Encoding
    stray_return_ends_line: bool = True
    """Whether a lone \\r does, in a file whose other lines end in \\n."""


class Span(Struct, frozen=True):
    place: Place
    start: Position
    end: Position


Look = Literal["new", "old", "quiet"]
"""A finding that was there before the change is "quiet", or "old" if it keeps its severity."""


class Mark(Struct, frozen=True):
    finding: Finding
    span: Span
    is_call: bool
    """Whether this is a call that leads to the finding, which sits in another file."""
    related: tuple[tuple[Span, str], ...]
    look: Look

    def meets(self, start: Position, end: Position) -> bool:
        return self.span.start <= end and start <= self.span.end


class Sheet(Struct, frozen=True):
    """All the marks of one file."""

    place: Place
    document: Document | None
    """The version that was reviewed; None for a closed file."""
    marks: tuple[Mark, ...]


RemedyKind = Literal["fix", "draft", "suppression"]
"""A fix is proven to remove its finding. A draft is a model's, and merely parses."""


class Remedy(Struct, frozen=True):
    """An edit that is ready to apply."""

    title: str
    mark: Mark
    kind: RemedyKind
    place: Place
    document: Document | None
    edits: tuple[tuple[Span, str], ...]


class Ruler:
    """Measures a snapshot's locations in the units of an editor."""

    def __init__(self, snapshot: Snapshot, counting: Counting) -> None:
        self._snapshot, self._counting = snapshot, counting

    def text(self, path: str) -> Text:
        snapshot = self._snapshot
        try:
            if path in snapshot.buffers or path not in snapshot.versions:
                return snapshot.text(path)
            return _saved_text(snapshot.root, path, snapshot.versions[path])
        except OSError:
            return Text(b"")  # It has just been deleted, and its marks are about to go.

    def span(self, at: Location) -> Span:
        return Span(
            Place(self._snapshot.root, at.path),
            self._position(at.path, at.line, at.column),
            self._position(at.path, at.end_line, at.end_column),
        )

    def _position(self, path: str, line: int, column: int) -> Position:
        text, encoding = self.text(path), self._counting.encoding
        if self._counting.stray_return_ends_line or b"\n" not in text.data:
            return line - 1, units(text.line(line)[: column - 1], encoding)
        offset = text.offset(line, column)
        start = text.data.rfind(b"\n", 0, offset) + 1
        return text.data.count(b"\n", 0, start), units(text.slice(start, offset), encoding)

    def edits(self, fix: Fix) -> tuple[tuple[Span, str], ...]:
        text = self.text(fix.path)
        return tuple(
            (self.span(text.locate(fix.path, edit.start, edit.end)), edit.text)
            for edit in sorted(fix.edits, key=lambda edit: (edit.start, edit.end))
        )

    def marks(
        self, findings: Iterable[tuple[Finding, Look]], path: str, *, calls: bool
    ) -> Iterator[Mark]:
        """The marks in one file: its own findings and, if wanted, its calls that lead to others."""
        for finding, look in findings:
            if finding.path == path:
                yield Mark(finding, self.span(finding), False, self._trace(finding), look)
            elif calls:
                for call in finding.calls:
                    if call.path == path:
                        yield Mark(finding, self.span(call), True, self._trace(finding), look)

    def _trace(self, finding: Finding) -> tuple[tuple[Span, str], ...]:
        return tuple((self.span(step), step.note) for step in finding.trace)


@lru_cache(maxsize=32)
def _saved_text(root: Path, path: str, version: str) -> Text:
    """Spares each keystroke from reading the closed files that traces pass through."""
    return Snapshot(root, Disk(root), {path: version}).text(path)
