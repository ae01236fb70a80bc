"""What a function does about its caller, by itself and through the functions that it calls."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from sergeant_lsp.analysis.program import Program
from sergeant_lsp.core import limits
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.ir.walk import dotted_name, last_name
from sergeant_lsp.rules.facts import remembered
from sergeant_lsp.rules.security.access.checks import Body
from sergeant_lsp.rules.security.access.naming import vocabulary, words
from sergeant_lsp.rules.security.access.ownership import loads
from sergeant_lsp.rules.security.access.records import Conduct, Guard, Kind
from sergeant_lsp.rules.security.access.scope import Scope

_RESPONDS = vocabulary("render redirect response")
_WRITES = vocabulary("save delete create commit POST")


class _Reading(Struct):
    """All that a function's own text says."""

    conduct: Conduct
    start: int
    callees: list[tuple[str, ir.Node]]
    """Each with its name if the function calls it outright or leaves by its result."""


_RECENT: dict[tuple[str, str, bytes], _Reading] = {}


def strongest(guards: Iterable[Guard]) -> Kind | None:
    kinds = {guard.kind for guard in guards}
    order: tuple[Kind, ...] = ("permission", "authentication", "access", "csrf", "aware")
    return next((kind for kind in order if kind in kinds), None)


@remembered(Conduct)
def _alone(program: Program, path: str, unit: str) -> Conduct:
    body = Body(Scope(program, path, unit).function)
    knows_caller = body.mentions_caller(body.function.body)
    found = tuple(dict.fromkeys(body.guards()))
    if not body.refuses:
        is_named = any(guard.name for guard in found)
        found = (Guard("", "aware"),) if is_named or (found and knows_caller) else ()
    return Conduct(found, knows_caller=knows_caller)


def _read(scope: Scope, function: ir.Function) -> _Reading:
    body = Body(function)
    outright = {id(call) for call in (*body.statement_calls(), *body.tested_calls())}
    calls = [node for node in body.nodes if type(node) is ir.Call]
    named = [call for call in calls if dotted_name(call.callee)][: limits.MAX_HELPERS_OF_HANDLER]
    own = Conduct(
        tuple(body.guards()),
        tuple(loads(body, scope.path, scope.unit)),
        body.mentions_caller(function.body),
        any(type(node) is ir.Attribute and node.name in _WRITES for node in body.nodes),
        any(words(last_name(call)) & _RESPONDS for call in calls),
    )
    callees = [(last_name(call) if id(call) in outright else "", call.callee) for call in named]
    return _Reading(own, function.start, callees)


def _reading(scope: Scope, function: ir.Function) -> _Reading:
    """Handlers that are closures share a unit, so an edit to one would have all read again."""
    outline = scope.program.files.outline(scope.path)
    if outline is None or function is scope.function:
        return _read(scope, function)
    base = 0 if scope.unit == TOP_LEVEL else outline.module.units[scope.unit].start
    errors = outline.module.unparsed
    if any(
        first <= base + function.end and base + function.start <= last for first, last in errors
    ):
        return _read(scope, function)
    key = scope.path, scope.unit, scope.code[function.start : function.end]
    found = _RECENT.get(key)
    if found is None:
        if len(_RECENT) >= limits.MAX_RECENT_HANDLERS:
            _RECENT.clear()
        found = _RECENT[key] = _read(scope, function)
    return found


def conduct_of(scope: Scope, function: ir.Function) -> Conduct:
    reading = _reading(scope, function)
    own, shift = reading.conduct, function.start - reading.start
    guards, delegates = list(own.guards), False
    for name, callee in reading.callees:
        symbol = scope.value(callee).symbol
        if symbol is not None and symbol.kind == "function":
            helper = _alone(scope.program, symbol.path, symbol.name)
            kind = strongest(helper.guards)
            delegates |= helper.knows_caller or kind is not None
            guards += [Guard(name, kind if name else "aware", True)] if kind else []
    # A helper that knows the caller may be what ties the record to them.
    kept = [load for load in own.loads if load.owned or not delegates]
    return replace(
        own,
        guards=tuple(dict.fromkeys(guards)),
        loads=tuple(replace(it, start=it.start + shift, end=it.end + shift) for it in kept),
        knows_caller=own.knows_caller or delegates,
    )


@remembered(Conduct)
def unit_conduct(program: Program, path: str, unit: str) -> Conduct:
    scope = Scope(program, path, unit)
    return conduct_of(scope, scope.function)
