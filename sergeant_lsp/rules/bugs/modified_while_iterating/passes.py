"""The ways in which code goes through a collection."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import last_name
from sergeant_lsp.rules.bugs.modified_while_iterating.changes import Path, path_of
from sergeant_lsp.rules.surroundings import definition
from sergeant_lsp.rules.words import vocabulary

_KEYED_VIEWS = vocabulary("items keys values iteritems iterkeys itervalues entrySet keySet entries")
_VIEWS = _KEYED_VIEWS | {"stream", "iterator", "listIterator"}
_WRAPPERS = vocabulary("enumerate zip iter tqdm <range>")
_CALLS_BACK = vocabulary("forEach map filter")


class Pass(Struct):
    node: ir.Loop | ir.ForEach | ir.Function
    source: ir.Node
    """The expression for the collection."""
    path: Path
    is_keyed: bool = False
    index: str = ""
    """The counter, where the loop keeps its own."""


def passes_in(seen: Observed, loops: Iterable[ir.Loop | ir.ForEach]) -> Iterator[Pass]:
    """Those of these loops, and all that call a function back."""
    for loop in loops:
        if type(loop) is ir.ForEach:
            yield from _over(seen, loop, loop.iterable)
        elif type(loop) is ir.Loop:
            yield from _counted(seen, loop)
    for call in seen.calls if seen.closures and seen.language != "python" else ():
        if call.label in _CALLS_BACK and type(node := call.node) is ir.Call and node.arguments:
            callback, source = node.arguments[0], call.receiver_node
            if type(callback) is ir.Function and source is not None:
                yield from _over(seen, callback, source)


def _over(
    seen: Observed,
    node: ir.Loop | ir.ForEach | ir.Function,
    source: ir.Node,
    is_keyed: bool = False,
) -> Iterator[Pass]:
    if type(source) is ir.Call:
        callee, name = source.callee, last_name(source)
        if type(callee) is ir.Attribute and name in _VIEWS and not source.arguments:
            yield from _over(seen, node, callee.target, is_keyed or name in _KEYED_VIEWS)
            return
        # A stream reads its source only as its last step asks for items.
        if type(callee) is ir.Attribute and seen.language == "java" and name in ("filter", "map"):
            yield from _over(seen, node, callee.target)
            return
        if type(callee) is ir.Name and name in _WRAPPERS:
            for inner in source.arguments:
                yield from _over(seen, node, inner)
            return
        if name == "range" and type(node) is ir.ForEach and len(source.arguments) in (1, 2):
            yield from _up_to(seen, node, source.arguments[-1], last_name(node.target))
            return
    if path := path_of(seen, source):
        yield Pass(node, source, path, is_keyed)


def _counted(seen: Observed, loop: ir.Loop) -> Iterator[Pass]:
    match loop.test, loop.step:
        case ir.Binary(operator="<", left=ir.Name() as index, right=bound), [
            ir.Assign(value=ir.Binary(operator="+"))
        ]:
            yield from _up_to(seen, loop, bound, index.id)
        case ir.Call(callee=ir.Attribute(name="hasNext", target=cursor)), _:
            made = definition(seen, cursor)
            if last_name(made) in _VIEWS:
                yield from _over(seen, loop, made)


def _up_to(
    seen: Observed, loop: ir.Loop | ir.ForEach, bound: ir.Node, index: str
) -> Iterator[Pass]:
    match bound:
        case (
            ir.Attribute(name="length", target=source)
            | ir.Call(callee=ir.Attribute(name="size", target=source))
            | ir.Call(callee=ir.Name(id="len"), arguments=[source])
        ) if path := path_of(seen, source):
            yield Pass(loop, source, path, index=index)
