"""The functions inside a unit: whose variables they use, and when they run."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.tree import Tree
from sergeant_lsp.ir.walk import dotted_name, last_name, walk
from sergeant_lsp.rules.words import vocabulary, words_of

LOOPS = (ir.Loop, ir.ForEach)
ITERATORS = vocabulary(
    "forEach forEachOrdered map flatMap filter some every find findIndex reduce mapToObj"
)
"""Methods that call a function for each item, before they return."""
_WAITS = vocabulary("Wait wait join result await awaitTermination shutdown gather <receive>")
_HANDLER_PARAMETERS = (
    ["req", "res"],
    ["request", "response"],
    ["request", "reply"],
    ["ctx", "next"],
)
_BODIES = ("body", "then", "otherwise", "final", "step")


def has_async_code(seen: Observed) -> bool:
    return seen.function.is_async or True in [closure.is_async for closure in seen.closures]


def is_inside(node: ir.Node, outer: ir.Node) -> bool:
    return outer.start <= node.start and node.end <= outer.end


def block_of(tree: Tree, node: ir.Node) -> ir.Body:
    """The statements that a node is one of; none if it is part of an expression."""
    parent = tree.parent(node)
    blocks = [] if type(parent) is ir.Conditional else [getattr(parent, n, ()) for n in _BODIES]
    return next((block for block in blocks if any(it is node for it in block)), ())


def receiving_call(tree: Tree, node: ir.Node) -> ir.Call | None:
    """The call that a node is an argument of."""
    parent = tree.parent(node)
    return parent if type(parent) is ir.Call and parent.callee is not node else None


def running_function(tree: Tree, node: ir.Node) -> ir.Function:
    """The function around a node, or further out while that one is called on the spot."""
    function = tree.function_of(node)
    call = tree.parent(function)
    if type(call) is not ir.Call or function.is_async:
        return function
    is_at_once = call.callee is function or last_name(call) in ITERATORS
    return running_function(tree, call) if is_at_once else function


def named_closures(seen: Observed) -> dict[str, ir.Function]:
    """The closures that a variable or a property stands for throughout the unit."""
    given = defaultdict(list)
    for node in seen.tree.all(ir.Assign):
        if node.value is not None:
            given[dotted_name(node.target)].append(node.value)
    hidden = {"", *(parameter.name for parameter in seen.tree.all(ir.Parameter))}
    return {
        name: values[0]
        for name, values in given.items()
        if len(values) == 1 and type(values[0]) is ir.Function and name not in hidden
    }


def bound_names(target: ir.Node | None) -> Iterator[ir.Name]:
    match target:
        case ir.Name():
            yield target
        case ir.Spread():
            yield from bound_names(target.value)
        case ir.Items():
            for item in target.items:
                yield from bound_names(item)


def names_in(code: object) -> set[str]:
    return {node.id for node in walk(code) if type(node) is ir.Name}


def waits(tree: Tree, after: ir.Node, before: int) -> bool:
    """Whether a node's function goes on to wait for other work, before an offset."""
    function = tree.function_of(after)
    return any(
        after.end <= call.end <= before and _is_wait(call) and tree.function_of(call) is function
        for call in tree.all(ir.Call)
    )


def _is_wait(call: ir.Call) -> bool:
    name = last_name(call)
    if name == "join":
        # Text is joined too, and always with an argument.
        return all(type(it) is ir.Const and type(it.value) is not str for it in call.arguments)
    is_future = type(call.callee) is ir.Attribute and name == "get" and not call.arguments
    return name in _WAITS or is_future


def is_pool_block(node: ir.Node) -> bool:
    """A `with` block that waits, as it ends, for the work that was started in it."""
    resources = node.resources if type(node) is ir.With else ()
    pools = ("Executor", "Pool", "TaskGroup", "task_group", "nursery")
    return any(last_name(value).endswith(pools) for value, _ in resources)


def registered_functions(seen: Observed) -> Iterator[ir.Function]:
    """The unit's own functions that it makes a framework's handlers."""
    # A program's `main` is registered too, for its arguments, and runs once.
    for made in seen.registrations if seen.function.name != "main" or seen.closures else ():
        functions = (seen.function, *seen.closures)
        marked = [it for it in functions if any(mark is made.call.node for mark in it.decorators)]
        for handler in made.handlers:
            if handler.closure is not None:
                yield from (it for it in seen.closures if it is handler.closure.function)
            elif handler.symbol is not None and handler.symbol.name == seen.unit:
                yield from marked or [it for it in functions if it is made.call.node]


def is_node_handler(function: ir.Function) -> bool:
    """By its parameters, as the router that calls it is often in another file."""
    return [it.name.lstrip("_") for it in function.parameters[:2]] in _HANDLER_PARAMETERS


def decorator_words(function: ir.Function) -> set[str]:
    return {word for mark in function.decorators for word in words_of(last_name(mark))}


class Variables:
    """Finds where each local variable is declared."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._declared: dict[str, dict[int, list[ir.Node]]] = defaultdict(lambda: defaultdict(list))
        for parameter in tree.all(ir.Parameter):
            self._declare(parameter.name, parameter)
        for assign in tree.all(ir.Assign):
            is_augmented = type(assign.value) is ir.Binary and assign.value.left is assign.target
            self._add(assign.target if assign.declares and not is_augmented else None, assign)
        for loop in tree.all(ir.ForEach):
            self._add(loop.target, loop)
            self._add(loop.key, loop)
        for block in tree.all(ir.With):
            for _, target in block.resources:
                self._add(target, block)
        for handler in tree.all(ir.Handler):
            self._declare(handler.name or "", handler)

    def _add(self, target: ir.Node | None, declaration: ir.Node) -> None:
        for name in bound_names(target):
            self._declare(name.id, declaration)

    def _declare(self, name: str, declaration: ir.Node) -> None:
        self._declared[name][id(self._tree.function_of(declaration))].append(declaration)

    def declaration(self, use: ir.Name) -> ir.Node | None:
        """In the nearest function that has one: the last before the use, or else the first."""
        found = self._declared.get(use.id)
        outer: ir.Node | None = use
        while found and outer and (outer := self._tree.nearest(outer, (ir.Function,))):
            if own := found.get(id(outer)):
                own.sort(key=lambda node: node.start)
                return next((node for node in own[::-1] if node.start <= use.start), own[0])
        return None

    def owner(self, use: ir.Name) -> ir.Function | None:
        declared = self.declaration(use)
        return self._tree.function_of(declared) if declared else None


@lru_cache(maxsize=1)
def variables_of(tree: Tree) -> Variables:
    """Rules take their turns on one unit, so they can share this."""
    return Variables(tree)
