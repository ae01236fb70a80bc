"""Visiting IR nodes, for rules that look at the shape of code."""

from collections.abc import Iterator

from msgspec.structs import astuple

from sergeant_lsp.ir.nodes import Attribute, Call, Import, Index, Name, Node


def walk(root: object, *, skip: tuple[type[Node], ...] = ()) -> Iterator[Node]:
    """Every node in a node or a body, in source order. Those in `skip` are not entered."""
    stack = [root]
    while stack:
        item = stack.pop()
        if isinstance(item, Node):
            yield item
            if not isinstance(item, skip):
                stack.extend(astuple(item)[:1:-1])
        elif isinstance(item, list | tuple):
            stack.extend(item[::-1])


def last_name(node: Node | None) -> str:
    """What the code calls a value: `c` for `a.b.c`, `a.b.c()` and `a.b.c[0]`."""
    match node:
        case Name(id=name):
            return name.partition("#")[0] or name
        case Attribute(name=name):
            return name
        case Import():
            return node.name or node.module
        case Call(callee=inner) | Index(target=inner):
            return last_name(inner)
    return ""


def dotted_name(node: Node | None) -> str:
    """`a.b.c` as the code spells it, or nothing for any other expression."""
    if isinstance(node, Attribute):
        owner = dotted_name(node.target)
        return owner and f"{owner}.{node.name}"
    return last_name(node) if isinstance(node, Name) else ""
