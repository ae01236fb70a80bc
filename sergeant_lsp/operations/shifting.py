"""Where the lines of a reviewed text stand in a later one."""

from bisect import bisect_left
from typing import TypeVar

from msgspec.structs import replace

from sergeant_lsp.core.findings import Finding, Location
from sergeant_lsp.core.text import Text
from sergeant_lsp.semantic.grounding.quotes import quoted_span, spans_of
from sergeant_lsp.workspace.changes.diffing import Lines, replacements

_Located = TypeVar("_Located", bound=Location)


class Shift:
    """Always from the text that was reviewed, so that undoing an edit brings a finding back."""

    def __init__(self, old: Lines, new: Lines) -> None:
        self._old, self._new = old, new
        self._edits = replacements(old, new)
        self._starts = [edit.old_start for edit in self._edits]

    def moved(self, at: _Located) -> _Located | None:
        """None if any of its lines has changed, or a line has come between them."""
        start = at.line - 1
        end = max(at.line, at.end_line - (at.end_column == 1))
        earlier = bisect_left(self._starts, end)
        last = self._edits[earlier - 1] if earlier else None
        if last is None:
            return at
        by = last.new_end - last.old_end if last.old_end <= start else self._leap(start, end)
        return None if by is None else replace(at, line=at.line + by, end_line=at.end_line + by)

    def _leap(self, start: int, end: int) -> int | None:
        """A diff takes code that was cut and pasted for deleted."""
        block = self._old[start:end]
        before, after = (_places(block, side) if block else [] for side in (self._old, self._new))
        return after[0] - start if len(before) == len(after) == 1 else None


def _places(block: Lines, lines: Lines) -> list[int]:
    starts = (at for at, line in enumerate(lines) if line == block[0])
    return [at for at in starts if lines[at : at + len(block)] == block]


def at_its_quote(finding: Finding, text: Text) -> Finding | None:
    """A file may be saved again while a model reads it, and then the finding's lines are wrong."""
    if not finding.quote or quoted_span(finding, text):
        return finding
    spans = spans_of(finding.quote, text)
    if len(spans) != 1:
        return None
    _, line, column, end_line, end_column = text.locate(finding.path, *spans[0]).span
    return replace(finding, line=line, column=column, end_line=end_line, end_column=end_column)
