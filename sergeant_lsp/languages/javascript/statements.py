"""Lowering JavaScript's blocks and control flow."""

import re
from collections.abc import Sequence

from tree_sitter import Node as Syntax

from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.languages.javascript.jsx import Jsx
from sergeant_lsp.languages.javascript.patterns import PATTERNS
from sergeant_lsp.languages.javascript.scopes import FUNCTION_DECLARATIONS
from sergeant_lsp.languages.lowering import parts

_INERT = frozenset({
    "comment", "html_comment", "hash_bang_line", "empty_statement", "debugger_statement", "string",
    "function_signature", "ambient_declaration",
})  # fmt: skip
_SPLICED = frozenset({
    "lexical_declaration", "variable_declaration", "import_statement", "export_statement",
    "statement_block", "for_statement",
})  # fmt: skip

_FORGOT_NEW = re.compile(
    rb"if\s*\((?:!|false ===)\s*\(this instanceof (\w+)\)\)[^{}]{0,9}\{?[^{}]{0,200}"
    rb"return new \1\b[^{}]*\}?"
)
"""A constructor that is called without `new` calls itself with it, which comes to the same."""


class Statements(Jsx):
    def statements(self, nodes: Sequence[Syntax]) -> list[ir.Node]:
        """In the current scope, with the functions that they declare first."""
        hoisted: list[ir.Node] = []
        body: list[ir.Node] = []
        for child in nodes:
            kind = child.type
            if kind == "expression_statement" and child.named_child_count == 1:
                child = child.named_children[0]
                kind = child.type
            if kind == "ERROR":
                body += [self._fragment(found) for found in self.statements(child.named_children)]
            elif kind in FUNCTION_DECLARATIONS and self.is_local:
                hoisted.append(self.lower(child))
            elif kind not in _INERT:
                lowered = self.lower(child)
                body += lowered.body if kind in _SPLICED and type(lowered) is ir.Do else [lowered]
        return hoisted + body if hoisted else body

    def _fragment(self, node: ir.Node) -> ir.Node:
        """A jump in broken syntax may have lost the branch that it was in."""
        jumps = type(node) in (ir.Return, ir.Throw, ir.Break, ir.Continue)
        return ir.Unknown(node.start, node.end, [node]) if jumps else node

    def block(self, node: Syntax | None) -> list[ir.Node]:
        """A block, or the one statement that stands in its place."""
        if node is None:
            return []
        nodes = node.named_children if node.type == "statement_block" else [node]
        names = self.lexical_names(nodes)
        if not names:
            return self.statements(nodes)
        with self.block_scope(names):
            return self.statements(nodes)

    def body(self, node: Syntax | None, field: str = "body") -> list[ir.Node]:
        return self.block(node.child_by_field_name(field)) if node else []

    def on_statement_block(self, node: Syntax) -> ir.Node:
        return self.group(node, self.block(node))

    def on_return_statement(self, node: Syntax) -> ir.Node:
        return ir.Return(*self.span(node), self.first(node) if parts(node) else None)

    def on_throw_statement(self, node: Syntax) -> ir.Node:
        return ir.Throw(*self.span(node), self.first(node))

    def _label(self, node: Syntax) -> str | None:
        return self.text(node.child_by_field_name("label")) or None

    def on_break_statement(self, node: Syntax) -> ir.Node:
        return ir.Break(*self.span(node), self._label(node))

    def on_continue_statement(self, node: Syntax) -> ir.Node:
        return ir.Continue(*self.span(node), self._label(node))

    def on_labeled_statement(self, node: Syntax) -> ir.Node:
        span, body = self.span(node), self.body(node)
        inner = node.child_by_field_name("body")
        is_block = inner is None or inner.type == "statement_block"
        if not is_block and body and isinstance(body[-1], ir.Loop | ir.ForEach | ir.Switch):
            body[-1].label = self._label(node)
            return self.group(node, body)
        return ir.Switch(*span, ir.Unknown(*span), [ir.Case(*span, (), body)], self._label(node))

    def on_with_statement(self, node: Syntax) -> ir.Node:
        return self.group(node, [self.field(node, "object"), *self.body(node)])

    def on_if_statement(self, node: Syntax) -> ir.Node:
        if _FORGOT_NEW.fullmatch(self.source, node.start_byte, node.end_byte):
            return self.opaque(node)
        test, then = self.field(node, "condition"), self.body(node, "consequence")
        otherwise = next(iter(parts(node.child_by_field_name("alternative"))), None)
        return ir.If(*self.span(node), test, then, self.block(otherwise))

    def on_switch_statement(self, node: Syntax) -> ir.Node:
        subject = self.field(node, "value")
        clauses = parts(node.child_by_field_name("body"))
        bodies = [clause.children_by_field_name("body") for clause in clauses]
        cases: list[ir.Case] = []
        with self.block_scope([name for body in bodies for name in self.lexical_names(body)]):
            for clause, nodes in zip(clauses, bodies, strict=True):
                start, end = self.span(clause)
                tests = [] if clause.type == "switch_default" else [self.field(clause, "value")]
                if tests and cases and cases[-1].tests and not cases[-1].body:
                    above = cases.pop()
                    start, tests = above.start, [*above.tests, *tests]
                cases.append(ir.Case(start, end, tests, self.statements(nodes), True))
        return ir.Switch(*self.span(node), subject, cases)

    def on_while_statement(self, node: Syntax) -> ir.Node:
        test, tests_first = self.field(node, "condition"), node.type == "while_statement"
        with self.block_scope([]):
            return ir.Loop(*self.span(node), test, self.body(node), tests_first=tests_first)

    on_do_statement = on_while_statement

    def on_for_statement(self, node: Syntax) -> ir.Node:
        def clause(field: str) -> list[Syntax]:
            return [child for child in node.children_by_field_name(field) if child.is_named]

        with self.block_scope(self.lexical_names(clause("initializer"))):
            first, test, step = [
                self.statements(clause(field))
                for field in ("initializer", "condition", "increment")
            ]
            loop = ir.Loop(*self.span(node), test[0] if test else None, self.body(node), step)
        return self.group(node, [*first, loop])

    def on_for_in_statement(self, node: Syntax) -> ir.Node:
        left, whole = node.child_by_field_name("left"), self.field(node, "right")
        keyword = self.text(node.child_by_field_name("kind"))
        if keyword == "var":
            self.declare(self.bound_names(left))
        with self.block_scope(self.bound_names(left) if keyword not in ("", "var") else []):
            if left is not None and (left.type in PATTERNS or not keyword):
                target: ir.Node = self.temporary(left)
                body = [*self.bind(left, target, bool(keyword)), *self.body(node)]
            else:
                target, body = self.lower(left), self.body(node)
        if self.text(node.child_by_field_name("operator")) == "in":
            return ir.ForEach(*self.span(node), None, whole, body, target)
        return ir.ForEach(*self.span(node), target, whole, body)

    def on_try_statement(self, node: Syntax) -> ir.Node:
        body, clause = self.body(node), node.child_by_field_name("handler")
        handlers = [self._handler(clause)] if clause else []
        final = self.body(node.child_by_field_name("finalizer"))
        return ir.Try(*self.span(node), body, handlers, (), final)

    def _handler(self, clause: Syntax) -> ir.Handler:
        caught, block = clause.child_by_field_name("parameter"), clause.child_by_field_name("body")
        with self.block_scope(self.bound_names(caught)):
            name, body = self._caught(caught)
            body += self.block(block)
        header = (block and block.prev_sibling) or clause
        inside = [*clause.children, *(block.children if block else ())]
        comments = " ".join(self.text(child) for child in inside if child.type == "comment")
        return ir.Handler(self.span(clause)[0], self.span(header)[1], (), name, body, comments)

    def _caught(self, caught: Syntax | None) -> tuple[str | None, list[ir.Node]]:
        """What a handler calls the exception, and the statements that take it apart."""
        if caught is None:
            return None, []
        if caught.type in PATTERNS:
            whole = self.temporary(caught)
            return whole.id, self.bind(caught, whole, True)
        return self.name(*self.span(caught), self.text(caught)).id, []
