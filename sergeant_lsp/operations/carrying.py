"""Carries findings across an edit, for as long as nothing better is known of them."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from msgspec.structs import replace

from sergeant_lsp.core.findings import Finding, Location
from sergeant_lsp.core.text import Text

_Located = TypeVar("_Located", bound=Location)


def _locations(finding: Finding) -> Iterator[Location]:
    """Every place that takes part in a finding."""
    yield finding
    yield from finding.trace
    yield from finding.calls


def paths_of(finding: Finding) -> set[str]:
    return {at.path for at in _locations(finding)}


def touches(finding: Finding, spans: Iterable[Location]) -> bool:
    return any(
        at.path == span.path and at.line <= span.end_line and span.line <= at.end_line
        for span in spans
        for at in _locations(finding)
    )


def carried(findings: list[Finding], path: str, old: Text, new: Text) -> list[Finding]:
    """The findings at their places in the new text, without those whose code was replaced."""
    head = _shared_length(old.data, new.data)
    tail = _shared_length(old.data[head:][::-1], new.data[head:][::-1])
    changed_end, growth = len(old.data) - tail, len(new.data) - len(old.data)

    def moved(at: _Located) -> _Located | None:
        if at.path != path:
            return at
        start, end = old.span(at)
        if head <= start and end <= changed_end:
            return None
        start = start + growth if start >= changed_end else min(start, head)
        end = end if end <= head else max(end, changed_end) + growth
        _, line, column, end_line, end_column = new.locate(path, start, end).span
        return replace(at, line=line, column=column, end_line=end_line, end_column=end_column)

    return [
        replace(
            finding,
            trace=tuple(filter(None, map(moved, finding.trace))),
            calls=tuple(filter(None, map(moved, finding.calls))),
        )
        for finding in filter(None, map(moved, findings))
    ]


def _shared_length(first: bytes, second: bytes) -> int:
    """The length of the common prefix, by bisection, which compares at the speed of memory."""
    low, high = 0, min(len(first), len(second))
    while low < high:
        middle = (low + high + 1) // 2
        if first[low:middle] == second[low:middle]:
            low = middle
        else:
            high = middle - 1
    return low
