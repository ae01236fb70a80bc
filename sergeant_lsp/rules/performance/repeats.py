"""Code that runs once for each item of a collection: loops, comprehensions and callbacks."""

from collections.abc import Iterator
from functools import cached_property

from sergeant_lsp.analysis.observed import Invocation, Observed
from sergeant_lsp.analysis.values import Value, slots
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import last_name, walk
from sergeant_lsp.rules.surroundings import arguments_of, contains, origin
from sergeant_lsp.rules.words import vocabulary, words_of

CALLS_FOR_EACH = vocabulary(
    "map flatMap forEach forEachOrdered filter reduce some every find findIndex each eachSeries"
    " mapSeries mapLimit eachLimit mapToInt mapToLong mapToDouble mapToObj anyMatch allMatch"
    " noneMatch peek removeIf toMap groupingBy Map ForEach Filter"
)
_PASSES_ITEMS_ON = vocabulary(
    "<range> enumerate list tuple sorted reversed iter tqdm zip stream parallelStream iterator"
    " values items entries keys entrySet keySet from of asList toList filter slice Set set"
)
_MODULES = vocabulary("Object Array Arrays List Set Stream _ async Promise Bluebird lo lodash")
_SIZES = vocabulary("length len size")
_ADVANCES = vocabulary("Next next hasNext fetchone")
_RUNS_ITS_CALLBACK = vocabulary(
    "then catch finally transaction Transaction Promise limit <go> Go submit execute supplyAsync"
    " runAsync ifPresent orElseGet query get all exec"
)
_SINGLE = ("find", "Optional", "ofNullable", "Mono", "maybe", "optional")
_STRUCTURE = vocabulary("field column model table alias param kwarg base klass cls database")
"""Parts of the program, which are as many as its author wrote."""
_FEW = 20


class Repeat:
    def __init__(
        self,
        seen: Observed,
        node: ir.Loop | ir.ForEach | ir.Function,
        source: ir.Node | None,
        whole: Value | None,
        items: set[str],
    ) -> None:
        self.seen, self.node, self.whole, self.items = seen, node, whole, items
        self.source = source
        """What it goes through, or None for a loop that only repeats."""

    def holds(self, node: ir.Node) -> bool:
        own = self.node
        if node is own or not contains(own, node):
            return False
        if type(own) is ir.ForEach and contains(own.iterable, node):
            return False
        return not any(contains(it, node) for it in getattr(own, "otherwise", ()))

    @cached_property
    def collection(self) -> ir.Node | None:
        return self.source and unwrapped(self.source)

    @cached_property
    def is_over_input(self) -> bool:
        """Whether its passes grow with the data, where some are fixed by the code."""
        collection = self.collection
        names = (*self.items, last_name(collection).removesuffix("s"))
        if collection is None or not _STRUCTURE.isdisjoint(
            w for it in names for w in words_of(it)[-1:]
        ):
            return False
        if is_few(self.seen, collection, self.whole):
            return False
        made = origin(self.seen, collection)
        if type(made) is ir.Call and last_name(made) in ("range", "xrange", "rangeClosed"):
            return len(made.arguments) < 3 and any(map(_measured, made.arguments))
        return type(made) is not ir.Const

    @cached_property
    def varying(self) -> set[str]:
        """The item, and the variables that a pass makes from it."""
        names = set(self.items)
        for node in walk(self.node.body):
            match node:
                case ir.Assign(value=ir.Node() as value) if uses(value, names):
                    names |= _bound(node.target)
                case ir.ForEach() if uses(node.iterable, names):
                    names |= _bound(node.target) | _bound(node.key)
                case ir.Call(callee=ir.Attribute(target=owner, name=name)):
                    if name in ("Scan", "StructScan", "Decode") and uses(owner, names):
                        names |= names_in(node.arguments)
                    elif name.startswith(("set", "bind")) and uses(node.arguments, names):
                        names |= _bound(owner)
        return names


def names_in(code: object) -> set[str]:
    return {node.id for node in walk(code) if type(node) is ir.Name}


def uses(code: object, names: set[str]) -> bool:
    return any(type(node) is ir.Name and node.id in names for node in walk(code))


def _bound(target: ir.Node | None) -> set[str]:
    if type(target) is ir.Items:
        return set().union(*map(_bound, target.items))
    return {target.id} - {"_", "err"} if type(target) is ir.Name else set()


def unwrapped(node: ir.Node) -> ir.Node:
    """The collection behind `enumerate(items)`, `items.stream()` and the like."""
    while True:
        if isinstance(node, ir.Await | ir.Cast):
            node = node.value
        elif type(node) is ir.Items and len(node.items) == 1 and type(node.items[0]) is ir.Spread:
            node = node.items[0].value
        elif type(node) is not ir.Call or last_name(node) not in _PASSES_ITEMS_ON:
            return node
        elif type(node.callee) is ir.Attribute and last_name(node.callee.target) not in _MODULES:
            if node.keywords or (node.arguments and type(node.arguments[0]) is not ir.Function):
                return node
            node = node.callee.target
        elif len(node.arguments) == 1 or (node.arguments and type(node.callee) is ir.Name):
            node = node.arguments[0]
        else:
            return node


def is_few(seen: Observed, node: ir.Node, value: Value | None = None) -> bool:
    """Whether the code itself lists the items."""
    name = last_name(node)
    is_enum = type(node) is ir.Name and name[:1].isupper() and seen.language != "go"
    if is_enum or (name.isupper() and len(name) > 1):
        return True
    if value is not None and 0 < len(slots(value) or ()) <= _FEW and not value.taints:
        return True
    made = unwrapped(origin(seen, node))
    if type(made) is ir.Items:
        is_open = any(type(it) is ir.Spread for it in made.items)
        return bool(made.items) and not is_open and (made is node or not _grows(seen, name))
    if type(made) is ir.Entries:
        return bool(made.entries) and all(key for key, _ in made.entries)
    return type(made) is ir.Call and last_name(made) in ("of", "asList", "allOf")


def _grows(seen: Observed, name: str) -> bool:
    adding = (it for it in seen.calls if it.label in ("append", "push", "add", "extend"))
    return any(last_name(it.receiver_node) == name for it in adding)


def _measured(node: ir.Node) -> ir.Node | None:
    """The collection whose size this is."""
    match node:
        case ir.Binary(operator="-" | "+"):
            return _measured(node.left)
        case ir.Call(arguments=[whole]) if last_name(node) in _SIZES:
            return whole
        case ir.Call(callee=ir.Attribute(target=whole)) | ir.Attribute(target=whole):
            return whole if last_name(node) in _SIZES else None
    return None


def _of_loop(seen: Observed, loop: ir.Loop | ir.ForEach, whole: Value | None) -> Repeat:
    if type(loop) is ir.ForEach:
        return Repeat(seen, loop, loop.iterable, whole, _bound(loop.target) | _bound(loop.key))
    assert type(loop) is ir.Loop
    match loop.test:
        case ir.Call(callee=ir.Attribute(target=ir.Name() as rows, name=name)) if name in _ADVANCES:
            return Repeat(seen, loop, rows, None, {rows.id})
        case ir.Binary(operator="<" | "<=", left=ir.Name(id=index), right=limit) if all(
            map(_steps_by_one, loop.step)
        ):
            return Repeat(seen, loop, _measured(limit), None, {index})
    return Repeat(seen, loop, None, None, set())


def _steps_by_one(step: ir.Node) -> bool:
    match step:
        case ir.Assign(value=ir.Binary(right=size)):
            return type(size) is ir.Const and size.value == 1
    return True


def collection_of(call: Invocation) -> tuple[ir.Node, Value | None] | None:
    """What a call such as `map` goes through."""
    node, owner = call.node, call.receiver_node
    if type(node) is not ir.Call or not node.arguments:
        return None
    if owner is not None and last_name(owner) not in _MODULES:
        is_single = last_name(owner).startswith(_SINGLE) and "All" not in last_name(owner)
        is_optional = bool(call.receiver and "Optional" in (call.receiver.name or ""))
        return None if is_single or is_optional else (owner, call.receiver)
    given = zip(node.arguments, call.arguments, strict=False)
    others = [(it, value) for it, value in given if not (value.closure or value.symbol)]
    return others[0] if others and len(node.arguments) > 1 else None


def repeats_in(seen: Observed) -> list[Repeat]:
    """The innermost first."""
    found = {id(loop): _of_loop(seen, loop, whole) for loop, whole in reversed(seen.loops)}
    for call in seen.calls if seen.closures else ():
        if call.label in CALLS_FOR_EACH and (collection := collection_of(call)):
            for function in arguments_of(call.node):
                if type(function) is ir.Function:
                    formals = function.parameters[call.label == "reduce" :]
                    items = {it.name for it in formals}
                    found[id(function)] = Repeat(seen, function, *collection, items)
    return sorted(found.values(), key=lambda it: it.node.end - it.node.start)


def repeats_around(seen: Observed, repeats: list[Repeat], node: ir.Node) -> Iterator[Repeat]:
    """Those that run a node, from the nearest. Making a function for later is not running it."""
    for repeat in repeats:
        if repeat.holds(node):
            between = (it for it in seen.closures if repeat.holds(it) and contains(it, node))
            if not all(_runs_now(seen, it) for it in between):
                return
            yield repeat


def _runs_now(seen: Observed, function: ir.Function) -> bool:
    call = seen.tree.parent(function)
    if type(call) is not ir.Call:
        return False
    first = call.arguments[0] if call.arguments else None
    is_route = any(it.call.node is call for it in seen.registrations) or (
        type(first) is not ir.Function
        and any(it.name == "res" for it in function.parameters[1:2])
        and function.parameters[0].name == "req"
    )
    name = last_name(call)
    runs = name in CALLS_FOR_EACH or name in _RUNS_ITS_CALLBACK
    return call.callee is function or (runs and not is_route)
