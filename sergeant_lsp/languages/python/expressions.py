"""Lowering Python's expressions."""

import codecs
import re

from tree_sitter import Node as Syntax

from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import SUPER
from sergeant_lsp.languages.lowering import Lowering, parts

_ESCAPE = re.compile(
    r"\\(?:x[0-9a-fA-F]{2}|u(?![dD][89a-fA-F])[0-9a-fA-F]{4}|[0-3]?[0-7]{1,2}|[\\'\"abfnrtv\n])"
)
_COMPARISONS = {"is": "==", "is not": "!=", "<>": "!="}
_NUMERIC_FORMATS = "deEfFgGnox"
_CHARACTER = re.compile(r"c|ch|chr|char|character|letter|symbol")
_QUANTIFIERS = {"all": "and", "any": "or"}
_LAST_SEGMENT = re.compile(r"""\.r?(?:split|partition)\((?:["']/["']|os\.sep)(?:, *1)?\)\[-1]$""")
_RESULT = "<result>"


def _unescape(text: str) -> str:
    text = text.replace("\r\n", "\n")
    return _ESCAPE.sub(lambda match: codecs.decode(match[0], "unicode_escape"), text)


class Expressions(Lowering):
    def __init__(self, source: bytes, base: int = 0) -> None:
        super().__init__(source, base)
        self.outer_names: set[str] = set()

    def binds_here(self, target: ir.Node) -> bool:
        return not (isinstance(target, ir.Name) and target.id in self.outer_names)

    on_identifier = Lowering.identifier

    def on_attribute(self, node: Syntax) -> ir.Node:
        children, base = node.named_children, self.base
        name = children[-1]
        start, end = node.start_byte - base, name.end_byte
        target, member = self.lower(children[0]), self.source[name.start_byte : end].decode()
        if member == "__dict__":
            return ir.Call(start, end - base, ir.Name(start, end - base, "vars"), [target])
        return ir.Attribute(start, end - base, target, member)

    def on_call(self, node: Syntax) -> ir.Node:
        children, base = node.named_children, self.base
        start, end = node.start_byte - base, node.end_byte - base
        callee, given = self.lower(children[0]), children[-1]
        if type(callee) is ir.Name and callee.id == "super":
            return ir.Name(start, end, SUPER)
        if given.type != "argument_list":
            test = self._of_characters(callee, given)
            return test or ir.Call(start, end, callee, [self.lower(given)])
        arguments: list[ir.Node] = []
        keywords: list[tuple[str | None, ir.Node]] = []
        for argument in given.named_children:
            kind = argument.type
            if kind == "keyword_argument":
                pair = argument.named_children
                keywords.append((self.text(pair[0]), self.lower(pair[-1])))
            elif kind == "dictionary_splat":
                keywords.append((None, self.lower(argument.named_children[-1])))
            elif kind not in ("comment", "line_continuation"):
                arguments.append(self.lower(argument))
        return ir.Call(start, end, callee, arguments, keywords)

    def _of_characters(self, callee: ir.Node, generator: Syntax) -> ir.Node | None:
        """What holds of every character holds of their string, so that is tested in their place."""
        operator = _QUANTIFIERS.get(callee.id) if type(callee) is ir.Name else None
        found = parts(generator) if operator else []
        name = found[1].child_by_field_name("left") if len(found) == 2 else None
        if not (operator and name and _CHARACTER.fullmatch(self.text(name))):
            return None
        span, unknown = self.span(generator), self.opaque(generator)
        # A constant's characters are not that constant, so nothing may be folded.
        whole = ir.Conditional(*span, unknown, self.field(found[1], "right"), unknown)
        test = ir.Binary(*span, operator, self.lower(found[0]), unknown)
        return ir.Do(*span, [ir.Assign(*span, self.lower(name), whole, True)], test, True)

    def on_subscript(self, node: Syntax) -> ir.Node:
        target, *keys = parts(node)
        if len(keys) != 1:
            key: ir.Node = ir.Items(*self.span(node), self.each(keys))
        elif keys[0].type == "slice":
            return self._slice(node, self.lower(target), keys[0])
        else:
            key = self.lower(keys[0])
        item = ir.Index(*self.span(node), self.lower(target), key)
        if type(key) is ir.Unary and _LAST_SEGMENT.search(self.text(node)):
            return ir.Call(*self.span(node), ir.Name(*self.span(node), "<last-segment>"), [item])
        return item

    def _slice(self, node: Syntax, target: ir.Node, bounds: Syntax) -> ir.Node:
        found: list[ir.Node | None] = [None]
        for child in bounds.children:
            if child.type == ":":
                found.append(None)
            elif not child.is_extra:
                found[-1] = self.lower(child)
        if len(found) != 2:
            found = [self.opaque(bounds)] * 2
        return ir.Slice(*self.span(node), target, found[0], found[1])

    def on_string(self, node: Syntax) -> ir.Node:
        children, base = node.named_children, self.base
        start, end = node.start_byte - base, node.end_byte - base
        prefix = self.text(children[0]).lower()
        if "t" in prefix:
            return self.opaque(node)
        pieces: list[ir.Node] = []
        for child in children[1:-1]:
            if child.type == "interpolation":
                pieces.append(self._interpolated(child))
                continue
            text = self.text(child)
            if "\\" in text and "r" not in prefix:
                text = _unescape(text)
            if "f" in prefix:
                text = text.replace("{{", "{").replace("}}", "}")
            elif len(children) == 3:
                return ir.Const(start, end, text)
            pieces.append(ir.Const(*self.span(child), text))
        return ir.Concat(start, end, pieces) if pieces else ir.Const(start, end, "")

    def _interpolated(self, node: Syntax) -> ir.Node:
        _, expression, *rest = node.children
        value = self.lower(expression)
        if len(rest) < 2:
            return value
        spelled = self.text(rest[-2])
        if spelled[:1] == ":" and spelled[-1] in _NUMERIC_FORMATS:
            return ir.Unary(value.start, value.end, "+", value)
        # Padding or quoting changes a constant's text.
        widths = [self._interpolated(n) for n in rest[-2].children if n.type == "format_expression"]
        return ir.Unknown(value.start, value.end, [value, *widths])

    def on_ellipsis(self, node: Syntax) -> ir.Node:
        return self.opaque(node)

    def on_concatenated_string(self, node: Syntax) -> ir.Node:
        pieces: list[ir.Node] = []
        for string in self.each(node.named_children):
            pieces.extend(string.parts if isinstance(string, ir.Concat) else [string])
        texts = [str(piece.value) for piece in pieces if isinstance(piece, ir.Const)]
        if len(texts) == len(pieces):
            return ir.Const(*self.span(node), "".join(texts))
        return ir.Concat(*self.span(node), pieces)

    def on_integer(self, node: Syntax) -> ir.Node:
        return self.number(node, self.text(node))

    on_float = on_integer

    def on_true(self, node: Syntax) -> ir.Node:
        return ir.Const(*self.span(node), True)

    def on_false(self, node: Syntax) -> ir.Node:
        return ir.Const(*self.span(node), False)

    def on_none(self, node: Syntax) -> ir.Node:
        return ir.Const(*self.span(node), None)

    on_parenthesized_expression = on_type = on_as_pattern_target = Lowering.sole_part

    def on_generic_type(self, node: Syntax) -> ir.Node:
        name, *rest = parts(node)
        arguments = self.each(parts(rest[0])) if rest else []
        key = arguments[0] if len(arguments) == 1 else ir.Items(*self.span(node), arguments)
        return ir.Index(*self.span(node), self.lower(name), key)

    def on_union_type(self, node: Syntax) -> ir.Node:
        sides = parts(node)
        return ir.Binary(*self.span(node), "|", self.lower(sides[0]), self.lower(sides[-1]))

    def on_binary_operator(self, node: Syntax) -> ir.Node:
        sides, operator = node.named_children, self.text(node.child_by_field_name("operator"))
        return ir.Binary(*self.span(node), operator, self.lower(sides[0]), self.lower(sides[-1]))

    on_boolean_operator = on_binary_operator

    def on_comparison_operator(self, node: Syntax) -> ir.Node:
        start, end = self.span(node)
        operands = self.each(parts(node))
        operators = [child.type for child in node.children_by_field_name("operators")]
        result: ir.Node | None = None
        for operator, left, right in zip(operators, operands, operands[1:], strict=False):
            test = ir.Binary(start, end, _COMPARISONS.get(operator, operator), left, right)
            result = ir.Binary(start, end, "and", result, test) if result else test
        return result or ir.Unknown(start, end, operands)

    def on_not_operator(self, node: Syntax) -> ir.Node:
        return ir.Unary(*self.span(node), "not", self.field(node, "argument"))

    def on_unary_operator(self, node: Syntax) -> ir.Node:
        return ir.Unary(*self.span(node), node.children[0].type, self.field(node, "argument"))

    def on_conditional_expression(self, node: Syntax) -> ir.Node:
        found = self.each(parts(node))
        if len(found) != 3:
            return ir.Unknown(*self.span(node), found)
        return ir.Conditional(*self.span(node), found[1], found[0], found[2])

    def on_named_expression(self, node: Syntax) -> ir.Node:
        target = self.field(node, "name")
        value = self.field(node, "value")
        return ir.Assign(*self.span(node), target, value, self.binds_here(target))

    def on_await(self, node: Syntax) -> ir.Node:
        inner = parts(node)
        return ir.Await(*self.span(node), self.lower(inner[0] if inner else None))

    def on_yield(self, node: Syntax) -> ir.Node:
        inner = parts(node)
        value = self.lower(inner[0] if inner else None)
        if any(child.type == "from" for child in node.children):
            value = ir.Spread(value.start, value.end, value)
        return ir.Yield(*self.span(node), value)

    def on_list(self, node: Syntax) -> ir.Node:
        return ir.Items(*self.span(node), self.each(node.named_children))

    on_tuple = on_set = on_expression_list = on_pattern_list = on_list_pattern = on_list

    def on_tuple_pattern(self, node: Syntax) -> ir.Node:
        is_tuple = node.named_child_count != 1 or any(c.type == "," for c in node.children)
        return self.on_list(node) if is_tuple else self.sole_part(node)

    def on_list_splat(self, node: Syntax) -> ir.Node:
        inner = parts(node)
        return ir.Spread(*self.span(node), self.lower(inner[0] if inner else None))

    on_list_splat_pattern = on_list_splat

    def on_dictionary(self, node: Syntax) -> ir.Node:
        entries: list[tuple[ir.Node | None, ir.Node]] = []
        for entry in parts(node):
            sides = entry.named_children
            if sides:
                key = self.lower(sides[0]) if entry.type == "pair" else None
                entries.append((key, self.lower(sides[-1])))
        return ir.Entries(*self.span(node), entries)

    def on_list_comprehension(self, node: Syntax) -> ir.Node:
        start, end = self.span(node)
        element, *clauses = parts(node)
        result = ir.Name(start, end, f"{_RESULT}{start}")
        inner: ir.Node
        if element.type == "pair":
            empty: ir.Node = ir.Entries(start, end, [])
            slot = ir.Index(start, end, result, self.field(element, "key"))
            inner = ir.Assign(start, end, slot, self.field(element, "value"))
        else:
            empty = ir.Items(start, end, [])
            inner = ir.Append(start, end, result, self.lower(element))
        for clause in reversed(clauses):
            if clause.type == "for_in_clause":
                target, source = self.field(clause, "left"), self.field(clause, "right")
                inner = ir.ForEach(start, end, target, source, [inner])
            elif clause.type == "if_clause":
                inner = ir.If(start, end, self.sole_part(clause), [inner])
        return ir.Do(start, end, [ir.Assign(start, end, result, empty, True), inner], result, True)

    on_set_comprehension = on_list_comprehension
    on_generator_expression = on_dictionary_comprehension = on_list_comprehension
