"""Lowering Java's expressions and types."""

import re

from tree_sitter import Node as Syntax

from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import OUTER, SUPER
from sergeant_lsp.ir.walk import last_name
from sergeant_lsp.languages.java.literals import string_value
from sergeant_lsp.languages.lowering import Lowering, parts

CONSTRUCTOR = "<init>"
THIS = "this"
UNIT_OBJECT = "<this>"
"""Holds a unit's `this`, which the methods of an anonymous class in it hide."""
_ARRAY = "<array>"
_UNBOUND = "<unbound>"
"""The library name of a call through `Type::method`, whose method may or may not be static."""
_NO_TYPES = ("var", "val", "Object", "void")
_OPERATORS = {"&&": "and", "||": "or", "/": "quot", "%": "rem", "!": "not"}
_QUALIFIED = re.compile(r"((?:[a-z][a-z0-9_]*\.)+)([A-Z][\w$]*)")
_OCTAL = re.compile(r"0[0-7]+")
_TAKES_FUNCTION_OF_ONE = re.compile(r"map\w*|flatMap\w*|filter|forEach|peek|\w+Match|removeIf")


def _is_string(node: ir.Node) -> bool:
    return type(node) is ir.Const and type(node.value) is str


class Expressions(Lowering):
    def __init__(self, source: bytes, base: int = 0) -> None:
        super().__init__(source, base)
        self.locals: dict[str, ir.Node | None] = {}
        """The variables in scope, with their declared types."""
        self.unit_owner = ""
        self.bounds: dict[str, str] = {}
        """The class that each type variable in scope stands for."""
        self.statics: dict[str, str] = {}
        """The class of each static field in scope."""

    def declare(self, name: Syntax | None, declared: ir.Node | None) -> ir.Name:
        spelled = self.text(name)
        self.locals[spelled] = declared
        start, end = self.span(name) if name else (0, 0)
        return ir.Name(start, end, spelled)

    def arguments(self, node: Syntax) -> list[ir.Node]:
        given = node.child_by_field_name("arguments")
        return self.each(given.named_children) if given else []

    # Names and types

    on_type_identifier = on_this = on_void_type = Lowering.identifier
    on_integral_type = on_floating_point_type = on_boolean_type = Lowering.identifier

    def on_identifier(self, node: Syntax) -> ir.Node:
        """A static field belongs to its class, and not to the object whose method reads it."""
        name = self.identifier(node)
        if name.id not in self.statics or name.id in self.locals or not self.unit_owner:
            return name
        owner = ir.Name(name.start, name.end, self.statics[name.id])
        return ir.Attribute(name.start, name.end, owner, name.id)

    def on_super(self, node: Syntax) -> ir.Node:
        return ir.Name(*self.span(node), SUPER)

    def on_field_access(self, node: Syntax) -> ir.Node:
        start, end = self.span(node)
        children = node.named_children
        name = self.text(children[-1])
        if name[:1].isupper() and (qualified := _QUALIFIED.fullmatch(self.text(node))):
            root, *others = qualified[1][:-1].split(".")
            is_constant = name.isupper() and not others
            if root != THIS and root not in self.locals and not is_constant:
                return ir.Import(start, end, qualified[1][:-1], name)
        if name == THIS:
            return self._enclosing_object(node, self.lower(children[0]))
        return ir.Attribute(start, end, self.lower(children[0]), name)

    def _enclosing_object(self, node: Syntax, owner: ir.Node) -> ir.Node:
        """`Owner.this`, reached from the object of the unit that it is written in."""
        start, end = self.span(node)
        found: ir.Node = ir.Name(start, end, UNIT_OBJECT)
        for name in reversed(self.unit_owner.split(".")):
            if name == last_name(owner):
                return ir.Cast(start, end, found, owner)
            found = ir.Attribute(start, end, found, OUTER)
        return ir.Name(start, end, THIS)

    def on_scoped_type_identifier(self, node: Syntax) -> ir.Node:
        if qualified := _QUALIFIED.fullmatch("".join(self.text(node).split())):
            return ir.Import(*self.span(node), qualified[1][:-1], qualified[2])
        children = node.named_children
        return ir.Attribute(*self.span(node), self.lower(children[0]), self.text(children[-1]))

    on_scoped_identifier = on_scoped_type_identifier

    def on_generic_type(self, node: Syntax) -> ir.Node:
        children = node.named_children
        name, given = self.lower(children[0]), self.each(parts(children[-1]))
        if not given:
            return name
        key = given[0] if len(given) == 1 else ir.Items(*self.span(node), given)
        return ir.Index(*self.span(node), name, key)

    def on_array_type(self, node: Syntax) -> ir.Node:
        return self.array_of(self.field(node, "element"))

    def array_of(self, item: ir.Node) -> ir.Node:
        return ir.Index(item.start, item.end, ir.Name(item.start, item.end, _ARRAY), item)

    def on_wildcard(self, node: Syntax) -> ir.Node:
        inner = parts(node)
        return self.lower(inner[-1]) if inner else self.opaque(node)

    on_annotated_type = on_class_literal = on_parenthesized_expression = on_wildcard

    def declared_type(
        self, node: Syntax | None, declarator: Syntax | None = None
    ) -> ir.Node | None:
        """None for the types that say nothing of a value."""
        spelled = self.text(node)
        if node is None or self.bounds.get(spelled, spelled) in _NO_TYPES:
            return None
        is_variable = spelled in self.bounds
        declared = (
            ir.Name(*self.span(node), self.bounds[spelled]) if is_variable else self.lower(node)
        )
        is_array = declarator is not None and declarator.child_by_field_name("dimensions")
        return self.array_of(declared) if is_array else declared

    def class_named(self, node: Syntax | None) -> ir.Node:
        """Without its type arguments. An array's element is part of its class."""
        named = self.lower(node)
        is_array = node is not None and node.type == "array_type"
        return named.target if type(named) is ir.Index and not is_array else named

    # Literals

    def on_string_literal(self, node: Syntax) -> ir.Node:
        return ir.Const(*self.span(node), string_value(self.text(node)))

    on_character_literal = on_string_literal

    def on_decimal_integer_literal(self, node: Syntax) -> ir.Node:
        digits = self.text(node).replace("_", "").rstrip("lL")
        return self.number(node, f"0o{digits}" if _OCTAL.fullmatch(digits) else digits)

    on_hex_integer_literal = on_octal_integer_literal = on_decimal_integer_literal
    on_binary_integer_literal = on_decimal_integer_literal

    def on_decimal_floating_point_literal(self, node: Syntax) -> ir.Node:
        digits = self.text(node).replace("_", "").rstrip("fFdD")
        return self.number(node, f"{digits}.0" if digits.isdecimal() else digits)

    def on_true(self, node: Syntax) -> ir.Node:
        return ir.Const(*self.span(node), node.type == "true")

    on_false = on_true

    def on_null_literal(self, node: Syntax) -> ir.Node:
        return ir.Const(*self.span(node), None)

    def on_array_initializer(self, node: Syntax) -> ir.Node:
        return ir.Items(*self.span(node), self.each(node.named_children))

    on_element_value_array_initializer = on_array_initializer

    def on_array_creation_expression(self, node: Syntax) -> ir.Node:
        if items := node.child_by_field_name("value"):
            return ir.Items(*self.span(node), self.each(items.named_children))
        return ir.Items(*self.span(node), [ir.Spread(*self.span(node), self.opaque(node))])

    # Operators

    def on_array_access(self, node: Syntax) -> ir.Node:
        return ir.Index(*self.span(node), self.field(node, "array"), self.field(node, "index"))

    def _operator(self, node: Syntax) -> str:
        return self.text(node.child_by_field_name("operator"))

    def on_binary_expression(self, node: Syntax) -> ir.Node:
        spelled = self._operator(node)
        if spelled == "+":
            return self._sum(node)
        left, right = self.field(node, "left"), self.field(node, "right")
        return ir.Binary(*self.span(node), _OPERATORS.get(spelled, spelled), left, right)

    def _sum(self, node: Syntax) -> ir.Node:
        """From its first string on, a chain of `+` is one concatenation."""
        chain: list[Syntax | None] = []
        left: Syntax | None = node
        while left and left.type == "binary_expression" and self._operator(left) == "+":
            chain.append(left.child_by_field_name("right"))
            left = left.child_by_field_name("left")
        start, end = self.span(node)
        total, terms = self.lower(left), [self.lower(term) for term in reversed(chain)]
        for index, term in enumerate(terms):
            if _is_string(total) or _is_string(term):
                return ir.Concat(start, end, [total, *terms[index:]])
            total = ir.Binary(start, term.end, "+", total, term)
        return total

    def on_unary_expression(self, node: Syntax) -> ir.Node:
        spelled, operand = self._operator(node), self.field(node, "operand")
        return ir.Unary(*self.span(node), _OPERATORS.get(spelled, spelled), operand)

    def on_ternary_expression(self, node: Syntax) -> ir.Node:
        branches = (self.field(node, name) for name in ("condition", "consequence", "alternative"))
        return ir.Conditional(*self.span(node), *branches)

    def on_cast_expression(self, node: Syntax) -> ir.Node:
        value = self.field(node, "value")
        declared = self.declared_type(node.child_by_field_name("type"))
        return ir.Cast(*self.span(node), value, declared) if declared else value

    def on_assignment_expression(self, node: Syntax) -> ir.Node:
        start, end = self.span(node)
        target, value = self.field(node, "left"), self.field(node, "right")
        if spelled := self._operator(node)[:-1]:
            value = ir.Binary(start, end, _OPERATORS.get(spelled, spelled), target, value)
            return ir.Assign(start, end, target, value)
        declared = self.locals.get(target.id) if type(target) is ir.Name else None
        return self.assignment(node, target, value, False, declared)

    def assignment(
        self,
        node: Syntax,
        target: ir.Node,
        value: ir.Node | None,
        declares: bool,
        declared: ir.Node | None,
    ) -> ir.Assign:
        """Null is no instance of the variable's type."""
        is_null = type(value) is ir.Const and value.value is None
        return ir.Assign(*self.span(node), target, value, declares, None if is_null else declared)

    def on_update_expression(self, node: Syntax) -> ir.Node:
        start, end = self.span(node)
        target, one = self.on_parenthesized_expression(node), ir.Const(start, end, 1)
        step, undo = "+-" if any(child.type == "++" for child in node.children) else "-+"
        update = ir.Assign(start, end, target, ir.Binary(start, end, step, target, one))
        is_alone = node.parent and node.parent.type in ("expression_statement", "for_statement")
        if is_alone or not node.children[0].is_named:
            return update
        return ir.Binary(start, end, undo, update, one)

    def on_instanceof_expression(self, node: Syntax) -> ir.Node:
        start, end = self.span(node)
        value, kind = self.field(node, "left"), node.child_by_field_name("right")
        if pattern := node.child_by_field_name("pattern"):
            value, kind = self.matched(pattern, value), next(iter(parts(pattern)), None)
        elif name := node.child_by_field_name("name"):
            declared = self.declared_type(kind)
            value = ir.Assign(start, end, self.declare(name, declared), value, True, declared)
        return ir.Binary(start, end, "instanceof", value, self.class_named(kind))

    def matched(self, pattern: Syntax, value: ir.Node) -> ir.Node:
        """Binds a pattern's variables to the value or to its parts."""
        start, end = self.span(pattern)
        inner = [child for child in parts(pattern) if child.type != "modifiers"]
        if len(inner) < 2:
            return self.matched(inner[0], value) if inner else value
        if pattern.type != "record_pattern":
            declared = self.declared_type(inner[0])
            return ir.Assign(start, end, self.declare(inner[-1], declared), value, True, declared)
        whole = ir.Name(start, end, f"<record>{start}")
        part = ir.Index(start, end, whole, self.opaque(pattern))
        components = [self.matched(component, part) for component in parts(inner[-1])]
        return ir.Do(start, end, [ir.Assign(start, end, whole, value, True), *components], whole)

    # Calls

    def on_method_invocation(self, node: Syntax) -> ir.Node:
        start, end = self.span(node)
        name, owner = node.child_by_field_name("name"), node.child_by_field_name("object")
        if owner is None or name is None:
            return ir.Call(start, end, self.identifier(name or node), self.arguments(node))
        callee = ir.Attribute(start, name.end_byte - self.base, self.lower(owner), self.text(name))
        return ir.Call(start, end, callee, self.arguments(node))

    def on_explicit_constructor_invocation(self, node: Syntax) -> ir.Node:
        start, end = self.span(node)
        callee = self.field(node, "constructor")
        if type(callee) is ir.Name and callee.id == THIS:
            callee = ir.Attribute(callee.start, callee.end, callee, CONSTRUCTOR)
        return ir.Call(start, end, callee, self.arguments(node))

    def on_annotation(self, node: Syntax) -> ir.Node:
        arguments: list[ir.Node] = []
        keywords: list[tuple[str | None, ir.Node]] = []
        for given in parts(node.child_by_field_name("arguments")):
            if key := given.child_by_field_name("key"):
                keywords.append((self.text(key), self.field(given, "value")))
            else:
                arguments.append(self.lower(given))
        return ir.Call(*self.span(node), self.field(node, "name"), arguments, keywords)

    on_marker_annotation = on_annotation

    def on_method_reference(self, node: Syntax) -> ir.Node:
        """A closure that calls the method with its own arguments."""
        start, end = self.span(node)
        owner, name = self.class_named(node.children[0]), self.text(node.children[-1])
        call = node.parent.parent if node.parent else None
        taker = self.text(call.child_by_field_name("name")) if call else ""
        given: ir.Node = ir.Name(start, end, "<given>")
        parameter = ir.Parameter(start, end, "<given>")
        if not _TAKES_FUNCTION_OF_ONE.fullmatch(taker):
            given, parameter.kind = ir.Spread(start, end, given), "rest"
        last = self.text(node.children[0]).partition("<")[0].rpartition(".")[2]
        if name == "new":
            result = ir.Call(start, end, owner, [given], (), True)
        elif last[:1].isupper() and not last.isupper():
            operands = [owner, ir.Const(start, end, name), given]
            result = ir.Call(start, end, ir.Name(start, end, _UNBOUND), operands)
        else:
            result = ir.Call(start, end, ir.Attribute(start, end, owner, name), [given])
        return ir.Function(start, end, "", [parameter], [ir.Return(start, end, result)])
