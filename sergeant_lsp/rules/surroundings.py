"""Finding the statements that a node stands in, depends on and feeds."""

from collections.abc import Iterator

from msgspec.structs import astuple

from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.ir.walk import dotted_name, last_name, walk
from sergeant_lsp.rules.words import terms_of

_COMPOUND = (ir.If, ir.Switch, ir.Case, ir.Loop, ir.ForEach, ir.Try, ir.Handler, ir.With, ir.Do)
_MAX_STEPS = 4


def contains(outer: ir.Node, inner: ir.Node) -> bool:
    # A handler's own span may be its first line alone.
    end = outer.body[-1].end if type(outer) is ir.Handler and outer.body else outer.end
    return outer.start <= inner.start and inner.end <= end


def arguments_of(node: ir.Node) -> ir.Body:
    return node.arguments if type(node) is ir.Call else ()


def _children(node: ir.Node) -> Iterator[ir.Node]:
    return walk(astuple(node)[2:], skip=(ir.Node,))


def ancestors(seen: Observed, node: ir.Node) -> list[ir.Node]:
    """The nodes around one, from its unit's function inward."""
    return [*seen.tree.around(node)][::-1] or [seen.function]


def conditions(seen: Observed, node: ir.Node) -> list[ir.Node]:
    """The tests that decide whether a node runs."""
    tests: list[ir.Node] = []
    for outer in ancestors(seen, node):
        match outer:
            case ir.Case():
                tests += outer.tests
            case (
                ir.If(test=test)
                | ir.Conditional(test=test)
                | ir.Switch(subject=test)
                | ir.Binary(operator="and", left=test)
            ) if not contains(test, node):
                tests.append(test)
    return tests


def scope_names(seen: Observed, node: ir.Node) -> list[str]:
    """The names of the functions and classes around a node."""
    names = [] if seen.unit == TOP_LEVEL else seen.unit.split(".")
    for outer in ancestors(seen, node)[1:]:
        match outer:
            case ir.Function(name=name) | ir.Class(name=name):
                names.append(name)
            case ir.Assign(value=ir.Function()):
                names.append(last_name(outer.target))
    return names


def scope_terms(seen: Observed, node: ir.Node) -> set[str]:
    return set().union(*map(terms_of, scope_names(seen, node)))


def statements(body: object) -> Iterator[ir.Node]:
    """The simple statements of a body, and the tests between them."""
    for node in walk(body, skip=(ir.Node,)):
        if isinstance(node, _COMPOUND):
            yield from statements(list(_children(node)))
        elif type(node) is ir.Assign and type(node.value) is ir.Class:
            yield from statements(node.value.body)
        else:
            yield node


def statement_of(seen: Observed, node: ir.Node) -> ir.Node:
    body = seen.tree.function_of(node).body
    return next((found for found in statements(body) if contains(found, node)), node)


def _assigned(statement: ir.Node) -> set[str]:
    if type(statement) is not ir.Assign:
        return set()
    target = statement.target
    names = map(dotted_name, target.items if type(target) is ir.Items else [target])
    return set(names) - {"", "_", "err"}


def mentions(code: object, names: set[str]) -> bool:
    return any(dotted_name(inner) in names for inner in walk(code))


def uses(seen: Observed, node: ir.Node) -> list[ir.Node]:
    """A node's statement, and the later ones that use its result or something made from that."""
    found: list[ir.Node] = []
    names: set[str] = set()
    for statement in statements(seen.tree.function_of(node).body):
        if contains(statement, node) or (names and mentions(statement, names)):
            found.append(statement)
            names |= _assigned(statement)
    return found or [node]


def _last_assignment(seen: Observed, use: ir.Name, unpacks: bool) -> ir.Assign | None:
    # What is taken apart is held under a made-up name, which has the span of its pattern.
    is_made_up = unpacks and use.id.startswith("<")
    for node in reversed(seen.tree.all(ir.Assign)):
        if node.end <= use.start or (is_made_up and node.start <= use.end):
            target = node.target
            if type(target) is ir.Name:
                if target.id == use.id:
                    return node
            elif unpacks and type(target) is ir.Items and use.id in _assigned(node):
                return node
    return None


def definition(
    seen: Observed, node: ir.Node, steps: int = _MAX_STEPS, *, unpacks: bool = True
) -> ir.Node:
    """The expression that a variable was last given before this use, or the node itself.

    With `unpacks`, that may be one which it was given only a part of.
    """
    for _ in range(steps):
        found = _last_assignment(seen, node, unpacks) if type(node) is ir.Name else None
        if found is None or found.value is None:
            break
        node = found.value
    return node


def origin(seen: Observed, node: ir.Node, steps: int = _MAX_STEPS) -> ir.Node:
    """The expression whose whole value a variable holds."""
    return definition(seen, node, steps, unpacks=False)


def options_of(node: ir.Node) -> Iterator[tuple[str, ir.Node]]:
    """Each name that a node gives a value: as a keyword, a key, a target, a setter or a header."""
    match node:
        case ir.Assign(target=ir.Index(key=ir.Const(value=str(name))), value=ir.Node() as value):
            yield name, value
        case ir.Assign(value=ir.Node() as value):
            yield last_name(node.target), value
        case ir.Entries():
            yield from ((str(k.value), v) for k, v in node.entries if type(k) is ir.Const)
        case ir.Call(arguments=[ir.Const(value=str(name)), value]):
            yield name, value
        case ir.Call(arguments=[value]):
            yield last_name(node), value
    if type(node) is ir.Call:
        yield from ((name, value) for name, value in node.keywords if name)


def options_in(code: object) -> Iterator[tuple[str, ir.Node]]:
    return (option for node in walk(code) for option in options_of(node))
