from collections.abc import Iterator

from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.rules.quality.code import first_line
from sergeant_lsp.rules.rule import Example, Hit, Rule

_BLOCKS = (ir.If, ir.Loop, ir.ForEach, ir.Switch, ir.Try)
_KEYWORDS = (b"if", b"for", b"async", b"while", b"do", b"switch", b"select", b"try", b"case")


def _check(seen: Observed) -> Iterator[Hit]:
    limit = seen.settings.limits.nesting
    blocks: list[ir.Node] = [node for kind in _BLOCKS for node in seen.tree.all(kind)]
    reported, known = set(), dict[int, frozenset[int]]()
    for block in sorted(blocks, key=lambda it: it.start) if len(blocks) > limit else ():
        if (
            len(_counted(seen, block, known)) > limit
            and id(function := seen.tree.function_of(block)) not in reported
        ):
            reported.add(id(function))
            message = (
                f"This is nested more than {limit} blocks deep. Leave early where a condition"
                " fails, or move the inner blocks into a function."
            )
            yield Hit(*first_line(seen.code, block.start, block.end), message, 95)


def _counted(seen: Observed, block: ir.Node, known: dict[int, frozenset[int]]) -> frozenset[int]:
    """The starts of the blocks that nest it. An `else if` and a comprehension add none."""
    if id(block) not in known:
        outer = seen.tree.nearest(block, (ir.Function, *_BLOCKS))
        starts = _counted(seen, outer, known) if outer and type(outer) in _BLOCKS else frozenset()
        continues = outer is not None and _continues(seen.code, outer, block)
        if seen.code.startswith(_KEYWORDS, block.start) and not continues:
            # Past the limit, the count no longer matters.
            starts |= {block.start} if len(starts) <= seen.settings.limits.nesting else set()
        known[id(block)] = starts
    return known[id(block)]


def _continues(code: bytes, outer: ir.Node, inner: ir.Node) -> bool:
    if type(outer) is not ir.If or not any(inner is node for node in outer.otherwise):
        return False
    is_else_if = code[outer.start : inner.start].rstrip().endswith(b"else")
    return is_else_if or code.startswith(b"case", inner.start)


RULE = Rule(
    id="deep-nesting",
    officer="quality",
    severity="low",
    title="Blocks are nested too deeply",
    explanation="""\
To understand a line, a reader has to hold every condition and loop around it in mind.

The rule reports the first branch, loop, switch or `try` in a function that is deeper than
`limits.nesting`, which is 4. An `else if` is as deep as its `if`. `with` blocks and comprehensions
do not count, and an inner function starts afresh.

Leave early with `return` or `continue`, or move the inner blocks into a function.
""",
    example=Example(
        path="orders.py",
        bad="""\
def ship(orders):
    for order in orders:
        if order.paid:
            for item in order.items:
                if item.in_stock:
                    if not item.shipped:
                        item.ship()
""",
        good="""\
def ship(orders):
    for order in orders:
        if not order.paid:
            continue
        for item in order.items:
            if item.in_stock and not item.shipped:
                item.ship()
""",
    ),
    check_unit=_check,
)
