"""The guards in a decorator, a middleware or a function: by name, else by what the code does."""

from collections.abc import Iterable, Iterator, Mapping

from sergeant_lsp.analysis.program import Program
from sergeant_lsp.analysis.values import Symbol
from sergeant_lsp.core import limits
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.ir.walk import dotted_name, last_name, walk
from sergeant_lsp.rules.facts import remembered
from sergeant_lsp.rules.security.access import naming
from sergeant_lsp.rules.security.access.checks import Body
from sergeant_lsp.rules.security.access.conduct import strongest, unit_conduct
from sergeant_lsp.rules.security.access.naming import vocabulary, words, words_in
from sergeant_lsp.rules.security.access.records import RESTRICTING, Guard, Guards, Kind
from sergeant_lsp.rules.security.access.scope import Scope, declared_value, options_of

CLASS_SETTINGS = vocabulary("permission_classes decorators method_decorators")
_OPTIONS = vocabulary("""
    dependencies permission_classes decorators middleware middlewares guards auth preHandler
    onRequest preValidation beforeHandler
""")
_CARRIERS = vocabulary("Depends Security UseGuards method_decorator Annotated")
_EXPRESSIONS = vocabulary("PreAuthorize PostAuthorize")
_NEED_ROLES = vocabulary("Secured RolesAllowed")
_ENTRY_METHODS = vocabulary("""
    __call__ dispatch initial prepare has_permission has_object_permission test_func canActivate
    use preHandle doFilter doFilterInternal ServeHTTP
""")


def guards_in(scope: Scope, nodes: Iterable[ir.Node | None], depth: int = 0) -> Guards:
    found = (guard for node in nodes if node for guard in _guards(scope, node, depth))
    return tuple(dict.fromkeys(found))


def option_guards(scope: Scope, options: Mapping[str, ir.Node]) -> Guards:
    found: list[Guard] = []
    for key in sorted(options.keys() & _OPTIONS):
        match options[key]:
            case ir.Const(value=None | False) if key == "auth":
                found.append(Guard(key, "public"))
            case ir.Const() if key == "auth":
                found.append(Guard(key, "authentication"))
            case value if key == "permission_classes":
                found += permission_classes(scope, value)
            case value:
                found += guards_in(scope, [value])
    return tuple(found)


def permission_classes(scope: Scope, listed: ir.Node) -> Guards:
    """Whatever stands in this list restricts access, unless it says that it does not."""
    found: list[Guard] = []
    for node in listed.items if type(listed) is ir.Items else [listed]:
        known = [g for g in guards_in(scope, [node]) if g.kind not in ("unknown", "aware")]
        found += known or [Guard(last_name(node), "access")]
    return tuple(found) or (Guard("permission_classes", "public"),)


def _guards(scope: Scope, node: ir.Node, depth: int) -> Iterator[Guard]:
    if depth > limits.MAX_GUARD_DEPTH:
        return
    match node:
        case ir.Items(items=parts):
            yield from guards_in(scope, parts, depth)
        case ir.Binary(left=first, right=second) | ir.Conditional(then=first, otherwise=second):
            yield from guards_in(scope, [first, second], depth)
        case ir.Spread(value=inner) | ir.Await(value=inner) | ir.Cast(value=inner):
            yield from _guards(scope, inner, depth)
        case ir.Index(key=ir.Items(items=[_, *marks])) if last_name(node) in _CARRIERS:
            yield from guards_in(scope, marks, depth)
        case ir.Call(callee=ir.Attribute(name="bind", target=bound)):
            yield from _guards(scope, bound, depth)
        case ir.Function():
            kind = strongest(Body(node).guards())
            yield from [Guard(node.name, kind)] if kind else []
        case ir.Call(arguments=[listed]) if last_name(node) == "permission_classes":
            yield from permission_classes(scope, listed)
        case ir.Call() if last_name(node) in _CARRIERS:
            yield from guards_in(scope, node.arguments, depth)
        case ir.Call() if last_name(node) in _EXPRESSIONS:
            rule = " ".join(str(n.value) for n in walk(node) if type(n) is ir.Const)
            yield Guard(last_name(node), expression_kind(rule))
        case ir.Name() | ir.Attribute() | ir.Import() | ir.Call() | ir.UnitRef():
            yield from _named(scope, node, depth)


def expression_kind(rule: str) -> Kind:
    """What one of Spring Security's expressions asks of the caller."""
    said = words(rule) - {"is", "fully"}
    if said in ({"permit", "all"}, {"anonymous"}):
        return "public"
    return "authentication" if said == {"authenticated"} else "permission"


def _named(scope: Scope, node: ir.Node, depth: int) -> Iterator[Guard]:
    calls = []
    while type(node) is ir.Call:
        calls.append(node)
        node = node.callee
    given = [a for call in calls for a in [*call.arguments, *(v for _, v in call.keywords)]]
    name = node.name if type(node) is ir.UnitRef else dotted_name(node) or last_name(node)
    name = name.partition("#")[0]
    kind = "permission" if name in _NEED_ROLES else naming.kind_named(name)
    if kind is None and naming.does_other_work(name):
        return
    if type(node) is ir.Attribute and not dotted_name(node):
        # A chain, as in `alice.New(auth).Append(log)`.
        yield from _guards(scope, node.target, depth + 1)
    done, is_seen = _behaviour(scope, node)
    if kind in RESTRICTING and is_seen and done in (None, "aware") and naming.says_more(name):
        kind = None
    if kind in ("authentication", "access"):
        kind = _refined(kind, done, calls, given)
    if (kind := kind or done) is not None:
        yield Guard(name, kind)
    held = () if kind or is_seen else _held(scope, node, depth)
    inner = guards_in(scope, given, depth + 1) if kind is None else ()
    yield from (guard for guard in (*held, *inner) if guard.kind != "unknown")
    if kind is None and not is_seen:
        yield Guard(name, "unknown")


def _refined(kind: Kind, done: Kind | None, calls: list[ir.Call], given: list[ir.Node]) -> Kind:
    """`auth("admin")` asks for more than its name says, and `auth(optional=True)` for less."""
    options = {key: value for call in calls for key, value in options_of(call).items()}
    flags = {key: value.value for key, value in options.items() if type(value) is ir.Const}
    if flags.get("optional") is True or flags.get("required") is False:
        return "aware"
    plain = [n for n in given if type(n) is not ir.Function]
    if words_in(plain) & naming.PRIVILEGE or words(" ".join(options)) & naming.PRIVILEGE:
        return "permission"
    if kind == "access" and (done == "permission" or any(type(n) is ir.Const for n in given)):
        return "permission"
    return "access" if done == "permission" and not calls else kind


def _behaviour(scope: Scope, node: ir.Node) -> tuple[Kind | None, bool]:
    """What the code behind a name demands, and whether that code could be read."""
    local = scope.spelled_out(node)
    value = scope.value(node) if type(local) is not ir.Function else None
    function = local if value is None else value.closure and value.closure.function
    if type(function) is ir.Function:
        return strongest(Body(function).guards()), True
    symbol = value.symbol if value else None
    if symbol is None or symbol.kind not in ("function", "class", "instance"):
        return None, False
    found = [symbol] if symbol.kind == "function" else entry_methods(scope.program, symbol)
    demanded = [guard for s in found for guard in demands(scope.program, s.path, s.name)]
    return strongest(demanded), True


def entry_methods(program: Program, owner: Symbol) -> list[Symbol]:
    """The methods through which a class guards: those that frameworks call on every request."""
    names = _entry_names(program, owner.path, owner.name)
    return [Symbol("function", owner.path, name) for name in names]


@remembered(list[str])
def _entry_names(program: Program, path: str, owner: str) -> list[str]:
    outline = program.outline(path)
    names = [f"{owner}.{name}" for name in sorted(_ENTRY_METHODS)]
    return [name for name in names if outline and name in outline.module.units]


def _held(scope: Scope, node: ir.Node, depth: int) -> Guards:
    """The guards that a variable holds."""
    if type(node) is ir.Name and node.id in scope.variables:
        return guards_in(scope, [scope.variables[node.id]], depth + 1)
    home = scope.home(node)
    if home is None:
        return ()
    return (
        _variable(scope.program, *home, depth) if depth else variable_guards(scope.program, *home)
    )


def _variable(program: Program, path: str, name: str, depth: int) -> Guards:
    value = declared_value(program, path, name)
    if not isinstance(value, ir.Items | ir.Call | ir.Index | ir.Binary | ir.Attribute):
        return ()
    return guards_in(Scope(program, path), [value], depth + 1)


@remembered(Guards)
def variable_guards(program: Program, path: str, name: str) -> Guards:
    return _variable(program, path, name, 0)


@remembered(Guards)
def demands(program: Program, path: str, unit: str) -> Guards:
    """What a middleware or a decorator does, with the guards that it is built on."""
    function = Scope(program, path, unit).function
    marks = [[p.default, *p.decorators] for p in function.parameters]
    returned = [n.value for n in function.body if type(n) is ir.Return and type(n.value) is ir.Call]
    decorators = [n.decorators for n in walk(function.body) if type(n) is ir.Function]
    built_on = walk([marks, returned, decorators], skip=(ir.Function,))
    names = [last_name(node) for node in built_on if isinstance(node, ir.Name | ir.Attribute)]
    kinds = [naming.kind_named(name) for name in names if len(words(name)) > 1]
    own = unit_conduct(program, path, unit).guards
    return (*own, *(Guard("", kind) for kind in kinds if kind and kind in RESTRICTING))


def parameter_guards(scope: Scope, function: ir.Function) -> Guards:
    """Dependencies, whether spelled out or behind an alias of a type."""
    marks = [mark for p in function.parameters for mark in (p.default, *p.decorators)]
    found = list(guards_in(scope, [mark for mark in marks if last_name(mark) in _CARRIERS]))
    for parameter in function.parameters if scope.path.endswith(".py") else ():
        if isinstance(parameter.type, ir.Name | ir.Attribute):
            found += _held(scope, parameter.type, 0)
    return tuple(found)


@remembered(Guards)
def marks(program: Program, path: str, unit: str) -> Guards:
    """The guards in a function's header."""
    scope = Scope(program, path, unit)
    decorators = scope.function.decorators if unit != TOP_LEVEL else ()
    return (*guards_in(scope, decorators), *parameter_guards(scope, scope.function))
