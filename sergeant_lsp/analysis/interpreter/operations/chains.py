"""What has happened to a request before its handler runs: a route's checks and its middleware."""

import re

from sergeant_lsp.analysis import patterns
from sergeant_lsp.analysis.checks import subject_of
from sergeant_lsp.analysis.interpreter import (
    functions,
    members,
    objects,
    operands,
    operators,
    variables,
)
from sergeant_lsp.analysis.interpreter.operations.use import Use, operation
from sergeant_lsp.analysis.interpreter.run import Closure, Run
from sergeant_lsp.analysis.interpreter.state import Path
from sergeant_lsp.analysis.kinds import INJECTIONS, STRUCTURAL
from sergeant_lsp.analysis.observed import Invocation
from sergeant_lsp.analysis.values import UNKNOWN, Value, is_function, slots, text_of
from sergeant_lsp.core import limits
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import dotted_name

_NEXT = "<next>"
"""The library name of the function with which middleware passes a request on."""
_CONSTRAINED = re.compile(r":(\w+)\(((?:[^()]|\([^()]*\))+)\)")
_SCHEMAS = {"params": "params", "querystring": "query", "query": "query", "body": "body"}
_SCALARS = ("integer", "number", "boolean", "uuid", "date", "date-time", "ipv4")


def prepare(run: Run, handler: Closure, route: Invocation) -> None:
    """With the handler's parameters bound, does what comes before it on its route."""
    formals = handler.function.parameters[:2]
    if not formals or not run.library.api(_NEXT).called:
        return
    names = [ir.Name(formal.start, formal.end, formal.name) for formal in formals]
    for part, key, kinds in _constraints(route):
        fields = members.read_attribute(run, run.evaluate(names[0]), part, names[0])
        field = objects.read_key(run, fields, key, names[0])
        operators.assume(run, operators.proving(subject_of(field, kinds)), True)
    given = [*_used_before(run, route), *route.arguments]
    for step in [item for argument in given for item in slots(argument) or [argument]]:
        if step.closure is handler:
            return
        if is_function(step):
            _pass_through(run, step, [variables.mutable(run, n, run.evaluate(n)) for n in names])


def _used_before(run: Run, route: Invocation) -> list[Value]:
    """The middleware that the same router was given earlier, for all of its paths."""
    router = dotted_name(route.receiver_node) if route.receiver_node else ""
    calls = [made.call for made in run.seen.registrations[: limits.MAX_FIELDS] if router]
    return [
        step
        for call in calls
        if call.label == "use" and call.node.start < route.node.start and call.receiver_node
        if dotted_name(call.receiver_node) == router and not any(map(text_of, call.arguments))
        for step in call.arguments
    ]


def _constraints(route: Invocation) -> list[tuple[str, str, int]]:
    """A part of the request, a key, and what its pattern or its JSON schema makes it safe for."""
    path = text_of(route.arguments[0]) if route.arguments else None
    found = [
        ("params", key, patterns.safe_by_match(pattern, True, True)[0])
        for key, pattern in _CONSTRAINED.findall(path or "")
    ]
    for name, part in _SCHEMAS.items():
        for schema in operands.values(route, f"schema.{name}.properties"):
            found += [(part, str(k), _safe_by(v)) for k, v in (schema.fields or {}).items()]
    return found


def _safe_by(schema: Value) -> int:
    said = schema.fields or {}
    kind, form, pattern = (text_of(said.get(k, UNKNOWN)) for k in ("type", "format", "pattern"))
    if kind in _SCALARS or form in _SCALARS or "enum" in said:
        return INJECTIONS
    matched = patterns.safe_by_match(pattern, False, False)[0]
    return matched | STRUCTURAL if kind == "string" else 0


def _pass_through(run: Run, step: Value, shared: list[Value]) -> None:
    """Goes on from wherever the middleware calls its last parameter with no error."""
    symbol = step.symbol
    summary = run.program.summary(symbol) if symbol else None
    callee = step.closure.function if step.closure else summary
    if callee is None or not callee.parameters:
        return
    mark, budget, passed = run.mark(), run.bytes_left, list[Path]()
    onward = Value(name=_NEXT, bound=Value(item=Value(closure=(mark, passed))))
    given = [*shared, UNKNOWN][: len(callee.parameters) - 1]
    call = Invocation(run.frame.function.parameters[0], "", None, [*given, onward], {})
    if step.closure is not None:
        functions.call_closure(run, step.closure, call)
    elif symbol is not None:
        functions.call_unit(run, symbol, call)
    run.rewind(mark)
    run.bytes_left = budget
    if passed:
        run.merge(passed)


@operation
def _pass_on(use: Use) -> Value:
    """Operand: what `_pass_through` keeps the paths in."""
    if use[0].item is not None and not use.call.arguments:
        mark, passed = use[0].item.closure
        passed.append(use.run.capture(mark))
    return UNKNOWN
