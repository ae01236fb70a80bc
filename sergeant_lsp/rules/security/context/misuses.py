"""Reading what a `misuse` row matched."""

from msgspec.structs import replace

from sergeant_lsp.analysis.interpreter.operands import select
from sergeant_lsp.analysis.library import listed
from sergeant_lsp.analysis.observed import Invocation, Observed
from sergeant_lsp.analysis.values import Value
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import dotted_name, walk
from sergeant_lsp.rules.rule import Hit

Operand = tuple[Value, ir.Node]
DOUBTFUL = 60
"""Under the officer's threshold, so that the finding is counted and not shown."""


def spellings(seen: Observed, call: Invocation, hit: Hit) -> tuple[int | str, ...]:
    """The `argument` of the row that made a hit."""
    rows = (row for row, matched in seen.misuses if matched is call and row.message == hit.message)
    return listed(next(rows).argument)


def weighed(seen: Observed, call: Invocation, hit: Hit) -> Operand | None:
    """The first operand that the row names and the call gives."""
    return next(iter(select(call, spellings(seen, call, hit))), None)


def span_of(node: ir.Node) -> tuple[int, int]:
    """A node's span, less any chain of other calls before the last."""
    callee = node.callee if type(node) is ir.Call else None
    if type(callee) is ir.Attribute and not dotted_name(callee):
        before = [inner for inner in walk(callee.target) if type(inner) is ir.Call]
        if len(before) > 1 or not all(call.constructs for call in before):
            return callee.end - len(callee.name.encode()), node.end
    return node.start, node.end


def placed(hit: Hit, node: ir.Node) -> Hit:
    start, end = span_of(node)
    return replace(hit, start=start, end=end)
