"""Whether a value that is made in a loop is still in use once its iteration has ended."""

from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import last_name, walk
from sergeant_lsp.rules.closures import (
    block_of,
    is_inside,
    is_pool_block,
    names_in,
    variables_of,
    waits,
)
from sergeant_lsp.rules.words import vocabulary, words_of

MAX_VARIABLES = 3
"""How many variables a value is followed through."""

_ADDS = vocabulary("append appendleft push unshift add insert extend put put_nowait set setdefault")
_CALLBACKS = vocabulary("command callback on_click on_change on_press handler")
_REGISTERS = vocabulary("register subscribe add on schedule")
_WRAPS = vocabulary("partial bind property staticmethod classmethod wraps dict HandlerFunc")


def keeper_of(seen: Observed, value: ir.Node, loop: ir.Node) -> ir.Node | None:
    """The node that keeps the value beyond the iteration."""
    keeper = _keeper(seen, value, loop, MAX_VARIABLES)
    return None if keeper is None or _is_last(seen, keeper, loop) else keeper


def _keeper(seen: Observed, node: ir.Node, loop: ir.Node, steps: int) -> ir.Node | None:
    parent = seen.tree.parent(node)
    match parent:
        case ir.Items() | ir.Entries() | ir.Cast() | ir.Conditional() | ir.Unknown():
            return _keeper(seen, parent, loop, steps)
        case ir.Binary(operator="+", left=holder) if type(node) is ir.Items and holder is not node:
            return _stored(seen, parent, holder, loop, steps)
        case ir.Defer():
            return parent if seen.tree.function_of(parent) is seen.tree.function_of(loop) else None
        case ir.Append() if parent.value is node:
            return _stored(seen, parent, parent.target, loop, steps)
        case ir.Assign(target=ir.Index(target=holder)) if parent.value is node:
            return _stored(seen, parent, holder, loop, steps)
        case ir.Assign(target=ir.Attribute() as field) if parent.value is node:
            # Each iteration overwrites a field of one and the same object.
            if not _varies(field.target, loop):
                return None
            is_event = field.name.startswith("on")
            return parent if is_event else _stored(seen, parent, field.target, loop, steps)
        case ir.Assign(target=ir.Name() as variable) if parent.value is node:
            return _registered(node) or _through(seen, variable, parent, loop, steps)
        case ir.Attribute(name="bind"):
            return _keeper(seen, seen.tree.parent(parent) or parent, loop, steps)
        case ir.Call():
            return _passed(seen, node, parent, loop, steps)
    return None


def _registered(function: ir.Node) -> ir.Node | None:
    """A decorator that is an object's method, such as `app.route`, registers its function."""
    for mark in function.decorators if type(function) is ir.Function else ():
        if last_name(mark) in ("route", "get", "post", "command", "on", "register", "connect"):
            return mark
    return None


def _passed(
    seen: Observed, node: ir.Node, call: ir.Call, loop: ir.Node, steps: int
) -> ir.Node | None:
    name, parent = last_name(call), seen.tree.parent(call)
    if type(parent) is ir.Await:
        return None
    if call.callee is node:
        # JavaScript starts an async function at once, and lets it go on by itself.
        if seen.language == "javascript" and _is_async(seen, node) and block_of(seen.tree, call):
            return call
        is_put_off = type(parent) in (ir.Unknown, ir.Defer) or _is_async(seen, node)
        return _keeper(seen, call, loop, steps) if is_put_off else None
    if name in _ADDS and type(call.callee) is ir.Attribute:
        return _stored(seen, call, call.callee.target, loop, steps)
    if name == "append":
        return _stored(seen, call, call.arguments[0], loop, steps)
    is_function = type(node) is ir.Function or not seen.code.endswith(b"&", 0, node.start)
    if name == "<go>" or (is_function and _keeps(seen, node, call)):
        return None if _is_waited_for(seen, call, loop) else call
    is_wrapped = (
        name in _WRAPS or call.constructs or (name[:1].isupper() and seen.language == "python")
    )
    return _keeper(seen, call, loop, steps) if is_wrapped or type(parent) is ir.Unknown else None


def _is_async(seen: Observed, callee: ir.Node) -> bool:
    if type(callee) is ir.Function:
        return callee.is_async
    return any(it.is_async and it.name == last_name(callee) for it in seen.closures)


def _keeps(seen: Observed, node: ir.Node, call: ir.Call) -> bool:
    if any(it.node is call for _, it in seen.with_trait("keeps")):
        return True
    if any(given is node and name in _CALLBACKS for name, given in call.keywords):
        return True
    if last_name(call) == "Run" and type(node) is ir.Function:
        # A parallel subtest goes on once the whole loop has ended.
        return any(type(it) is ir.Call and last_name(it) == "Parallel" for it in node.body)
    invocation = seen.call_at.get(id(call))
    summary = invocation.summary if invocation else None
    is_named = not _REGISTERS.isdisjoint(words_of(last_name(call))[:1])
    if call.constructs:
        return False
    if summary is None:
        # By Node's custom, a callback that takes an error first is called later.
        first = node.parameters[0].name if type(node) is ir.Function and node.parameters else ""
        return is_named or (seen.language == "javascript" and first in ("err", "error"))
    position = next((n for n, given in enumerate(call.arguments) if given is node), None)
    stored = [taint.origin for effect in summary.effects for taint in effect.value.taints]

    return position not in summary.invokes and (position in stored or is_named)


def _is_waited_for(seen: Observed, call: ir.Call, loop: ir.Node) -> bool:
    tree = seen.tree
    if waits(tree, call, loop.end):
        return True
    function = tree.function_of(loop)
    for outer in tree.around(call):
        if outer is loop:
            break
        if type(outer) in (ir.Await, ir.Yield) or is_pool_block(outer):
            return True
    awaited = [it for it in tree.all(ir.Await) if call.end <= it.start < loop.end]
    kept = tree.parent(call)
    variable = last_name(kept.target) if type(kept) is ir.Assign else None
    return any(variable in names_in(it) for it in awaited if tree.function_of(it) is function)


def _varies(holder: ir.Node, loop: ir.Node) -> bool:
    inside = {
        last_name(it.target) for it in walk(loop) if type(it) is ir.Assign or type(it) is ir.ForEach
    }
    return not inside.isdisjoint(name.partition("#")[0] for name in names_in(holder))


def _stored(
    seen: Observed, store: ir.Node, holder: ir.Node, loop: ir.Node, steps: int
) -> ir.Node | None:
    """A holder that the iteration made lasts only as long as something keeps it in turn."""
    if type(holder) is not ir.Name:
        return store
    made = variables_of(seen.tree).declaration(holder)
    if type(made) is not ir.Assign:
        return store
    if holder.id.startswith("<") and made.start <= loop.start:
        # A generator expression makes each item only when it is asked for.
        return None if seen.code.startswith(b"(", made.start) else store
    if not is_inside(made, loop) or type(made.value) in (ir.Index, ir.Attribute, ir.Name):
        return store
    return _through(seen, holder, store, loop, steps)


def _through(
    seen: Observed, variable: ir.Name, after: ir.Node, loop: ir.Node, steps: int
) -> ir.Node | None:
    for use in seen.tree.all(ir.Name) if steps else ():
        is_later = use.id == variable.id and is_inside(use, loop) and not is_inside(use, after)
        if is_later and (keeper := _keeper(seen, use, loop, steps - 1)):
            return keeper
    return None


def _is_last(seen: Observed, keeper: ir.Node, loop: ir.Node) -> bool:
    """Whether the loop ends right after, so that the variable stays as it is."""
    may_break = True
    for node in (keeper, *seen.tree.around(keeper)):
        if node is loop:
            break
        may_break &= type(node) not in (ir.Loop, ir.ForEach, ir.Switch)
        block = block_of(seen.tree, node)
        if block and seen.tree.function_of(node) is seen.tree.function_of(loop):
            last = type(block[-1])
            is_case = type(seen.tree.parent(node)) is ir.Case
            if last in (ir.Return, ir.Throw) or (last is ir.Break and may_break and not is_case):
                return True
    return False
