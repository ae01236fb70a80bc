"""State that an async function reads before an await and writes after it."""

import re
from collections.abc import Iterator

from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.core.findings import Severity
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import last_name, walk
from sergeant_lsp.rules.bugs.race.locks import Locks
from sergeant_lsp.rules.bugs.race.places import Place, Places
from sergeant_lsp.rules.bugs.race.starts import handlers_in
from sergeant_lsp.rules.bugs.race.writes import Write, copies_of, reads_in, value_of, writes_in
from sergeant_lsp.rules.closures import (
    ITERATORS,
    block_of,
    has_async_code,
    is_inside,
    is_node_handler,
    names_in,
    receiving_call,
)
from sergeant_lsp.rules.rule import Hit
from sergeant_lsp.rules.words import vocabulary, words_of

_WRITES = re.compile(
    rb"(?m)\+\+|--|[-+*]=|^[^\S\n]*+(?!(?:const|let|var) )[\w$.\[\]'\"]+ = "
    rb"|[{);] [\w$.\[\]]+ = |\.(?:add|set|push|append)\("
)
_RESOURCES = vocabulary("conn connection client pool db database browser socket instance session")
_REPEATABLE = vocabulary("check ensure mkdir makedirs stat access receive")
_EXITS = (ir.Return, ir.Throw, ir.Continue, ir.Break)


def across_awaits(seen: Observed) -> Iterator[Hit]:
    if not has_async_code(seen) or not _WRITES.search(seen.code):
        return
    unit = _Unit(seen)
    told: set[tuple[int, Place]] = set()
    for write in unit.writes:
        function = seen.tree.function_of(write.node)
        key = id(function), write.access.place
        if function.is_async and key not in told and unit.is_shared(write, function):
            hit = unit.stale_value(write) or unit.stale_test(write) or unit.mixed_requests(write)
            if hit and not Locks(seen).protect(write.node):
                told.add(key)
                yield hit


class _Unit:
    def __init__(self, seen: Observed) -> None:
        self.seen, self.tree = seen, seen.tree
        self.places = Places(seen)
        self.writes = writes_in(self.places)

    def is_shared(self, write: Write, function: ir.Function) -> bool:
        place, declared = write.access.place, write.access.declaration
        if place.root == "receiver":
            return bool(place.fields)
        if declared is None:
            return True
        if is_inside(declared, function):
            # An object that it is given may be shared; its own variables are not.
            return type(declared) is ir.Parameter and bool(place.fields) and write.kind == "count"
        # Most functions that take a callback call it one time after another.
        taker = receiving_call(self.tree, function)
        overlaps = taker is None or last_name(taker) in ITERATORS or is_node_handler(function)
        return place.root == "global" or (write.kind == "count" and overlaps)

    def _pause(self, after: int, node: ir.Node) -> ir.Await | None:
        """An await on the way from an offset to the end of a node."""
        function = self.tree.function_of(node)
        for pause in self.tree.all(ir.Await):
            is_between = after <= pause.start and pause.end <= node.end
            if is_between and self.tree.function_of(pause) is function and self._leads(pause, node):
                return pause
        return None

    def _leads(self, first: ir.Node, then: ir.Node) -> bool:
        """Whether control can pass from one node to a later one."""
        for node in (first, *self.tree.around(first)):
            if is_inside(then, node):
                break
            block = block_of(self.tree, node)
            if block and not any(is_inside(then, it) for it in block):
                parent = self.tree.parent(node)
                is_other_branch = type(parent) is ir.If and is_inside(then, parent)
                if is_other_branch or type(block[-1]) in _EXITS:
                    return False
        return True

    def stale_value(self, write: Write) -> Hit | None:
        node, place = write.node, write.access.place
        value = value_of(node)
        if write.kind not in ("count", "slot"):
            return None
        if type(write.access.declaration) is ir.Parameter or type(value) is ir.Await:
            return None
        reads = [it for it, read in reads_in(self.places, value) if read == place]
        copies = copies_of(self.places, place, node)
        reads = reads or [copies[name] for name in sorted(names_in(value)) if name in copies]
        for read in reads[:1]:
            if (pause := self._pause(read.end, node)) and not is_inside(read, pause):
                message = (
                    f"`{place.shown}` is read before an await and written after it, so another "
                    "task's update in between is lost. Read it after the await, or hold a lock."
                )
                return self._hit(write, read, pause, message, 90)
        return None

    def stale_test(self, write: Write) -> Hit | None:
        node, place = write.node, write.access.place
        if _empties(node) or (write.kind not in ("count", "slot") and self._rereads(write)):
            return None
        guards = [it for it in self._guards(node) if self._pause(it.test.end, node)]
        copies = copies_of(self.places, place, node) if guards else {}
        tests = [it for it in self._guards(node) if guards and self._reads(it.test, place, copies)]
        pause = self._pause(tests[-1].test.end, node) if tests else None
        if pause is None or self._is_claimed(tests[0], pause):
            return None
        message = (
            f"`{place.shown}` is tested before an await and changed after it, so two tasks can "
            "both pass the test. Change it before the await, or hold a lock."
        )
        is_harmless = not self._does_harm(write) or self._only_notes(write, tests[-1])
        severity: Severity | None = "low" if is_harmless else None
        return self._hit(write, tests[-1].test, pause, message, 80, severity)

    def _does_harm(self, write: Write) -> bool:
        """Filling a cache twice only wastes work, unlike spending, claiming or connecting."""
        node, words = write.node, words_of(write.access.place.shown)
        if write.kind in ("count", "slot") or type(getattr(node, "value", None)) is ir.Const:
            return True
        if not _RESOURCES.isdisjoint(words[-1:]):
            return True
        is_cache = "cache" in words or _stores_awaited(self.tree.all(ir.Assign), node)
        return not is_cache and (bool(write.access.keys) or type(node) is ir.Call)

    def _only_notes(self, write: Write, test: ir.If) -> bool:
        """It marks as done what comes to the same if it is done twice."""
        node = write.node
        is_mark = type(value_of(node)) is ir.Const or last_name(node) == "add"
        pauses = [it for it in self.tree.all(ir.Await) if test.test.end <= it.start < node.end]
        verbs = {word for it in pauses for word in words_of(last_name(it.value))[:1]}
        return is_mark and write.kind not in ("count", "slot") and verbs <= _REPEATABLE

    def _rereads(self, write: Write) -> bool:
        """Whether it makes the new value from the state as it is by then."""
        return any(
            it == write.access.place for _, it in reads_in(self.places, value_of(write.node))
        )

    def _guards(self, node: ir.Node) -> list[ir.If]:
        """The tests that decide whether a node runs, in order."""
        function = self.tree.function_of(node)
        return [
            test
            for test in self.tree.all(ir.If)
            if test.test.end <= node.start
            and self.tree.function_of(test) is function
            and (
                is_inside(node, test)
                or (test.then and type(test.then[-1]) in _EXITS and self._leads(test, node))
            )
        ]

    def _reads(self, test: ir.Node, place: Place, copies: dict[str, ir.Assign]) -> bool:
        if any(type(it) is ir.Await for it in walk(test)):
            return False
        plain = {
            name
            for name, made in copies.items()
            if not any(type(it) is ir.Await for it in walk(made))
        }
        return bool(plain & names_in(test)) or any(
            place.holds(it) for _, it in reads_in(self.places, test)
        )

    def _is_claimed(self, test: ir.If, pause: ir.Await) -> bool:
        """Whether it changes something that it tested before it lets others run."""
        guards = [test, *self._guards(pause)]
        tested = {place for guard in guards for _, place in reads_in(self.places, guard.test)}
        return any(
            write.access.place in tested
            and write.access.place.root in ("global", "receiver", "parameter")
            and min(it.start for it in guards) <= write.node.start
            and write.node.end <= pause.start
            for write in self.writes
        )

    def mixed_requests(self, write: Write) -> Hit | None:
        """One request's data is put where the next will overwrite it."""
        node, place = write.node, write.access.place
        function = self.tree.function_of(node)
        if write.kind != "set" or place.root != "global" or type(node) is not ir.Assign:
            return None
        if names_in(node.value).isdisjoint(it.name for it in function.parameters):
            return None
        if all(handler is not function for handler in handlers_in(self.seen)):
            return None
        for read, found in reads_in(self.places, function.body):
            if found == place and (pause := self._pause(node.end, read)):
                message = (
                    f"All requests share `{place.shown}`, and another can overwrite it while this "
                    "one awaits. Keep it in a local variable, or on the request."
                )
                return self._hit(write, read, pause, message, 85)
        return None

    def _hit(
        self,
        write: Write,
        read: ir.Node,
        pause: ir.Node,
        message: str,
        confidence: int,
        severity: Severity | None = None,
    ) -> Hit:
        hops = [
            self.seen.hop(read, f"`{write.access.place.shown}` is read"),
            self.seen.hop(pause, "other tasks run while this one waits"),
        ]
        trace = tuple(sorted(hops, key=lambda hop: hop.site.start))
        return Hit(write.node.start, write.node.end, message, confidence, severity, trace=trace)


def _empties(node: ir.Node) -> bool:
    """Doing that twice leaves the same state."""
    if type(node) is ir.Assign:
        value = node.value
        is_nothing = type(value) is ir.Const and not value.value
        return is_nothing or (type(value) is ir.Name and value.id == "undefined")
    return type(node) is ir.Delete or last_name(node) in ("pop", "remove", "discard", "clear")


def _stores_awaited(assigns: list[ir.Assign], node: ir.Node) -> bool:
    awaited = {last_name(it.target) for it in assigns if type(it.value) is ir.Await}
    value = value_of(node)
    return any(
        type(it) is ir.Await or (type(it) is ir.Name and last_name(it) in awaited)
        for it in walk(value)
    )
