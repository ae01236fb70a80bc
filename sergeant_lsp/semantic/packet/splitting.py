"""Cuts a file's hunks into pieces that fit, between functions wherever that is possible."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from typing import NamedTuple

from sergeant_lsp.core.change import ChangedFile, DiffLine, Hunk
from sergeant_lsp.core.findings import Finding
from sergeant_lsp.semantic.index import Definition
from sergeant_lsp.semantic.material import hunk_of
from sergeant_lsp.semantic.packet.shapes import finding_size, heading_size, line_size

# How good a place for a cut is.
_ANYWHERE, _AFTER_BLANK, _BETWEEN_HUNKS, _BETWEEN_FUNCTIONS = range(4)
# In a language with no parser: a line that is not indented, or a member that is barely so.
_OPENS_A_FUNCTION = re.compile(
    r"""[^\s})\]]
      | (?:[ ]{1,4}|\t)(?: (?:def|fn|fun|func|function|sub|pub|public|private|protected|internal
          |static|async|override)\b | @ | /\*\* | /// )""",
    re.VERBOSE,
)
_PREAMBLE = ("#", "//", "/*", "*", "@", "--")
_HUNK_BYTES = 24


@dataclass
class Piece:
    """A file, or a part of one, that is never divided between bundles."""

    file: ChangedFile
    hunks: list[Hunk]
    """Masked."""
    size: int
    findings: list[Finding] = field(default_factory=list)


class _Row(NamedTuple):
    line: DiffLine
    hunk: int
    next_old: int
    next_new: int
    size: int
    findings: Sequence[Finding]


def split(
    file: ChangedFile,
    hunks: Sequence[Hunk],
    findings: Sequence[Finding],
    functions: Callable[[], Sequence[Definition]],
    room: int,
) -> tuple[list[Piece], list[int]]:
    """The pieces, of at most `room` bytes, and the changed lines that are too long for any."""
    heading = heading_size(file.path)
    room -= heading + _HUNK_BYTES
    every = list(_rows(hunks, findings, room))
    too_long = [_number(it.line) for it in every if it.size > room and it.line.type != "context"]
    runs = [every]
    if sum(row.size for row in every) > room:
        runs = list(_runs(every, _merits(every, functions()), room))
    pieces = [
        Piece(
            file,
            list(_hunks(run)),
            heading + _HUNK_BYTES + sum(row.size for row in run),
            [finding for row in run for finding in row.findings],
        )
        for run in runs
        if any(row.line.type != "context" for row in run)
    ]
    # A file that was only renamed has no lines, and is still news.
    return pieces if every else [Piece(file, [], heading)], too_long


def _number(line: DiffLine) -> int:
    return line.new_line or line.old_line or 0


def _rows(hunks: Sequence[Hunk], findings: Sequence[Finding], room: int) -> Iterator[_Row]:
    """Each finding goes with the first line that is not above it, or else with the last."""
    waiting = sorted(findings, key=lambda finding: finding.span, reverse=True)
    for index, hunk in enumerate(hunks):
        old, new = hunk.old_start + (not hunk.old_lines), hunk.new_start + (not hunk.new_lines)
        for position, line in enumerate(hunk.lines, 1):
            size = line_size(line.content) + _HUNK_BYTES * (index > 0 and position == 1)
            is_last = index == len(hunks) - 1 and position == len(hunk.lines)
            here = []
            while waiting and (is_last or waiting[-1].line <= (line.new_line or 0)):
                finding = waiting.pop()
                # The code comes first: the report has the finding in any case.
                if size + finding_size(finding) <= room:
                    here.append(finding)
                    size += finding_size(finding)
            yield _Row(line, index, old, new, size, here)
            old, new = old + (line.type != "add"), new + (line.type != "del")


def _merits(rows: Sequence[_Row], functions: Sequence[Definition]) -> list[int]:
    """For each row, how good it is to cut just above it."""
    inside = {line for it in functions for line in range(it.first + 1, it.last + 1)}
    merits = [_ANYWHERE]
    for above, row in pairwise(rows):
        code, before = row.line.content, above.line.content.strip()
        is_apart = row.hunk != above.hunk
        if functions:
            is_attached = before.startswith(_PREAMBLE) and not is_apart
            starts = row.next_new not in inside and not is_attached
            starts &= is_apart or not before or above.next_new in inside
        else:
            starts = bool(_OPENS_A_FUNCTION.match(code)) and (not before or is_apart)
        # The lines that replace others stay with them.
        if above.line.type == "del" and not is_apart and functions:
            starts = False
        merit = _BETWEEN_HUNKS if is_apart else _ANYWHERE if before else _AFTER_BLANK
        merits.append(_BETWEEN_FUNCTIONS if starts else merit)
    return merits


def _runs(rows: Sequence[_Row], merits: Sequence[int], room: int) -> Iterator[list[_Row]]:
    start = 0
    while start < len(rows):
        end, size = start, 0
        while end < len(rows) and size + rows[end].size <= room:
            size, end = size + rows[end].size, end + 1
        if end < len(rows) and rows[end].size <= room:
            # A lesser boundary is not worth a piece that is less than half full.
            half = (start + end) // 2
            worth = (
                at
                for at in range(start + 1, end + 1)
                if at > half or merits[at] == _BETWEEN_FUNCTIONS
            )
            end = max(worth, key=lambda at: (merits[at], at))
        yield list(rows[start:end])
        start = max(end, start + 1)


def _hunks(rows: Sequence[_Row]) -> Iterator[Hunk]:
    """Headers are made anew: a patch's own quote a line of code, cut where no scan can tell."""
    for _, group in groupby(rows, key=lambda row: row.hunk):
        run = list(group)
        yield hunk_of([row.line for row in run], run[0].next_old, run[0].next_new)
