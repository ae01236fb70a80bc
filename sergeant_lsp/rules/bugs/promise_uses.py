"""What becomes of a coroutine or a promise in the function that got it."""

from msgspec import Struct

from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.ir.walk import dotted_name, last_name
from sergeant_lsp.rules.bugs.awaitables import BUILDER, Pending
from sergeant_lsp.rules.closures import LOOPS, block_of, is_inside, receiving_call
from sergeant_lsp.rules.words import vocabulary, words_of

DROPPED, TESTED, USED, RETURNED = "dropped", "tested", "used", "returned"
_OWN_MEMBERS = vocabulary(
    "then catch finally cancel abort close send throw done add_done_callback cr_frame cr_code"
    " constructor exec"
)
_READERS = vocabulary(
    "print len int float str sum sorted list dict bool enumerate jsonify JSONResponse JsonResponse"
    " json.dumps json.loads JSON.stringify JSON.parse Object.keys Object.values Object.entries"
    " Number String Boolean parseInt parseFloat console.log res.json res.send res.render"
    " response.json response.send reply.send Response.json NextResponse.json"
)
_DECLARES_PENDING = vocabulary("promise coro coroutine awaitable future task pending")


class Misuse(Struct):
    how: str
    node: ir.Node


def misuse_of(seen: Observed, pending: Pending) -> Misuse | None:
    return _follow(seen, pending, pending.node)


def _follow(seen: Observed, pending: Pending, use: ir.Node) -> Misuse | None:
    node = _outermost(seen, use)
    parent = seen.tree.parent(node)
    match parent:
        case ir.Assign(target=ir.Name() as variable) if parent.value is node:
            return _through(seen, pending, parent, variable) if use is pending.node else None
        case ir.Return():
            return Misuse(RETURNED, use) if _must_settle(seen, parent) else None
    how = DROPPED if block_of(seen.tree, node) else _how(seen, pending, node, parent)
    return Misuse(how, use) if how else None


def _outermost(seen: Observed, node: ir.Node) -> ir.Node:
    """The widest expression that may have the node's value."""
    parent = seen.tree.parent(node)
    match parent:
        case ir.Cast() | ir.Conditional() if getattr(parent, "test", None) is not node:
            return _outermost(seen, parent)
        case ir.Binary(operator="and" | "or" | "??") if parent.right is node:
            return _outermost(seen, parent)
    return node


def _how(seen: Observed, pending: Pending, node: ir.Node, parent: ir.Node | None) -> str | None:
    match parent:
        case ir.If() | ir.Conditional() | ir.Loop() | ir.Assert() | ir.Unary(operator="not"):
            return TESTED
        case ir.Binary(operator="and" | "or" | "??"):
            return TESTED
        case ir.Binary(operator="instanceof" | "in" | "==" | "!=" | "not in"):
            other = parent.left if parent.right is node else parent.right
            is_read = parent.operator.endswith("in") and parent.right is node
            return USED if type(other) is ir.Const or is_read else None
        case ir.Binary() | ir.Concat() | ir.Index() | ir.Slice() | ir.Spread() | ir.Switch():
            return None if getattr(parent, "key", None) is node else USED
        case ir.Append(target=ir.Name(id=items)):
            around = (it for it in seen.tree.around(parent) if type(it) is ir.Do)
            made = next((it for it in around if last_name(it.result) == items), None)
            return DROPPED if made and block_of(seen.tree, made) else None
        case ir.Assign(target=ir.Items()):
            return USED
        case ir.Attribute(name=name):
            holder = seen.tree.parent(parent)
            is_called = type(holder) is ir.Call and holder.callee is parent
            is_set = type(holder) is ir.Assign and holder.target is parent
            is_own = name in _OWN_MEMBERS or name.startswith("__") or is_set
            return None if is_own or (is_called and pending.kind == BUILDER) else USED
        case ir.ForEach():
            header = seen.code[parent.start : node.start]
            is_async = b"async for" in header or b"for await" in header
            return None if is_async else USED
    return USED if _is_read(seen, node) else None


def _is_read(seen: Observed, node: ir.Node) -> bool:
    """Whether it is printed, converted or sent, by itself or in a literal."""
    tree = seen.tree
    while type(parent := tree.parent(node)) is ir.Entries:
        node = parent
    if type(parent) is ir.Return:
        return bool(seen.registrations) and tree.function_of(parent) is seen.function
    call = receiving_call(tree, node)
    match call and call.callee:
        case ir.Attribute(name="json" | "send", target=ir.Call() as status):
            return last_name(status) == "status"
    return call is not None and dotted_name(call.callee) in _READERS


def _through(
    seen: Observed, pending: Pending, assign: ir.Assign, variable: ir.Name
) -> Misuse | None:
    """Follows a variable until it is given something else."""
    tree, function = seen.tree, seen.tree.function_of(assign)
    others = [
        it
        for it in tree.all(ir.Assign)
        if it is not assign
        and it.value
        and type(it.target) is ir.Name
        and it.target.id == variable.id
    ]
    is_local = assign.declares or any(
        it.declares and dotted_name(it.target) == variable.id and tree.function_of(it) is function
        for it in tree.all(ir.Assign)
    )
    if not is_local or not block_of(tree, assign):
        return None
    end = min([it.end for it in others if it.start > assign.start] + [function.end])
    start = min([it.start for it in tree.around(assign) if type(it) in LOOPS] + [assign.start])
    targets = {id(it.target) for it in (assign, *others)}
    named = [it for it in tree.all(ir.Name) if it.id == variable.id and id(it) not in targets]
    uses = [it for it in named if start <= it.start and it.end <= end]
    is_meant = not _DECLARES_PENDING.isdisjoint(words_of(variable.id))
    if not any(is_inside(it, function) for it in named):
        is_exported = function is seen.function and seen.unit == TOP_LEVEL
        is_kept = is_exported or (seen.language == "javascript" and variable.id[0] == "_")
        return None if is_kept else Misuse(DROPPED, pending.node)
    found = [_follow(seen, pending, use) for use in uses]
    # Where it may also hold nothing, a test asks whether there is a promise.
    is_optional = is_meant or _outermost(seen, pending.node) is not pending.node
    is_optional |= any(type(tree.parent(use)) is ir.Await for use in uses)
    is_optional |= bool(others) and not all(found)
    for misuse in found:
        if misuse is None or misuse.how == DROPPED or misuse.node.start < assign.start:
            continue
        if not is_optional and (misuse.how != RETURNED or all(found)):
            return misuse
    return None


def _must_settle(seen: Observed, statement: ir.Return) -> bool:
    function = seen.tree.function_of(statement)
    if not function.is_async:
        return False
    if seen.language == "python":
        said = words_of(f"{last_name(function.returns)} {function.name}")
        return _DECLARES_PENDING.isdisjoint(said)
    return attempt_around(seen, statement) is not None


def attempt_around(seen: Observed, node: ir.Node) -> ir.Try | None:
    """The `try` of the same function whose body holds a node."""
    for outer in seen.tree.around(node):
        if type(outer) is ir.Function:
            break
        if type(outer) is ir.Try and outer.body and node.end <= outer.body[-1].end:
            return outer
    return None
