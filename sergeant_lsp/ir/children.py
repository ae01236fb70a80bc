"""For each kind of node, a reader of just those fields that can hold other nodes."""

from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any, get_args

from sergeant_lsp.ir.nodes import Node

Reader = Callable[[Any], Sequence[Any]]
_NODES: tuple[type[Node], ...] = (Node, *Node.__subclasses__())


def _holds_nodes(shape: Any) -> bool:
    return shape in _NODES or any(map(_holds_nodes, get_args(shape)))


def _reader(kind: type[Node]) -> Reader | None:
    """A second name makes `attrgetter` give a tuple even for one child."""
    names = [name for name, shape in kind.__annotations__.items() if _holds_nodes(shape)]
    return attrgetter(*names, *["start"] * (len(names) == 1)) if names else None


READERS: dict[type, Reader | None] = {kind: _reader(kind) for kind in _NODES}
