"""Lowering Go's variables, constants and assignments."""

from collections.abc import Collection

from tree_sitter import Node as Syntax

from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import last_name
from sergeant_lsp.languages.go.expressions import Expressions
from sergeant_lsp.languages.go.scopes import BLANK
from sergeant_lsp.languages.go.types import NAMED_TYPES
from sergeant_lsp.languages.lowering import parts


class Assignments(Expressions):
    addressed: Collection[str] = ()
    """The names whose addresses the unit takes."""
    changed: Collection[str] = ()
    """The names whose fields the unit assigns."""

    def target(self, node: Syntax, declares: bool) -> ir.Node:
        name = self.text(node) if node.type == "identifier" else None
        if name is not None and (declares or name == BLANK):
            return ir.Name(*self.span(node), self.scopes.declare(name))
        return self.lower(node)

    def assignment(
        self,
        node: Syntax,
        left: list[Syntax],
        right: list[Syntax],
        declares: bool,
        kind: Syntax | None = None,
    ) -> ir.Node:
        declared, values = self.optional(kind), self.each(right)
        if not right and self.scopes.in_function:
            values = [self.zero(name, kind) for name in left]
        targets = [self.target(name, declares) for name in left]
        span = self.span(node)
        if len(targets) == len(values) == 1:
            values = [self._by_value(targets[0], values[0], next(iter(right), None), kind)]
        if len(targets) == 2 and len(values) == 1 and (found := self._found(right[0], values[0])):
            values.append(found)
            steps = [
                self._assign(span, t, v, declares) for t, v in zip(targets, values, strict=True)
            ]
            # The key may be the very variable that is assigned.
            steps.reverse()
        elif not values:
            steps = [ir.Assign(*span, target, None, declares, declared) for target in targets]
        elif len(targets) == len(values) and (len(targets) == 1 or node.type.endswith("_spec")):
            pairs = zip(targets, values, strict=True)
            steps = [self._assign(span, t, v, declares, declared) for t, v in pairs]
        else:
            value = values[0] if len(values) == 1 else ir.Items(*span, values)
            steps = [ir.Assign(*span, ir.Items(*span, targets), value, declares)]
        for target in targets:
            if type(target) is ir.Name:
                self.scopes.pointees.pop(target.id, None)
                steps += self.made_addressable(node, target)
        match targets, values:
            case [ir.Name() as pointer], [ir.Name() as pointee] if right and declares:
                if self.text(right[0]).startswith("&") and pointer.id != pointee.id:
                    self.scopes.pointees[pointer.id] = pointee.id
        return self.group(node, steps)

    def _by_value(
        self, target: ir.Node, value: ir.Node, given: Syntax | None, kind: Syntax | None
    ) -> ir.Node:
        """Assigning a struct copies it, which shows only if a field is assigned afterwards."""
        if type(target) is not ir.Name:
            return value
        structs, origin = self.scopes.structs, given or kind
        form = origin.type if origin else ""
        is_copy = form == "identifier" and type(value) is ir.Name and value.id in structs
        structs.discard(target.id)
        if is_copy or form in ("composite_literal", *NAMED_TYPES):
            structs.add(target.id)
        if is_copy and given and {last_name(target), last_name(value)} & {*self.changed}:
            return self.special(given, "<copy>", [value])
        return value

    def made_addressable(self, node: Syntax, variable: ir.Name) -> list[ir.Node]:
        """`&x` is lowered as `x`, which must then be an object that others can write to."""
        is_addressed = last_name(variable) in self.addressed
        return [self.special(node, "<address>", [variable])] if is_addressed else []

    def _found(self, node: Syntax, value: ir.Node) -> ir.Node | None:
        """The `ok` of a lookup, a type assertion or a receive."""
        if type(value) is ir.Index:
            return ir.Binary(value.start, value.end, "in", value.key, value.target)
        return (
            None
            if node.type in ("call_expression", "type_conversion_expression")
            else self.opaque(node)
        )

    def _assign(
        self,
        span: tuple[int, int],
        target: ir.Node,
        value: ir.Node,
        declares: bool,
        kind: ir.Node | None = None,
    ) -> ir.Node:
        match target:
            case ir.Call(callee=ir.Name(id="<load>"), arguments=[pointer]):
                return ir.Call(*span, ir.Name(*span, "<store>"), [pointer, value])
            case ir.Name(id="_"):
                declares = True
        return ir.Assign(*span, target, value, declares, kind)

    def on_short_var_declaration(self, node: Syntax) -> ir.Node:
        left, right = (parts(node.child_by_field_name(side)) for side in ("left", "right"))
        return self.assignment(node, left, right, True)

    def on_assignment_statement(self, node: Syntax) -> ir.Node:
        left, right = (parts(node.child_by_field_name(side)) for side in ("left", "right"))
        operator = self.text(node.child_by_field_name("operator"))[:-1]
        if not left or not right:
            return self.unknown(node)
        if not operator:
            return self.assignment(node, left, right, False)
        return self._updated(node, operator, self.lower(left[0]), self.lower(right[0]))

    def on_inc_statement(self, node: Syntax) -> ir.Node:
        operator = "+" if node.type == "inc_statement" else "-"
        one = ir.Const(*self.span(node), 1)
        return self._updated(node, operator, self.on_parenthesized_expression(node), one)

    on_dec_statement = on_inc_statement

    def _updated(self, node: Syntax, operator: str, target: ir.Node, operand: ir.Node) -> ir.Node:
        value = self.binary(node, operator, target, operand)
        return self._assign(self.span(node), target, value, False)

    def on_receive_statement(self, node: Syntax) -> ir.Node:
        left, right = parts(node.child_by_field_name("left")), node.child_by_field_name("right")
        if not left or right is None:
            return self.lower(right)
        return self.assignment(node, left, [right], declares_in(node))

    def on_send_statement(self, node: Syntax) -> ir.Node:
        return ir.Append(*self.span(node), self.field(node, "channel"), self.field(node, "value"))

    def on_var_declaration(self, node: Syntax) -> ir.Node:
        return self.group(node, self.each(parts(node)))

    on_var_spec_list = on_var_declaration

    def on_var_spec(self, node: Syntax, model: Syntax | None = None) -> ir.Node:
        """`model` is the earlier constant whose type and expressions this one repeats."""
        names = [name for name in node.children_by_field_name("name") if name.is_named]
        values = parts((model or node).child_by_field_name("value"))
        return self.assignment(
            node, names, values, True, (model or node).child_by_field_name("type")
        )

    def on_const_declaration(self, node: Syntax) -> ir.Node:
        steps, model = [], None
        for index, spec in enumerate(parts(node)):
            self.iota = index
            model = spec if spec.child_by_field_name("value") else model
            steps.append(self.on_var_spec(spec, model))
        return self.group(node, steps)


def declares_in(clause: Syntax) -> bool:
    return any(child.type == ":=" for child in clause.children)
