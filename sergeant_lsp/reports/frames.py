"""The lines of code that a location covers, with carets under it."""

from collections.abc import Callable
from textwrap import dedent
from typing import NamedTuple

from sergeant_lsp.core.findings import Location
from sergeant_lsp.core.text import Text
from sergeant_lsp.reports.printable import cells, printable

ReadText = Callable[[str], Text | None]
"""Gives a file's text with its secrets masked, or None if it is not at hand."""

WIDTH = 110
LEAD_IN = 30
"""How much of a clipped line stays before the carets."""


class Row(NamedTuple):
    number: int | None
    """None for the row that stands for lines left out."""
    code: str
    carets: str


def frame(location: Location, read_text: ReadText, most: int = 5) -> list[Row]:
    text = read_text(location.path)
    if text is None or not 1 <= location.line <= text.line_count:
        return []
    last = max(location.line, min(location.end_line - (location.end_column == 1), text.line_count))
    numbers = range(location.line, last + 1)
    if len(numbers) <= most:
        return [_row(text, number, location) for number in numbers]
    if most == 1:
        return [_row(text, location.line, location)]
    opening = [_row(text, number, location) for number in numbers[: most - 2]]
    return [*opening, Row(None, "", ""), _row(text, last, location)]


def excerpt(rows: list[Row]) -> str:
    """The code alone."""
    return dedent("\n".join(row.code for row in rows if row.number))


def _row(text: Text, number: int, location: Location) -> Row:
    line = text.line(number)
    start = location.column - 1 if number == location.line else len(line) - len(line.lstrip())
    end = location.end_column - 1 if number == location.end_line else len(line.rstrip())
    start, end = max(start, 0), max(start, end)
    left = max(0, start - LEAD_IN) if len(line) > WIDTH and end > WIDTH else 0
    right = left + WIDTH
    before, marked, after = (
        printable(part.replace("\t", "    "))
        for part in (line[left:start], line[start : min(end, right)], line[end:right])
    )
    before = "…" + before if left else before
    code = f"{before}{marked}{after}{'…' if len(line) > right else ''}".rstrip()
    if not marked and number != location.line:
        return Row(number, code, "")
    return Row(number, code, " " * cells(before) + "^" * max(1, cells(marked)))
