"""Recognising the functions that a framework calls, and with what."""

import re
from collections import defaultdict
from fnmatch import fnmatchcase
from functools import lru_cache
from re import Pattern

from msgspec.structs import replace

from sergeant_lsp.analysis.flows import Role
from sergeant_lsp.analysis.interpreter import apis, calls, operands, types
from sergeant_lsp.analysis.interpreter.run import Frame, Run
from sergeant_lsp.analysis.library import Library, expanded, listed
from sergeant_lsp.analysis.observed import Invocation, Registration
from sergeant_lsp.analysis.values import Symbol, Value, is_function, slots, text_of
from sergeant_lsp.core import limits
from sergeant_lsp.core.models import Handler
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import last_name


def _role(row: Handler, call: Invocation | None) -> Role:
    route = text_of(call.arguments[0]) if call and call.arguments else None
    typed = tuple(re.findall(row.typed, route)) if row.typed and route else ()
    return Role(listed(row.parameters), row.others, listed(row.returns or ()), typed, row.route)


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
            handler.closure.route = call if row.route else None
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
    matches = decorations(run, function.decorators)
    matches.sort(key=lambda match: run.library.handlers.index(match[0]))
    registered: set[int] = set()
    for row, call in matches:
        if id(call) not in registered and (not row.marked or _is_marked(run, frame, row)):
            role = role or _role(row, call)
            registered.add(id(call))
            run.seen.registrations.append(Registration(row, call, [itself]))
    if role is None and any(last_name(mark) == "Override" for mark in function.decorators):
        role = _inherited(run, frame)
    found = None if role else _by_class(run, frame) or _by_name(run, frame)
    if found is not None:
        call = Invocation(function, function.name, None, [], {})
        run.seen.registrations.append(Registration(found, call, [itself]))
    return _role(found, None) if found else role


def _inherited(run: Run, frame: Frame) -> Role | None:
    """The role of a method that an interface declares as a route."""
    function, home = frame.function, frame.home.symbol if frame.home else None
    base = home and run.names.inherited(run.names.bases(home), function.name, frame.path)
    for symbol in [option.symbol for option in base.options or [base]] if base else ():
        summary = run.program.summary(symbol) if symbol and symbol.kind == "function" else None
        if summary and summary.is_abstract and len(summary.parameters) == len(function.parameters):
            return summary.role
    return None


def declared(run: Run, frame: Frame) -> Role | None:
    """An abstract handler's role, with the types that its parameters' own marks give them."""
    if frame.role is None or not frame.function.is_abstract:
        return None
    marks = [types.marked(run, parameter) for parameter in frame.function.parameters]
    given = tuple(frame.role.others if mark is None else mark for mark in marks)
    return replace(frame.role, parameters=given)


def _by_class(run: Run, frame: Frame) -> Handler | None:
    name, home = frame.function.name, frame.home
    if home is None or name not in run.library.overridable:
        return None
    found = (run.library.member(base, name).overridden for base in types.library_bases(run, home))
    return next((row for rows in found for row in rows), None)


def _is_marked(run: Run, frame: Frame, row: Handler) -> bool:
    marks = [run.resolve(d.callee if type(d) is ir.Call else d) for d in frame.function.decorators]
    marks += run.names.decorators(frame.home.symbol) if frame.home and frame.home.symbol else ()
    return not {mark.name for mark in marks}.isdisjoint(expanded(row.marked))


def _by_name(run: Run, frame: Frame) -> Handler | None:
    function, rows = frame.function, _patterns_for(run.library, frame.path)
    signature = f"{function.name}({' '.join([p.name for p in function.parameters])})"
    names = f"\n{function.name}\n{frame.unit}\n{signature}\n"
    for row, pattern in rows:
        if pattern.search(names):
            modules = list(expanded(row.imports))
            if not modules or any(run.names.imports(frame.path, name) for name in modules):
                return row
    return None


@lru_cache(maxsize=64)
def _patterns_for(library: Library, path: str) -> list[tuple[Handler, Pattern[str]]]:
    return [
        (row, pattern)
        for files, row, pattern in _patterns(library)
        if files == "*" or fnmatchcase(f"/{path}", files)
    ]


@lru_cache(maxsize=16)
def _patterns(library: Library) -> list[tuple[str, Handler, Pattern[str]]]:
    """For each row and each of its globs of files, a pattern of names."""
    found = []
    for row in library.named_handlers:
        names = defaultdict(list)
        for glob in expanded(row.function):
            files, _, name = glob.partition(":")
            names[files].append(_searching(name))
        found += [(files, row, re.compile("|".join(each))) for files, each in names.items()]
    return found


def _searching(glob: str) -> str:
    """Finds a whole line. It begins with a literal, since `^` or `.*` would slow every miss."""
    inner = ".*".join(map(re.escape, glob.strip("*").split("*")))
    return "\n" * (glob[:1] != "*") + inner + "\n" * (glob[-1:] != "*")
