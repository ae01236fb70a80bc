"""The tests that a function's own body makes of its caller."""

from collections.abc import Iterator

from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import dotted_name, last_name, walk
from sergeant_lsp.rules.security.access import naming
from sergeant_lsp.rules.security.access.naming import vocabulary, words, words_in
from sergeant_lsp.rules.security.access.records import RESTRICTING, Guard, Kind

_HOLDERS = vocabulary("req request g ctx c context state locals self this session r info")
_CALLER = vocabulary("user auth account principal identity claims uid")
_CREDENTIALS = naming.AUTHENTICATION | vocabulary("authorization authorized anonymous principal")
_ONWARD = vocabulary("next Next args call_next get_response doFilter ServeHTTP")
_REFUSES = vocabulary("abort fail halt")
_CHECKS = naming.ENFORCES | vocabulary("check validate authorize authorise authenticate")


def is_caller(node: ir.Node) -> bool:
    """Whether this very expression reads who is signed in."""
    match node:
        case ir.Attribute(target=holder, name=name) if last_name(holder).lower() in _HOLDERS:
            said = words(name)
            is_session = last_name(holder).lower() == "session" and "username" in said
            if is_session or (said & _CALLER and said <= _CALLER | {"id", "get", "name"}):
                return True
        case (
            ir.Index(target=holder, key=key)
            | ir.Call(callee=ir.Attribute(target=holder), arguments=[key, *_])
        ) if words(last_name(holder)) & {"session", "claims", "locals", "context", "ctx", "c"}:
            is_input = words(last_name(node)) & {"param", "query", "form", "bind", "json", "set"}
            named = type(key) is ir.Const or "key" in words(last_name(key))
            if named and not is_input and words_in(key) & (_CALLER | {"username", "role"}):
                return True
    if not isinstance(node, ir.Name | ir.Attribute):
        return False
    said = words(last_name(node))
    return bool(
        "principal" in said
        or said == {"authentication"}
        or said >= {"get", "authentication"}
        or (said & _CALLER and said & {"current", "logged", "authenticated", "session", "jwt"})
        or (said & _CALLER and said & {"context", "auth"} and len(said) > 1)
        or said >= {"server", "session"}
    )


class Body:
    """A function's nodes, and what each of its variables was made from."""

    def __init__(self, function: ir.Function) -> None:
        self.function = function
        self.nodes = list(walk(function.body))
        self.refuses = _refusal_among(self.nodes) is not None
        self.callers = {p.name for p in function.parameters if _gives_caller(p)}
        self._reads = {id(node) for node in self.nodes if is_caller(node)}
        self._values: dict[str, list[ir.Node | None]] = {}
        for node in self.nodes:
            if type(node) is ir.Assign and not isinstance(node.value, ir.Function | None):
                is_derived = self._is_derived(node.value)
                for name in assigned_names(node):
                    self._values.setdefault(name, []).append(node.value)
                    self.callers |= {name} if is_derived and words(name) - {"err", "ok"} else set()

    def _is_derived(self, value: ir.Node | None) -> bool:
        """A record that was looked up for the caller is not the caller, but their account is."""
        if not self.mentions_caller(value):
            return False
        given = [(n.arguments, n.keywords) for n in walk(value) if type(n) is ir.Call]
        return not self.mentions_caller(given) or bool(
            words(dotted_name(getattr(value, "callee", None))) & {"user", "users", "int", "str"}
        )

    def mentions_caller(self, nodes: object) -> bool:
        return bool(self.callers or self._reads) and any(
            (type(node) is ir.Name and node.id in self.callers) or id(node) in self._reads
            for node in walk(nodes)
        )

    def guards(self) -> Iterator[Guard]:
        for node in self.nodes:
            if type(node) is ir.If and (kind := self._tested(node)):
                yield Guard("", kind, True)
            elif (
                type(node) is ir.Handler
                and self.refuses
                and _refusal(node.body) == "authentication"
            ):
                yield Guard("", "authentication", True)
        for call in self.statement_calls():
            name = last_name(call)
            kind = naming.kind_named(name) if words(name) & _CHECKS else None
            if kind in RESTRICTING or kind == "csrf":
                yield Guard(name, kind, True)
        if self.refuses:
            yield Guard("", "aware", True)

    def statement_calls(self) -> Iterator[ir.Call]:
        """The calls that it starts with, whose results it may keep."""
        for statement in self.function.body:
            node = statement.value if type(statement) is ir.Assign else statement
            node = node.value if type(node) is ir.Await else node
            if type(node) is ir.Call:
                yield node

    def tested_calls(self) -> Iterator[ir.Call]:
        """Those whose result decides whether it leaves, as in `if !allowed(w, r) { return }`."""
        for node in self.nodes:
            if type(node) is ir.If and type(node.test) is ir.Unary and _leaves(node.then):
                yield from [node.test.operand] if type(node.test.operand) is ir.Call else []

    def _tested(self, node: ir.If) -> Kind | None:
        said = words_in(node.test)
        of_caller = self.mentions_caller(node.test)
        called = {naming.kind_named(last_name(n)) for n in walk(node.test) if type(n) is ir.Call}
        branches = (node.then, node.otherwise) if self.refuses else ()
        refusal = next(filter(None, (_refusal(_outcome(branch)) for branch in branches)), None)
        is_asked = called & RESTRICTING and (of_caller or "can" not in said)
        is_known = of_caller or bool(is_asked) or said >= {"session", "user"}
        is_known |= bool(said & _CREDENTIALS)
        if "password" in said or not (is_known or refusal):
            return None
        if refusal is None:
            # `if signed_in: return next()`, with the refusal after it.
            passes_on = _ONWARD.intersection(naming.names_in(node.then)) and _leaves(node.then)
            answers = _leaves(node.then) and getattr(node.then[-1], "value", node) is not None
            is_negative = _is_negative(node.test) and answers and not passes_on
            if not ((passes_on and self.refuses) or is_negative):
                return "aware"
        sources = words_in([self._values.get(name) for name in naming.names_in(node.test)])
        if (said | sources) & naming.CSRF:
            return "csrf"
        if said & naming.PRIVILEGE or "permission" in called or self._compares_caller(node.test):
            return "permission"
        if refusal == "authentication" or said & (_CREDENTIALS | {"session", "token", "key"}):
            return "authentication"
        if refusal and sources & naming.PRIVILEGE:
            return "permission"
        if refusal and (is_known or sources & (_CREDENTIALS | {"session", "token"})):
            return "access"
        return "aware"

    def _compares_caller(self, test: ir.Node) -> bool:
        return any(
            self.mentions_caller(sides) and all(type(side) is not ir.Const for side in sides)
            for sides in map(compared, walk(test))
        )


def compared(node: ir.Node) -> tuple[ir.Node, ...]:
    match node:
        case ir.Binary(operator="==" | "!=" | "in" | "not in"):
            return () if last_name(node.right) == "session" else (node.left, node.right)
        case ir.Call(callee=ir.Attribute(name="equals" | "Equal" | "includes" | "contains")):
            return node.callee.target, *node.arguments  # type: ignore[attr-defined]
    return ()


def assigned_names(node: ir.Assign) -> list[str]:
    targets = node.target.items if type(node.target) is ir.Items else [node.target]
    return [target.id for target in targets if type(target) is ir.Name]


def _gives_caller(parameter: ir.Parameter) -> bool:
    marks = [*parameter.decorators, parameter.default]
    return any(
        map(is_caller, walk([ir.Name(0, 0, parameter.name), parameter.type, marks]))
    ) or bool(words_in(marks) & (naming.AUTHENTICATION | {"user"}) and parameter.name == "user")


def _is_negative(test: ir.Node) -> bool:
    match test:
        case ir.Binary(operator="and" | "or"):
            return _is_negative(test.left) or _is_negative(test.right)
        case ir.Binary(operator="==", right=ir.Const(value=None | False)):
            return True
        case ir.Binary(operator="!=" | "not in", right=right):
            return type(right) is not ir.Const or right.value is not None
    return type(test) is ir.Unary


def _outcome(branch: ir.Body) -> list[ir.Node]:
    """What a branch does whatever else it tests."""
    return [node for node in branch if not isinstance(node, ir.If | ir.Try | ir.ForEach)]


def _leaves(branch: ir.Body) -> bool:
    last = branch[-1] if branch else None
    return isinstance(last, ir.Return | ir.Throw) or bool(words(last_name(last)) & _REFUSES)


def _refusal(code: ir.Body) -> Kind | None:
    return _refusal_among(list(walk(code)))


def _refusal_among(nodes: list[ir.Node]) -> Kind | None:
    """Whether some code answers "sign in first" or "not you"."""
    statuses = {node.value for node in nodes if type(node) is ir.Const}
    names = set(naming.names_among(nodes)) - {"rejectUnauthorized"}
    said = {word for name in names for word in words(name)}
    if (
        401 in statuses
        or said & {"unauthorized", "unauthorised", "unauthenticated"}
        or ("redirect" in said and (said & {"login", "signin"} or said >= {"sign", "in"}))
    ):
        return "authentication"
    return "permission" if 403 in statuses or said & {"forbidden", "denied"} else None
