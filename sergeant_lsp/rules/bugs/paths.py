"""Following what may be true of a function's variables along its paths."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any, Generic

from msgspec.structs import replace

from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import dotted_name, last_name
from sergeant_lsp.rules.bugs.path_states import F, Jump, State, join, joined

MAX_PATH_STEPS = 20_000

_EXITS = frozenset({
    "exit", "_exit", "Exit", "Goexit", "quit", "die", "abort", "fail", "Fail", "FailNow", "bail",
    "Fatal", "Fatalf", "Fatalln", "Panic", "Panicf", "Panicln", "notFound", "usage", "unreachable",
})  # fmt: skip
_RAISES = ("raise_", "throw", "rethrow", "reraise", "sneakyThrow", "assert_never", "assertNever")
_CATCH_ALL = frozenset({"Exception", "BaseException", "Throwable"})
_OPPOSITES = {"!=": "==", "not in": "in", ">=": "<", "<=": ">"}
_JUMPS = (ir.Return, ir.Throw, ir.Break, ir.Continue)
_SKIPPED_WHEN_IDLE = frozenset({
    ir.Call, ir.Attribute, ir.Index, ir.Binary, ir.Items, ir.Entries, ir.Concat, ir.Conditional,
})  # fmt: skip


def is_null(node: ir.Node | None) -> bool:
    return type(node) is ir.Const and node.value is None


def key_of(node: ir.Node) -> str:
    """What a variable, or a chain of its fields, is called among the facts."""
    return node.id if type(node) is ir.Name else dotted_name(node)


def functions_at(seen: Observed, offsets: Sequence[int]) -> Iterator[ir.Function]:
    """The innermost function around each offset, once each."""
    found: dict[int, ir.Function] = {}
    for offset in offsets:
        around = [it for it in seen.closures if it.start <= offset < it.end]
        function = min(around, key=lambda it: it.end - it.start, default=seen.function)
        found[id(function)] = function
    return iter(found.values())


@cache
def _visitors(follower: type) -> dict[type, Callable[[Any, Any], Any]]:
    kinds = ((kind, f"on_{kind.__name__.lower()}") for kind in ir.Node.__subclasses__())
    return {kind: getattr(follower, name) for kind, name in kinds if hasattr(follower, name)}


class Paths(Generic[F]):
    """Runs one function's control flow. A method `on_<kind>` gives the fact about a node's value.

    `seeds` are the offsets at which a fact may begin. While there is none, other code is skipped.
    """

    def __init__(self, seen: Observed, function: ir.Function, seeds: Sequence[int]) -> None:
        self.seen, self.function, self.code = seen, function, seen.code
        self.state: State[F] = State({}, {})
        self.locals = {parameter.name for parameter in function.parameters}
        self.tested: set[str] = set()
        self.tries: list[ir.Try] = []
        self.loops: list[ir.Node] = []
        self._seeds, self._last_seed = seeds, max(seeds, default=-1)
        self._jumps: list[Jump[F]] = []
        self._steps = 0
        follower: type = type(self)
        self._visitors = _visitors(follower)

    def run(self) -> list[Jump[F]]:
        """The ways out of the function."""
        self.block(self.function.body)
        self.jump("end", self.function)
        return self._jumps

    def assume(self, test: ir.Node, key: str, truth: bool) -> None:
        """The path goes on with this outcome of a test."""
        state = self.state
        if state.facts:
            is_impossible = state.known.get(key, truth) is not truth
            kept = () if is_impossible else state.facts.items()
            state.facts = {name: it for name, it in kept if it.given.get(key, truth) is truth}
        state.known[key] = truth

    def repeats(self, loop: ir.Node) -> bool:
        """Whether a second round of a loop could show more."""
        return False

    def text(self, node: ir.Node) -> str:
        return self.code[node.start : node.end].decode(errors="replace")

    def results(self, returned: ir.Node) -> Sequence[ir.Node]:
        """Go's several results, or the one call that gives them all."""
        if self.seen.language == "go":
            match returned:
                case ir.Items(items=[_, *_]):
                    return returned.items
                case ir.Do(body=[ir.Assign(value=ir.Call() as call)], result=ir.Items()):
                    return [call]
        return [returned]

    def has_seed(self, start: int, end: int) -> bool:
        index = bisect_left(self._seeds, start)
        return index < len(self._seeds) and self._seeds[index] < end

    def forget(self, fact: F | None) -> None:
        if fact is not None:
            facts = self.state.facts.items()
            self.state.facts = {name: it for name, it in facts if it.origin is not fact.origin}

    def bind(self, name: str, fact: F | None, value: ir.Node | None = None) -> None:
        facts, known = self.state.facts, self.state.known
        facts.pop(name, None)
        known.pop(name, None)
        for other, held in facts.items():
            if name in held.given:
                given = {key: truth for key, truth in held.given.items() if key != name}
                facts[other] = replace(held, given=given)
        if fact is not None:
            facts[name] = fact
        elif type(value) is ir.Const and type(value.value) is bool:
            known[name] = value.value

    def jump(self, how: Any, node: ir.Node, label: str | None = None) -> None:
        if not self.state.is_dead:
            self._jumps.append(Jump(how, node, self.state, label))
        self.state = State({}, {}, True)

    def may_fail(self, node: ir.Node) -> None:
        if facts := self.state.facts:
            marked = {
                name: it if it.failed else replace(it, failed=node) for name, it in facts.items()
            }
            self._jumps.append(Jump("failure", node, State(marked, self.state.known.copy())))

    def value(self, node: ir.Node | None) -> F | None:
        if node is None:
            return None
        kind = type(node)
        visit = self._visitors.get(kind)
        if visit is None or (
            not self.state.facts
            and kind in _SKIPPED_WHEN_IDLE
            and not self.has_seed(node.start, node.end)
        ):
            return None
        found: F | None = visit(self, node)
        return found

    def block(self, body: ir.Body) -> None:
        for node in body:
            if node.start > self._last_seed and not self.state.facts and not self.loops:
                self.state.is_dead |= type(body[-1]) in _JUMPS
                return
            self._steps += 1
            if self.state.is_dead or self._steps > MAX_PATH_STEPS:
                self.state = State({}, {}, True)
                return
            self.value(node)
            call = node.value if type(node) is ir.Await else node
            if type(call) is ir.Call and self._never_returns(call):
                self.state = State({}, {}, True)

    def _never_returns(self, node: ir.Call) -> bool:
        call = self.seen.call_at.get(id(node))
        summary = call.summary if call else None
        if summary is not None and summary.returns is None and not summary.is_abstract:
            return True
        name = last_name(node).lstrip("_")
        if name == "error" and type(node.callee) is ir.Attribute:
            return "parser" in self.text(node.callee.target).lower()
        is_navigation = call is not None and call.name.startswith(("next/", "@sveltejs"))
        return name in _EXITS or name.startswith(_RAISES) or is_navigation

    def branch(self, test: ir.Node) -> tuple[State[F], State[F]]:
        """The states in which a test holds, and in which it does not."""
        if type(test) is ir.Unary and test.operator == "not":
            return self.branch(test.operand)[::-1]
        if type(test) is ir.Const:
            dead: State[F] = State({}, {}, True)
            return (self.state, dead) if test.value else (dead, self.state)
        if type(test) is ir.Binary and test.operator in ("and", "or"):
            order = 1 if test.operator == "and" else -1
            self.state, decided = self.branch(test.left)[::order]
            both, second = self.branch(test.right)[::order]
            sides = (both, join(decided, second))[::order]
        else:
            self.value(test)
            sides = self.state, self.state.copy()
        key, truth = self._spelling(test)
        self.tested.add(key)
        self.state = sides[0]
        self.assume(test, key, truth)
        self.state = sides[1]
        self.assume(test, key, not truth)
        return sides[0], sides[1]

    def _spelling(self, test: ir.Node) -> tuple[str, bool]:
        """A test and its opposite get one key, and differ in the outcome that goes with it."""
        if type(test) is ir.Assign:
            return self._spelling(test.target)
        if type(test) is not ir.Binary:
            return key_of(test) or self.text(test), True
        operator = _OPPOSITES.get(test.operator, test.operator)
        if operator == "==" and (is_null(test.right) or is_null(test.left)):
            subject = test.left if is_null(test.right) else test.right
            return self._spelling(subject)[0], test.operator == "!="
        spelled = f"{self.text(test.left)} {operator} {self.text(test.right)}"
        return spelled, operator == test.operator

    def on_if(self, node: ir.If) -> None:
        self.state, otherwise = self.branch(node.test)
        self.block(node.then)
        then, self.state = self.state, otherwise
        self.block(node.otherwise)
        self.state = join(then, self.state)

    def choose(self, test: ir.Node, first: ir.Node | None, second: ir.Node | None) -> F | None:
        """The value of one of two expressions."""
        ends = []
        for state, node in zip(self.branch(test), (first, second), strict=True):
            self.state = state
            if not state.is_dead and (fact := self.value(node)):
                self.state.facts["<chosen>"] = fact
            ends.append(self.state)
        self.state = joined(ends)
        return self.state.facts.pop("<chosen>", None)

    def on_conditional(self, node: ir.Conditional) -> F | None:
        return self.choose(node.test, node.then, node.otherwise)

    def on_assert(self, node: ir.Assert) -> None:
        self.state = self.branch(node.test)[0]

    def on_do(self, node: ir.Do) -> F | None:
        self.block(node.body)
        return self.value(node.result)

    def on_defer(self, node: ir.Defer) -> None:
        self.value(node.call)

    def on_break(self, node: ir.Break) -> None:
        self.jump("break", node, node.label)

    def on_continue(self, node: ir.Continue) -> None:
        self.jump("continue", node, node.label)

    def on_throw(self, node: ir.Throw) -> None:
        self.value(node.value)
        self.jump("throw", node)

    def _arrivals(self, since: int, how: str, label: str | None) -> list[State[F]]:
        arrived, others = [], []
        for jump in self._jumps[since:]:
            if jump.how == how and jump.label in (None, label):
                arrived.append(jump.state)
            else:
                others.append(jump)
        self._jumps[since:] = others
        return arrived

    def on_switch(self, node: ir.Switch) -> None:
        self.value(node.subject)
        since, before, ends = len(self._jumps), self.state, []
        above: State[F] = State({}, {}, True)
        for case in node.cases:
            self.state = before.copy()
            self.state.known[key := f"{self.text(node.subject)} case {case.start}"] = True
            self.tested.add(key)
            self.state = join(self.state, above)
            self.block(case.body)
            above = self.state if case.falls_through else State({}, {}, True)
            ends += [] if case.falls_through else [self.state]
        ends += [above, *self._arrivals(since, "break", node.label)]
        # With no default, its cases are taken to be all that there are, unless each of them leaves.
        is_open = all(case.tests for case in node.cases) and all(it.is_dead for it in ends)
        self.state = before if is_open else joined(ends)

    def on_loop(self, node: ir.Loop) -> None:
        test = node.test or ir.Const(node.start, node.start, True)
        skipped: State[F] = State({}, {}, True)
        if node.tests_first:
            self.state, skipped = self.branch(test)
        self._iterate(node, skipped, test, node.step)

    def on_foreach(self, node: ir.ForEach) -> None:
        for target in (node.target, node.key):
            for name in target.items if type(target) is ir.Items else [target]:
                if type(name) is ir.Name:
                    self.locals.add(name.id)
                    self.bind(name.id, None)
        self._iterate(node, self.state.copy(), None, ())

    def _iterate(
        self, loop: ir.Loop | ir.ForEach, skipped: State[F], test: ir.Node | None, step: ir.Body
    ) -> None:
        """A loop is taken to run at least once, as its author so often knows that it does."""
        since = len(self._jumps)
        self.loops.append(loop)
        for _ in range(2):
            self.block(loop.body)
            self.state = joined([self.state, *self._arrivals(since, "continue", loop.label)])
            self.block(step)
            if self.state.is_dead:
                break
            if test is not None:
                self.state.known.pop(self._spelling(test)[0], None)
            self.state, skipped = self.branch(test) if test else (self.state, self.state.copy())
            if not self.repeats(loop):
                break
        self.loops.pop()
        broken, self.state = self._arrivals(since, "break", loop.label), skipped
        self.block(loop.otherwise)
        self.state = joined([self.state, *broken])

    def on_try(self, node: ir.Try) -> None:
        since, known = len(self._jumps), self.state.known.copy()
        self.tries.append(node)
        self.block(node.body)
        self.tries.pop()
        thrown = [it for it in self._jumps[since:] if it.how in ("throw", "failure")]
        caught = joined([it.state.copy() for it in thrown]) if thrown else State({}, known)
        if any(not h.types or _CATCH_ALL & {*map(last_name, h.types)} for h in node.handlers):
            self._arrivals(since, "throw", None)
        if node.handlers:
            self._arrivals(since, "failure", None)
        self.block(node.otherwise)
        ends = [self.state]
        for handler in node.handlers:
            self.state = caught.copy()
            self.bind(handler.name or "", None)
            self.block(handler.body)
            ends.append(self.state)
        after = joined(ends)
        if node.final:
            failures = joined(self._arrivals(since, "failure", None))
            leaving, self._jumps[since:] = self._jumps[since:], []
            for jump in [*leaving, Jump("failure", node, failures)]:
                self.state = jump.state
                self.block(node.final)
                self.jump(jump.how, jump.node, jump.label)
        self.state = after
        self.block(node.final)
