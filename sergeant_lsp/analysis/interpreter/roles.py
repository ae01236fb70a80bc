"""Recognising the functions that a framework calls, and with what."""

import re
from fnmatch import fnmatchcase

from sergeant_lsp.analysis.flows import Role
from sergeant_lsp.analysis.interpreter import apis, calls, operands
from sergeant_lsp.analysis.interpreter.run import Frame, Run
from sergeant_lsp.analysis.library import expanded, listed
from sergeant_lsp.analysis.observed import Invocation, Registration
from sergeant_lsp.analysis.values import Symbol, Value, is_function, slots, text_of
from sergeant_lsp.core import limits
from sergeant_lsp.core.models import Handler
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import last_name


def _role(row: Handler, call: Invocation | None) -> Role:
    route = text_of(call.arguments[0]) if call and call.arguments else None
    typed = tuple(re.findall(row.typed, route)) if row.typed and route else ()
    return Role(listed(row.parameters), row.others, row.returns, typed)


def _functions(value: Value, depth: int = limits.MAX_ACCESS_PATH) -> list[Value]:
    """The functions in an argument: itself, or those in a list or an object of options."""
    if is_function(value):
        return [value]
    held = slots(value) or [*value.options, *(value.fields or {}).values()]
    is_instance = value.symbol is not None
    return (
        [f for inner in held for f in _functions(inner, depth - 1)]
        if depth and not is_instance
        else []
    )


def register(run: Run, row: Handler, call: Invocation) -> None:
    role = _role(row, call)
    handlers = [function for given in operands.values(call, "*") for function in _functions(given)]
    if run.own:
        run.seen.registrations.append(Registration(row, call, handlers))
    for handler in handlers:
        if handler.closure is not None:
            run.handlers.append((handler.closure, role))
        elif handler.symbol is not None:
            run.seen.entries.append((handler.symbol, role))


def decorations(run: Run, decorators: ir.Body) -> list[tuple[Handler, Invocation]]:
    """The handler rows that these decorators match. Any misuse among them is noted."""
    found = []
    for decorator in decorators:
        callee = decorator.callee if type(decorator) is ir.Call else decorator
        target = run.resolve(callee)
        api = run.library.api(target.name or "")
        if not api.decorates and not api.called and type(callee) is ir.Attribute:
            api = run.library.untyped.get(callee.name, api)
        if not api.decorates and not api.called:
            continue
        call = Invocation(decorator, last_name(callee), target.bound, [], {})
        if type(decorator) is ir.Call:
            call = calls.invocation(run, decorator, call.label, target.bound)
        call.name = api.name
        apis.misused(run, api.called, call)
        found += [(row, call) for row in api.decorates if operands.applies(row, call)]
    return found


def of_function(run: Run, frame: Frame) -> Role | None:
    """The role that a function's decorators, class or name give it."""
    function, role = frame.function, None
    if not (function.decorators or frame.home or run.library.named_handlers):
        return None
    itself = Value(symbol=Symbol("function", frame.path, frame.unit))
    for row, call in decorations(run, function.decorators):
        role = role or _role(row, call)
        run.seen.registrations.append(Registration(row, call, [itself]))
    found = None if role else _by_class(run, frame) or _by_name(run, frame)
    if found is not None:
        call = Invocation(function, function.name, None, [], {})
        run.seen.registrations.append(Registration(found, call, [itself]))
    return _role(found, None) if found else role


def _by_class(run: Run, frame: Frame) -> Handler | None:
    name, home = frame.function.name, frame.home
    if home is None or name not in run.library.overridable:
        return None
    bases = list(run.names.bases(home.symbol)) if home.symbol else [*(home.fields or {}).values()]
    for base in bases:
        if (
            base.symbol is not None
            and base.symbol.kind == "class"
            and len(bases) < limits.MAX_FIELDS
        ):
            bases += run.names.bases(base.symbol)
        for row in run.library.member(base.name, name).overridden if base.name else ():
            return row
    return None


def _by_name(run: Run, frame: Frame) -> Handler | None:
    for row in run.library.named_handlers:
        names = [f"/{frame.path}:{name}" for name in (frame.function.name, frame.unit)]
        if any(fnmatchcase(n, pattern) for n in names for pattern in expanded(row.function)):
            return row
    return None
