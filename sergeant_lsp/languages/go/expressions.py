"""Lowering Go's expressions. Names in angle brackets have rows in `libraries/go/builtins.toml`."""

import codecs
import re
from collections.abc import Sequence

from tree_sitter import Node as Syntax

from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.languages.go.characters import dropped_by, picked_by
from sergeant_lsp.languages.go.types import NUMBERS, Types
from sergeant_lsp.languages.lowering import Lowering, parts

PANIC = "<panic>"
"""The variable that holds what a function that recovers has panicked with."""
_ESCAPE = re.compile(
    r"\\(?:x[0-9a-fA-F]{2}|u(?![dD][89a-fA-F])[0-9a-fA-F]{4}|U000[1-9a-fA-F][0-9a-fA-F]{4}"
    r"|[0-3][0-7]{2}|[\\'\"abfnrtv])"
)
_OPERATORS = {"&&": "and", "||": "or", "/": "quot", "%": "rem"}
_OCTAL = re.compile(r"0[0-7_]+")
_GUARDS_INDEX = re.compile(rb"len\((\w+)\) (?:> 1|>= 2) && (?:\(\1\[1\][^&]*|\1\[1\][^&]*)$")
_CONVERSIONS = NUMBERS | {"byte", "rune", "bool"}


def string_value(spelled: str) -> str:
    if spelled.startswith("`"):
        return spelled[1:-1].replace("\r", "")
    return _ESCAPE.sub(lambda match: codecs.decode(match[0], "unicode_escape"), spelled[1:-1])


class Expressions(Types):
    iota = 0
    recovers = False

    def special(self, node: Syntax, name: str, operands: Sequence[ir.Node]) -> ir.Node:
        return ir.Call(*self.span(node), ir.Name(*self.span(node), name), operands)

    def on_interpreted_string_literal(self, node: Syntax) -> ir.Node:
        return ir.Const(*self.span(node), string_value(self.text(node)))

    on_raw_string_literal = on_rune_literal = on_interpreted_string_literal

    def on_int_literal(self, node: Syntax) -> ir.Node:
        digits = self.text(node)
        return self.number(node, f"0o{digits}" if _OCTAL.fullmatch(digits) else digits)

    on_float_literal = on_int_literal

    def on_true(self, node: Syntax) -> ir.Node:
        return ir.Const(*self.span(node), True)

    def on_false(self, node: Syntax) -> ir.Node:
        return ir.Const(*self.span(node), False)

    def on_nil(self, node: Syntax) -> ir.Node:
        return ir.Const(*self.span(node), None)

    def on_iota(self, node: Syntax) -> ir.Node:
        return ir.Const(*self.span(node), self.iota)

    on_parenthesized_expression = on_expression_statement = Lowering.sole_part

    def on_selector_expression(self, node: Syntax) -> ir.Node:
        children, base = node.named_children, self.base
        name = children[-1]
        end = name.end_byte
        return ir.Attribute(
            node.start_byte - base,
            end - base,
            self.lower(children[0]),
            self.source[name.start_byte : end].decode(errors="replace"),
        )

    def on_index_expression(self, node: Syntax) -> ir.Node:
        return ir.Index(*self.span(node), self.field(node, "operand"), self.field(node, "index"))

    def on_slice_expression(self, node: Syntax) -> ir.Node:
        lower, upper = (self.optional(node.child_by_field_name(end)) for end in ("start", "end"))
        whole = self.field(node, "operand")
        return ir.Slice(*self.span(node), whole, lower, upper) if lower or upper else whole

    def on_type_assertion_expression(self, node: Syntax) -> ir.Node:
        value, kind = self.field(node, "operand"), self.field(node, "type")
        if type(kind) is ir.Name and kind.id == "string":
            return self.special(node, kind.id, [value])
        return ir.Cast(*self.span(node), value, kind)

    def on_type_conversion_expression(self, node: Syntax) -> ir.Node:
        kind = node.child_by_field_name("type")
        if kind is not None and kind.type == "generic_type":
            # The grammar cannot tell this from calling a generic function.
            return ir.Call(*self.span(node), self.lower(kind), [self.field(node, "operand")])
        return self.on_type_assertion_expression(node)

    def on_type_instantiation_expression(self, node: Syntax) -> ir.Node:
        return self.field(node, "type")

    def on_variadic_argument(self, node: Syntax) -> ir.Node:
        return ir.Spread(*self.span(node), self.on_parenthesized_expression(node))

    def on_call_expression(self, node: Syntax) -> ir.Node:
        children, base = node.named_children, self.base
        start, end = node.start_byte - base, node.end_byte - base
        function, given = children[0], parts(children[-1])
        if function.type == "parenthesized_expression" and len(given) == 1:
            inner = next(iter(parts(function)), function)
            if inner.type == "unary_expression" and self._names_type(inner):
                return ir.Cast(start, end, self.lower(given[0]), self.field(inner, "operand"))
        callee = self.lower(function)
        is_builtin = type(callee) is ir.Name and not self.scopes.local(self.text(function))
        if is_builtin and (built := self._builtin(node, self.text(function), given)):
            return built
        if type(callee) is ir.Index and type(callee.key) is ir.Name and callee.key.id in NUMBERS:
            callee = callee.target
        arguments = [self.lower(argument) for argument in given]
        is_given_code = len(given) == 2 and ir.Function in map(type, arguments)
        by_character = is_given_code and self._by_character(node, self.text(function), arguments)
        return by_character or ir.Call(start, end, callee, arguments)

    def _by_character(self, node: Syntax, name: str, given: list[ir.Node]) -> ir.Node | None:
        match name, given:
            case "strings.Map", [ir.Function() as mapping, text] if dropped := dropped_by(mapping):
                return self.special(
                    node, "<remove>", [text, dropped, ir.Const(*self.span(node), "")]
                )
            case "strings.IndexFunc" | "strings.ContainsFunc", [text, ir.Function() as test]:
                picked = picked_by(test)
                return picked and self.special(node, "<search>", [picked, text])
        return None

    def _names_type(self, pointer: Syntax) -> bool:
        """`(*T)(x)` converts, where `(*f)(x)` calls through a variable."""
        spelled = self.text(pointer)
        return spelled[0] == "*" and not self.scopes.local(spelled[1:].partition(".")[0])

    def _builtin(self, node: Syntax, name: str, given: list[Syntax]) -> ir.Node | None:
        span = self.span(node)
        if name == "recover" and self.recovers:
            return self.special(node, name, [ir.Name(*span, PANIC)])
        if not given:
            return None
        if name == "make":
            has_no_items = len(given) > 1 and self.text(given[1]) == "0"
            return self.empty(node, given[0], has_no_items and given[0].type == "slice_type")
        if name == "new":
            if self.text(given[0]) not in self.local_structs and self.scopes.local(
                self.text(given[0])
            ):
                return self.special(node, "<copy>", [self.on_identifier(given[0])])
            return self.empty(node, given[0], False)
        if name == "panic":
            return ir.Throw(*span, self.lower(given[0]))
        if name == "delete" and len(given) == 2:
            return ir.Delete(*span, ir.Index(*span, self.lower(given[0]), self.lower(given[1])))
        if name in _CONVERSIONS:
            return ir.Cast(*span, self.lower(given[0]), ir.Name(*span, name))
        return None

    def on_unary_expression(self, node: Syntax) -> ir.Node:
        operator, inner = node.children[0].type, node.child_by_field_name("operand")
        if operator == "!":
            return ir.Unary(*self.span(node), "not", self.test(inner))
        operand = self.lower(inner)
        if operator == "&":
            # A variable is made addressable where it is assigned, and a field here.
            is_field = type(operand) is ir.Attribute and self.scopes.local(
                self.text(inner).partition(".")[0]
            )
            return self.special(node, "<address>", [operand]) if is_field else operand
        if operator == "<-":
            return self.special(node, "<receive>", [operand])
        if operator != "*":
            return ir.Unary(*self.span(node), "~" if operator == "^" else operator, operand)
        if type(operand) is ir.Name and operand.id in self.scopes.pointees:
            return ir.Name(*self.span(node), self.scopes.pointees[operand.id])
        return self.special(node, "<load>", [operand])

    def on_binary_expression(self, node: Syntax) -> ir.Node:
        sides, operator = node.named_children, self.text(node.child_by_field_name("operator"))
        read = self.test if operator in ("&&", "||") else self.lower
        # A test that only makes `s[1]` safe to read must not hide what that character proves.
        if operator == "&&" and _GUARDS_INDEX.match(self.source, node.start_byte, node.end_byte):
            return read(sides[-1])
        return self.binary(node, operator, read(sides[0]), read(sides[-1]))

    def binary(self, node: Syntax, operator: str, left: ir.Node, right: ir.Node) -> ir.Node:
        if operator == "&^":
            operator, right = "&", ir.Unary(right.start, right.end, "~", right)
        return ir.Binary(*self.span(node), _OPERATORS.get(operator, operator), left, right)

    def test(self, node: Syntax | None) -> ir.Node:
        """A map to booleans is how Go spells a set, so looking in one tests for membership."""
        test = self.lower(node)
        if type(test) is ir.Index and type(test.key) is not ir.Const:
            return ir.Binary(test.start, test.end, "in", test.key, test.target)
        return test
