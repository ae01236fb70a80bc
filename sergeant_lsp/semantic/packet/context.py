"""The code that helps to judge a bundle: enclosing functions, then callees and callers."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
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

_Changed = Sequence[tuple[Definition, list[int]]]


class _Filling:
    """Takes excerpts while there is room, and knows which lines the bundle shows."""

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

    @contextmanager
    def share(self, fraction: float) -> Iterator[None]:
        kept = self.room - int(self.room * fraction)
        self.room -= kept
        yield
        self.room += kept

    def add(self, choices: Iterable[Excerpt | None]) -> bool:
        """The first of these that fits."""
        for excerpt in filter(None, choices):
            size, path = excerpt_size(excerpt), excerpt.path
            if size <= min(self.room, self._file_room - self._used[path]):
                self.excerpts.append(excerpt)
                self.room -= size
                self._used[path] += size
                lines = range(excerpt.start_line, excerpt.end_line + 1)
                self._shown.update((path, line) for line in lines)
                return True
        return False


def context_for(
    material: Material, pieces: Sequence[Piece], room: int, file_room: int
) -> list[Excerpt]:
    """At most `room` bytes, and `file_room` of any one file, counting its hunks."""
    filling = _Filling(material, pieces, room, file_room)
    changed = [it for piece in pieces for it in changed_functions(material, piece)]
    changed.sort(key=lambda entry: is_test(entry[0].path))
    # A function that is all new is all in the hunks.
    old = [(it, lines) for it, lines in changed if len(lines) <= it.last - it.first]
    old = [entry for entry in old if entry[0].name != TOP_LEVEL]
    hidden = [(it, lines) for it, lines in old if not filling.shows(it.path, it.first, it.last)]
    # Each kind leaves room for the next, and what is then left goes to enclosing functions.
    with filling.share(0.4):
        added = _add_enclosing(filling, hidden, (MAX_ENCLOSING_LINES,))
    with filling.share(0.5):
        _add_callees(filling, changed)
    _add_callers(
        filling, [it for it, _ in changed if it.name != TOP_LEVEL and not is_test(it.path)]
    )
    rest = {it: lines for it, lines in (*hidden, *old) if it not in added}
    _add_enclosing(filling, [*rest.items()], (MAX_ENCLOSING_LINES, MAX_CALLEE_LINES, _SHORT_LINES))
    return sorted(filling.excerpts, key=lambda it: it.kind != "enclosing")


def _add_enclosing(filling: _Filling, changed: _Changed, sizes: Sequence[int]) -> set[Definition]:
    return {
        function
        for function, lines in changed
        if filling.add(
            excerpt(filling.material, "enclosing", function, it, lines[0]) for it in sizes
        )
    }


def _add_callees(filling: _Filling, changed: _Changed) -> None:
    """Of the calls on changed lines, and then of the other calls that changed functions make."""
    material = filling.material
    whole = [(it, range(it.first, it.last + 1)) for it, _ in changed if it.name != TOP_LEVEL]
    callees = (
        (callee, function)
        for function, lines in (*changed, *whole)
        if filling.room > _LEAST_ROOM
        for callee in material.index.callees(function.path, function.name, set(lines))
        if not filling.shows(callee.path, callee.first, callee.first)
    )
    for callee, function in islice(callees, MAX_CALLEES):
        sizes = (MAX_CALLEE_LINES, _SHORT_LINES)
        filling.add(excerpt(material, "callee", callee, it, of=function.name) for it in sizes)


def _add_callers(filling: _Filling, called: Sequence[Definition]) -> None:
    """One for each function, before a second for any."""
    material = filling.material
    searches = [
        (function, material.index.callers(function))
        for function in called[:MAX_FUNCTIONS_WITH_CALLERS]
    ]
    for function, calls in searches * MAX_CALLERS:
        unseen = (it for it in calls if not filling.shows(it.within.path, it.first, it.last))
        if call := filling.room > _LEAST_ROOM and next(unseen, None):
            filling.add(caller(material, call, function, it) for it in (MAX_CALLER_LINES, 5))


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
