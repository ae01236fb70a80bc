"""Operations that call functions, or change where control goes."""

from msgspec.structs import replace

from sergeant_lsp.analysis.interpreter import apis, calls, members, objects, statements
from sergeant_lsp.analysis.interpreter.operations.use import Use, operation
from sergeant_lsp.analysis.values import (
    REST,
    UNKNOWN,
    Value,
    is_function,
    join,
    join_all,
    new_list,
    slots,
    taints_in,
    unsure,
)
from sergeant_lsp.ir import nodes as ir

SETTLE = "<settle>"
"""The library name of the function that gives a promise its value."""
REJECT = "<reject>"
"""The same for its failure. A variable of this name holds the reason until it is caught."""


@operation
def _same(use: Use) -> Value:
    """The operand itself: a resolved promise, an optional, a wrapped function."""
    return use[0]


@operation
def _either(use: Use) -> Value:
    """Any of the operands, or what one that is a function returns."""
    found = [apis.call_back(use.run, v, [], use.node) if is_function(v) else v for v in use.values]
    return unsure(join_all(found))


@operation
def _exit(use: Use) -> Value:
    """Never returns."""
    statements.throw(use.run, use[0])
    return UNKNOWN


def _for_items(use: Use) -> Value:
    whole, function = use[0], use[1]
    # Only a list has a method `map`, and its keys are numbers whoever sent it.
    is_list = use.call.receiver is whole and use.call.label in ("map", "flatMap")
    formals = function.closure.function.parameters[1:2] if function.closure else ()
    is_list |= any(formal.name in ("i", "idx", "index") for formal in formals)
    arguments = [
        objects.element(use.run, whole, use.node),
        UNKNOWN if is_list else objects.keys(whole),
    ]
    return apis.call_back(use.run, function, arguments, use.node)


@operation
def _map(use: Use) -> Value:
    """Operands: a collection, and a function of an item and its key. Gives the results."""
    items = slots(use[0])
    if items and len(items) <= 2 and use.run.has_source:
        return new_list([apis.call_back(use.run, use[1], [item], use.node) for item in items])
    return new_list((), _for_items(use))


@operation
def _flat_map(use: Use) -> Value:
    return new_list((), objects.element(use.run, _for_items(use), use.node))


@operation
def _filter(use: Use) -> Value:
    """Gives the items for which the function holds, with what that proves of them."""
    item = use.run.noted(objects.element(use.run, use[0], use.node), use.node, "tested here")
    test = apis.call_back(use.run, use[1], [item], use.node)
    checks = use.run.checks
    use.run.checks += test.evidence.when_true if test.evidence else ()
    kept, use.run.checks = use.run.vouched(item), checks
    return new_list((), kept)


@operation
def _find(use: Use) -> Value:
    return objects.element(use.run, _filter(use), use.node)


@operation
def _each(use: Use) -> Value:
    """Calls the function for each item, and gives nothing of theirs."""
    _for_items(use)
    return UNKNOWN


@operation
def _each_entry(use: Use) -> Value:
    """As `each`, for a function that takes the key first where it takes two parameters."""
    closure = use[1].closure
    if closure is None or len(closure.function.parameters) != 2:
        return _each(use)
    arguments = [objects.keys(use[0]), objects.element(use.run, use[0], use.node)]
    apis.call_back(use.run, use[1], arguments, use.node)
    return UNKNOWN


@operation
def _reduce(use: Use) -> Value:
    """Operands: a collection, a function of a total and an item, and a first total."""
    item = objects.element(use.run, use[0], use.node)
    total = use[2] if len(use.values) > 2 else item
    return join(total, apis.call_back(use.run, use[1], [unsure(total), item], use.node))


@operation
def _then(use: Use) -> Value:
    """Operands: a promise or an optional, and a function of its value."""
    for other in use.values[2:]:
        apis.call_back(use.run, other, [UNKNOWN], use.node)
    return unsure(apis.call_back(use.run, use[1], [use[0]], use.node))


@operation
def _recover(use: Use) -> Value:
    """Operands: a promise, and a function of its failure."""
    caught = apis.read(use.run, use.run.library.api(statements.CAUGHT), None, use.node)
    notes = use.run.frames[:2][-1].scope.names
    if REJECT in notes:
        caught = replace(caught, taints=taints_in([notes[REJECT]]))
        use.run.write(notes, REJECT, UNKNOWN)
    return join(use[0], apis.call_back(use.run, use[1], [caught], use.node))


@operation
def _reject(use: Use) -> Value:
    if taints_in([use[0]]):
        use.run.reacts = True
        use.run.write(use.run.frames[:2][-1].scope.names, REJECT, use[0])
    return UNKNOWN


@operation
def _promise(use: Use) -> Value:
    """Operand: a function that is given the means to settle the promise."""
    box = Value(fields={})
    apis.call_back(use.run, use[0], [Value(name=SETTLE, bound=box), Value(name=REJECT)], use.node)
    return objects.read_key(use.run, box, REST, use.node)


@operation
def _settle(use: Use) -> Value:
    objects.write_key(use.run, use[0], REST, use[1])
    return UNKNOWN


def _invoked(use: Use, receiver: Value | None, arguments: list[Value], more: Value | None) -> Value:
    site = ir.Unknown(use.node.start, use.node.end)
    call = replace(use.call, node=site, receiver=receiver, arguments=arguments, more=more, name="")
    if type(use.node) is ir.Call:
        call.label = use[0].name.rpartition(".")[2] if use[0].name else call.label
    function = use[0]
    if receiver is not None and function.symbol is not None and function.symbol.kind == "class":
        function = (
            members.find_member(use.run, function, use.run.dialect.constructor, site) or UNKNOWN
        )
    return calls.invoke(use.run, replace(function, bound=receiver or function.bound), call)


@operation
def _call(use: Use) -> Value:
    """Operands: a function and its arguments."""
    mark = use.run.mark()
    result = _invoked(use, None, use.values[1:], None)
    if use.run.dead:
        use.run.rewind(mark)
    return result


@operation
def _run(use: Use) -> Value:
    """Operand: a function, or an object with a `run` or a `call` method, that may be started."""
    task = use[0]
    for name in ("run", "call") if task.fields is not None or task.symbol is not None else ():
        found = members.own_field(task, name) or members.find_member(use.run, task, name, use.node)
        if found is not None and (is_function(found) or found.options):
            return apis.call_back(use.run, replace(found, bound=use[0]), [], use.node)
    return apis.call_back(use.run, task, use.values[1:], use.node)


@operation
def _call_on(use: Use) -> Value:
    """Operands: a function, its receiver and its arguments."""
    return _invoked(use, use[1], use.values[2:], None)


@operation
def _apply(use: Use) -> Value:
    """Operands: a function, its receiver and a list of its arguments."""
    items = slots(use[2])
    more = objects.element(use.run, use[2], use.node) if items is None else None
    return _invoked(use, use[1], items or [], more)


@operation
def _bind(use: Use) -> Value:
    """Operands: a function and its receiver."""
    return replace(use[0], bound=use[1]) if is_function(use[0]) else use[0]
