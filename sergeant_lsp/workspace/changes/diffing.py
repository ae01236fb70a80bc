"""Compares two texts line by line. Line ends are not differences."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from sergeant_lsp.core.change import DiffLine, Hunk
from sergeant_lsp.core.limits import HUNK_CONTEXT_LINES, MAX_DIFF_COMPARISONS
from sergeant_lsp.core.text import Text

Lines = Sequence[bytes]


class Replacement(NamedTuple):
    """old[old_start:old_end] became new[new_start:new_end]."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int


def replacements(old: Lines, new: Lines) -> list[Replacement]:
    """A patience diff: lines that each side has once anchor it, which keeps it near linear."""
    found: list[Replacement] = []
    pending = [Replacement(0, len(old), 0, len(new))]
    while pending:
        old_start, old_end, new_start, new_end = pending.pop()
        while old_start < old_end and new_start < new_end and old[old_start] == new[new_start]:
            old_start, new_start = old_start + 1, new_start + 1
        while old_start < old_end and new_start < new_end and old[old_end - 1] == new[new_end - 1]:
            old_end, new_end = old_end - 1, new_end - 1
        if old_start == old_end and new_start == new_end:
            continue
        anchors = _anchors(old[old_start:old_end], new[new_start:new_end])
        if not anchors:
            found.append(Replacement(old_start, old_end, new_start, new_end))
            continue
        old_from, new_from = old_start, new_start
        for old_at, new_at in anchors:
            old_to, new_to = old_start + old_at, new_start + new_at
            if old_from < old_to or new_from < new_to:
                pending.append(Replacement(old_from, old_to, new_from, new_to))
            old_from, new_from = old_to + 1, new_to + 1
        pending.append(Replacement(old_from, old_end, new_from, new_end))
    return sorted(found)


def _anchors(old: Lines, new: Lines) -> list[tuple[int, int]]:
    """Pairs of equal lines, in the same order on both sides."""
    if not old or not new:
        return []
    old_counts, new_counts = Counter(old), Counter(new)
    places = {line: at for at, line in enumerate(new) if new_counts[line] == 1 == old_counts[line]}
    if places:
        return _longest_rising(
            [(at, places[line]) for at, line in enumerate(old) if line in places]
        )
    comparisons = sum(count * new_counts[line] for line, count in old_counts.items())
    if not comparisons:
        return []
    # difflib may make all of its comparisons again for each line that it matches.
    if comparisons * (old_counts & new_counts).total() > MAX_DIFF_COMPARISONS:
        level = [(at, at) for at in range(min(len(old), len(new))) if old[at] == new[at]]
        return max(level, _longest_rising(_in_turn(old, new)), key=len)
    blocks = SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
    return [(block.a + step, block.b + step) for block in blocks for step in range(block.size)]


def _in_turn(old: Lines, new: Lines) -> list[tuple[int, int]]:
    """Pairs the first of each line on one side with its first on the other, and so on."""
    places: dict[bytes, list[int]] = {}
    for at in reversed(range(len(new))):
        places.setdefault(new[at], []).append(at)
    return [(at, places[line].pop()) for at, line in enumerate(old) if places.get(line)]


def _longest_rising(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    places = [place for _, place in pairs]
    if places == sorted(places):
        return pairs
    ends: list[int] = []
    lengths: list[int] = []
    for place in places:
        length = bisect_left(ends, place)
        ends[length : length + 1] = [place]
        lengths.append(length)
    run: list[tuple[int, int]] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(ends) - len(run) - 1:
            run.append(pair)
    return run[::-1]


def hunks_between(before: Text, after: Text) -> tuple[Hunk, ...]:
    """Lines are numbered as findings number them."""
    old, new = before.data.splitlines(), after.data.splitlines()
    groups: list[list[Replacement]] = []
    for replacement in replacements(old, new):
        if groups and replacement.old_start - groups[-1][-1].old_end <= 2 * HUNK_CONTEXT_LINES:
            groups[-1].append(replacement)
        else:
            groups.append([replacement])
    return tuple(_hunk(old, new, group) for group in groups)


def _hunk(old: Lines, new: Lines, group: list[Replacement]) -> Hunk:
    first, last = group[0], group[-1]
    leading = min(HUNK_CONTEXT_LINES, first.old_start)
    trailing = min(HUNK_CONTEXT_LINES, len(old) - last.old_end)

    def context(start: int, end: int, shift: int) -> Iterator[DiffLine]:
        for at in range(start, end):
            yield DiffLine("context", old[at].decode(), at + 1, at + shift + 1)

    lines: list[DiffLine] = []
    reached = first.old_start - leading
    for old_start, old_end, new_start, new_end in group:
        lines += context(reached, old_start, new_start - old_start)
        lines += (DiffLine("del", old[at].decode(), at + 1) for at in range(old_start, old_end))
        lines += (
            DiffLine("add", new[at].decode(), None, at + 1) for at in range(new_start, new_end)
        )
        reached = old_end
    lines += context(reached, reached + trailing, last.new_end - last.old_end)
    old_lines = last.old_end - first.old_start + leading + trailing
    new_lines = last.new_end - first.new_start + leading + trailing
    old_start = first.old_start - leading + bool(old_lines)
    new_start = first.new_start - leading + bool(new_lines)
    header = f"@@ -{old_start},{old_lines} +{new_start},{new_lines} @@"
    return Hunk(header, old_start, old_lines, new_start, new_lines, tuple(lines))


def merged(ancestor: Text, ours: Text, theirs: Text) -> Text:
    """Our text with each of their edits that does not overlap one of ours."""
    common, result, other = (text.data.splitlines() for text in (ancestor, ours, theirs))
    own = replacements(common, result)
    for start, end, new_start, new_end in reversed(replacements(common, other)):
        if not any(edit.old_start <= end and start <= edit.old_end for edit in own):
            earlier = [edit for edit in own if edit.old_end < start]
            shift = earlier[-1].new_end - earlier[-1].old_end if earlier else 0
            result[start + shift : end + shift] = other[new_start:new_end]
    return Text(b"".join(line + b"\n" for line in result))
