"""A function's nodes by kind, with their parents, from one visit that all rules share."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.children import READERS

N = TypeVar("N", bound=ir.Node)
_Kinds = dict[type, list[Any]]
_Parents = dict[int, ir.Node | None]
_FUNCTIONS = (ir.Function,)


def _visit(items: Sequence[Any], parent: ir.Node | None, kinds: _Kinds, parents: _Parents) -> None:
    for item in items:
        if item:
            kind = type(item)
            if kind in READERS:
                kinds[kind].append(item)
                parents[id(item)] = parent
                if read := READERS[kind]:
                    _visit(read(item), item, kinds, parents)
            elif kind is list or kind is tuple:
                _visit(item, parent, kinds, parents)


class Tree:
    def __init__(self, root: ir.Function) -> None:
        self._root = root
        self._kinds: _Kinds = defaultdict(list)
        self._parents: _Parents = {}
        self._nearest: dict[tuple[type, ...], dict[int, Any]] = defaultdict(dict)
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
        if len(self._kinds[ir.Function]) == 1:
            return self._root
        return self.nearest(node, _FUNCTIONS) or self._root

    def nearest(self, node: ir.Node, kinds: tuple[type[N], ...]) -> N | None:
        """The innermost of these kinds that holds a node. A long chain is climbed only once."""
        known, passed, found = self._nearest[kinds], [], None
        for outer in self.around(node):
            if type(outer) in kinds or id(outer) in known:
                found = known.get(id(outer), outer)
                break
            passed.append(id(outer))
        known.update(dict.fromkeys(passed, found))
        return found

    def _innermost(self, made_up: ir.Node) -> ir.Node:
        """The interpreter makes up nodes of its own, which stand where their span does."""
        nodes = (node for kind in self._kinds.values() for node in kind)
        holding = [it for it in nodes if it.start <= made_up.start and made_up.end <= it.end]
        return max(holding, key=lambda it: len([*self.around(it)]), default=self._root)
