"""Code as it was written, for the differences that the IR does not keep: `===`, `is`, a cast."""

from msgspec.structs import astuple

from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.ir import nodes as ir

_MASKED = b"****"


def written(seen: Observed, node: ir.Node) -> bytes:
    return seen.code[node.start : node.end]


def operator_of(seen: Observed, node: ir.Binary) -> bytes:
    return seen.code[node.left.end : node.right.start].strip(b"() \t\r\n\\")


def operands_of(test: ir.Node, operator: str) -> list[ir.Node]:
    """`a`, `b` and `c` of `a or b or c`, however it is bracketed."""
    if type(test) is ir.Binary and test.operator == operator:
        return operands_of(test.left, operator) + operands_of(test.right, operator)
    return [test]


def comments_at(seen: Observed, node: ir.Node) -> bytes:
    """The comment that ends its line and the one on the line above, in lower case."""
    code = seen.code
    start, end = max(code.rfind(b"\n", 0, node.start), 0), code.find(b"\n", node.end)
    above = code[code.rfind(b"\n", 0, start) + 1 : start].lstrip()
    rest = code[node.end : end if end >= 0 else None]
    marks = (b"#",) if seen.language == "python" else (b"//", b"/*")
    beside = b"".join(rest.partition(mark)[2] for mark in marks)
    return (above + b" " + beside if above.startswith(marks) else beside).lower()


def is_repeat(seen: Observed, first: ir.Node, second: ir.Node) -> bool:
    """Whether they differ only in layout and quotes. Two masked secrets are never the same."""
    if type(first) is not type(second):
        return False
    one, other = (
        written(seen, node).translate(None, b" \t\r\n;").replace(b"'", b'"')
        for node in (first, second)
    )
    return one == other and _MASKED not in one and _is_alike(first, second)


def _is_alike(first: object, second: object) -> bool:
    """It tells apart what differs in the spaces of a string, or in indentation."""
    if isinstance(first, ir.Name):
        return type(first) is type(second)
    if isinstance(first, ir.Node) and isinstance(second, ir.Node):
        return type(first) is type(second) and _is_alike(astuple(first)[2:], astuple(second)[2:])
    if isinstance(first, list | tuple) and isinstance(second, list | tuple):
        return len(first) == len(second) and all(map(_is_alike, first, second))
    return first == second
