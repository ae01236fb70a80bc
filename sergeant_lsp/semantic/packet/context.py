"""The code that helps to judge a bundle: enclosing functions, then callees and callers."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from sergeant_lsp.core.paths import is_test
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.semantic.index import Call, Definition
from sergeant_lsp.semantic.material import Material, touched_lines
from sergeant_lsp.semantic.packet.shapes import Excerpt, ExcerptKind, excerpt_size
from sergeant_lsp.semantic.packet.splitting import Piece

MAX_ENCLOSING_LINES = 120
MAX_CALLEE_LINES = 40
MAX_CALLER_LINES = 24
MAX_CALLERS = 3
MAX_FUNCTIONS_WITH_CALLERS = 8
MAX_CALLEES = 12

_SHORT_LINES = 12
_LEAST_ROOM = 150


class _Filling:
    """Takes excerpts while there is room, and no line twice."""

    def __init__(self, material: Material, pieces: Sequence[Piece], room: int, file_room: int):
        self.material, self.room, self._file_room = material, room, file_room
        self.excerpts: list[Excerpt] = []
        self._used = Counter({piece.file.path: piece.size for piece in pieces})
        self._shown = {
            (piece.file.path, line.new_line)
            for piece in pieces
            for hunk in piece.hunks
            for line in hunk.lines
        }

    def shows(self, path: str, first: int, last: int) -> bool:
        return all((path, line) in self._shown for line in range(first, last + 1))

    def add(self, *choices: Excerpt | None) -> None:
        """The first of these that fits."""
        for excerpt in filter(None, choices):
            size, path = excerpt_size(excerpt), excerpt.path
            if size <= min(self.room, self._file_room - self._used[path]):
                self.excerpts.append(excerpt)
                self.room -= size
                self._used[path] += size
                lines = range(excerpt.start_line, excerpt.end_line + 1)
                self._shown.update((path, line) for line in lines)
                return


def context_for(
    material: Material, pieces: Sequence[Piece], room: int, file_room: int
) -> list[Excerpt]:
    """At most `room` bytes, and `file_room` of any one file, counting its hunks."""
    filling, index = _Filling(material, pieces, room, file_room), material.index
    changed = [it for piece in pieces for it in changed_functions(material, piece)]
    for function, lines in changed:
        # A function that is all new is all in the hunks.
        is_new = len(lines) > function.last - function.first
        if function.name != TOP_LEVEL and not is_new:
            sizes = (MAX_ENCLOSING_LINES, MAX_CALLEE_LINES, _SHORT_LINES)
            filling.add(*(excerpt(material, "enclosing", function, it, lines[0]) for it in sizes))
    changed.sort(key=lambda entry: is_test(entry[0].path))
    # The calls on changed lines, and then the other calls that changed functions make.
    whole = [(it, range(it.first, it.last + 1)) for it, _ in changed if it.name != TOP_LEVEL]
    callees = (
        (callee, function)
        for function, lines in (*changed, *whole)
        if filling.room > _LEAST_ROOM
        for callee in index.callees(function.path, function.name, set(lines))
        if not filling.shows(callee.path, callee.first, callee.first)
    )
    # Callers get their share, however many callees there are.
    kept = filling.room // 3
    filling.room -= kept
    for callee, function in islice(callees, MAX_CALLEES):
        sizes = (MAX_CALLEE_LINES, _SHORT_LINES, 1)
        filling.add(*(excerpt(material, "callee", callee, it, of=function.name) for it in sizes))
    filling.room += kept
    called = [it for it, _ in changed if it.name != TOP_LEVEL and not is_test(it.path)]
    for function in called[:MAX_FUNCTIONS_WITH_CALLERS]:
        calls = index.callers(function) if filling.room > _LEAST_ROOM else iter(())
        unseen = (it for it in calls if not filling.shows(it.within.path, it.first, it.last))
        for call in islice(unseen, MAX_CALLERS):
            filling.add(*(caller(material, call, function, it) for it in (MAX_CALLER_LINES, 5)))
    return filling.excerpts


def changed_functions(material: Material, piece: Piece) -> Iterator[tuple[Definition, list[int]]]:
    """Each with its touched lines. The top level comes last."""
    path, lines = piece.file.path, touched_lines(piece.hunks)
    outside = set(lines)
    for function in material.index.functions(path).values():
        if within := sorted(outside.intersection(range(function.first, function.last + 1))):
            outside.difference_update(within)
            yield function, within
    if outside and piece.file.new_path:
        yield Definition(path, TOP_LEVEL, lines[0], lines[-1]), sorted(outside)


def caller(material: Material, call: Call, called: Definition, most: int) -> Excerpt | None:
    most = min(most, 5) if call.within.name == TOP_LEVEL else most
    return excerpt(material, "caller", call.within, most, call.first, called.name)


def excerpt(
    material: Material,
    kind: ExcerptKind,
    definition: Definition,
    most: int,
    around: int = 0,
    of: str = "",
) -> Excerpt | None:
    """At most `most` lines of a definition: its start, or those around a line."""
    text = material.disclosure.text(definition.path)
    if text is None:
        return None
    first = max(definition.first, min(around - most // 2, definition.last - most + 1))
    last = min(definition.last, first + most - 1)
    code = "\n".join(text.line(line) for line in range(first, last + 1))
    return Excerpt(kind, definition.path, definition.name.partition("#")[0], first, last, code, of)
