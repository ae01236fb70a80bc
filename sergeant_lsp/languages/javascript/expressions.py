"""Lowering JavaScript's operators, accesses and calls."""

from tree_sitter import Node as Syntax

from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import EXPORT, SUPER
from sergeant_lsp.languages.javascript.literals import Literals
from sergeant_lsp.languages.lowering import parts

THIS = "this"
OPERATORS = {"&&": "and", "||": "or", "===": "==", "!==": "!=", "%": "rem", ">>>": ">>"}
_SPECIAL_NAMES = frozenset({"exports", "arguments", "undefined"})
_DISCARDS_VALUE = frozenset({"expression_statement", "for_statement", "sequence_expression"})


def member(start: int, end: int, owner: ir.Node, name: str, optional: bool = False) -> ir.Node:
    """`owner.name`, which for a whole module is one of its exports."""
    module = owner.value if type(owner) is ir.Await else owner
    if type(module) is ir.Import and module.name is None and name not in ("then", "catch"):
        return ir.Import(start, end, module.module, name)
    return ir.Attribute(start, end, owner, name, optional)


class Expressions(Literals):
    def __init__(self, source: bytes, base: int = 0) -> None:
        super().__init__(source, base)
        self.implicit: set[str] = set()
        """Which of `this` and `arguments` the current function has used."""
        self.named_exports: frozenset[str] = frozenset()
        """The names that the file assigns on `exports` one by one."""

    def on_identifier(self, node: Syntax) -> ir.Node:
        start, end, base = node.start_byte, node.end_byte, self.base
        spelled = self.source[start:end].decode(errors="replace")
        if spelled in _SPECIAL_NAMES and spelled not in self.visible:
            if spelled == "undefined":
                return ir.Const(start - base, end - base, None)
            if spelled == "exports":
                return ir.Name(start - base, end - base, EXPORT)
            self.implicit.add(spelled)
        return self.name(start - base, end - base, spelled)

    on_shorthand_property_identifier = on_shorthand_property_identifier_pattern = on_identifier

    def on_this(self, node: Syntax) -> ir.Node:
        self.implicit.add(THIS)
        return ir.Name(*self.span(node), THIS)

    def on_super(self, node: Syntax) -> ir.Node:
        self.implicit.add(THIS)
        return ir.Name(*self.span(node), SUPER)

    def on_import(self, node: Syntax) -> ir.Node:
        return ir.Name(*self.span(node), self.text(node))

    on_meta_property = on_import

    def on_member_expression(self, node: Syntax) -> ir.Node:
        children, base = node.named_children, self.base
        last = children[-1]
        start, end = node.start_byte - base, last.end_byte
        name = self.source[last.start_byte : end].decode(errors="replace")
        end -= base
        owner = self.lower(children[0])
        if type(owner) is ir.Name:
            if owner.id == "module" and name == "exports":
                return ir.Name(start, end, EXPORT)
            if owner.id == EXPORT and name in self.named_exports:
                return ir.Name(start, end, EXPORT if name == "default" else f"{EXPORT}.{name}")
        optional = len(children) > 2 and any(c.type == "optional_chain" for c in children)
        return member(start, end, owner, name, optional)

    def on_subscript_expression(self, node: Syntax) -> ir.Node:
        optional = node.child_by_field_name("optional_chain") is not None
        target, key = self.field(node, "object"), self.field(node, "index")
        return ir.Index(*self.span(node), target, key, optional)

    def on_call_expression(self, node: Syntax) -> ir.Node:
        children, base = node.named_children, self.base
        start, end = node.start_byte - base, node.end_byte - base
        callee, given = self.lower(children[0]), children[-1]
        # TypeScript's grammar reads `await f<T>()` as a call of `await f`.
        if type(callee) is ir.Await and children[0].type == "await_expression":
            inner = callee.value
            return ir.Await(start, end, self._call(inner.start, end, inner, given))
        return self._call(start, end, callee, given)

    def _call(self, start: int, end: int, callee: ir.Node, given: Syntax) -> ir.Node:
        if given.type == "template_string":
            if self.source[callee.start + self.base : callee.end + self.base] == b"String.raw":
                return self.on_template_string(given, raw=True)
            pieces = self.template(given)
            return ir.Call(
                start, end, callee, [ir.Items(*self.span(given), pieces[::2]), *pieces[1::2]]
            )
        arguments = self.each(given.named_children)
        if type(callee) is ir.Name and callee.id in ("require", "import") and arguments:
            module = arguments[0]
            if type(module) is ir.Const and type(module.value) is str:
                return ir.Import(start, end, module.value)
        return ir.Call(start, end, callee, arguments)

    def on_new_expression(self, node: Syntax) -> ir.Node:
        callee = self.field(node, "constructor")
        arguments = self.each(parts(node.child_by_field_name("arguments")))
        return ir.Call(*self.span(node), callee, arguments, (), True)

    def on_binary_expression(self, node: Syntax) -> ir.Node:
        sides, operator = node.named_children, self.text(node.child_by_field_name("operator"))
        left, right = self.lower(sides[0]), self.lower(sides[-1])
        return ir.Binary(*self.span(node), OPERATORS.get(operator, operator), left, right)

    def on_unary_expression(self, node: Syntax) -> ir.Node:
        start, end = self.span(node)
        operator, operand = node.children[0].type, self.field(node, "argument")
        if operator == "delete":
            return ir.Delete(start, end, operand)
        if operator == "void":
            nothing = ir.Const(start, end, None)
            # The operand's value is dropped on purpose, which is not how a bare statement reads.
            dropped = ir.Unknown(start, end, [operand])
            return nothing if type(operand) is ir.Const else ir.Do(start, end, [dropped], nothing)
        return ir.Unary(start, end, "not" if operator == "!" else operator, operand)

    def on_update_expression(self, node: Syntax) -> ir.Node:
        start, end = self.span(node)
        target, one = self.field(node, "argument"), ir.Const(start, end, 1)
        sign, undo = "+-" if self.text(node.child_by_field_name("operator")) == "++" else "-+"
        update = ir.Assign(start, end, target, ir.Binary(start, end, sign, target, one))
        if target.start != start or (node.parent and node.parent.type in _DISCARDS_VALUE):
            return update
        return ir.Binary(start, end, undo, update, one)

    def on_ternary_expression(self, node: Syntax) -> ir.Node:
        sides = [self.field(node, name) for name in ("condition", "consequence", "alternative")]
        return ir.Conditional(*self.span(node), sides[0], sides[1], sides[2])

    def on_sequence_expression(self, node: Syntax) -> ir.Node:
        *before, last = self.each(node.named_children)
        return ir.Do(*self.span(node), before, last)

    def first(self, node: Syntax) -> ir.Node:
        return self.lower(next(iter(parts(node)), None))

    on_non_null_expression = on_instantiation_expression = on_computed_property_name = first
    on_satisfies_expression = on_decorator = first

    def on_await_expression(self, node: Syntax) -> ir.Node:
        return ir.Await(*self.span(node), self.first(node))

    def on_yield_expression(self, node: Syntax) -> ir.Node:
        value = self.first(node)
        if any(child.type == "*" for child in node.children):
            value = ir.Spread(value.start, value.end, value)
        return ir.Yield(*self.span(node), value)

    def on_spread_element(self, node: Syntax) -> ir.Node:
        return ir.Spread(*self.span(node), self.first(node))

    def on_array(self, node: Syntax) -> ir.Node:
        return ir.Items(*self.span(node), self.each(node.named_children))

    def on_as_expression(self, node: Syntax) -> ir.Node:
        value, *given = parts(node)
        return self._cast(node, self.lower(value), given[0] if given else None)

    def on_type_assertion(self, node: Syntax) -> ir.Node:
        inner = parts(node)
        return self._cast(node, self.lower(inner[-1]), next(iter(parts(inner[0])), None))

    def _cast(self, node: Syntax, value: ir.Node, given: Syntax | None) -> ir.Node:
        declared = self.declared_type(given)
        return ir.Cast(*self.span(node), value, declared) if declared else value

    def key(self, node: Syntax | None) -> ir.Node:
        """A property's name in an object, a class or a pattern."""
        if node is None or node.type in ("computed_property_name", "string", "number"):
            return self.lower(node)
        return ir.Const(*self.span(node), self.text(node))
