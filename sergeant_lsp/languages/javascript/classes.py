"""Lowering classes, and TypeScript's interfaces, enums and type aliases."""

from collections.abc import Sequence

from tree_sitter import Node as Syntax

from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.languages.javascript.functions import FUNCTIONS, Functions, unwrapped
from sergeant_lsp.languages.lowering import parts

CONSTRUCTOR = "constructor"
_FIELDS = frozenset({"field_definition", "public_field_definition", "property_signature"})
_METHODS = frozenset({"method_definition", "abstract_method_signature"})


class Classes(Functions):
    def __init__(self, source: bytes, base: int = 0) -> None:
        super().__init__(source, base)
        self._class_names: set[str] = set()

    def on_class_declaration(self, node: Syntax) -> ir.Node:
        named = node.child_by_field_name("name")
        return self.binding(node, named, self._class(node, self.text(named)))

    on_abstract_class_declaration = on_class_declaration

    def on_class(self, node: Syntax) -> ir.Node:
        with self.block_scope([]):
            return self._class(node, f"<class>{self.span(node)[0]}")

    def named_value(self, node: Syntax | None, name: str) -> ir.Node:
        if node is not None and node.type == "class" and name and "." not in name:
            return self._class(node, name)
        return super().named_value(node, name)

    def class_name(self, name: str) -> str:
        """Top-level classes are told apart by name."""
        while name in self._class_names and not self.is_local:
            name += "_"
        self._class_names.add(name)
        return name

    def _class(self, node: Syntax, name: str) -> ir.Class:
        name = self.class_name(name)
        marks = node.children_by_field_name("decorator")
        if node.parent is not None and node.parent.type == "export_statement":
            marks = node.parent.children_by_field_name("decorator") + marks
        bases = [base for clause in node.named_children for base in self._bases(clause)]
        members = self._members(node.child_by_field_name("body"), name)
        return ir.Class(*self.span(node), name, bases, members, self.each(marks))

    def _bases(self, clause: Syntax) -> list[ir.Node]:
        kind, inner = clause.type, parts(clause)
        if kind == "class_heritage":
            is_typescript = inner and inner[0].type.endswith("_clause")
            return (
                [b for part in inner for b in self._bases(part)]
                if is_typescript
                else self.each(inner)
            )
        if kind == "extends_clause":
            return self.each(clause.children_by_field_name("value"))
        if kind in ("implements_clause", "extends_type_clause") and not self.is_local:
            return [found for part in inner if (found := self.declared_type(part))]
        return []

    def _members(self, block: Syntax | None, owner: str) -> list[ir.Node]:
        body: list[ir.Node] = []
        setters: list[ir.Node] = []
        marks: list[Syntax] = []
        is_interface = block is not None and block.type != "class_body"
        for node in parts(block):
            kind = node.type
            if kind == "decorator":
                marks.append(node)
                continue
            marks += node.children_by_field_name("decorator")
            if kind in _METHODS or (is_interface and kind == "method_signature"):
                is_setter = any(child.type == "set" for child in node.children)
                (setters if is_setter else body).append(self._member(node, node, owner, marks))
            elif kind in _FIELDS:
                body.append(self._member(node, node.child_by_field_name("value"), owner, marks))
            elif kind == "class_static_block":
                with self.block_scope([]):
                    body.append(ir.Do(*self.span(node), self.body(node), self.opaque(node), True))
            marks = []
        return body + setters

    def _member(
        self, node: Syntax, given: Syntax | None, owner: str, marks: Sequence[Syntax]
    ) -> ir.Node:
        named = node.child_by_field_name("name") or node.child_by_field_name("property")
        name = self.string(named)
        target = ir.Name(*self.span(named or node), name)
        if given is not None and (given is node or unwrapped(given).type in FUNCTIONS):
            method = self.method(node, unwrapped(given), owner, name, marks)
            return ir.Assign(*self.span(node), target, method, True)
        declared = self.declared_type(node.child_by_field_name("type"))
        with self.block_scope([]):
            value = self.optional(given)
        return ir.Assign(*self.span(node), target, value, True, declared, self.each(marks))

    def method(
        self, whole: Syntax, node: Syntax, owner: str, name: str, marks: Sequence[Syntax] = ()
    ) -> ir.Node:
        """`whole` is the member, in which `node` is the function."""
        if self.is_local:
            return self.function(node, name, True, marks)
        access = [self.text(c) for c in whole.children if c.type == "accessibility_modifier"]
        first = marks[0] if marks and marks[0].start_byte < whole.start_byte else whole
        found = self.unit(
            f"{owner}.{name}",
            first,
            lambda unit: unit.function(node, name, True, marks),
            owner,
            access in ([], ["public"]),
        )
        # TypeScript's grammar puts a method's decorators beside it.
        kept = self.units[found.name]
        kept.end, kept.broken = whole.end_byte, kept.broken or whole.has_error
        found.end = self.span(whole)[1]
        return found

    def on_interface_declaration(self, node: Syntax) -> ir.Node:
        """A type may share its name with a value, which is then the one that matters."""
        if self.is_local or self.text(node.child_by_field_name("name")) in self.visible:
            return self.opaque(node)
        given = node.child_by_field_name("value")
        if given is None:
            return self.on_class_declaration(node)
        named = node.child_by_field_name("name")
        if given.type == "object_type":
            name = self.class_name(self.text(named))
            made = ir.Class(*self.span(node), name, (), self._members(given, name))
            return self.binding(node, named, made)
        alias = self.declared_type(given) or self.opaque(given)
        while isinstance(alias, ir.Index | ir.Binary):
            alias = alias.target if isinstance(alias, ir.Index) else alias.left
        return self.binding(node, named, alias)

    on_type_alias_declaration = on_interface_declaration

    def on_enum_declaration(self, node: Syntax) -> ir.Node:
        entries: list[tuple[ir.Node | None, ir.Node]] = []
        for entry in parts(node.child_by_field_name("body")):
            key = self.key(entry.child_by_field_name("name") or entry)
            value = self.optional(entry.child_by_field_name("value")) or self.opaque(entry)
            entries.append((key, value))
        members = ir.Entries(*self.span(node), entries)
        return self.binding(node, node.child_by_field_name("name"), members)
