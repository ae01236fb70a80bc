"""Lowering JavaScript's constants and strings, and TypeScript's types."""

import re

from tree_sitter import Node as Syntax

from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.languages.javascript.scopes import Scopes
from sergeant_lsp.languages.lowering import parts

_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|u\{([0-9a-fA-F]{1,5})\}|(.))", re.S)
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}
_SAYS_NOTHING = frozenset({"any", "unknown", "object", "void", "never"})
CHOICE = "<choice>"
"""The library name of a type that is a union of literals."""


def _escaped(match: re.Match[str]) -> str:
    if match[4] is not None:
        return _CONTROLS.get(match[4], match[4])
    return chr(int(match[1] or match[2] or match[3], 16))


def unescape(text: str) -> str:
    if "\r" in text:
        text = text.replace("\r\n", "\n")
    if "\\" not in text:
        return text
    # Escapes spell UTF-16, whose halves are no characters by themselves.
    units = _ESCAPE.sub(_escaped, text).encode("utf-16-le", "surrogatepass")
    return units.decode("utf-16-le", "replace")


class Literals(Scopes):
    def string(self, node: Syntax | None) -> str:
        """The text of a string literal, or of a name that stands in its place."""
        spelled = self.text(node)
        return unescape(spelled[1:-1]) if spelled.startswith(("'", '"', "`")) else spelled

    def on_string(self, node: Syntax) -> ir.Node:
        start, end, base = node.start_byte, node.end_byte, self.base
        text = self.source[start + 1 : end - 1].decode(errors="replace")
        return ir.Const(start - base, end - base, unescape(text))

    def template(self, node: Syntax, raw: bool = False) -> list[ir.Node]:
        """Its literal pieces, empty or not, with a hole between each two."""
        pieces: list[ir.Node] = []

        def add_text(start: int, end: int) -> None:
            text = self.source[start:end].decode(errors="replace")
            text = text.replace("\r\n", "\n") if raw else unescape(text)
            pieces.append(ir.Const(start - self.base, end - self.base, text))

        position = node.start_byte + 1
        for child in node.named_children:
            if child.type == "template_substitution":
                add_text(position, child.start_byte)
                pieces.append(self.on_parenthesized_expression(child))
                position = child.end_byte
        add_text(position, max(position, node.end_byte - 1))
        return pieces

    def on_template_string(self, node: Syntax, raw: bool = False) -> ir.Node:
        pieces = self.template(node, raw)
        if len(pieces) == 1 and type(pieces[0]) is ir.Const:
            return ir.Const(*self.span(node), pieces[0].value)
        kept = [piece for index, piece in enumerate(pieces) if index % 2 or piece.end > piece.start]
        return ir.Concat(*self.span(node), kept)

    def on_parenthesized_expression(self, node: Syntax) -> ir.Node:
        inner = node.named_children
        if len(inner) != 1:
            inner = [child for child in parts(node) if child.type != "type_annotation"]
        return self.lower(inner[0]) if len(inner) == 1 else self.unknown(node)

    def on_number(self, node: Syntax) -> ir.Node:
        return self.number(node, self.text(node).removesuffix("n"))

    def on_true(self, node: Syntax) -> ir.Node:
        return ir.Const(*self.span(node), True)

    def on_false(self, node: Syntax) -> ir.Node:
        return ir.Const(*self.span(node), False)

    def on_null(self, node: Syntax) -> ir.Node:
        return ir.Const(*self.span(node), None)

    on_undefined = on_null

    def on_regex(self, node: Syntax) -> ir.Node:
        source, _, flags = self.text(node)[1:].rpartition("/")
        return ir.Pattern(*self.span(node), source, flags)

    def declared_type(self, node: Syntax | None) -> ir.Node | None:
        """A type as an expression. One that the IR cannot spell is an Unknown."""
        if node is None:
            return None
        span, kind, inner = self.span(node), node.type, parts(node)
        if kind in ("type_identifier", "identifier", "predefined_type"):
            name = self.text(node)
            return ir.Unknown(*span) if name in _SAYS_NOTHING else self.name(*span, name)
        if kind == "literal_type":
            is_null = self.text(node) in ("null", "undefined")
            return ir.Const(*span, None) if is_null else ir.Name(*span, CHOICE)
        if not inner or not (kind.endswith("_type") or kind in _TYPE_PARTS):
            return ir.Unknown(*span)
        first = self.declared_type(inner[0]) or ir.Unknown(*span)
        if kind in ("type_annotation", "parenthesized_type", "readonly_type", "intersection_type"):
            return first
        if kind in ("nested_type_identifier", "nested_identifier"):
            return ir.Attribute(*span, first, self.text(inner[-1]))
        if kind == "array_type":
            return ir.Index(*span, ir.Name(*span, "Array"), first)
        if kind == "generic_type":
            given = [found for part in parts(inner[-1]) if (found := self.declared_type(part))]
            return ir.Index(*span, first, given[0] if len(given) == 1 else ir.Items(*span, given))
        if kind == "union_type" and (last := self.declared_type(inner[-1])):
            return _union(span, first, last) if len(inner) > 1 else first
        return ir.Unknown(*span)


_TYPE_PARTS = frozenset({"type_annotation", "nested_type_identifier", "nested_identifier"})


def _union(span: tuple[int, int], left: ir.Node, right: ir.Node) -> ir.Node:
    """The side that can hold text comes first, as that is the one which is read."""
    holds_no_text = type(left) is ir.Name and left.id in ("number", "boolean", "bigint", CHOICE)
    if holds_no_text and type(right) is not ir.Const:
        left, right = right, left
    return ir.Binary(*span, "|", left, right)
