"""Which calls give a coroutine or a promise."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from msgspec import Struct

from sergeant_lsp.analysis.flows import Note
from sergeant_lsp.analysis.observed import Invocation, Observed
from sergeant_lsp.analysis.taints import Hop
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import dotted_name, last_name, walk
from sergeant_lsp.rules.closures import (
    decorator_words,
    has_async_code,
    named_closures,
    variables_of,
)
from sergeant_lsp.rules.facts import remembered
from sergeant_lsp.rules.words import vocabulary

if TYPE_CHECKING:
    from sergeant_lsp.analysis.program import Program

NOTE = "awaitable"
HANDLED = "handled"
"""It deals with its own failures, so it was probably written to be left running."""
BUILDER = "builder"
"""It has methods of its own, besides those of any promise."""
ALIKE = "alike"
"""All that is known is that the file awaits the same call elsewhere."""

# Decorators with these words make something else of a coroutine function.
_TRANSFORMS = vocabulary(
    "sync synchronous task work worker command group background thread run coro coroutine remote"
    " contextmanager property fixture loop spawn schedule forget syncify unsync debounce throttle"
)
# What these give is running already.
_RUNNING = vocabulary(
    "create_task ensure_future gather shield run_in_executor wrap_future submit spawn start"
    " add_task schedule write flush finish close cancel"
)
_PROMISE_TYPES = ("Promise", "Coroutine")


class Pending(Struct):
    """A call whose result has to be awaited."""

    node: ir.Call
    kind: str = ""
    trace: tuple[Hop, ...] = ()
    is_library: bool = False


def pending_calls(seen: Observed) -> list[Pending]:
    """Less those that are awaited where they stand."""
    is_async = has_async_code(seen)
    if not (is_async or seen.with_trait("awaitable") or seen.with_note(NOTE)):
        return []
    found = {id(it.node): it for it in (*(_guessed(seen) if is_async else ()), *_known(seen))}
    return [it for it in found.values() if not _is_awaited(seen, it.node)]


def _is_awaited(seen: Observed, node: ir.Call) -> bool:
    return seen.code.endswith(b"await ", 0, node.start)


def _known(seen: Observed) -> Iterator[Pending]:
    for row, call in seen.with_trait("awaitable"):
        if type(call.node) is ir.Call and not (row.detail == BUILDER and _has_callback(call)):
            yield Pending(call.node, row.detail, is_library=True)
    for note, call in seen.with_note(NOTE):
        if type(call.node) is ir.Call and not call.node.constructs and not _has_twin(call):
            yield Pending(call.node, note.value, note.trace)
    if any(closure.is_async for closure in seen.closures):
        closures = named_closures(seen)
        for node in seen.tree.all(ir.Call):
            closure = closures.get(dotted_name(node.callee))
            if closure is not None and _gives_awaitable(closure):
                yield Pending(node, _kind(seen, closure))


def _has_callback(call: Invocation) -> bool:
    return any(value.closure for value in call.arguments)


def _has_twin(call: Invocation) -> bool:
    """Its receiver is one of several objects, and only one of them may be asynchronous."""
    return bool(call.receiver and call.receiver.options)


@remembered(list[str])
def awaited_callees(program: "Program", path: str, _: str) -> list[str]:
    text = program.text(path)
    found = re.findall(
        rb"await ([\w$]+(?:\.[\w$]+)+)\((?:[^()]|\([^()]*\))*\)(?![.(\[])",
        text.data if text else b"",
    )
    return sorted({name.decode() for name in found})


def _guessed(seen: Observed) -> Iterator[Pending]:
    """Where a method cannot be resolved, the code around may show that it has to be awaited."""

    awaited = set(awaited_callees(seen.program, seen.path, ""))
    for call in seen.calls:
        node = call.node
        if type(node) is not ir.Call or call.symbol or _is_awaited(seen, node):
            continue
        name = dotted_name(node.callee)
        if call.label in ("json", "text") and _is_response(seen, call.receiver_node):
            yield Pending(node, is_library=True)
        elif name in awaited and call.label not in _RUNNING and _is_same_object(seen, node):
            yield Pending(node, ALIKE)


def _is_response(seen: Observed, node: ir.Node | None) -> bool:
    """Of `fetch` or of aiohttp, which read the body only on request."""
    match variables_of(seen.tree).declaration(node) if type(node) is ir.Name else None:
        case ir.Assign(value=ir.Await(value=ir.Call(callee=ir.Name(id="fetch")))):
            return True
        case ir.With() as block if seen.code.startswith(b"async", block.start):
            return seen.program.names.imports(seen.path, "aiohttp")
    return False


def _is_same_object(seen: Observed, node: ir.Call) -> bool:
    """A local variable may hold something else than its namesake in another function."""
    if not seen.tree.function_of(node).is_async:
        return False
    callee = dotted_name(node.callee)
    root = callee.partition(".")[0]
    given = [it for it in seen.tree.all(ir.Assign) if dotted_name(it.target) == root]
    return not given or (len(given) == 1 and f"await {callee}(".encode() in seen.code)


def _gives_awaitable(function: ir.Function) -> bool:
    if function.is_generator or function.kind in ("getter", "setter"):
        return False
    is_declared = function.is_async or last_name(function.returns) in _PROMISE_TYPES
    return is_declared and _TRANSFORMS.isdisjoint(decorator_words(function))


def _kind(seen: Observed, function: ir.Function) -> str:
    return HANDLED if seen.language == "javascript" and handles_failures(function) else ""


def handles_failures(function: ir.Function) -> bool:
    """Whether it has a handler that throws nothing, and awaits nothing outside one."""
    guarded = [
        node
        for node in walk(function.body, skip=(ir.Function,))
        if (type(node) is ir.Try and node.handlers and not _throws(node.handlers))
        or (type(node) is ir.Call and last_name(node) == "catch")
    ]
    return bool(guarded) and all(
        any(it.start < node.end <= it.end for it in guarded)
        for node in walk(function.body, skip=(ir.Function,))
        if type(node) is ir.Await
    )


def _throws(code: object) -> bool:
    return any(type(node) is ir.Throw for node in walk(code))


def note_for_callers(seen: Observed, pending: list[Pending]) -> None:
    function = seen.function
    if _gives_awaitable(function):
        name = function.name or seen.unit
        hop = seen.hop(ir.Node(0, 1), f"`{name}` is asynchronous")
        seen.notes[NOTE] = Note(_kind(seen, function), (hop,))
    elif (pending or seen.language == "javascript") and not (
        function.is_async or function.is_generator or function.decorators
    ):
        last = function.body[-1] if function.body else None
        if type(last) is ir.Return and (kind := _wrapped(last, pending)) is not None:
            returns = [
                it for it in seen.tree.all(ir.Return) if seen.tree.function_of(it) is function
            ]
            if all(_wrapped(it, pending) is not None for it in returns):
                hop = seen.hop(ir.Node(0, 1), f"`{function.name}` passes on a pending result")
                seen.notes[NOTE] = Note(kind, (hop,))


def _wrapped(statement: ir.Return, pending: list[Pending]) -> str | None:
    """The kind of awaitable that a statement returns, if it returns one."""
    value = statement.value
    while type(value) is ir.Cast:
        value = value.value
    if type(value) is not ir.Call:
        return None
    match value.callee:
        case ir.Name(id="Promise") | ir.Attribute(target=ir.Name(id="Promise")):
            return ""
        case ir.Attribute(name="then" | "finally" | "catch" as name, target=ir.Call()):
            return HANDLED if name == "catch" else ""
    return next((it.kind for it in pending if it.node is value and it.kind != ALIKE), None)
