"""What runs after a statement."""

from collections.abc import Iterator

from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.tree import Tree

JUMPS = (ir.Return, ir.Throw, ir.Break, ir.Continue)
LOOPS = (ir.Loop, ir.ForEach)
_BLOCKS = ("body", "then", "otherwise", "final")


def after(tree: Tree, node: ir.Node) -> ir.Body | None:
    """The rest of the block that it is a statement of, or None if it is an operand."""
    parent = tree.parent(node)
    for field in _BLOCKS:
        block = getattr(parent, field, None)
        if isinstance(block, list):
            for index, statement in enumerate(block):
                if statement is node:
                    return block[index + 1 :]
    return None


def sequels(tree: Tree, node: ir.Node) -> Iterator[tuple[ir.Node, ir.Body]]:
    """Each node around one, out to its function, with the statements there that come next."""
    for outer in tree.around(node):
        yield outer, after(tree, node) or ()
        if type(outer) is ir.Function:
            return
        node = outer


def is_dropped(tree: Tree, call: ir.Node) -> bool:
    """Whether nothing takes its result."""
    parent = tree.parent(call)
    return is_dropped(tree, parent) if type(parent) is ir.Await else after(tree, call) is not None


def targets_of(assignment: ir.Assign) -> ir.Body:
    target = assignment.target
    return target.items if type(target) is ir.Items else [target]
