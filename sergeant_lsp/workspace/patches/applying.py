"""Applies hunks to a file's lines, in either direction, or rebuilds what they show of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sergeant_lsp.core.change import Hunk
from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.limits import MAX_FRAGMENT_LINES
from sergeant_lsp.core.text import Text

Series = Sequence[Sequence[Hunk]]
"""The hunks of each patch to one file, oldest first."""


class Applied(NamedTuple):
    lines: list[str]
    exact: bool
    """Every hunk fitted to the letter, at the line that it names."""
    matched: int
    """How many of the file's lines the hunks recognised."""


def patch_lines(text: Text) -> list[str]:
    """Lines as a patch counts them."""
    whole = str(text)
    return [line.rstrip("\r") for line in whole.removesuffix("\n").split("\n")] if whole else []


def joined(lines: Sequence[str]) -> Text:
    return Text.of("".join(f"{line}\n" for line in lines))


def apply(lines: list[str], series: Series, *, reverse: bool = False) -> Applied | None:
    """None if some hunk fits nowhere."""
    exact, matched = True, 0
    for hunks in reversed(series) if reverse else series:
        result: list[str] = []
        taken = offset = 0
        # Editors and terminals strip and pad the ends of a patch's lines.
        trimmed = [line.rstrip() for line in lines]
        for hunk in hunks:
            old, new = _side(hunk, new=reverse), _side(hunk, new=not reverse)
            named = _index(hunk, new=reverse)
            found = _nearest(trimmed, [line.rstrip() for line in old], named + offset, taken)
            if found is None:
                return None
            present = lines[found : found + len(old)]
            spelling = dict(zip(old, present, strict=True))
            result += lines[taken:found] + [spelling.get(line, line) for line in new]
            taken, offset = found + len(old), found - named
            exact = exact and not offset and present == old
            matched += sum(map(str.__eq__, present, old))
        lines = result + lines[taken:]
    return Applied(lines, exact, matched)


def _side(hunk: Hunk, *, new: bool) -> list[str]:
    other = "del" if new else "add"
    lines = [line.content for line in hunk.lines if line.type != other]
    if lines and _index(hunk, new=new) == 0:
        lines[0] = lines[0].removeprefix("\ufeff")
    return lines


def _index(hunk: Hunk, *, new: bool) -> int:
    start, count = (hunk.new_start, hunk.new_lines) if new else (hunk.old_start, hunk.old_lines)
    return max(start - bool(count), 0)


def _nearest(lines: list[str], wanted: list[str], expected: int, earliest: int) -> int | None:
    if not wanted:
        return expected if earliest <= expected <= len(lines) else None
    if expected >= earliest and lines[expected : expected + len(wanted)] == wanted:
        return expected
    fits = (
        index
        for index in range(earliest, len(lines) - len(wanted) + 1)
        if lines[index] == wanted[0] and lines[index : index + len(wanted)] == wanted
    )
    return min(fits, key=lambda index: abs(index - expected), default=None)


@dataclass(slots=True)
class _Line:
    """Shared by both sides, so that what a later patch shows fills in the earlier side too."""

    content: str = ""


def fragments(series: Series) -> tuple[list[str], list[str]]:
    """The file before and after, with blank lines wherever the hunks show nothing."""
    for hunk in (hunk for hunks in series for hunk in hunks):
        if max(hunk.old_start, hunk.new_start) > MAX_FRAGMENT_LINES:
            raise SergeantError(f"The patch has a hunk past line {MAX_FRAGMENT_LINES:,}.")
    if len(series) == 1:
        sides = _placed(series[0], new=False), _placed(series[0], new=True)
    else:
        sides = _replayed(series)
    # An editor would end a line at a lone \r, and so miscount the lines after it.
    old, new = ([line.replace("\r", " ") for line in side] for side in sides)
    return old, new


def _placed(hunks: Sequence[Hunk], *, new: bool) -> list[str]:
    """By the side's own numbers, which hold even if some of the file's hunks were left out."""
    lines: list[str] = []
    for hunk in sorted(hunks, key=lambda hunk: _index(hunk, new=new)):
        start = _index(hunk, new=new)
        if start < len(lines):
            raise SergeantError(f"The patch is damaged: its hunks overlap at line {start + 1}.")
        lines += [""] * (start - len(lines)) + _side(hunk, new=new)
    return lines


def _replayed(series: Series) -> tuple[list[str], list[str]]:
    before: list[_Line] = []
    after: list[_Line] = []
    for hunks in series:
        shift = 0
        for hunk in hunks:
            start = max(_index(hunk, new=False) + shift, 0)
            end = start + hunk.old_lines
            unseen = [_Line() for _ in range(end - len(after))]
            before += unseen
            after += unseen
            for line, content in zip(after[start:end], _side(hunk, new=False), strict=True):
                line.content = content
            after[start:end] = map(_Line, _side(hunk, new=True))
            shift += hunk.new_lines - hunk.old_lines
    return [line.content for line in before], [line.content for line in after]
