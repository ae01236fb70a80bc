"""Recognising a file that is one function, called at once or by a module loader (AMD, UMD)."""

from collections.abc import Sequence

from msgspec import Struct
from tree_sitter import Node as Syntax

from sergeant_lsp.languages.javascript.functions import FUNCTIONS, unwrapped
from sergeant_lsp.languages.lowering import parts

_AMBIENT = (b"exports", b"module", b"require", b"undefined")


class Wrapper(Struct):
    statements: Sequence[Syntax]
    arguments: Sequence[tuple[Syntax, Syntax]]
    """Each parameter, and what it is given."""
    imports: bool = False
    """Whether those are the names of modules."""


def wrapped_module(nodes: Sequence[Syntax], source: bytes) -> Wrapper | None:
    def spelled(node: Syntax) -> bytes:
        return source[node.start_byte : node.end_byte]

    call = _only_call(nodes)
    if call is None:
        return None
    callee, given = unwrapped(call.named_children[0]), parts(call.named_children[-1])
    if callee.type == "member_expression" and spelled(callee).endswith(b".call"):
        callee, given = unwrapped(callee.named_children[0]), given[1:]
    factory = unwrapped(given[-1]) if given else callee
    imports = spelled(callee) == b"define"
    if factory.type in FUNCTIONS and (imports or b"define.amd" in spelled(callee)):
        listed = next((node for node in given if node.type == "array"), None)
        callee, given = factory, [node for node in parts(listed) if node.type == "string"]
    block = callee.child_by_field_name("body") if callee.type in FUNCTIONS else None
    if block is None or block.type != "statement_block" or callee.children[0].type == "async":
        return None
    formals = parts(callee.child_by_field_name("parameters"))
    arguments = [
        (formal, value)
        for formal, value in zip(formals, given, strict=False)
        if formal.type == "identifier" and spelled(formal) not in (spelled(value), *_AMBIENT)
    ]
    return Wrapper(block.named_children, arguments, imports)


def _only_call(nodes: Sequence[Syntax]) -> Syntax | None:
    call = None
    for node in nodes:
        if node.is_extra or node.type in ("empty_statement", "hash_bang_line"):
            continue
        if node.type != "expression_statement":
            return None
        inner = unwrapped(node.named_children[0])
        if inner.type == "unary_expression":
            inner = unwrapped(inner.named_children[-1])
        if inner.type == "call_expression" and call is None:
            call = inner
        elif inner.type != "string":
            return None
    return call
