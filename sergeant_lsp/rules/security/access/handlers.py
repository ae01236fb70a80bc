"""The function that a route's last argument leads to, and the guards wrapped round it."""

from msgspec import Struct

from sergeant_lsp.analysis.values import Symbol, is_function
from sergeant_lsp.core import limits
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import dotted_name, last_name
from sergeant_lsp.rules.security.access import guards, naming
from sergeant_lsp.rules.security.access.conduct import conduct_of, unit_conduct
from sergeant_lsp.rules.security.access.naming import words
from sergeant_lsp.rules.security.access.records import RESTRICTING, Conduct, Guards
from sergeant_lsp.rules.security.access.scope import Scope, declared_value

_CODE = (ir.Function, ir.UnitRef, ir.Call, ir.Name, ir.Attribute)


class Target(Struct):
    name: str = ""
    symbol: Symbol | None = None
    wrappers: Guards = ()
    marks: Guards = ()
    conduct: Conduct = Conduct()
    as_guard: Guards = ()
    """Set if it is no handler, but a guard for the routes that follow at that URL."""


def target_of(scope: Scope, node: ir.Node) -> Target:
    target = Target()
    for _ in range(limits.MAX_ALIAS_STEPS):
        if type(node) is ir.Call and last_name(node) in ("bind", "as_view"):
            node = getattr(node.callee, "target", node.callee)
        elif type(node) is ir.Call and (inner := _wrapped(scope, node)):
            others = [given for given in node.arguments if given is not inner]
            target.wrappers += guards.guards_in(scope, [ir.Call(0, 0, node.callee, others)])
            node = inner
        elif isinstance(node, ir.Name | ir.Attribute) and (held := _wrapping(scope, node)):
            target.name = target.name or dotted_name(node)
            scope, node = held
        else:
            break
    named = node.callee if type(node) is ir.Call else node
    target.name = target.name or dotted_name(named)
    said = words(last_name(named))
    if naming.kind_named(dotted_name(named)) in RESTRICTING and (
        said & (naming.ENFORCES | {"is", "deny", "middleware"}) and not target.wrappers
    ):
        target.as_guard = guards.guards_in(scope, [node])
    local, value = scope.spelled_out(named), scope.value(named)
    target.symbol = symbol = value.symbol
    if type(local) is ir.Function:
        target.conduct = conduct_of(scope, local)
    elif value.closure is not None:
        frame = value.closure.frame
        home = Scope(scope.program, frame.path, frame.unit)
        target.conduct = conduct_of(home, value.closure.function)
    elif symbol is not None and symbol.kind == "function":
        target.marks = guards.marks(scope.program, symbol.path, symbol.name)
        target.conduct = unit_conduct(scope.program, symbol.path, symbol.name)
    elif symbol is not None and symbol.kind not in ("class", "instance"):
        target.symbol = None
    return target


def _wrapped(scope: Scope, call: ir.Call) -> ir.Node | None:
    """The handler among a wrapper's arguments. A function that makes a handler has none."""
    given = [node for node in call.arguments if isinstance(node, _CODE)]
    for node in reversed(given):
        if isinstance(node, ir.Function | ir.UnitRef | ir.Call) or is_function(scope.value(node)):
            return node
    said = words(last_name(call))
    is_guard = naming.kind_named(dotted_name(call.callee) or last_name(call)) is not None
    is_wrapper = (is_guard and "handler" not in said) or said & {"func", "then", "strip", "async"}
    return given[-1] if given and is_wrapper else None


def _wrapping(scope: Scope, node: ir.Node) -> tuple[Scope, ir.Call] | None:
    """The call that a variable holds, as in `remove = requireAdmin(function ...)`."""
    value: ir.Node | None = scope.spelled_out(node)
    if type(value) is not ir.Call:
        home = scope.home(node)
        if home is None or home[0].endswith("/"):
            return None
        scope, value = Scope(scope.program, home[0]), declared_value(scope.program, *home)
    return (scope, value) if type(value) is ir.Call and _wrapped(scope, value) else None
