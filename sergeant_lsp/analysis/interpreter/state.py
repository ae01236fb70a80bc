"""The state of the path being followed. Writes are logged, so that a branch can be undone."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from sergeant_lsp.analysis.checks import common, vouched
from sergeant_lsp.analysis.taints import Checks
from sergeant_lsp.analysis.values import PARTIAL, Value, join, unsure

Table = dict[Any, Value]
"""Variables, or an object's fields."""
Slot = tuple[int, Any]


class Mark(Struct, gc=False):
    position: int
    checks: Checks
    disarmed: int


class Path(Struct):
    """Where one path led from a mark."""

    writes: dict[Slot, tuple[Table, Value]]
    checks: Checks
    disarmed: int


class State:
    __slots__ = ("checks", "dead", "disarmed", "trail")

    def __init__(self) -> None:
        self.trail: list[tuple[Table, Any, Value | None]] = []
        self.checks: Checks = ()
        self.disarmed = 0
        """The kinds of sink that a call has made safe, such as by setting a content type."""
        self.dead = False

    def write(self, table: Table, key: Any, value: Value) -> None:
        self.trail.append((table, key, table.get(key)))
        table[key] = value

    def vouched(self, value: Value) -> Value:
        """The value with what this path has proved of it, to be kept beyond the path."""
        return vouched(value, self.checks) if self.checks and value.taints else value

    def mark(self) -> Mark:
        return Mark(len(self.trail), self.checks, self.disarmed)

    def capture(self, mark: Mark, without: Table | None = None) -> Path:
        writes = {}
        for table, key, _ in self.trail[mark.position :]:
            if table is not without:
                writes[id(table), key] = table, table[key]
        return Path(writes, self.checks, self.disarmed)

    def rewind(self, mark: Mark) -> None:
        trail, position = self.trail, mark.position
        while len(trail) > position:
            table, key, old = trail.pop()
            if old is None:
                del table[key]
            else:
                table[key] = old
        self.checks, self.disarmed, self.dead = mark.checks, mark.disarmed, False

    def leave(self, mark: Mark, paths: list[Path]) -> None:
        """Keeps the current path for a merge, unless it has ended, and goes back to the mark."""
        if not self.dead:
            paths.append(self.capture(mark))
        self.rewind(mark)

    def rejoin(self, mark: Mark, paths: list[Path]) -> None:
        """Goes on from the end of the current path, or of any of these."""
        if paths:
            self.leave(mark, paths)
            self.merge(paths)

    def merge(self, paths: Sequence[Path]) -> None:
        """From the mark that the paths began at, goes on from the end of any of them."""
        if not paths:
            self.dead = True
            return
        first = paths[0]
        if len(paths) == 1:
            for (_, key), (table, last) in first.writes.items():
                self.trail.append((table, key, table.get(key)))
                table[key] = last
            self.checks, self.disarmed = first.checks, first.disarmed
            return
        checks, disarmed, writes = first.checks, first.disarmed, first.writes
        for path in paths[1:]:
            checks, disarmed = common(checks, path.checks), disarmed & path.disarmed
            writes = writes | path.writes if path.writes else writes
        self.checks, self.disarmed = checks, disarmed
        for slot, (table, _) in writes.items():
            key = slot[1]
            before = table.get(key)
            merged, partial = None, False
            for path in paths:
                written = path.writes.get(slot)
                value = written[1] if written else before
                if value is None:
                    partial = True
                    continue
                if path.checks is not checks and value.taints:
                    value = vouched(value, path.checks)
                merged = value if merged is None else join(merged, value)
            assert merged is not None
            self.trail.append((table, key, before))
            table[key] = unsure(merged, PARTIAL) if partial else merged
