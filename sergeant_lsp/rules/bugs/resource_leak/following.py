"""Following open resources through one function, until they are released or change hands."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import last_name, walk
from sergeant_lsp.rules.bugs import callees
from sergeant_lsp.rules.bugs.paths import Paths, key_of
from sergeant_lsp.rules.bugs.resource_leak import resources
from sergeant_lsp.rules.bugs.resource_leak.resources import LIKELY, LOCK, Calls, Open

_PARTS = frozenset({"Body", "buffer", "raw", "fd", "stream"})
"""The fields that are as good as the resource itself."""
_HELD, _NEW = "<held>", "<new>"
"""These begin the names of locks, and of resources that no variable holds yet."""
_STATES = ("closed", "open", "held", "locked")
_OUTLIVE_THE_CALL = ("pipe", "on", "once", "then", "fileno", "Fd", "start", "createReadStream")
_NEEDS_PARENT = ("statement", "result set", "cursor", "stream", "rows")


def _is_overloaded(callee: Observed) -> bool:
    """Then a call may well run another body than this one."""
    return "#" in callee.unit or bool(callee.program.function(callee.path, f"{callee.unit}#2"))


class Resources(Paths[Open]):
    def __init__(
        self, seen: Observed, function: ir.Function, seeds: Sequence[int], calls: Calls
    ) -> None:
        super().__init__(seen, function, seeds)
        self.calls = calls
        self.depth = 0
        self.overwritten: list[tuple[Open, ir.Node]] = []
        self.returned: list[Open] = []
        self.released: set[int] = set()
        """The origins, by `id`, that some path releases."""
        self.handed_on: set[int] = set()
        self._managed: set[str] = set()

    def release(self, held: Open | None) -> None:
        if held is not None:
            self.released.add(id(held.origin))
            self.forget(held)

    def hand_on(self, held: Open | None) -> None:
        if held is not None:
            self.handed_on.add(id(held.origin))
            self.forget(held)

    def keep(self, nodes: Iterable[ir.Node | None]) -> None:
        for node in nodes:
            self.hand_on(self.value(node))

    def assume(self, test: ir.Node, key: str, truth: bool) -> None:
        held = self.state.facts.get(key)
        if held is not None and not truth:
            self.forget(held)
        elif self.state.facts and type(test) is not ir.Name and key not in self.state.known:
            self._doubt(test, key, truth)
        super().assume(test, key, truth)

    def _doubt(self, test: ir.Node, key: str, truth: bool) -> None:
        """A test may ask whether it is closed already, or look at its error in some other way."""
        if type(test) is ir.Binary and test.operator in ("and", "or"):
            return
        names = {it.id for it in walk(test) if type(it) is ir.Name} - {key}
        is_about_state = any(word in last_name(test).lower() for word in _STATES)
        is_compared = type(test) is ir.Binary and type(test.right) in (ir.Name, ir.Attribute)
        for name, held in list(self.state.facts.items()):
            errors = {it for it, outcome in held.given.items() if not outcome and "err" in it}
            is_failed = truth and not names.isdisjoint(errors)
            is_asked = is_about_state and name.removeprefix(_HELD) in self.text(test)
            if (
                is_failed
                or is_asked
                or (is_compared and key_of(getattr(test, "left", test)) == name)
            ):
                self.forget(held)

    def repeats(self, loop: ir.Node) -> bool:
        origins = [it.origin for it in self.state.facts.values() if it.origin.start >= loop.start]
        return any(id(origin) not in self.released for origin in origins)

    def on_name(self, node: ir.Name) -> Open | None:
        return self.state.facts.get(node.id)

    def on_attribute(self, node: ir.Attribute) -> Open | None:
        if node.name in resources.UNLOCKING:
            self.release(self.state.facts.get(f"{_HELD}{self.text(node.target)}"))
        held = self.value(node.target)
        return held if node.name in _PARTS or node.name in resources.RELEASES else None

    def on_function(self, node: ir.Function) -> None:
        """A closure that mentions a resource may outlive the function, or be what closes it."""
        if self.state.facts:
            inside = list(walk(node.body))
            unlocked = [it for it in inside if getattr(it, "name", "") in resources.UNLOCKING]
            names = {it.id for it in inside if type(it) is ir.Name}
            names |= {
                f"{_HELD}{self.text(it.target)}" for it in unlocked if type(it) is ir.Attribute
            }
            for name in names & self.state.facts.keys():
                self.hand_on(self.state.facts.get(name))

    def on_class(self, node: ir.Class) -> None:
        self.on_function(ir.Function(node.start, node.end, node.name, (), node.body))

    def on_index(self, node: ir.Index) -> None:
        self.value(node.target)
        self.keep([node.key])

    def on_binary(self, node: ir.Binary) -> Open | None:
        if node.operator == "and":
            return self.choose(node.left, node.right, None)
        sides = self.value(node.left), self.value(node.right)
        return sides[0] or sides[1] if node.operator in ("or", "??") else None

    def on_conditional(self, node: ir.Conditional) -> Open | None:
        """Where each side opens its own, the one that is chosen stands for both."""
        chosen = super().on_conditional(node)
        for held in list(self.state.facts.values()) if chosen else ():
            is_inside = node.test.end <= held.origin.start or held.origin.end <= node.test.start
            is_twin = is_inside and node.start <= held.origin.start and held.origin.end <= node.end
            if chosen and is_twin and held.origin is not chosen.origin:
                self.hand_on(held)
        return chosen

    def on_unary(self, node: ir.Unary) -> None:
        self.value(node.operand)

    def on_concat(self, node: ir.Concat) -> None:
        for part in node.parts:
            self.value(part)

    def on_cast(self, node: ir.Cast | ir.Await) -> Open | None:
        return self.value(node.value)

    on_await = on_cast

    def on_yield(self, node: ir.Yield | ir.Append | ir.Spread) -> None:
        self.keep([node.value])

    on_append = on_spread = on_yield

    def on_items(self, node: ir.Items) -> None:
        self.keep(node.items)

    def on_entries(self, node: ir.Entries) -> None:
        self.keep(value for _, value in node.entries)

    def on_unknown(self, node: ir.Unknown) -> None:
        self.keep(node.children)

    def on_foreach(self, node: ir.ForEach) -> None:
        held = self.value(node.iterable)
        # A generator expression reads later, when its reader asks.
        if self.code.startswith(b"return (", max(0, node.start - len(b"return "))):
            self.hand_on(held)
        super().on_foreach(node)

    def on_with(self, node: ir.With) -> None:
        for value, target in node.resources:
            held = self.value(value)
            if held is None or not held.is_view:
                self.release(held)
            self._managed.add(key_of(target or value))
            if type(target) is ir.Name:
                self.bind(target.id, None)
        self.block(node.body)

    def on_return(self, node: ir.Return) -> None:
        first, *others = self.results(node.value) if node.value else [None]
        held = self.value(first)
        self.keep(others)
        if held is not None and not held.is_view:
            is_own = any(it.origin is held.origin for it in self.state.facts.values())
            self.returned += [held] * is_own
        self.hand_on(held)
        self.jump("return", node)

    def on_assign(self, node: ir.Assign) -> Open | None:
        held, target = self.value(node.value), node.target
        first, *others = (target.items if type(target) is ir.Items else ()) or [target]
        if node.declares:
            self.locals.update(it.id for it in (first, *others) if type(it) is ir.Name)
        for other in others:
            self.bind(key_of(other), None)
        if held is not None and others and self.seen.language == "go":
            held = replace(held, given={key_of(others[-1]): False})
        if self._takes_lock(key_of(first), node.value):
            return None
        if last_name(first) == "_" and held is not None and others:
            self.state.facts[f"{_NEW}{held.origin.start}"] = held
        elif type(first) is ir.Name and first.id in self.locals:
            self._hold(first.id, held, node)
        else:
            self.value(first)
            self.hand_on(held)
        return held

    def _takes_lock(self, result: str, value: ir.Node | None) -> bool:
        """The result says whether the lock was taken or, in JavaScript, is what releases it."""
        call, facts = value.value if type(value) is ir.Await else value, self.state.facts
        lock = next((key for key, it in facts.items() if it.origin is call and it.what == LOCK), "")
        if lock:
            self.bind(result, None)
            facts[lock] = replace(facts[lock], given={result: True})
            facts.update({result: facts[lock]} if self.seen.language == "javascript" else {})
        return bool(lock)

    def _hold(self, name: str, held: Open | None, node: ir.Assign) -> None:
        facts = self.state.facts
        old = facts.get(name)
        if held is not None and not held.is_view:
            facts.pop(f"{_NEW}{held.origin.start}", None)
        self.bind(name, held, node.value)
        if old is not None and not old.is_view and type(node.value) is not ir.Const:
            holders = sum(it.origin is old.origin for it in facts.values())
            # In a loop, the same call has opened another.
            if holders == (old.origin is node.value):
                self.overwritten.append((old, node))

    def on_call(self, node: ir.Call) -> Open | None:
        callee, calls = node.callee, self.calls
        owner = None
        if type(callee) is ir.Attribute:
            owner = self._call_method(node, callee)
        else:
            self.release(self.value(callee))
        given = [(slot, self.value(operand)) for slot, operand in callees.operands(node)]
        passed = [(slot, held) for slot, held in given if held is not None]
        inner = passed[0][1] if passed else owner
        if inner is not None and id(node) in calls.wrapping:
            return inner
        if inner is not None and id(node) in calls.viewing:
            return replace(inner, is_view=True)
        for slot, held in passed:
            self._pass(node, slot, held)
        if self.state.facts and resources.can_fail(self.seen, node, owner is not None):
            self.may_fail(node)
        opened = calls.opening.get(id(node))
        return self._open(node, opened, owner) if opened else None

    def _call_method(self, node: ir.Call, callee: ir.Attribute) -> Open | None:
        name, facts = callee.name, self.state.facts
        locks = [key for key in facts if key.startswith(_HELD)]
        if locks:
            call = self.seen.call_at.get(id(node))
            notes = (call.summary.notes if call and call.summary else None) or {}
            is_helper = resources.UNLOCKS in notes or (
                name not in resources.UNLOCKING and ("unlock" in name.lower() or "release" in name)
            )
            own = [f"{_HELD}{self.text(callee.target)}"] if name in resources.UNLOCKING else []
            for key in locks if is_helper else own:
                self.release(facts.get(key))
        owner = self.value(callee.target)
        if owner is None:
            return None
        if (owner.what == "transaction" and name in resources.ENDS_TRANSACTION) or (
            name in resources.RELEASES and not owner.is_view
        ):
            self.release(owner)
        elif name in _OUTLIVE_THE_CALL:
            self.hand_on(owner)
        return owner

    def _open(self, node: ir.Call, opened: Open, owner: Open | None) -> Open | None:
        receiver = node.callee.target if type(node.callee) is ir.Attribute else node
        if opened.what == LOCK:
            taken = replace(opened, given={self.text(node): True})
            self.state.facts[f"{_HELD}{self.text(receiver)}"] = taken
            return None
        if opened.what in _NEEDS_PARENT:
            # Closing a connection closes what was made from it.
            if owner is not None and owner.what != "transaction":
                return replace(owner, is_view=True)
            if key_of(receiver) in self._managed:
                return None
        self.state.facts[f"{_NEW}{node.start}"] = opened
        return opened

    def _pass(self, node: ir.Call, slot: int | str | None, held: Open) -> None:
        call = self.seen.call_at.get(id(node))
        name = last_name(node)
        if name == "<address>" or name == "<range>":
            return
        if call is None or call.symbol is None:
            if "close" in name.lower() or "release" in name.lower():
                self.release(None if held.is_view else held)
            elif not resources.only_borrows(node):
                self.hand_on(held)
            return
        found = callees.parameter_for(self.seen, call, slot)
        if found is None or self.depth >= callees.MAX_CALLEE_DEPTH or _is_overloaded(found[0]):
            self.hand_on(held)
            return
        callee, parameter = callees.interpreted(found[0]), found[1]
        inner = Resources(callee, callee.function, (), resources.uses_in(callee, {}))
        inner.depth = self.depth + 1
        lent = Open(origin=parameter, confidence=LIKELY, what=held.what, is_view=held.is_view)
        inner.state.facts[parameter.name] = lent
        inner.run()
        is_later = callee.function.is_generator or self.code.endswith(b"go ", 0, node.start)
        if inner.released:
            self.release(held)
        elif inner.handed_on or is_later:
            self.hand_on(held)
