"""Lowering a file's top level: imports and exports, ES and CommonJS."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Self

from tree_sitter import Node as Syntax

from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import EXPORT, Module, Unit
from sergeant_lsp.ir.walk import dotted_name
from sergeant_lsp.languages.javascript.functions import SERVER_ACTION, has_server_directive
from sergeant_lsp.languages.javascript.prototypes import Prototypes
from sergeant_lsp.languages.javascript.wrappers import wrapped_module
from sergeant_lsp.languages.lowering import parts

_NAMED_EXPORT = re.compile(rb"exports\.([\w$]+)\s*=(?!=)")
_ASSIGNED = (
    rb"(?<![\w$.])(%b)\s*(?:[-+*/%%|&?^]{0,2}=(?![=>])|\+\+|--|[\]}]\s*=(?!=))|(?:\+\+|--)(%b)\b"
)


def lower_module(root: Syntax, source: bytes) -> Module:
    lowering = Modules(source)
    lowering.is_local = False
    lowering.named_exports = frozenset(name.decode() for name in _NAMED_EXPORT.findall(source))
    body, nodes = lowering.top_level(root)
    exported = _exported_names(body)
    serves_actions = has_server_directive(nodes, source)
    for unit in lowering.units.values():
        words = unit.name.partition("#")[0].split(".")
        is_exported = words[0] in exported
        is_hidden = any(not word or word[0] == "_" for word in words)
        unit.public = unit.public and is_exported and not is_hidden
        if source.find(b"exports", unit.start, unit.end) >= 0:
            unit.context = " ".join(sorted(lowering.named_exports))
        if serves_actions and is_exported and len(words) == 1:
            _mark_as_action(unit)
    body += _object_members(lowering.units.values(), source)
    reassigned = lowering.reassigned(nodes)
    return Module(body, lowering.units, reexports=lowering.reexports, reassigned=reassigned)


def _object_members(units: Iterable[Unit], source: bytes) -> Iterator[ir.Node]:
    """Makes an object's functions the methods of a class, if they reach each other by `this`."""
    objects: dict[str, list[Unit]] = {}
    for unit in units:
        if unit.owner is None and (owner := unit.name.rpartition(".")[0]):
            objects.setdefault(owner, []).append(unit)
    for owner, members in objects.items():
        if any(source.find(b"this.", unit.start, unit.end) >= 0 for unit in members):
            for unit in members:
                unit.owner, span = owner, (unit.start, unit.end)
                yield ir.Assign(
                    *span, ir.Name(*span, unit.name), ir.UnitRef(*span, unit.name), True
                )


def _mark_as_action(unit: Unit) -> None:
    lower = unit.lower

    def marked() -> ir.Function:
        function = lower()
        function.decorators = [*function.decorators, ir.Name(0, 0, SERVER_ACTION)]
        return function

    unit.lower = marked
    unit.context += SERVER_ACTION


def _exported_names(body: ir.Body) -> set[str]:
    """The top-level names, and the first words of units' names, that other files can reach."""
    values: dict[str, list[ir.Node | None]] = {}
    for node in _assignments(body):
        values.setdefault(dotted_name(node.target).partition(".")[0], []).append(node.value)
    found, queue = {EXPORT}, [EXPORT]
    for name in queue:
        reached = {held for value in values.get(name, ()) for held in _held_names(value)} - found
        found |= reached
        queue += reached
    return found


def _assignments(body: ir.Body) -> Iterator[ir.Assign]:
    for node in body:
        if type(node) is ir.Assign:
            yield node
            yield from _assignments([node.value] if node.value else [])
        elif type(node) is ir.If:
            yield from _assignments([*node.then, *node.otherwise])
        elif type(node) is ir.Do:
            yield from _assignments(node.body)


def _held_names(value: ir.Node | None) -> list[str]:
    match value:
        case ir.Name(id=name) | ir.UnitRef(name=name) | ir.Class(name=name):
            return [name.partition("#")[0].partition(".")[0]]
        case ir.Entries():
            return [name for _, held in value.entries for name in _held_names(held)]
        case ir.Call(constructs=True, callee=inner) | ir.Assign(value=inner) | ir.Cast(value=inner):
            return _held_names(inner)
        case ir.Call():
            return [name for given in value.arguments for name in _held_names(given)]
    return []


class Modules(Prototypes):
    def __init__(self, source: bytes, base: int = 0) -> None:
        super().__init__(source, base)
        self.reexports: list[str] = []

    def nested(self, base: int) -> Self:
        lowering = super().nested(base)
        lowering.named_exports = self.named_exports
        return lowering

    def top_level(self, root: Syntax) -> tuple[list[ir.Node], Sequence[Syntax]]:
        """The file's statements, lowered and as syntax."""
        nodes: Sequence[Syntax] = root.named_children
        body: list[ir.Node] = []
        if wrapper := wrapped_module(nodes, self.source):
            nodes = wrapper.statements
            for formal, given in wrapper.arguments:
                value = self._module(given) if wrapper.imports else self.lower(given)
                body.append(self.binding(formal, formal, value))
        self.declare(name for name in self.lexical_names(nodes) if name != "exports")
        for node in self.statements(self.without_prototypes(nodes)):
            if wrapper and type(node) is ir.Return and node.value:
                node = _export(node.start, node.end, "default", node.value)
            body.append(node)
        return body, nodes

    def reassigned(self, nodes: Sequence[Syntax]) -> set[str]:
        """Judged by the text, so that no function has to be lowered."""
        declared = [node.child_by_field_name("declaration") or node for node in nodes]
        variables = [
            part
            for node in declared
            if self.source.startswith((b"let ", b"var "), node.start_byte)
            for part in parts(node)
        ]
        names = [name for variable in variables for name in self.bound_names(variable)]
        if not names:
            return set()
        words = b"|".join(re.escape(name.encode()) for name in names)
        first = {variable.start_byte for variable in variables}
        return {
            (match[1] or match[2]).decode()
            for match in re.finditer(_ASSIGNED % (words, words), self.source)
            if match.start() not in first
        }

    def _module(self, node: Syntax, name: str | None = None) -> ir.Node:
        return ir.Import(*self.span(node), self.string(node), name)

    def on_import_statement(self, node: Syntax) -> ir.Node:
        clause = next(iter(parts(node)), node)
        source = node.child_by_field_name("source") or clause.child_by_field_name("source")
        module = self.string(source)
        bindings = []

        def add(local: Syntax, name: str | None) -> None:
            bindings.append(self.binding(local, local, ir.Import(*self.span(local), module, name)))

        for part in parts(clause):
            if part.type == "identifier":
                add(part, "default" if clause.type == "import_clause" else None)
            elif part.type == "namespace_import" and parts(part):
                add(parts(part)[0], None)
            elif part.type == "named_imports":
                for names in filter(None, map(parts, parts(part))):
                    add(names[-1], self.string(names[0]))
        return self.group(node, bindings or [ir.Import(*self.span(node), module)])

    def on_import_alias(self, node: Syntax) -> ir.Node:
        sides = parts(node)
        return self.binding(node, sides[0], self.declared_type(sides[-1]) or self.opaque(node))

    def on_export_statement(self, node: Syntax) -> ir.Node:
        start, end = self.span(node)
        words = [child.type for child in node.children]
        declaration = node.child_by_field_name("declaration")
        if declaration is not None:
            body = self.statements([declaration])
            exports = [
                _export(start, end, "default" if "default" in words else name.id, name)
                for name in _declared(body[-1:] if "module" in declaration.type else body)
            ]
            return self.group(node, body + exports)
        if ("default" in words or "=" in words) and parts(node):
            return _export(start, end, "default", self.named_value(parts(node)[-1], "default"))
        return self.group(node, self._listed_exports(node, "*" in words))

    def _listed_exports(self, node: Syntax, everything: bool) -> list[ir.Node]:
        source = node.child_by_field_name("source")
        if source is not None and everything:
            self.reexports.append(self.string(source))
        body = []
        for clause in parts(node):
            if clause.type == "namespace_export" and source is not None:
                name = self.string(clause.children[-1])
                body.append(_export(*self.span(clause), name, self._module(source)))
            for entry in parts(clause) if clause.type == "export_clause" else ():
                local, span = self.string(entry.child_by_field_name("name")), self.span(entry)
                value = self._module(source, local) if source else self.name(*span, local)
                name = self.string(entry.child_by_field_name("alias")) or local
                body.append(_export(*span, name, value))
        return body

    def on_internal_module(self, node: Syntax) -> ir.Node:
        """A namespace's members join the scope around it, and it is an object that holds them."""
        start, end = self.span(node)
        body: list[ir.Node] = []
        entries: list[tuple[ir.Node | None, ir.Node]] = []
        for statement in parts(node.child_by_field_name("body")):
            exported = statement.child_by_field_name("declaration")
            made = self.statements([exported or statement])
            entries += [(ir.Const(start, end, n.id), n) for n in _declared(made) if exported]
            body += made
        outermost, *inner = self.string(node.child_by_field_name("name")).split(".")
        for word in reversed(inner):
            entries = [(ir.Const(start, end, word), ir.Entries(start, end, entries))]
        if outermost not in self.visible:
            members = ir.Entries(start, end, entries)
            body.append(ir.Assign(start, end, ir.Name(start, end, outermost), members, True))
        return self.group(node, body)

    on_module = on_internal_module


def _export(start: int, end: int, name: str, value: ir.Node) -> ir.Node:
    target = ir.Name(start, end, EXPORT if name == "default" else f"{EXPORT}.{name}")
    return ir.Assign(start, end, target, value, True)


def _declared(body: ir.Body) -> list[ir.Name]:
    """The names that these statements declare, less the temporary ones."""
    found: list[ir.Name] = []
    for node in body:
        if type(node) is ir.Do:
            found += _declared(node.body[-1:])
        elif type(node) is ir.Assign and node.declares:
            targets = node.target.items if type(node.target) is ir.Items else [node.target]
            found += [name for name in targets if type(name) is ir.Name and name.id[:1] != "<"]
    return found
