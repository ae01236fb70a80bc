"""Lowering Python's statements."""

import re
from collections.abc import Sequence

from tree_sitter import Node as Syntax

from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import last_name
from sergeant_lsp.languages.lowering import parts
from sergeant_lsp.languages.python.expressions import Expressions

_INERT = frozenset({"comment", "line_continuation", "pass_statement", "string", "ellipsis"})
_LITERALS = re.compile(r"""(?:"[^"]*"|'[^']*'|[\s\d|()])+""")
_SUBJECT = "<subject>"
_QUOTED_TYPE = re.compile(r"(?:Optional\[)?([\w.]+)(?:\]| \| None)?")


def _annotated(node: ir.Node) -> Sequence[ir.Node]:
    """The type and the marks in `Annotated[...]`."""
    if type(node) is ir.Index and type(node.key) is ir.Items and last_name(node) == "Annotated":
        return node.key.items
    return ()


class Statements(Expressions):
    def block(self, node: Syntax | None) -> list[ir.Node]:
        body: list[ir.Node] = []
        for child in node.named_children if node else ():
            kind = child.type
            if kind == "expression_statement" and child.named_child_count == 1:
                child = child.named_children[0]
                kind = child.type
            if kind in ("ERROR", "block"):
                body.extend(self.block(child))
            elif kind not in _INERT:
                body.append(self.lower(child))
        return body

    def body(self, node: Syntax | None, field: str = "body") -> list[ir.Node]:
        return self.block(node.child_by_field_name(field)) if node else []

    def on_block(self, node: Syntax) -> ir.Node:
        return self.group(node, self.block(node))

    def on_assignment(self, node: Syntax) -> ir.Node:
        children, base = node.named_children, self.base
        target = self.lower(children[0])
        if len(children) == 2 and children[1].type != "type":
            value, declared = self.optional(children[1]), None
        else:
            value = self.optional(node.child_by_field_name("right"))
            declared = self.annotation(node.child_by_field_name("type"))[0]
        declares = not self.outer_names or self.binds_here(target)
        start, end = node.start_byte - base, node.end_byte - base
        if type(value) is ir.Assign and children[-1].type == "assignment":
            # `a = b = c` declares both names.
            first = value.target if type(value.target) is ir.Name else value.value
            return self.group(node, [value, ir.Assign(start, end, target, first, declares)])
        if type(value) is ir.Index and (marked := _annotated(value)):
            # As a call, an alias keeps its marks for library rows to read.
            value = ir.Call(value.start, value.end, value.target, marked)
        return ir.Assign(start, end, target, value, declares, declared)

    def annotation(self, node: Syntax | None) -> tuple[ir.Node | None, Sequence[ir.Node]]:
        """A declared type, and the marks that `Annotated` puts on it."""
        declared = self.optional(node)
        marked = _annotated(declared) if declared else ()
        declared = marked[0] if marked else declared
        if type(declared) is ir.Const and (quoted := _QUOTED_TYPE.fullmatch(str(declared.value))):
            start, end = declared.start, declared.end
            first, *members = quoted[1].split(".")
            declared = ir.Name(start, end, first) if declared.value else declared
            for member in members:
                declared = ir.Attribute(start, end, declared, member)
        return declared, marked[1:]

    def on_augmented_assignment(self, node: Syntax) -> ir.Node:
        start, end = self.span(node)
        target = self.field(node, "left")
        operator = self.text(node.child_by_field_name("operator"))[:-1]
        value = ir.Binary(start, end, operator, target, self.field(node, "right"))
        return ir.Assign(start, end, target, value, self.binds_here(target))

    def on_global_statement(self, node: Syntax) -> ir.Node:
        self.outer_names.update(self.text(name) for name in parts(node))
        return self.opaque(node)

    on_nonlocal_statement = on_global_statement

    def on_type_alias_statement(self, node: Syntax) -> ir.Node:
        return self.opaque(node)

    on_future_import_statement = on_type_alias_statement

    def on_return_statement(self, node: Syntax) -> ir.Node:
        values = parts(node)
        return ir.Return(*self.span(node), self.lower(values[0]) if values else None)

    def on_raise_statement(self, node: Syntax) -> ir.Node:
        values = parts(node)
        cause = self.optional(node.child_by_field_name("cause"))
        return ir.Throw(*self.span(node), self.lower(values[0]) if values else None, cause)

    def on_break_statement(self, node: Syntax) -> ir.Node:
        return ir.Break(*self.span(node))

    def on_continue_statement(self, node: Syntax) -> ir.Node:
        return ir.Continue(*self.span(node))

    def on_assert_statement(self, node: Syntax) -> ir.Node:
        return ir.Assert(*self.span(node), self.lower(next(iter(parts(node)), None)))

    def on_delete_statement(self, node: Syntax) -> ir.Node:
        given = self.sole_part(node)
        targets = given.items if type(given) is ir.Items else [given]
        return self.group(node, [ir.Delete(*self.span(node), target) for target in targets])

    def on_if_statement(self, node: Syntax) -> ir.Node:
        test, then = self.field(node, "condition"), self.body(node, "consequence")
        otherwise: list[ir.Node] = []
        for clause in reversed(node.children_by_field_name("alternative")):
            if clause.type == "else_clause":
                otherwise = self.body(clause)
            else:
                branch = self.field(clause, "condition"), self.body(clause, "consequence")
                otherwise = [ir.If(*self.span(clause), *branch, otherwise)]
        return ir.If(*self.span(node), test, then, otherwise)

    def on_for_statement(self, node: Syntax) -> ir.Node:
        target, source = self.field(node, "left"), self.field(node, "right")
        otherwise = self.body(node.child_by_field_name("alternative"))
        return ir.ForEach(*self.span(node), target, source, self.body(node), None, otherwise)

    def on_while_statement(self, node: Syntax) -> ir.Node:
        otherwise = self.body(node.child_by_field_name("alternative"))
        test = self.field(node, "condition")
        return ir.Loop(*self.span(node), test, self.body(node), (), otherwise)

    def on_with_statement(self, node: Syntax) -> ir.Node:
        clause = next((child for child in parts(node) if child.type == "with_clause"), None)
        resources = [self._aliased(item.child_by_field_name("value")) for item in parts(clause)]
        return ir.With(*self.span(node), resources, self.body(node))

    def _aliased(self, node: Syntax | None) -> tuple[ir.Node, ir.Node | None]:
        while node and node.type == "parenthesized_expression" and len(parts(node)) == 1:
            node = parts(node)[0]
        if node and node.type == "as_pattern":
            return self.lower(parts(node)[0]), self.field(node, "alias")
        return self.lower(node), None

    def on_try_statement(self, node: Syntax) -> ir.Node:
        result = ir.Try(*self.span(node), self.body(node), [])
        handlers = []
        for clause in parts(node):
            if clause.type == "except_clause":
                handlers.append(self._handler(clause))
            elif clause.type == "else_clause":
                result.otherwise = self.body(clause)
            elif clause.type == "finally_clause":
                result.final = self.block(parts(clause)[-1])
        result.handlers = handlers
        return result

    def _handler(self, clause: Syntax) -> ir.Handler:
        types: list[ir.Node] = []
        name = None
        for value in clause.children_by_field_name("value"):
            caught, alias = self._aliased(value)
            types.extend(caught.items if isinstance(caught, ir.Items) else [caught])
            name = alias.id if isinstance(alias, ir.Name) else name
        colon = next((child for child in clause.children if child.type == ":"), clause)
        block = next((child for child in clause.children if child.type == "block"), None)
        inside = [*clause.children, *(block.children if block else ())]
        return ir.Handler(
            clause.start_byte - self.base,
            colon.start_byte - self.base,
            types,
            name,
            self.block(block),
            " ".join(self.text(child) for child in inside if child.type == "comment"),
        )

    def on_match_statement(self, node: Syntax) -> ir.Node:
        start, end = self.span(node)
        subjects = self.each(node.children_by_field_name("subject"))
        value = subjects[0] if len(subjects) == 1 else ir.Items(start, end, subjects)
        subject = ir.Name(start, end, f"{_SUBJECT}{start}")
        rest: list[ir.Node] = []
        for case in reversed(parts(node.child_by_field_name("body"))):
            patterns = [child for child in parts(case) if child.type == "case_pattern"]
            captures: list[ir.Node] = []
            tests = [self._match(pattern, subject, captures) for pattern in patterns]
            test = tests[0] if len(tests) == 1 else self.opaque(case)
            if guard := case.child_by_field_name("guard"):
                holds = self.sole_part(guard)
                test = ir.Binary(*self.span(case), "and", test, holds)
            body = self.body(case, "consequence")
            rest = [*captures, ir.If(*self.span(case), test, body, rest)]
        return self.group(node, [ir.Assign(start, end, subject, value, True), *rest])

    def _match(self, pattern: Syntax, subject: ir.Node, captures: list[ir.Node]) -> ir.Node:
        """The test that a pattern stands for. The names that it binds go to `captures`."""
        start, end = self.span(pattern)
        kind, inner, spelled = pattern.type, parts(pattern), self.text(pattern)
        if spelled == "_":
            return ir.Const(start, end, True)
        if kind in ("dotted_name", "identifier") and "." not in spelled:
            captures.append(ir.Assign(start, end, ir.Name(start, end, spelled), subject, True))
            return ir.Const(start, end, True)
        if kind in ("string", "integer", "true", "false", "none", "dotted_name"):
            value = self.opaque(pattern) if kind == "dotted_name" else self.lower(pattern)
            return ir.Binary(start, end, "==", subject, value)
        if kind == "as_pattern" and len(inner) == 2:
            is_listed = _LITERALS.fullmatch(self.text(inner[0]))
            self._match(inner[1], self.opaque(pattern) if is_listed else subject, captures)
            return self._match(inner[0], subject, captures)
        is_bracketed = kind == "tuple_pattern" and all(c.type != "," for c in pattern.children)
        if (
            (is_bracketed or kind in ("case_pattern", "union_pattern"))
            and inner
            and "-" not in spelled[:1]
        ):
            test = self._match(inner[0], subject, captures)
            for other in inner[1:]:
                test = ir.Binary(start, end, "or", test, self._match(other, subject, captures))
            return test
        part = ir.Index(start, end, subject, self.opaque(pattern))
        for child in inner[kind in ("class_pattern", "keyword_pattern") :]:
            self._match(child, part, captures)
        return self.opaque(pattern)
