from collections.abc import Iterator
from itertools import pairwise

from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.rules.quality.code import bodies_in, first_line
from sergeant_lsp.rules.quality.unused import unused_in
from sergeant_lsp.rules.rule import Example, Hit, Rule
from sergeant_lsp.rules.spelling import written

_JUMPS = (ir.Return, ir.Throw, ir.Break, ir.Continue)
_MAY_LEAVE = frozenset({*_JUMPS, ir.If})
_KEYWORDS = (b"return", b"raise", b"throw", b"break", b"continue", b"panic")


def _check(seen: Observed) -> Iterator[Hit]:
    for body in bodies_in(seen.tree):
        for at, (before, node) in enumerate(pairwise(body)):
            if type(before) in _MAY_LEAVE and _leaves(seen, before) and node.start >= before.end:
                if dead := next((it for it in body[at + 1 :] if _matters(seen, it)), None):
                    message = (
                        "Nothing reaches this code, as what is above it always leaves. Remove it."
                    )
                    yield Hit(*first_line(seen.code, dead.start, dead.end), message, 95)
                break


def _leaves(seen: Observed, node: ir.Node) -> bool:
    if type(node) is ir.If:
        branches = node.then, node.otherwise
        return all(branch and _leaves(seen, branch[-1]) for branch in branches)
    return isinstance(node, _JUMPS) and seen.code.startswith(_KEYWORDS, node.start)


def _matters(seen: Observed, node: ir.Node) -> bool:
    """Some code is put there on purpose: to make a generator, or to satisfy a compiler."""
    if type(node) in (ir.Yield, ir.Break, ir.Assert, ir.Unknown) or node.start == node.end:
        return False
    if type(node) is ir.Assign and (node.value is None or written(seen, node)[:8] == b"function"):
        return False
    is_assertion = type(node) is ir.Throw and any(
        word in written(seen, node).lower() for word in (b"unreachable", b"assert")
    )
    return not is_assertion and not (seen.language == "go" and b"goto " in seen.code)


RULE = Rule(
    id="dead-code",
    officer="quality",
    severity="low",
    title="Code can never run",
    explanation="""\
Dead code is read, searched and kept up like the rest, and it misleads: a statement after a `return`
looks as if it happens.

The rule reports a statement after a `return`, `throw`, `break` or `continue`, or after a branch
whose every arm leaves. It also reports a private function, method, class, constant or field whose
name is used nowhere. Private means a leading underscore in Python, not exported in JavaScript and
Go, and `private` in Java and TypeScript. What is decorated or annotated, may override a library's
method, or may be looked up by a computed name is left alone.

Remove it. Version control keeps it.
""",
    example=Example(
        path="orders.py",
        bad="def close(order):\n    return order.total\n    order.save()\n",
        good="def close(order):\n    order.save()\n    return order.total\n",
    ),
    check_unit=_check,
    check_file=unused_in,
)
