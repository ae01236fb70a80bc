"""Reading how a string is built, and spelling a new one."""

import json
import re

from tree_sitter import Node as Syntax

from sergeant_lsp.languages.built_text import Hole, Piece, Pieces, merged
from sergeant_lsp.languages.fix_syntax import code
from sergeant_lsp.languages.java.fixes.places import (
    arguments,
    bare,
    child,
    declaration_of,
    method,
    type_node,
)
from sergeant_lsp.languages.java.literals import string_value

_LITERALS = ("string_literal", "character_literal")
_DIRECTIVE = re.compile(r"(%.?)", re.DOTALL)
_GIVES_TEXT = re.compile(r"getParameter|getHeader|toString|trim|strip|to(?:Lower|Upper)Case")
_BUILDER = re.compile(r"StringBu(?:ilder|ffer)")
_LOOSE = ("binary_expression", "ternary_expression", "assignment_expression")


def pieces_of(node: Syntax) -> list[Piece] | None:
    """None for anything but a string whose literal text is in sight."""
    node = bare(node)
    owner, name, given = child(node, "object"), method(node), arguments(node)
    if node.type == "string_literal":
        return [string_value(code(node))]
    if node.type == "binary_expression" and code(child(node, "operator")) == "+":
        left, right = child(node, "left") or node, child(node, "right") or node
        is_text = pieces_of(left) or pieces_of(right) or _hole(left).is_text
        return merged([*added(left), *added(right)]) if is_text else None
    if name == "format" and code(owner) == "String" and given:
        return _formatted(given[0], given[1:])
    if name == "formatted" and owner:
        return _formatted(owner, given)
    if name in ("append", "concat", "toString") and owner and len(given) == (name != "toString"):
        before = pieces_of(owner)
        return None if before is None else merged([*before, *(added(given[0]) if given else ())])
    if node.type == "object_creation_expression" and _BUILDER.fullmatch(code(child(node, "type"))):
        return pieces_of(given[0]) if given and not code(given[0]).isdecimal() else []
    return None


def added(node: Syntax) -> list[Piece]:
    """What an expression adds to a string."""
    if node.type in _LITERALS:
        return [string_value(code(node))]
    return pieces_of(node) or [_hole(node)]


def _hole(node: Syntax) -> Hole:
    is_text = code(type_node(declaration_of(code(node), node))) == "String"
    spelled = f"({code(node)})" if node.type in _LOOSE else code(node)
    return Hole(spelled, is_text or bool(_GIVES_TEXT.fullmatch(method(node))))


def _formatted(template: Syntax, given: list[Syntax]) -> list[Piece] | None:
    text = pieces_of(template)
    if not text or len(text) > 1 or not isinstance(text[0], str):
        return None
    pieces: list[Piece] = []
    left = list(given)
    for part in _DIRECTIVE.split(text[0]):
        if part in ("%s", "%d") and left:
            pieces += added(left.pop(0))
        elif part.startswith("%") and part != "%%":
            return None
        else:
            pieces.append(part.replace("%%", "%"))
    return None if left else merged(pieces)


def spelled(pieces: Pieces, line_break: str = "") -> str:
    """An expression of type String. With a `line_break`, several lines make a text block."""
    first = pieces[0] if pieces else ""
    if len(pieces) > 1:
        codes = [p.code if isinstance(p, Hole) else spelled([p]) for p in pieces]
        starts_as_text = any(isinstance(p, str) or p.is_text for p in pieces[:2])
        return " + ".join(codes if starts_as_text else ['""', *codes])
    if isinstance(first, Hole):
        return first.code if first.is_text else f"String.valueOf({first.code})"
    if line_break and "\n" in first and not re.search(r'\\|"""|"$|[ \t]$|^\s', first, re.MULTILINE):
        return '"""' + f"\n{first}".replace("\n", line_break) + '"""'
    return json.dumps(first, ensure_ascii=False)
