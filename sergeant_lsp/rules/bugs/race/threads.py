"""Following unlocked updates up through callers, to the threads and requests that share them.

A unit notes its updates for its callers without offsets, so that typing in it leaves them alone.
The unit that runs one concurrently notes a race, which its file then places.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import Literal

from msgspec import Struct, json
from msgspec.structs import replace

from sergeant_lsp.analysis.flows import Note, Summary
from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.ir.walk import dotted_name, last_name
from sergeant_lsp.rules.bugs.race.locks import Locks
from sergeant_lsp.rules.bugs.race.places import Access, Place, Places
from sergeant_lsp.rules.bugs.race.signs import may_write
from sergeant_lsp.rules.bugs.race.starts import (
    Start,
    handlers_in,
    has_one_instance,
    is_service_method,
    starts_in,
)
from sergeant_lsp.rules.bugs.race.writes import Kind, reads_in, writes_in
from sergeant_lsp.rules.closures import (
    ITERATORS,
    LOOPS,
    block_of,
    is_inside,
    is_pool_block,
    named_closures,
    running_function,
    waits,
)

MAX_HELPERS = 3
"""How many calls deep an update is followed."""
MAX_UPDATES = 4
"""How many of its updates a function tells its callers of."""

UPDATES, RACES = "updates", "races"
Cause = Literal["threads", "pool", "requests"]


class Update(Struct, frozen=True, array_like=True):
    place: Place
    """In the terms of the function that tells of it."""
    kind: Kind
    path: str
    unit: str
    index: int
    """Among that unit's writes."""
    depth: int = 0


class Race(Struct, array_like=True):
    update: Update
    cause: Cause
    reached: tuple[int, int]
    """The update, or the call that leads to it, in the unit that notes the race."""
    started: tuple[int, int]


class _Effect(Struct):
    node: ir.Node
    access: Access
    update: Update


def note_races(seen: Observed) -> None:
    starts = starts_in(seen)
    if not (starts or may_write(seen) or seen.with_note(UPDATES)):
        return
    # Async handlers take turns on one thread.
    handlers = [handler for handler in handlers_in(seen) if not handler.is_async]
    unit = _Unit(seen)
    races = [race for start in starts for race in unit.races_of(start, starts)]
    for handler in handlers:
        races += unit.served(handler, True)
    is_served = any(handler is seen.function for handler in handlers)
    if not is_served and unit.effects and is_service_method(seen):
        races += unit.served(seen.function, False)
    if races:
        seen.notes[RACES] = Note(json.encode(races).decode())
    if updates := unit.for_callers(starts, {race.update for race in races}):
        seen.notes[UPDATES] = Note(json.encode(updates).decode())


def _updates_of(summary: Summary | None) -> list[Update]:
    note = summary.notes.get(UPDATES) if summary and summary.notes else None
    return json.decode(note.value, type=list[Update]) if note else []


class _Unit:
    def __init__(self, seen: Observed) -> None:
        self._lost: dict[int, list[_Effect]] = {}
        self.seen, self.tree = seen, seen.tree
        self.places = Places(seen)
        self.effects = [
            _Effect(
                it.node, it.access, Update(it.access.place, it.kind, seen.path, seen.unit, index)
            )
            for index, it in enumerate(writes_in(self.places))
            if it.kind != "atomic"
        ]
        for _, call in seen.with_note(UPDATES):
            if type(call.node) is ir.Call and call.summary:
                node = call.node
                is_bare = seen.language == "java" and type(node.callee) is ir.Name
                receiver = (
                    self.places.receiver()
                    if is_bare
                    else self.places.access(call.receiver_node, False)
                )
                is_made = node.constructs or (call.symbol and call.symbol.kind == "class")
                self.effects += self._through(
                    node, call.summary, None if is_made else receiver, node.arguments
                )

    @cached_property
    def locks(self) -> Locks:
        return Locks(self.seen)

    def _through(
        self,
        node: ir.Node,
        summary: Summary | None,
        receiver: Access | None,
        arguments: Sequence[ir.Node],
        fields: dict[str, ir.Node] | None = None,
    ) -> Iterator[_Effect]:
        """A function's updates, in the terms of this call to it."""
        given = dict(
            zip([it.name for it in summary.parameters] if summary else [], arguments, strict=False)
        )
        for update in _updates_of(summary):
            place, access = update.place, receiver
            below = place.fields
            if place.root == "global":
                access = Access(Place("global", place.name))
            elif place.root == "parameter":
                access = self.places.access(given.get(place.name), False)
            elif fields and (len(below) > 1 or update.kind == "collection"):
                access, below = (
                    self.places.access(fields.get(below[0].lstrip("_")), False),
                    below[1:],
                )
            if access is not None and (place.root == "global" or not access.keys):
                access = access.below(below)
                deeper = replace(update, place=access.place, depth=update.depth + 1)
                yield _Effect(node, access, deeper)

    @cached_property
    def _closure_calls(self) -> list[tuple[ir.Call, ir.Function]]:
        closures = named_closures(self.seen) if self.seen.closures else {}
        calls = self.tree.all(ir.Call) if closures else ()
        return [(it, called) for it in calls if (called := closures.get(dotted_name(it.callee)))]

    def _run_by(self, code: ir.Node) -> list[_Effect]:
        """The unlocked effects of a part of the unit, and of the closures that it calls."""
        parts = [code]
        for part in parts:
            for call, called in self._closure_calls:
                is_reached = is_inside(call, part) and not self.locks.protect(call, part.start)
                if is_reached and not any(is_inside(called, it) for it in parts):
                    parts.append(called)
        return [
            effect
            for part in parts
            for effect in self.effects
            if is_inside(effect.node, part)
            and not (effect.access.declaration and is_inside(effect.access.declaration, part))
            and not self.locks.protect(effect.node, part.start)
        ]

    def _started(self, start: Start) -> list[_Effect]:
        if id(start) not in self._lost:
            self._lost[id(start)] = self._lost_by(start)
        return self._lost[id(start)]

    def _lost_by(self, start: Start) -> list[_Effect]:
        found = self._run_by(start.code) if start.code else []
        if start.function is not None:
            summary, receiver = (
                self.seen.program.summary(start.function),
                self.places.access(start.receiver, False),
            )
            through = self._through(start.node, summary, receiver, start.arguments, start.fields)
            found += [
                replace(it, update=replace(it.update, depth=it.update.depth - 1)) for it in through
            ]
        return [it for it in found if self._is_lost(it)]

    def _is_lost(self, effect: _Effect) -> bool:
        """Whether two threads that make this update can undo each other's."""
        kind = effect.update.kind
        if kind == "set":
            # Threads that all raise one flag agree.
            is_flag = type(getattr(effect.node, "value", None)) is ir.Const
            return self.seen.language == "go" and not is_flag and not effect.update.depth
        return kind != "slot"

    def races_of(self, start: Start, starts: list[Start]) -> Iterator[Race]:
        loop, span = self._loop_around(start), (start.node.start, start.node.end)
        for effect in self._started(start):
            declared, root = effect.access.declaration, effect.access.place.root
            is_repeated = loop is not None and not (declared and is_inside(declared, loop))
            is_pooled = root in ("global", "receiver") and self._outlasts_call(start.pool)
            if start.is_many or is_repeated or is_pooled or self._has_rival(effect, start, starts):
                cause: Cause = "pool" if start.pool else "threads"
                yield Race(effect.update, cause, (effect.node.start, effect.node.end), span)

    def _loop_around(self, start: Start) -> ir.Node | None:
        """The loop that starts it again before it has ended."""
        function = running_function(self.tree, start.node)
        for outer in self.tree.around(start.node):
            if outer is function or is_pool_block(outer) or type(outer) is ir.Await:
                break
            is_callback = (
                type(outer) is ir.Function and last_name(self.tree.parent(outer)) in ITERATORS
            )
            if type(outer) in LOOPS or is_callback:
                block = block_of(self.tree, start.node)
                is_last = bool(block) and type(block[-1]) in (ir.Return, ir.Break)
                return None if is_last or waits(self.tree, start.node, outer.end) else outer
        return None

    def _outlasts_call(self, pool: ir.Node | None) -> bool:
        """Then the next call hands it more work, while this may still be running."""
        access = self.places.access(pool)
        is_kept = access is not None and access.place.root in ("global", "receiver")
        return bool(
            pool
            and is_kept
            and self.seen.unit != TOP_LEVEL
            and not waits(self.tree, pool, self.seen.function.end)
        )

    def _has_rival(self, effect: _Effect, start: Start, starts: list[Start]) -> bool:
        """Whether another thread, or the one that started this, makes the same update meanwhile."""
        others = ((it.node, self._started(it)) for it in starts if it is not start)
        function = self.tree.function_of(start.node)
        later = (
            (it.node, [it])
            for it in self.effects
            if it.node.start >= start.node.end
            and self.tree.function_of(it.node) is function
            and it.update.kind in ("count", "collection")
            and not any(is_inside(it.node, other.node) for other in starts)
        )
        return any(
            it.access.place == effect.access.place
            and it.access.declaration is effect.access.declaration
            and self._overlap(start.node, node)
            for node, effects in chain(others, later)
            for it in effects
        )

    def _overlap(self, one: ir.Node, other: ir.Node) -> bool:
        first, second = sorted((one, other), key=lambda node: node.start)
        if is_inside(second, first) or waits(self.tree, first, second.start):
            return False
        for outer in self.tree.around(first):
            if is_inside(second, outer):
                is_either = (
                    type(outer) is ir.If
                    and outer.otherwise
                    and first.start < outer.otherwise[0].start <= second.start
                )
                return not is_either and type(outer) is not ir.Switch
            if type(outer) in (ir.If, ir.Function, ir.Await) or is_pool_block(outer):
                return False
        return False

    def served(self, handler: ir.Function, is_handler: bool) -> Iterator[Race]:
        """The updates that requests, each on a thread of its own, make to what outlasts them."""
        for effect in self._run_by(handler):
            update, root = effect.update, effect.access.place.root
            if (
                root == "receiver"
                and handler is self.seen.function
                and not has_one_instance(self.seen)
            ):
                continue
            if root in ("local", "parameter") and self._is_in_handler(effect.access):
                continue
            if update.kind in ("set", "slot", "lazy") and not (
                is_handler and self._matters(effect)
            ):
                continue
            header = handler.start, handler.body[0].start if handler.body else handler.end
            yield Race(update, "requests", (effect.node.start, effect.node.end), header)

    def _is_in_handler(self, access: Access) -> bool:
        """Whether a variable is one request's own, as that of a handler around this one is."""
        declared = access.declaration
        return declared is not None and any(
            is_inside(declared, it) for it in handlers_in(self.seen)
        )

    def _matters(self, effect: _Effect) -> bool:
        """A plain write matters where it mixes up requests, or fills a cache that is not safe."""
        update, node = effect.update, effect.node
        if self.seen.language != "python":
            is_constant = type(getattr(node, "value", None)) is ir.Const
            return not update.depth and not is_constant and effect.access.place.root != "local"
        if update.kind == "slot":
            return True
        if update.kind != "set" or update.depth:
            return False
        later = (it for it in self.tree.function_of(node).body if it.start >= node.end)
        is_read = any(
            place == effect.access.place for _, place in reads_in(self.places, list(later))
        )
        return is_read and b"request" in self.seen.code[node.start : node.end]

    def for_callers(self, starts: list[Start], reported: set[Update]) -> list[Update]:
        seen, found = self.seen, dict[Place, Update]()
        for effect in self.effects if seen.unit != TOP_LEVEL else ():
            update, node = effect.update, effect.node
            if (
                update.depth >= MAX_HELPERS
                or update in reported
                or not self._reaches_caller(effect)
            ):
                continue
            is_here = running_function(self.tree, node) is seen.function
            is_started = any(is_inside(node, start.node) for start in starts)
            if is_here and not is_started and not self.locks.protect(node):
                found.setdefault(update.place, update)
        return sorted(found.values(), key=lambda it: (it.depth, it.place.root))[:MAX_UPDATES]

    def _reaches_caller(self, effect: _Effect) -> bool:
        place, kind, declared = effect.access.place, effect.update.kind, effect.access.declaration
        if place.root == "global":
            return kind != "set" or (
                self.seen.language == "go" and not effect.update.depth and self._is_lost(effect)
            )
        if place.root == "local" or kind in ("set", "slot") or len(place.fields) > MAX_HELPERS:
            return False
        if kind == "lazy" and self.seen.language != "python":
            return False
        if type(declared) is ir.Parameter:
            is_rebound = type(getattr(effect.node, "target", None)) is ir.Name
            return not is_rebound and (kind == "collection" or self.places.is_reference(declared))
        is_copy = self.seen.language == "go" and b"*" not in self.seen.code.partition(b")")[0]
        return kind == "collection" or not is_copy
