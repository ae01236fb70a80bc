"""Code as it stays through reformatting and renamed variables."""

from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import walk

Shape = tuple[object, ...]


def shape_of(code: object) -> Shape:
    """Of a node or a body. It keeps literals, operators, members and what is called."""
    return tuple(map(_part, walk(code)))


def spelling_of(code: object) -> Shape:
    """The same, with the names of variables too."""
    return tuple(node.id if type(node) is ir.Name else _part(node) for node in walk(code))


def _part(node: ir.Node) -> object:
    match node:
        case ir.Const(value=word) | ir.Attribute(name=word) | ir.Call(callee=ir.Name(id=word)):
            return type(node), word
        case ir.Binary(operator=word) | ir.Pattern(source=word):
            return word
    return type(node)
