"""How a null gets into a variable, and how tests take it out again."""

from collections.abc import Iterable

from msgspec.structs import replace

from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.ir.walk import dotted_name, last_name, walk
from sergeant_lsp.rules.bugs.npe.seeds import Seeds
from sergeant_lsp.rules.bugs.npe.sources import DOUBTFUL, LIKELY, Null
from sergeant_lsp.rules.bugs.npe.uses import WHOLE
from sergeant_lsp.rules.bugs.paths import Paths, key_of

_PRESENT = {"isPresent": True, "isEmpty": False}
_TYPE_TESTS = frozenset({"isinstance", "callable", "hasattr", "nonNull", "isArray"})
_REQUESTS = frozenset({"Get", "Post", "PostForm", "Head", "Do", "Dial", "Query", "Stat"})
_PRIMITIVES = frozenset({"int", "long", "double", "float", "boolean", "short", "char", "byte"})


class Variables(Paths[Null]):
    def __init__(self, seen: Observed, function: ir.Function, seeds: Seeds) -> None:
        super().__init__(seen, function, seeds.offsets)
        self.seeds, self.language = seeds, seen.language
        self._last_assigned: ir.Assign | None = None
        self._followed: set[str] = set()
        """Those whose nulls are followed from where they begin, so that a test adds nothing."""

    def use(self, node: ir.Node, member: str) -> None:
        """Evaluates what must not be null."""
        raise NotImplementedError

    def concerns(self, node: ir.Node) -> bool:
        """Whether some code could bear on a fact. Its spelling tells that sooner than its nodes."""
        spelled = self.text(node)
        for key, null in self.state.facts.items():
            if "." in key or key.startswith("<"):
                return True
            for name in (key, *null.witnesses):
                if name.partition("#")[0] in spelled:
                    return True
        return False

    def forget_mentioned(self, code: object) -> None:
        """Something that is not understood looks at these variables, and may well be a check."""
        names = {key_of(it) for it in walk(code) if type(it) in (ir.Name, ir.Attribute)}
        unsettled = names - self.state.known.keys()
        for name, null in list(self.state.facts.items()):
            if name in names or not unsettled.isdisjoint(null.witnesses):
                self.forget(null)

    def assume(self, test: ir.Node, key: str, truth: bool) -> None:
        was = self.state.known.get(key)
        if self.state.facts and self.concerns(test) and not self._is_understood(test, key, truth):
            self.forget_mentioned(test)
        super().assume(test, key, truth)
        held = self.state.facts.get(key)
        if truth:
            self.forget(held if held is None or held.kind != "optional" else None)
        elif held is not None:
            self.state.facts[key] = replace(held, is_partial=False)
        elif was is None and key.partition("#")[0] in self.seeds.names:
            self._suspect(test, key)

    def _is_understood(self, test: ir.Node, key: str, truth: bool) -> bool:
        """Whether nothing is left to forget once this outcome is known."""
        facts = self.state.facts
        match test:
            case ir.Binary(operator="and" | "or"):
                return True
            case ir.Call(callee=ir.Attribute(target=ir.Name(id=name), name=asked), arguments=[]):
                if name in facts and facts[name].kind == "optional" and asked in _PRESENT:
                    return truth is not _PRESENT[asked]
            case ir.Binary(operator="instanceof"):
                return not truth
            case ir.Binary(operator="==" | "!=", right=ir.Const(value=str() | int())):
                return not truth and type(test.left) is ir.Name and test.left.id in facts
            case ir.Call() if last_name(test) == "IsNotExist":
                return True
            case ir.Call() if last_name(test) in _TYPE_TESTS:
                return not truth
        return key in facts or any(key in it.given for it in facts.values())

    def _suspect(self, test: ir.Node, key: str) -> None:
        """The code's own test says that a variable can be null."""
        is_field = "." in key
        if (not is_field and key not in self.locals) or key in self._followed:
            return
        before = self.code[self.function.start : test.start].decode(errors="replace")
        name = key.partition("#")[0]
        # One that was used before the test was not null there, so the test is idle.
        if before.rfind(f"{name}.") > before.rfind(f"{name} ="):
            return
        if self.code.startswith(b" && typeof", test.end):
            return
        kind = "test" if type(test) is ir.Binary else "falsy"
        reason = "the test before it allows for that"
        self.state.facts[key] = Null(origin=test, confidence=LIKELY, kind=kind, reason=reason)

    def on_if(self, node: ir.If) -> None:
        super().on_if(node)
        self.forget_fields()

    def forget_fields(self) -> None:
        """Any call may set a field, so only a use right beside its test counts."""
        if any("." in name for name in self.state.facts):
            facts = self.state.facts.items()
            self.state.facts = {name: it for name, it in facts if "." not in name}

    def on_const(self, node: ir.Const) -> Null | None:
        return self._left_null(node, "literal") if node.value is None else None

    def _left_null(self, node: ir.Node, kind: str) -> Null:
        reason = "a path to here gives it no other value"
        return Null(origin=node, confidence=LIKELY, kind=kind, reason=reason)

    def on_assign(self, node: ir.Assign) -> Null | None:
        target, value = node.target, node.value
        if type(target) is ir.Items:
            self._unpack(node, target.items)
            return None
        null = None
        if value is not None and self.is_primitive(node.type):
            self.use(value, WHOLE)
        else:
            null = self.value(value)
        if type(target) is not ir.Name:
            self.store(target)
            if type(target) is ir.Attribute:
                self.bind(dotted_name(target), None)
            return null
        if node.declares:
            self.locals.add(target.id)
        null = self._paired(node, null or self._declared(node))
        self._last_assigned = node
        if self.state.facts and value is not None and type(value) is not ir.Const:
            self._witness(target.id, value)
        is_global = self.function.name == TOP_LEVEL and null is not None and null.kind == "literal"
        self._set(target.id, None if is_global else null, value)
        return null

    def is_primitive(self, declared: ir.Node | None) -> bool:
        """Java unboxes what is given such a type."""
        return self.language == "java" and type(declared) is ir.Name and declared.id in _PRIMITIVES

    def store(self, target: ir.Node) -> None:
        raise NotImplementedError

    def _set(self, name: str, null: Null | None, value: ir.Node | None = None) -> None:
        for other, held in list(self.state.facts.items()):
            # An error that is overwritten unread is another rule's business.
            if (held.kind == "failure" and name in held.witnesses and name in held.given) or (
                other.startswith(f"{name}.")
            ):
                del self.state.facts[other]
        self._followed.update([name] if null else ())
        self.bind(name, null if name in self.locals else None, value)
        if type(value) in (ir.Entries, ir.Items) or getattr(value, "constructs", False):
            self.state.known.update({} if null else {name: True})

    def _declared(self, node: ir.Assign) -> Null | None:
        """What a declaration says where its value does not."""
        value, kind = node.value, last_name(node.type)
        if value is None:
            is_unset = self.language == "javascript" and last_name(node.target) in self.seeds.names
            return self._left_null(node, "literal") if is_unset else None
        if kind == "<map>" and value.start == node.target.start:
            return replace(self._left_null(node, "map"), reason="the map is never made")
        is_boxed = kind == "Optional" and self.language == "java"
        if is_boxed and type(value) is ir.Call and last_name(value) != "of" and node.declares:
            reason = f"`{last_name(value)}` can give an empty Optional"
            return Null(origin=value, confidence=LIKELY, kind="optional", reason=reason)
        return None

    def _paired(self, node: ir.Assign, null: Null | None) -> Null | None:
        """Go's `value, ok := ...` is two assignments with one span."""
        flag = self._last_assigned
        if self.language != "go" or flag is None or flag.start != node.start:
            return null
        if type(node.value) is ir.Cast and ".(*" in self.text(node.value).replace("Get().(", ""):
            reason = "the type assertion gives {null} when it fails"
            null = Null(origin=node.value, confidence=LIKELY, kind="result", reason=reason)
        name = key_of(flag.target)
        return null and replace(null, given={name: False}, witnesses=(name,))

    def _witness(self, name: str, value: ir.Node) -> None:
        if type(value) is ir.Name or not self.concerns(value):
            return
        mentioned = {it.id for it in walk(value) if type(it) is ir.Name}
        for other, null in self.state.facts.items():
            if other in mentioned or not mentioned.isdisjoint(null.witnesses):
                self.state.facts[other] = replace(null, witnesses=(*null.witnesses, name))

    def _unpack(self, node: ir.Assign, targets: Iterable[ir.Node]) -> None:
        names = [it.id for it in targets if type(it) is ir.Name]
        self.locals.update(names if node.declares else ())
        null = None
        if self.language == "go":
            null = self.value(node.value) or self._may_have_failed(node.value, names)
        elif node.value is not None:
            self.use(node.value, WHOLE)
        for target in targets:
            if type(target) is ir.Name:
                self._set(target.id, None)
            else:
                self.store(target)
        first = next(iter(targets), None)
        if null is not None and len(names) > 1 and type(first) is ir.Name:
            self._set(first.id, self._with_outcome(null, names[1:]))

    def _may_have_failed(self, call: ir.Node | None, names: list[str]) -> Null | None:
        known = self.seen.call_at.get(id(call))
        if type(call) is not ir.Call or (known and known.symbol) or "err" not in "".join(names[1:]):
            return None
        reason = f"`{last_name(call)}` gives {{null}} when it fails"
        return Null(origin=call, confidence=LIKELY, kind="failure", reason=reason, is_guess=True)

    def _with_outcome(self, null: Null, others: list[str]) -> Null:
        """Ties a Go result to the error or the flag that comes with it."""
        *flags, outcome = others
        null = replace(null, witnesses=tuple(flags))
        if null.kind not in ("failure", "absent"):
            return null
        if outcome.partition("#")[0] in ("_", ""):
            can_fail = bool(null.trace) or last_name(null.origin) in _REQUESTS
            # `unchecked-error` reports the discarded error of a project's function.
            is_told = null.kind == "failure" and bool(null.trace)
            return replace(null, confidence=LIKELY if can_fail else DOUBTFUL, is_minor=is_told)
        return replace(null, given={outcome: null.kind == "failure"}, witnesses=tuple(others))
