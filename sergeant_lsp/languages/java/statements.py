"""Lowering Java's statements."""

from tree_sitter import Node as Syntax

from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.languages.java.expressions import Expressions
from sergeant_lsp.languages.lowering import parts

_INERT = frozenset({"line_comment", "block_comment", ";", "switch_label"})
_FLATTENED = frozenset({"ERROR", "block", "constructor_body"})


def child_of_kind(node: Syntax, kind: str) -> Syntax | None:
    return next((child for child in node.named_children if child.type == kind), None)


class Statements(Expressions):
    def __init__(self, source: bytes, base: int = 0) -> None:
        super().__init__(source, base)
        self._result = ""
        """The variable that the innermost switch expression yields to, and its label."""

    def block(self, node: Syntax | None) -> list[ir.Node]:
        """The statements of a block, or a single statement."""
        if node is None:
            return []
        outer, self.locals = self.locals, dict(self.locals)
        body = self.statements(node.named_children if node.type in _FLATTENED else [node])
        self.locals = outer
        return body

    def statements(self, nodes: list[Syntax]) -> list[ir.Node]:
        body: list[ir.Node] = []
        for node in nodes:
            kind = node.type
            if kind == "local_variable_declaration":
                body += self._variables(node)
            elif kind == "switch_expression":
                body.append(self._switch(node, ""))
            elif kind in _FLATTENED:
                body += self.block(node)
            elif kind not in _INERT:
                body.append(self.lower(node))
        return body

    def body(self, node: Syntax, field: str = "body") -> list[ir.Node]:
        return self.block(node.child_by_field_name(field))

    def on_block(self, node: Syntax) -> ir.Node:
        return self.group(node, self.block(node))

    def on_expression_statement(self, node: Syntax) -> ir.Node:
        return self.group(node, self.statements(parts(node)))

    def _variables(self, node: Syntax) -> list[ir.Node]:
        found: list[ir.Node] = []
        for declarator in node.children_by_field_name("declarator"):
            declared = self.declared_type(node.child_by_field_name("type"), declarator)
            target = self.declare(declarator.child_by_field_name("name"), declared)
            value = self.optional(declarator.child_by_field_name("value"))
            found.append(self.assignment(declarator, target, value, True, declared))
        return found

    def on_local_variable_declaration(self, node: Syntax) -> ir.Node:
        return self.group(node, self._variables(node))

    def on_return_statement(self, node: Syntax) -> ir.Node:
        return ir.Return(*self.span(node), self.optional(next(iter(parts(node)), None)))

    def on_throw_statement(self, node: Syntax) -> ir.Node:
        return ir.Throw(*self.span(node), self.on_parenthesized_expression(node))

    def on_break_statement(self, node: Syntax) -> ir.Node:
        return ir.Break(*self.span(node), self.text(child_of_kind(node, "identifier")) or None)

    def on_continue_statement(self, node: Syntax) -> ir.Node:
        return ir.Continue(*self.span(node), self.text(child_of_kind(node, "identifier")) or None)

    def on_assert_statement(self, node: Syntax) -> ir.Node:
        start, end = self.span(node)
        test, *message = self.each(parts(node)) or [self.opaque(node)]
        if not message or type(message[0]) is ir.Const:
            return ir.Assert(start, end, test)
        failure = ir.Do(start, end, [ir.Throw(start, end, message[0])], self.opaque(node))
        return ir.Assert(start, end, ir.Binary(start, end, "or", test, failure))

    def on_if_statement(self, node: Syntax) -> ir.Node:
        test, then = self.field(node, "condition"), self.body(node, "consequence")
        return ir.If(*self.span(node), test, then, self.body(node, "alternative"))

    def on_while_statement(self, node: Syntax) -> ir.Node:
        test, tests_first = self.field(node, "condition"), node.type == "while_statement"
        return ir.Loop(*self.span(node), test, self.body(node), tests_first=tests_first)

    on_do_statement = on_while_statement

    def on_for_statement(self, node: Syntax) -> ir.Node:
        first = self.statements(node.children_by_field_name("init"))
        test = self.optional(node.child_by_field_name("condition"))
        step = self.each(node.children_by_field_name("update"))
        return self.group(node, [*first, ir.Loop(*self.span(node), test, self.body(node), step)])

    def on_enhanced_for_statement(self, node: Syntax) -> ir.Node:
        source = self.field(node, "value")
        declared = self.declared_type(node.child_by_field_name("type"), node)
        item = self.declare(node.child_by_field_name("name"), declared)
        typed = [ir.Assign(item.start, item.end, item, item, True, declared)] if declared else []
        return ir.ForEach(*self.span(node), item, source, [*typed, *self.body(node)])

    def on_labeled_statement(self, node: Syntax) -> ir.Node:
        start, end = self.span(node)
        name, *inner = parts(node)
        body = self.statements(inner)
        last = body[-1] if body else None
        last = last.body[-1] if type(last) is ir.Do and last.body else last
        if isinstance(last, ir.Loop | ir.ForEach) and inner[0].type != "block":
            last.label = self.text(name)
            return self.group(node, body)
        only = ir.Case(start, end, [], body)
        return ir.Switch(start, end, self.opaque(name), [only], self.text(name))

    def on_synchronized_statement(self, node: Syntax) -> ir.Node:
        lock = self.lower(child_of_kind(node, "parenthesized_expression"))
        return ir.With(*self.span(node), [(lock, None)], self.body(node))

    def on_try_statement(self, node: Syntax) -> ir.Node:
        start, end = self.span(node)
        resources = [self._resource(r) for r in parts(node.child_by_field_name("resources"))]
        body = self.body(node)
        if resources:
            body = [ir.With(start, end, resources, body)]
        handlers = [self._handler(c) for c in node.named_children if c.type == "catch_clause"]
        final = child_of_kind(node, "finally_clause")
        if not handlers and not final:
            return self.group(node, body)
        return ir.Try(start, end, body, handlers, (), self.statements(parts(final)))

    on_try_with_resources_statement = on_try_statement

    def _resource(self, node: Syntax) -> tuple[ir.Node, ir.Node | None]:
        name = node.child_by_field_name("name")
        if name is None:
            return self.on_parenthesized_expression(node), None
        value = self.field(node, "value")
        declared = self.declared_type(node.child_by_field_name("type"))
        typed = ir.Cast(value.start, value.end, value, declared) if declared else value
        return typed, self.declare(name, declared)

    def _handler(self, clause: Syntax) -> ir.Handler:
        caught = child_of_kind(clause, "catch_formal_parameter") or clause
        block = clause.child_by_field_name("body")
        header = block.prev_sibling if block else None
        inside = [*clause.children, *(block.children if block else ())]
        return ir.Handler(
            clause.start_byte - self.base,
            (header or clause).end_byte - self.base,
            self.each(parts(child_of_kind(caught, "catch_type"))),
            self.declare(caught.child_by_field_name("name"), None).id or None,
            self.block(block),
            " ".join(self.text(child) for child in inside if child.type.endswith("_comment")),
        )

    def on_switch_expression(self, node: Syntax) -> ir.Node:
        start, end = self.span(node)
        result = ir.Name(start, end, f"<result>{start}")
        outer, self._result = self._result, result.id
        switch = self._switch(node, result.id)
        self._result = outer
        return ir.Do(start, end, [ir.Assign(start, end, result, None, True), switch], result)

    def on_yield_statement(self, node: Syntax) -> ir.Node:
        start, end = self.span(node)
        value = self.on_parenthesized_expression(node)
        yielded = ir.Assign(start, end, ir.Name(start, end, self._result), value, True)
        return self.group(node, [yielded, ir.Break(start, end, self._result)])

    def _switch(self, node: Syntax, result: str) -> ir.Node:
        start, end = self.span(node)
        subject = self.field(node, "condition")
        before: list[ir.Node] = []
        arms = parts(node.child_by_field_name("body"))
        labels = [child_of_kind(arm, "switch_label") for arm in arms]
        if any(label and child_of_kind(label, "pattern") for label in labels):
            held = ir.Name(start, end, f"<subject>{start}")
            before, subject = [ir.Assign(start, end, held, subject, True)], held
        cases = [self._case(arm, subject, result) for arm in arms]
        # Matching a pattern proves nothing of the subject, as equalling a constant does.
        compared = self.opaque(node) if before else subject
        return self.group(node, [*before, ir.Switch(start, end, compared, cases, result or None)])

    def _case(self, arm: Syntax, subject: ir.Node, result: str) -> ir.Case:
        start, end = self.span(arm)
        tests: list[ir.Node] = []
        body: list[ir.Node] = []
        is_default = False
        for label in (child for child in arm.named_children if child.type == "switch_label"):
            is_default |= self.text(label.children[-1]) == "default"
            for test in parts(label):
                if test.type == "pattern":
                    tests.append(self.opaque(test))
                    body.append(self.matched(test, subject))
                elif test.type == "guard":
                    body.append(ir.Assert(start, end, self.on_parenthesized_expression(test)))
                else:
                    tests.append(self.lower(test))
        is_rule, inner = arm.type == "switch_rule", parts(arm)
        if result and is_rule and inner[-1].type == "expression_statement":
            body.append(self.on_yield_statement(inner[-1]))
        else:
            body += self.statements(inner)
        return ir.Case(start, end, [] if is_default else tests, body, not is_rule)
