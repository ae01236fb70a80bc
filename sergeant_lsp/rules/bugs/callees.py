"""Looking into the project's function that a followed value is passed to.

Few calls are given such a value, so this is done on demand and leaves no note on every function.
"""

from collections.abc import Iterator

from sergeant_lsp.analysis.interpreter.units import analyse
from sergeant_lsp.analysis.observed import Invocation, Observed
from sergeant_lsp.ir import nodes as ir

MAX_CALLEE_DEPTH = 3


def operands(node: ir.Call) -> Iterator[tuple[int | str | None, ir.Node]]:
    yield from enumerate(node.arguments)
    yield from node.keywords


def parameter_for(
    seen: Observed, call: Invocation | None, slot: int | str | None
) -> tuple[Observed, ir.Parameter] | None:
    """The function that is called, not yet interpreted, and the parameter that gets an operand."""
    if call is None or call.symbol is None or call.symbol.kind != "function":
        return None
    symbol, owner = call.symbol, call.receiver.symbol if call.receiver else None
    found = seen.program.function(symbol.path, symbol.name)
    if found is None or found[0].is_abstract or call.more is not None:
        return None
    function = found[0]
    is_unbound = owner is not None and owner.kind == "class" and function.kind == "plain"
    if type(slot) is int and is_unbound and seen.language == "python":
        slot -= 1
    for index, parameter in enumerate(function.parameters):
        if parameter.kind not in ("rest", "keywords") and slot in (index, parameter.name):
            callee = Observed(seen.program, symbol.path, symbol.name, seen.language, function)
            return callee, parameter
    return None


def interpreted(callee: Observed) -> Observed:
    """With its calls resolved."""
    found = analyse(callee.program, callee.path, callee.unit, None)
    return found[1] if found else callee


def gives_what_it_returns(seen: Observed) -> bool:
    """A generator does not, and a decorator may keep or replace the result."""
    function = seen.function
    is_wrapped = function.decorators and function.kind == "plain" and seen.language != "java"
    return not function.is_generator and not is_wrapped
