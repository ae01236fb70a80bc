"""What a variable was given, read from the shared tree: cheap enough to ask in every loop."""

from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.ir import nodes as ir

MAX_ALIASES = 4


def last_value(seen: Observed, node: ir.Node) -> ir.Node:
    """The expression that a variable was last given whole, or the node itself."""
    if type(node) is ir.Name:
        for made in reversed(seen.tree.all(ir.Assign)):
            is_own = type(made.target) is ir.Name and made.target.id == node.id
            if is_own and made.end <= node.start and made.value is not None:
                return made.value
    return node


def origin(seen: Observed, node: ir.Node) -> ir.Node:
    """The same, through other variables."""
    for _ in range(MAX_ALIASES):
        node = last_value(seen, node)
    return node
