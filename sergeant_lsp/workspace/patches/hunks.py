"""Reads one hunk of a patch."""

import re
from collections.abc import Sequence

from unidiff.errors import UnidiffParseError
from unidiff.patch import PatchSet

from sergeant_lsp.core.change import DiffLine, Hunk
from sergeant_lsp.core.errors import SergeantError

_HEADER = re.compile(r"@@ -\d{1,15}(?:,(\d{1,15}))? \+\d{1,15}(?:,(\d{1,15}))? @@")
_COMBINED_HEADER = re.compile(r"(@@@+) (?:-\d+(?:,\d+)? )+\+(\d{1,15})(?:,(\d{1,15}))? \1")
_MAIL_SIGNATURE = "--"


def read_hunk(lines: Sequence[str], start: int, earlier: Sequence[Hunk]) -> tuple[Hunk, int]:
    """The hunk whose header is lines[start], and the index of the line after it."""
    if combined := _COMBINED_HEADER.match(lines[start]):
        body, end = _flattened(lines, start, combined, earlier)
    else:
        end = _end(lines, start)
        body = [line for line in lines[start:end] if not line.startswith("\\")]
    try:
        (read,) = PatchSet(f"{line}\n" for line in ("--- a", "+++ b", *body))[0]
    except UnidiffParseError:
        raise _damaged(start, "the hunk does not have the lines that its header counts") from None
    changes = tuple(
        DiffLine(
            "add" if line.is_added else "del" if line.is_removed else "context",
            line.value.removesuffix("\n"),
            line.source_line_no,
            line.target_line_no,
        )
        for line in read
    )
    old, new = (read.source_start, read.source_length), (read.target_start, read.target_length)
    return Hunk(body[0], *old, *new, changes), end


def _end(lines: Sequence[str], start: int) -> int:
    """Only the header's counts tell a removed `-- x` from the next file's `--- x`."""
    header = _HEADER.match(lines[start])
    if not header:
        raise _damaged(start, "the hunk's header cannot be read")
    old, new = (int(count or 1) for count in header.groups())
    end = start + 1
    while old > 0 or new > 0:
        if end == len(lines) or lines[end][:1] not in " +-\\":
            raise _cut_short(start)
        old -= not lines[end].startswith(("+", "\\"))
        new -= not lines[end].startswith(("-", "\\"))
        end += 1
    _refuse_surplus(lines, start, end)
    return end + (end < len(lines) and lines[end].startswith("\\"))


def _refuse_surplus(lines: Sequence[str], start: int, end: int) -> None:
    """Changed lines past the counted ones would go unreviewed."""
    for index in range(end, len(lines)):
        line = lines[index].rstrip()
        if line == _MAIL_SIGNATURE or line.startswith("--- ") or line[:1] not in " +-\\":
            return
        # After a blank line, a dash more likely starts a list in the text around the patch.
        if line.startswith("+") or (line.startswith("-") and lines[index - 1]):
            raise _damaged(start, "the hunk has more lines than its header counts")


def _flattened(
    lines: Sequence[str], start: int, header: re.Match[str], earlier: Sequence[Hunk]
) -> tuple[list[str], int]:
    """A merge's hunk as a plain one, in which only lines that no parent had are added."""
    parents, new_start, new = len(header[1]) - 1, int(header[2]), int(header[3] or 1)
    body: list[str] = []
    end, missing = start + 1, new
    while end < len(lines):
        marks, content = lines[end][:parents], lines[end][parents:]
        removed = "-" in marks and lines[end].rstrip() != _MAIL_SIGNATURE
        if marks.strip(" +-") or not (missing or removed):
            break
        if not removed:
            body.append(("+" if marks == "+" * parents else " ") + content)
            missing -= 1
        elif marks[0] == "-":
            body.append("-" + content)
        end += 1
    if missing:
        raise _cut_short(start)
    old = sum(not line.startswith("+") for line in body)
    old_start = new_start - sum(hunk.new_lines - hunk.old_lines for hunk in earlier)
    old_start += (not new) - (not old)
    return [f"@@ -{old_start},{old} +{new_start},{new} @@", *body], end


def _cut_short(start: int) -> SergeantError:
    return SergeantError(f"The patch is cut short: the hunk at line {start + 1} lacks lines.")


def _damaged(index: int, cause: str) -> SergeantError:
    return SergeantError(f"The patch is damaged at line {index + 1}: {cause}.")
