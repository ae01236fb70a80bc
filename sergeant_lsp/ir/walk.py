"""Visiting IR nodes, for rules that look at the shape of code."""

from collections.abc import Iterator
from typing import Any

from sergeant_lsp.ir.children import READERS
from sergeant_lsp.ir.nodes import Attribute, Call, Import, Index, Name, Node


def walk(root: object, *, skip: tuple[type[Node], ...] = ()) -> Iterator[Node]:
    """Every node in a node or a body, in source order. Those in `skip` are not entered."""
    stack: list[Any] = [root]
    while stack:
        item = stack.pop()
        kind = type(item)
        if kind in READERS:
            yield item
            if (read := READERS[kind]) and not (skip and isinstance(item, skip)):
                stack += read(item)[::-1]
        elif kind is list or kind is tuple:
            stack += item[::-1]


def last_name(node: Node | None) -> str:
    """What the code calls a value: `c` for `a.b.c`, `a.b.c()` and `a.b.c[0]`."""
    # Class patterns would take four times as long, and this is among the hottest functions.
    if type(node) is Name:
        return node.id.partition("#")[0] or node.id
    if type(node) is Attribute:
        return node.name
    if type(node) is Call:
        return last_name(node.callee)
    if type(node) is Index:
        return last_name(node.target)
    return node.name or node.module if type(node) is Import else ""


def dotted_name(node: Node | None) -> str:
    """`a.b.c` as the code spells it, or nothing for any other expression."""
    if isinstance(node, Attribute):
        owner = dotted_name(node.target)
        return owner and f"{owner}.{node.name}"
    return last_name(node) if isinstance(node, Name) else ""
