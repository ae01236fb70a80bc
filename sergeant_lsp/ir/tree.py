"""A function's nodes by kind, with their parents, from one visit that all rules share."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter
from typing import Any, TypeVar, get_args

from sergeant_lsp.ir import nodes as ir

N = TypeVar("N", bound=ir.Node)
_Reader = Callable[[Any], Sequence[Any]]
_Kinds = dict[type, list[Any]]
_Parents = dict[int, ir.Node | None]
_NODES = (ir.Node, *ir.Node.__subclasses__())


def _holds_nodes(shape: Any) -> bool:
    return shape in _NODES or any(map(_holds_nodes, get_args(shape)))


def _reader(kind: type[ir.Node]) -> _Reader | None:
    """A second name makes `attrgetter` give a tuple even for one child."""
    names = [name for name, shape in kind.__annotations__.items() if _holds_nodes(shape)]
    return attrgetter(*names, *["start"] * (len(names) == 1)) if names else None


_READERS = {kind: _reader(kind) for kind in _NODES}


def _visit(items: Sequence[Any], parent: ir.Node | None, kinds: _Kinds, parents: _Parents) -> None:
    for item in items:
        if item:
            kind = type(item)
            if kind in _READERS:
                kinds[kind].append(item)
                parents[id(item)] = parent
                if read := _READERS[kind]:
                    _visit(read(item), item, kinds, parents)
            elif kind is list or kind is tuple:
                _visit(item, parent, kinds, parents)


class Tree:
    def __init__(self, root: ir.Function) -> None:
        self._root = root
        self._kinds: _Kinds = defaultdict(list)
        self._parents: _Parents = {}
        _visit((root,), None, self._kinds, self._parents)

    def all(self, kind: type[N]) -> list[N]:
        """In source order, those in closures and in dead code too."""
        return self._kinds.get(kind, [])

    def parent(self, node: ir.Node) -> ir.Node | None:
        return self._parents.get(id(node))

    def around(self, node: ir.Node) -> Iterator[ir.Node]:
        """The nodes that hold one, from its parent outward."""
        outer = self._parents[id(node)] if id(node) in self._parents else self._innermost(node)
        while outer is not None:
            yield outer
            outer = self._parents[id(outer)]

    def function_of(self, node: ir.Node) -> ir.Function:
        """The innermost that holds a node."""
        return next((it for it in self.around(node) if type(it) is ir.Function), self._root)

    def _innermost(self, made_up: ir.Node) -> ir.Node:
        """The interpreter makes up nodes of its own, which stand where their span does."""
        nodes = (node for kind in self._kinds.values() for node in kind)
        holding = [it for it in nodes if it.start <= made_up.start and made_up.end <= it.end]
        return max(holding, key=lambda it: len([*self.around(it)]), default=self._root)
