"""Lowering JavaScript's functions, object literals, declarations and assignments."""

import re
from collections.abc import Sequence

from tree_sitter import Node as Syntax

from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import EXPORT
from sergeant_lsp.ir.walk import dotted_name, last_name
from sergeant_lsp.languages.javascript.expressions import OPERATORS, THIS
from sergeant_lsp.languages.javascript.patterns import PATTERNS
from sergeant_lsp.languages.javascript.statements import Statements
from sergeant_lsp.languages.lowering import parts

FUNCTIONS = frozenset({"arrow_function", "function_expression", "generator_function"})
SERVER_ACTION = "<use server>"
"""The decorator that stands for the directive which lets browsers call a function."""
_TRANSPARENT = frozenset({"parenthesized_expression", "as_expression", "satisfies_expression"})
_KINDS: dict[str, ir.FunctionKind] = {"static": "static", "get": "getter", "set": "setter"}
_MAKES_PROPERTY = frozenset({"accessibility_modifier", "readonly", "override_modifier"})
_REST, _STATE = "<rest>", "<state>"
_WHOLE_EXPORT = re.compile(rb"\bexports\s*=(?!=)")


def unwrapped(node: Syntax) -> Syntax:
    """The expression inside any parentheses and casts."""
    while node.type in _TRANSPARENT and (inner := parts(node)):
        node = inner[0]
    return node


def has_server_directive(statements: Sequence[Syntax], source: bytes) -> bool:
    first = next((node for node in statements if not node.is_extra), None)
    return first is not None and source.startswith(b"use server", first.start_byte + 1)


class Functions(Statements):
    def function(
        self, node: Syntax, name: str, is_method: bool = False, marks: Sequence[Syntax] = ()
    ) -> ir.Function:
        """`marks` are its decorators."""
        formals = node.child_by_field_name("parameters") or node.child_by_field_name("parameter")
        block = node.child_by_field_name("body")
        nodes = block.named_children if block and block.type == "statement_block" else None
        decorators = self.each(marks)
        if nodes and has_server_directive(nodes, self.source):
            decorators.append(ir.Name(*self.span(nodes[0]), SERVER_ACTION))
        outside, shares = self.implicit, node.type == "arrow_function" and not is_method
        self.implicit = implicit = outside if shares else set()
        with self.function_scope(self.bound_names(formals) + self.lexical_names(nodes or ())):
            parameters, body = self._parameters(formals)
            if nodes is not None:
                body += self.statements(nodes)
            elif block is not None:
                result = self.lower(block)
                body.append(ir.Return(result.start, result.end, result))
        self.implicit = outside
        if "arguments" in implicit and not shares:
            body.insert(0, _arguments(self.span(formals or node), parameters))
        words = [child.type for child in node.children]
        return ir.Function(
            *self.span(node),
            name,
            parameters,
            body,
            THIS if is_method or (THIS in implicit and not shares) else None,
            next((_KINDS[word] for word in reversed(words) if word in _KINDS), "plain"),
            decorators,
            self.declared_type(node.child_by_field_name("return_type")),
            "async" in words,
            "*" in words,
            block is None,
        )

    def _parameters(self, formals: Syntax | None) -> tuple[list[ir.Parameter], list[ir.Node]]:
        """The parameters, and the statements that take them apart or store them."""
        parameters: list[ir.Parameter] = []
        body: list[ir.Node] = []
        for formal in [formals] if formals and formals.type == "identifier" else parts(formals):
            if formal.type == "identifier":
                parameters.append(ir.Parameter(*self.span(formal), self.text(formal)))
            elif parameter := self._parameter(formal, body):
                parameters.append(parameter)
        return parameters, body

    def _parameter(self, formal: Syntax, body: list[ir.Node]) -> ir.Parameter | None:
        pattern = formal.child_by_field_name("pattern") or formal.child_by_field_name("left")
        default = formal.child_by_field_name("value") or formal.child_by_field_name("right")
        pattern = pattern or formal
        kind: ir.ParameterKind = "rest" if pattern.type == "rest_pattern" else "positional"
        pattern = next(iter(parts(pattern)), pattern) if kind == "rest" else pattern
        if pattern.type in ("this", "ERROR"):
            return None
        span, name = self.span(pattern), self.text(pattern)
        if pattern.type in PATTERNS:
            name = name[0] + ", ".join(self.bound_names(pattern)) + name[-1]
            body += self.bind(pattern, ir.Name(*span, name), True)
        if any(child.type in _MAKES_PROPERTY for child in formal.children):
            field = ir.Attribute(*span, ir.Name(*span, THIS), name)
            body.append(ir.Assign(*span, field, ir.Name(*span, name)))
        given = self.optional(default)
        if given is None and formal.type == "optional_parameter":
            given = ir.Unknown(*span)
        declared = self.declared_type(formal.child_by_field_name("type"))
        marks = self.each(formal.children_by_field_name("decorator"))
        # In `@Param("id", ParseIntPipe)` it is the pipe that decides what arrives.
        pipes = [p for mark in marks if type(mark) is ir.Call for p in mark.arguments[1:]]
        return ir.Parameter(*span, name, kind, declared, given, pipes + marks)

    def on_arrow_function(self, node: Syntax) -> ir.Node:
        name = self.text(node.child_by_field_name("name"))
        function = self.function(node, name)
        if not name or self.source.count(name.encode(), node.start_byte, node.end_byte) < 2:
            return function
        # A function expression sees its own name.
        itself = ir.Name(function.start, function.start, name)
        bound = ir.Assign(function.start, function.end, itself, function, True)
        return ir.Do(function.start, function.end, [bound], itself, True)

    on_function_expression = on_generator_function = on_arrow_function

    def named_function(self, node: Syntax, name: str, public: bool = True) -> ir.Node:
        """A unit if it stands outside any function, and otherwise a closure."""
        simple = name.rpartition(".")[2]
        if self.is_local or not name:
            return self.function(node, simple)
        return self.unit(name, node, lambda unit: unit.function(node, simple), None, public)

    def binding(self, node: Syntax, named: Syntax | None, value: ir.Node) -> ir.Node:
        target = self.name(*self.span(named or node), self.text(named))
        return ir.Assign(*self.span(node), target, value, True)

    def on_function_declaration(self, node: Syntax) -> ir.Node:
        named = node.child_by_field_name("name")
        return self.binding(node, named, self.named_function(node, self.text(named)))

    on_generator_function_declaration = on_function_declaration

    def named_value(self, node: Syntax | None, name: str) -> ir.Node:
        """A value that is given a name, after which the functions in it are called."""
        if node is None or not name:
            return self.lower(node)
        inner = unwrapped(node)
        if inner.type in FUNCTIONS:
            own = self.text(inner.child_by_field_name("name"))
            is_renamed = self.is_local and own not in ("", name)
            return self.lower(inner) if is_renamed else self.named_function(inner, name)
        if inner.type == "object":
            return self.on_object(inner, name)
        if inner.type == "call_expression" and not self.is_local:
            callee, given = inner.named_children[0], parts(inner.named_children[-1])
            if callee.type == "identifier" and len(given) == 1 and given[0].type in FUNCTIONS:
                wrapped = self.named_function(given[0], name, public=False)
                return ir.Call(*self.span(inner), self.lower(callee), [wrapped])
        return self.lower(node)

    def on_object(self, node: Syntax, name: str = "") -> ir.Node:
        entries: list[tuple[ir.Node | None, ir.Node]] = []
        for entry in node.named_children:
            kind = entry.type
            if kind == "shorthand_property_identifier":
                entries.append((self.key(entry), self.lower(entry)))
            elif kind == "pair":
                sides = entry.named_children
                key = self.key(sides[0])
                entries.append((key, self.named_value(sides[-1], self._inside(name, key))))
            elif kind == "method_definition":
                key = self.key(entry.child_by_field_name("name"))
                method = self.named_function(entry, self._inside(name, key))
                if type(method) is ir.Function and type(key) is ir.Const:
                    method.name = str(key.value)
                entries.append((key, method))
            elif kind == "spread_element":
                entries.append((None, self.first(entry)))
            elif kind != "comment":
                entries.append((self.opaque(entry), self.lower(entry)))
        return ir.Entries(*self.span(node), entries)

    def _inside(self, name: str, key: ir.Node) -> str:
        is_word = name and type(key) is ir.Const and str(key.value).isidentifier()
        return f"{name}.{key.value}" if is_word and type(key) is ir.Const else ""

    def on_lexical_declaration(self, node: Syntax) -> ir.Node:
        return self.group(node, [made for part in parts(node) for made in self.declarator(part)])

    on_using_declaration = on_lexical_declaration

    def on_variable_declaration(self, node: Syntax) -> ir.Node:
        declarators = parts(node)
        # `var x` leaves a value that `x` already has.
        fresh = [d for d in declarators if self.text(d) not in self.visible]
        self.declare(name for name in self.bound_names(node) if name != "exports")
        return self.group(node, [made for part in fresh for made in self.declarator(part)])

    def declarator(self, node: Syntax) -> list[ir.Node]:
        named, given = node.child_by_field_name("name"), node.child_by_field_name("value")
        if named is None:
            return [self.lower(node)]
        declared = self.declared_type(node.child_by_field_name("type"))
        if named.type in PATTERNS:
            whole = self.lower(given)
            return self.bind(named, whole, True) + self._state(named, whole)
        target = self.lower(named)
        value = self.named_value(given, self.text(named)) if given else None
        is_alias = type(value) is ir.Name and value.id == EXPORT and not self.is_local
        if value and is_alias and not _WHOLE_EXPORT.search(self.source):
            value = ir.Assign(value.start, value.end, value, ir.Entries(value.start, value.end, ()))
        made = ir.Assign(*self.span(node), target, value, True, declared)
        if type(value) is ir.Assign and dotted_name(value.target).startswith(EXPORT):
            # In `var app = module.exports = {}`, what is later added to `app` is exported too.
            made.value, value.value = value.value, target
            return [made] if dotted_name(target) == EXPORT else [made, value]
        return [made]

    def _state(self, named: Syntax, given: ir.Node) -> list[ir.Node]:
        """The setter that React's `useState` gives assigns to the variable beside it."""
        names = parts(named)
        if last_name(given) != "useState" or [name.type for name in names] != ["identifier"] * 2:
            return []
        span, (state, setter) = self.span(named), map(self.lower, names)
        stores = [ir.Assign(*span, state, ir.Name(*span, _STATE))]
        function = ir.Function(*span, last_name(setter), [ir.Parameter(*span, _STATE)], stores)
        return [ir.Assign(*span, setter, function, True)]

    def on_assignment_expression(self, node: Syntax) -> ir.Node:
        left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
        start, end = self.span(node)
        if left is not None and left.type in PATTERNS:
            return self.group(node, self.bind(left, self.lower(right), False))
        target = self.lower(left)
        name = dotted_name(target) or last_name(target)
        if name == EXPORT and self.text(left) == "exports":
            return self.lower(right)
        if name == EXPORT and right is not None:
            name = self.text(unwrapped(right).child_by_field_name("name")) or "default"
        name = name.removeprefix(f"{EXPORT}.").replace(".prototype.", ".")
        return ir.Assign(start, end, target, self.named_value(right, name))

    def on_augmented_assignment_expression(self, node: Syntax) -> ir.Node:
        start, end = self.span(node)
        target, operator = self.field(node, "left"), self.text(node.child_by_field_name("operator"))
        operator = OPERATORS.get(operator[:-1], operator[:-1])
        value = ir.Binary(start, end, operator, target, self.field(node, "right"))
        return ir.Assign(start, end, target, value)


def _arguments(span: tuple[int, int], parameters: list[ir.Parameter]) -> ir.Node:
    """Declares `arguments`, for which the function takes any number of them."""
    if not parameters or parameters[-1].kind != "rest":
        parameters.append(ir.Parameter(*span, _REST, "rest"))
    *named, rest = [ir.Name(*span, parameter.name) for parameter in parameters]
    everything = ir.Items(*span, [*named, ir.Spread(*span, rest)])
    return ir.Assign(*span, ir.Name(*span, "arguments"), everything, True)
