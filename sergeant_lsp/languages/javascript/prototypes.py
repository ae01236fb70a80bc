"""Lowering a top-level constructor function, with what is put on its prototype, to a class."""

import re
from collections.abc import Sequence

from tree_sitter import Node as Syntax

from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.languages.javascript.classes import CONSTRUCTOR, Classes
from sergeant_lsp.languages.javascript.functions import FUNCTIONS
from sergeant_lsp.languages.lowering import parts

_MEMBER = re.compile(rb"([\w$]+)\.(prototype\b\.?)?([\w$]*)\s*=(?!=)")
_INHERITS = re.compile(
    rb"(?:\w+\.)?inherits\(\s*(?P<a>[\w$]+)\s*,|Object\.setPrototypeOf\(\s*(?P<b>[\w$]+)\.prototype\b"
)


class Prototypes(Classes):
    def __init__(self, source: bytes, base: int = 0) -> None:
        super().__init__(source, base)
        self._additions: dict[str, list[Syntax]] = {}

    def without_prototypes(self, nodes: Sequence[Syntax]) -> Sequence[Syntax]:
        """Sets aside the statements that add to a constructor, for its declaration to take."""
        if b".prototype" not in self.source:
            return nodes
        functions = {name for node in nodes for name in self._functions_declared(node)}
        found: dict[str, list[Syntax]] = {}
        constructors = set()
        for node in nodes:
            if node.type != "expression_statement":
                continue
            if member := _MEMBER.match(self.source, node.start_byte):
                name = member[1].decode()
                constructors |= {name} if member[2] else set()
                found.setdefault(name, []).append(node)
            elif call := _INHERITS.match(self.source, node.start_byte):
                found.setdefault((call["a"] or call["b"]).decode(), []).append(node)
        self._additions = {name: found[name] for name in constructors & functions}
        taken = {node.id for added in self._additions.values() for node in added}
        return [node for node in nodes if node.id not in taken]

    def _functions_declared(self, node: Syntax) -> list[str]:
        if node.type == "function_declaration":
            return [self.text(node.child_by_field_name("name"))]
        if node.type in ("export_statement", "variable_declaration", "lexical_declaration"):
            return [name for inner in parts(node) for name in self._functions_declared(inner)]
        value = node.child_by_field_name("value") if node.type == "variable_declarator" else None
        return self.bound_names(node) if value and value.type == "function_expression" else []

    def named_function(self, node: Syntax, name: str, public: bool = True) -> ir.Node:
        if self.is_local or name not in self._additions:
            return super().named_function(node, name, public)
        additions, owner = self._additions.pop(name), self.class_name(name)
        bases: list[ir.Node] = []
        body = [self._added(node, node, owner, CONSTRUCTOR)]
        for statement in additions:
            body += self._addition(statement.named_children[0], owner, bases)
        return ir.Class(*self.span(node), owner, bases, body)

    def _addition(self, node: Syntax, owner: str, bases: list[ir.Node]) -> list[ir.Node]:
        left, value = node.child_by_field_name("left"), node.child_by_field_name("right")
        name = self.text(left).rpartition(".")[2]
        if value is not None and name != "prototype":
            return [] if name == CONSTRUCTOR else [self._added(node, value, owner, name)]
        if value is not None and value.type == "object":
            members = [
                (entry, self.string(entry.named_children[0]))
                for entry in parts(value)
                if entry.type in ("pair", "method_definition")
            ]
            return [
                self._added(entry, entry.child_by_field_name("value") or entry, owner, key)
                for entry, key in members
                if key != CONSTRUCTOR
            ]
        # `new Base()`, `Object.create(Base.prototype)` or `inherits(Child, Base)`.
        base = made = self.lower(value or node)
        if type(made) is ir.Call:
            given = made.arguments[0 if value else -1 :]
            base = made.callee if made.constructs or not given else given[0]
        bases.append(
            base.target if type(base) is ir.Attribute and base.name == "prototype" else base
        )
        return []

    def _added(self, whole: Syntax, given: Syntax, owner: str, name: str) -> ir.Node:
        if given is whole or given.type in FUNCTIONS:
            value = self.method(given, given, owner, name)
        else:
            with self.block_scope([]):
                value = self.lower(given)
        return ir.Assign(*self.span(whole), ir.Name(*self.span(whole), name), value, True)
