"""Following the values that may be null through one function, to their uses and its returns."""

from msgspec.structs import replace

from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.analysis.taints import Hop
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import dotted_name, last_name, walk
from sergeant_lsp.rules.bugs import callees
from sergeant_lsp.rules.bugs.npe import uses
from sergeant_lsp.rules.bugs.npe.seeds import Seeds, is_plainly_used
from sergeant_lsp.rules.bugs.npe.sources import DOUBTFUL, LIKELY, PROMISED, Null, has_key
from sergeant_lsp.rules.bugs.npe.uses import ITEM, STORE, WHOLE
from sergeant_lsp.rules.bugs.npe.variables import Variables
from sergeant_lsp.rules.bugs.path_states import Known
from sergeant_lsp.rules.bugs.paths import key_of
from sergeant_lsp.rules.surroundings import arguments_of, definition
from sergeant_lsp.rules.words import terms_of, vocabulary, words_of

_CHECKS = frozenset({
    "assert", "require", "check", "verify", "validate", "ensure", "invariant", "must", "expect",
    "null", "none", "nil", "ok", "handle", "fatal", "panic", "address", "exists", "found",
})  # fmt: skip
_ONLY_LOOK = frozenset({"print", "println", "printf", "info", "debug", "warn", "is"})
_PRESENT = vocabulary("has contains exists mapped known defined registered present supported")
_ARITHMETIC = frozenset({"+", "-", "*", "/", "//", "quot", "rem", "<", ">", "<=", ">="})

Use = tuple[ir.Node, Null, tuple[Hop, ...]]
"""What is used, why it may be null, and where a function that it is passed to uses it."""


def _asks_after(test: str, key: str) -> bool:
    """As `isKnown(key)` does, of whichever mapping."""
    callee, _, given = test.partition("(")
    return given == f"{key})" and not _PRESENT.isdisjoint(words_of(callee.rpartition(".")[2]))


def _tests(spelled: str, one: str, other: str) -> bool:
    """Whether this asks if a pattern matches a text, whichever of the two is which."""
    return spelled in (f"{one}.test({other})", f"{other}.test({one})")


class Nulls(Variables):
    def __init__(self, seen: Observed, function: ir.Function, seeds: Seeds, depth: int = 0) -> None:
        super().__init__(seen, function, seeds)
        self.depth = depth
        self.uses: list[Use] = []
        self.returns: list[tuple[ir.Return, Null, Known]] = []
        self._awaited: ir.Node | None = None

    def use(self, node: ir.Node, member: str) -> None:
        null = self.value(node)
        if null is not None and uses.fails(null, member, self.language):
            self._report(node, null)

    def _report(self, node: ir.Node, null: Null, inside: tuple[Hop, ...] = ()) -> None:
        if not self.state.is_dead and not uses.is_expected(self.tries, self.language):
            is_doubtful = self._may_be_ruled_out(node, null)
            # The code's own test, or its own null, shows a slip whatever catches it.
            if type(null.origin) is ir.Call and uses.is_caught(self.tries):
                null = replace(null, is_minor=True)
            self.uses.append(
                (node, replace(null, confidence=DOUBTFUL) if is_doubtful else null, inside)
            )
        self.forget(null)

    def _may_be_ruled_out(self, node: ir.Node, null: Null) -> bool:
        """By a test that goes with the null in a way that is not seen, or by an assignment."""
        tests = self.tested & self.state.known.keys()
        if (null.is_partial or null.kind == "parameter") and tests - {key_of(node), *null.given}:
            return True
        if type(null.origin) is ir.Call and null.trace and self._asks_about(null.origin, node):
            return True
        if type(node) is not ir.Name:
            return False
        loops = [it for it in self.loops if it.start > null.origin.start and tests]
        return uses.is_assigned_in(
            [loops, [it for it in self.seen.closures if not it.start <= node.start < it.end]],
            node.id,
        )

    def _asks_about(self, call: ir.Call, use: ir.Node) -> bool:
        """A function that reports its failure on an argument is checked by asking that."""
        between = self.code[call.end : use.start].decode(errors="replace")
        owners = tuple(f"{name}." for name in map(key_of, call.arguments) if name)
        return any(it.startswith(owners) and it in between for it in self.state.known)

    def _unless_asserted(self, node: ir.Node, null: Null | None) -> Null | None:
        """The lowering drops TypeScript's `!`."""
        if null is not None and self.language == "javascript":
            after = self.code[node.end : node.end + 3].removeprefix(b")")
            if after.startswith(b"!") and not after.startswith(b"!="):
                self.forget(null)
                return None
        return null

    def on_name(self, node: ir.Name) -> Null | None:
        null = self.state.facts.get(node.id)
        return null and self._unless_asserted(node, null)

    def on_attribute(self, node: ir.Attribute) -> Null | None:
        if node.optional:
            self.value(node.target)
        else:
            self.use(node.target, node.name)
        if node.end in self.seeds.members:
            return self._member(node)
        facts = self.state.facts
        return self._unless_asserted(node, facts.get(dotted_name(node))) if facts else None

    def _member(self, node: ir.Attribute | ir.Index) -> Null | None:
        null = replace(self.seeds.members[node.end], origin=node)
        return None if self.state.known.get(self.text(node)) else self._unless_asserted(node, null)

    def on_index(self, node: ir.Index) -> Null | None:
        if node.optional:
            self.value(node.target)
        else:
            self.use(node.target, ITEM)
        self.value(node.key)
        if self.tries and self.language == "python":
            self.may_fail(node)
        if node.end in self.seeds.members:
            return self._member(node)
        maps = self.seeds.pointer_maps
        if (
            not maps
            or type(node.key) is ir.Const
            or key_of(node.target).rpartition(".")[2] not in maps
        ):
            return None
        reason = "the map gives {null} when the key is missing"
        null = Null(origin=node, confidence=LIKELY, kind="entry", reason=reason)
        return self._unless_vouched(null, node.target, node.key)

    def store(self, target: ir.Node) -> None:
        if type(target) is ir.Index:
            self.use(target.target, STORE)
            self.value(target.key)
        elif type(target) is ir.Attribute:
            self.use(target.target, target.name)

    def on_slice(self, node: ir.Slice) -> None:
        self.use(node.target, ITEM)

    def on_spread(self, node: ir.Spread) -> None:
        self.use(node.value, WHOLE)

    def on_foreach(self, node: ir.ForEach) -> None:
        if node.target is None:
            self.value(node.iterable)
        else:
            self.use(node.iterable, WHOLE)
        # A null that goes with an empty collection does not get into a loop over that.
        source = self.text(node.iterable).partition(".")[0] if self.state.facts else ""
        for null in list(self.state.facts.values()):
            self.forget(null if null.given.get(source) is False else None)
        super().on_foreach(node)

    def on_with(self, node: ir.With) -> None:
        for value, target in node.resources:
            self.value(value)
            self.bind(key_of(target) if target else "", None)
        values = [value for value, _ in node.resources if last_name(value) == "suppress"]
        caught = [it for value in values for it in getattr(value, "arguments", ())]
        self.tries += [ir.Try(0, 0, node.body, [ir.Handler(0, 0, caught, None, ())])] * bool(caught)
        self.block(node.body)
        del self.tries[len(self.tries) - bool(caught) :]

    def on_binary(self, node: ir.Binary) -> Null | None:
        operator = node.operator
        if operator == "and":
            return self.choose(node.left, node.right, None)
        if operator in ("or", "??"):
            null = self.choose(node.left, None, node.right)
            return null if null and null.kind != "literal" else None
        is_number = type(getattr(node.right, "value", None)) in (int, float)
        is_unboxed = self.language == "java" and (operator != "+" or is_number)
        is_strict = self.language == "python" or is_unboxed
        for side in (node.left, node.right):
            is_searched = operator in ("in", "not in") and side is node.right
            if is_searched or (is_strict and operator in _ARITHMETIC):
                self.use(side, WHOLE)
            else:
                self.value(side)
        return None

    def on_unary(self, node: ir.Unary) -> None:
        self.value(node.operand)

    def on_append(self, node: ir.Append) -> None:
        self.value(node.value)

    def on_yield(self, node: ir.Yield) -> None:
        self.value(node.value)

    def on_items(self, node: ir.Items) -> None:
        for item in node.items:
            self.value(item)

    def on_concat(self, node: ir.Concat) -> None:
        for part in node.parts:
            self.value(part)

    def on_unknown(self, node: ir.Unknown) -> None:
        for child in node.children:
            self.value(child)

    def on_entries(self, node: ir.Entries) -> None:
        for _, value in node.entries:
            self.value(value)

    def on_cast(self, node: ir.Cast) -> Null | None:
        null = self.value(node.value)
        if self.language == "java":
            return null
        self.forget(null)
        return None

    def on_await(self, node: ir.Await) -> Null | None:
        self._awaited = node.value
        return self._unless_asserted(node, self.value(node.value))

    def on_return(self, node: ir.Return) -> None:
        given = node.value or ir.Const(node.start, node.end, None)
        if self.is_primitive(self.function.returns):
            self.use(given, WHOLE)
        if self.language == "javascript":
            self._awaited = given  # By whoever awaits this function.
        null, *_ = [self.value(result) for result in self.results(given)]
        if null is not None and not self.state.is_dead:
            tests = {key: it for key, it in self.state.known.items() if key in self.tested}
            self.returns.append((node, null, tests))
        self.jump("return", node)

    def on_call(self, node: ir.Call) -> Null | None:
        if not (self.tries or self.has_seed(node.start, node.end) or self.concerns(node)):
            return None
        callee, is_awaited = node.callee, self._awaited is node
        if type(callee) is ir.Attribute and self._allows_nil_receiver(node, callee):
            self.value(callee.target)
        elif type(callee) is ir.Name and callee.id in ("<load>", "<store>"):
            self.use(node.arguments[0], "*")
        elif self.code.startswith(b"?.", callee.end) or self.language == "java":
            self.value(callee)
        else:
            self.use(callee, "()" if self.language != "go" else WHOLE)
        for slot, operand in callees.operands(node):
            if (null := self.value(operand)) is not None:
                self._pass(node, slot, operand, null)
        if self.state.facts:
            if not _CHECKS.isdisjoint(terms_of(last_name(node))):
                self.forget_mentioned([node.arguments, node.keywords])
            elif self.language == "go" and _ONLY_LOOK.isdisjoint(terms_of(last_name(node))):
                self.forget_mentioned([it for it in node.arguments if key_of(it).startswith("err")])
            if type(callee) is ir.Attribute and callee.name == "orElseThrow":
                self.forget_mentioned(callee.target)
            self.forget_fields()
            if self.tries and self.language != "go":
                self.may_fail(node)
        null = self.seeds.calls.get(id(node))
        if null is None:
            return None
        call = self.seen.call_at[id(node)]
        is_promise = call.summary.is_async if call.summary else null.kind == "row"
        is_promise = is_promise or null.kind == PROMISED
        if is_promise and not is_awaited and (call.summary or self.language == "javascript"):
            return None
        owner = callee.target if type(callee) is ir.Attribute else None
        null = self._unless_vouched(null, owner, next(iter(node.arguments), None))
        return self._unless_asserted(node, null)

    def _allows_nil_receiver(self, node: ir.Call, callee: ir.Attribute) -> bool:
        is_variable = type(callee.target) is ir.Name
        if self.language != "go" or (is_variable and key_of(callee.target) not in self.state.facts):
            return False
        call = self.seen.call_at.get(id(node))
        symbol = call.symbol if call and call.summary else None
        found = symbol and self.seen.program.function(symbol.path, symbol.name)
        if not symbol or not found or found[0].is_abstract:
            return False
        method = Observed(self.seen.program, symbol.path, symbol.name, "go", found[0])
        receiver = (found[0].receiver or "").encode()
        return receiver + b"." not in method.code or receiver + b" == nil" in method.code

    def _unless_vouched(
        self, null: Null, owner: ir.Node | None, key: ir.Node | None
    ) -> Null | None:
        """The same call, or what it is called on or with, may have been tested already."""
        spelled = self.text(null.origin)
        known = self.state.known
        if known.get(spelled):
            return None
        holder, asked = (self.text(it) if it else "" for it in (owner, key))
        before = self.code[: null.origin.start].decode(errors="replace")
        if null.kind == "entry" and (spelled in before or has_key(before, holder, asked)):
            return None
        if null.kind == "match" and any(known[it] for it in known if _tests(it, holder, asked)):
            return None
        if null.kind == "row" and known.get(holder):
            return None
        if null.kind == "entry" and owner and key and self._is_own_key(owner, key):
            null = replace(null, is_minor=True)
        if null.kind in ("failure", "absent", "match") or spelled in known:
            return null
        subjects = {holder} - {"", "self", "this", "re", "document", "os", "System"}
        if null.kind == "entry":
            is_vouched = any(
                (holder in it and asked in it) or (holds and _asks_after(it, asked))
                for it, holds in known.items()
            )
        else:
            subjects |= {f"({asked})", f"({asked},", f"{asked}."} if key and key_of(key) else set()
            tests = [it for it in known if not it.startswith(("isinstance(", "len("))]
            is_vouched = any(
                subject in it and subject != it for it in tests for subject in subjects
            )
        return replace(null, confidence=DOUBTFUL) if is_vouched else null

    def _is_own_key(self, mapping: ir.Node, key: ir.Node) -> bool:
        """The key comes from the same object's other state, or is what that object was found by."""
        name, (root, dot, _) = key_of(key), key_of(mapping).partition(".")
        if not name or not dot:
            return False
        if root == self.function.receiver:
            loops = (it for it in self.loops if type(it) is ir.ForEach)
            own = (it for it in loops if f"{root}." in self.text(it.iterable))
            return any(name in map(key_of, walk(it.target)) for it in own)
        found_by = arguments_of(definition(self.seen, ir.Name(mapping.start, mapping.start, root)))
        return name in map(key_of, found_by)

    def _pass(self, node: ir.Call, slot: int | str | None, operand: ir.Node, null: Null) -> None:
        call = self.seen.call_at.get(id(node))
        if call is None or null.kind in ("optional", "falsy"):
            return
        if call.symbol is None:
            needing = self.seen.with_trait("needs-value")
            is_needed = any(it.node is node and row.argument in (slot, ()) for row, it in needing)
            if is_needed and uses.fails(null, WHOLE, self.language):
                self._report(operand, null)
            return
        found = callees.parameter_for(self.seen, call, slot)
        if found is None or self.depth >= callees.MAX_CALLEE_DEPTH or found[1].default is not None:
            return
        callee, parameter = found
        if null.origin is operand and null.kind == "literal":
            if not is_plainly_used(callee.code, parameter.name.encode()):
                return
            null = replace(null, reason="{null} is what the call passes")
        inner = Nulls(callees.interpreted(callee), callee.function, Seeds(), self.depth + 1)
        inner.state.facts[parameter.name] = Null(
            origin=parameter, confidence=LIKELY, kind="parameter", reason=""
        )
        exits = inner.run()
        used = [it for it in inner.uses if it[1].origin is parameter and it[1].confidence >= LIKELY]
        if used and (callee.language == "java" or not callee.function.decorators):
            where = callee.hop(used[0][0], f"`{parameter.name}` is used here without a check")
            self._report(operand, null, used[0][2] or (where,))
        elif not any(it.how != "throw" and parameter.name in it.state.facts for it in exits):
            self.forget(null)
