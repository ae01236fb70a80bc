"""Parsing a text again after a change, reusing the tree of what did not change."""

from bisect import bisect_left

from tree_sitter import Parser, Tree


def _point(source: bytes, offset: int) -> tuple[int, int]:
    return source.count(b"\n", 0, offset), offset - source.rfind(b"\n", 0, offset) - 1


def reparse(parser: Parser, tree: Tree, old: bytes, new: bytes) -> Tree:
    """`tree` is the tree of `old`, and is left as it is."""
    most, view = min(len(old), len(new)), memoryview(new)
    start = bisect_left(range(most), True, key=lambda n: not old.startswith(view[: n + 1]))
    kept = bisect_left(range(most - start), True, key=lambda n: not old.endswith(view[-n - 1 :]))
    old_end, new_end = len(old) - kept, len(new) - kept
    edited = tree.copy()
    edited.edit(
        start, old_end, new_end, _point(old, start), _point(old, old_end), _point(new, new_end)
    )
    return parser.parse(new, edited)
