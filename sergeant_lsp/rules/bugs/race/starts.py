"""Where a unit starts threads, and which of its functions serve requests."""

from collections.abc import Iterator, Sequence
from functools import partial

from msgspec import Struct

from sergeant_lsp.analysis.interpreter.operands import select
from sergeant_lsp.analysis.names import language_of
from sergeant_lsp.analysis.observed import Invocation, Observed
from sergeant_lsp.analysis.values import Symbol, Value
from sergeant_lsp.core.models import Trait
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import last_name, walk
from sergeant_lsp.rules.closures import (
    ITERATORS,
    decorator_words,
    is_node_handler,
    registered_functions,
    variables_of,
)
from sergeant_lsp.rules.words import vocabulary, words_of

_SINGLETONS = vocabulary(
    "Controller RestController Service Component Repository Singleton ApplicationScoped WebServlet"
)
_OTHER_SCOPES = vocabulary(
    "Scope RequestScope SessionScope RequestScoped StepScope JobScope ConfigurationProperties Lock"
)
_LIFE_CYCLE = vocabulary(
    "init initialize initialise start stop destroy close shutdown setup configure register set"
    " after run listener load reload construct autowired inject scheduled bean value reset"
)
_SERVLET_METHODS = vocabulary("doGet doPost doPut doPatch doDelete service doFilter")
_CONTEXTS = (b"gin.Context", b"echo.Context", b"fiber.Ctx")


class Start(Struct):
    """Work is handed to another thread."""

    node: ir.Node
    code: ir.Node | None = None
    """The part of this unit that the thread runs."""
    function: Symbol | None = None
    """Or else the project's function that it runs."""
    receiver: ir.Node | None = None
    arguments: Sequence[ir.Node] = ()
    fields: dict[str, ir.Node] = {}
    """What its object's constructor was given, where each thread has an object of its own."""
    is_many: bool = False
    pool: ir.Node | None = None


def starts_in(seen: Observed) -> list[Start]:
    found: dict[int, Start] = {}
    for row, call in seen.with_trait("spawns"):
        if start := _handed(seen, row, call):
            found[id(call.node)] = start
    if seen.language == "go":
        found |= {id(it.node): Start(it.node, it.node) for it in seen.calls if it.label == "<go>"}
    elif b".start(" in seen.code or b".parallel" in seen.code:
        found |= {id(start.node): start for start in _others(seen)}
    return sorted(found.values(), key=lambda start: start.node.start) if found else []


def _handed(seen: Observed, row: Trait, call: Invocation) -> Start | None:
    given = select(call, row.argument)
    if not given or type(call.node) is not ir.Call:
        return None
    (value, node), arguments = given[0], call.node.arguments
    if row.guessed and not _is_pool(call):
        return None
    is_pooled = call.label in ("submit", "execute", "runAsync", "supplyAsync")
    start = Start(call.node, is_many=row.detail == "many")
    start.pool = (call.receiver_node or call.node) if is_pooled else None
    made = _definition(seen, node)
    if value.symbol is not None and value.symbol.kind == "function":
        start.function = value.symbol
        start.receiver = node.target if type(node) is ir.Attribute else None
        listed = next((it for name, it in call.node.keywords if name == "args"), None)
        later = [it for it in arguments if it.start >= node.end and not start.is_many]
        start.arguments = listed.items if type(listed) is ir.Items else later
    elif any(type(it) is ir.Function for it in walk(made)):
        start.code = made
    elif value.symbol is not None and value.symbol.kind == "instance":
        _runs_object(seen, start, value.symbol, node)
    return start


def _is_pool(call: Invocation) -> bool:
    said = f"{call.receiver.name if call.receiver else ''} {last_name(call.receiver_node)}".lower()
    return any(word in said for word in ("exec", "pool", "schedul", "worker"))


def _definition(seen: Observed, node: ir.Node) -> ir.Node:
    declared = variables_of(seen.tree).declaration(node) if type(node) is ir.Name else None
    return declared.value or node if type(declared) is ir.Assign else node


def _runs_object(seen: Observed, start: Start, instance: Symbol, node: ir.Node) -> None:
    names, owner = seen.program.names, Symbol("class", instance.path, instance.name)
    method = names.member(owner, "run") or names.member(owner, "call")
    start.function, start.receiver = method.symbol if method else None, node
    if type(node) is ir.Call:
        made = names.member(owner, language_of(seen.path).dialect.constructor)
        summary = seen.program.summary(made.symbol) if made and made.symbol else None
        formals = [formal.name for formal in summary.parameters] if summary else []
        start.fields = dict(zip(formals, node.arguments, strict=False))


def _others(seen: Observed) -> Iterator[Start]:
    """Subclasses of Thread, and parallel streams."""
    for call in seen.calls:
        node, symbol = call.node, call.symbol
        if symbol is not None and symbol.kind == "class":
            if "Thread" in _last_words(seen.program.names.bases(symbol)):
                start = Start(node)
                _runs_object(seen, start, symbol, node)
                yield start
        elif type(node) is ir.Call and call.label in ITERATORS and node.arguments:
            before = {last_name(it) for it in walk(call.receiver_node, skip=(ir.Function,))}
            is_parallel = (
                bool(before & {"parallel", "parallelStream"}) and "sequential" not in before
            )
            if is_parallel and call.label != "forEachOrdered":
                yield Start(node, node.arguments[0], is_many=True)


def _last_words(values: Sequence[Value]) -> set[str]:
    names = (it.name or (it.symbol.name if it.symbol else "") for it in values)
    return {name.rpartition(".")[2] for name in names}


def handlers_in(seen: Observed) -> list[ir.Function]:
    """The functions that a server calls for many requests at once."""
    if seen.language in ("go", "javascript"):
        has_shape = (
            partial(_has_handler_signature, seen) if seen.language == "go" else is_node_handler
        )
        found = [it for it in (seen.function, *seen.closures) if has_shape(it)]
    else:
        found = [seen.function] if _looks_like_handler(seen) else []
    found += registered_functions(seen) if seen.registrations else ()
    return list({id(it): it for it in found}.values()) if found else found


def _has_handler_signature(seen: Observed, function: ir.Function) -> bool:
    kinds = [it.type for it in function.parameters if it.type]
    if function.name.lower() in ("reset", "init"):
        return False
    if len(kinds) == 1:
        return seen.code[kinds[0].start : kinds[0].end].endswith(_CONTEXTS)
    if function.returns is not None and last_name(function.returns) != "error":
        return False
    return len(kinds) == 2 and list(map(last_name, kinds)) == ["ResponseWriter", "Request"]


def _looks_like_handler(seen: Observed) -> bool:
    function = seen.function
    first = function.parameters[0] if function.parameters else None
    if seen.language == "java":
        is_mapped = any(last_name(mark).endswith("Mapping") for mark in function.decorators)
        is_served = first is not None and last_name(first.type).endswith("ServletRequest")
        return is_mapped or (is_served and function.name in _SERVLET_METHODS)

    is_view = first is not None and first.name == "request" and function.receiver is None
    return is_view and "views" in seen.path


def has_one_instance(seen: Observed) -> bool:
    """Whether every request finds the same object behind the unit's receiver."""
    if seen.language != "java":
        return seen.language == "go"
    owner = Symbol("class", seen.path, seen.unit.rpartition(".")[0])
    marks = seen.program.names.decorators(owner) if owner.name else ()
    words = _last_words(marks)
    if words & _OTHER_SCOPES or any(".ejb." in (mark.name or "") for mark in marks):
        return False
    return bool(words & _SINGLETONS) or seen.function.name in _SERVLET_METHODS


def is_service_method(seen: Observed) -> bool:
    """A public method of a container's singleton, which requests reach from any thread."""
    function = seen.function
    if seen.language != "java" or not function.body or function.name.startswith("<"):
        return False
    is_public = b"public " in seen.code[: function.body[0].start]
    return is_public and not _is_life_cycle(function) and has_one_instance(seen)


def _is_life_cycle(function: ir.Function) -> bool:
    return not _LIFE_CYCLE.isdisjoint({*words_of(function.name), *decorator_words(function)})
