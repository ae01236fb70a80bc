"""A function's nodes by kind, with their parents, from one visit that all rules share."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter
from typing import Any, TypeVar, get_args

from msgspec.structs import fields

from sergeant_lsp.ir import nodes as ir

N = TypeVar("N", bound=ir.Node)
_READERS: dict[type, Callable[[Any], Any] | None] = {}


def _holds_nodes(shape: Any) -> bool:
    return (
        shape is ir.Node
        or shape in ir.Node.__subclasses__()
        or any(map(_holds_nodes, get_args(shape)))
    )


def _reader(kind: type) -> Callable[[Any], Any] | None:
    names = [field.name for field in fields(kind) if _holds_nodes(field.type)]
    _READERS[kind] = attrgetter(*names) if names else None
    return _READERS[kind]


class Tree:
    def __init__(self, root: ir.Node) -> None:
        self._kinds: dict[type, list[Any]] = defaultdict(list)
        self._parents: dict[int, ir.Node | None] = {}
        self._visit((root,), None)

    def _visit(self, items: Sequence[Any], parent: ir.Node | None) -> None:
        for item in items:
            kind = type(item)
            if kind is list or kind is tuple:
                self._visit(item, parent)
            elif item is not None and kind is not str:
                self._kinds[kind].append(item)
                self._parents[id(item)] = parent
                if read := _READERS[kind] if kind in _READERS else _reader(kind):
                    self._visit((read(item),), item)

    def all(self, kind: type[N]) -> list[N]:
        """In source order, those in closures and in dead code too."""
        return self._kinds.get(kind, [])

    def parent(self, node: ir.Node) -> ir.Node | None:
        return self._parents.get(id(node))

    def around(self, node: ir.Node) -> Iterator[ir.Node]:
        """The nodes that hold one, from its parent outward."""
        outer = self._parents.get(id(node))
        while outer is not None:
            yield outer
            outer = self._parents[id(outer)]
