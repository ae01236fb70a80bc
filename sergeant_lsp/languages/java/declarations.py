"""Lowering Java's methods, classes, imports and files."""

from collections.abc import Callable
from typing import Self

from tree_sitter import Node as Syntax

from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import Module
from sergeant_lsp.ir.walk import last_name
from sergeant_lsp.languages.java.expressions import CONSTRUCTOR, THIS, UNIT_OBJECT
from sergeant_lsp.languages.java.imports import UNNAMED_PACKAGE
from sergeant_lsp.languages.java.statements import Statements, child_of_kind
from sergeant_lsp.languages.lowering import parts

_SUPERTYPES = ("superclass", "super_interfaces", "extends_interfaces")
# Lombok's annotations that declare a field `log`.
_LOGGERS = {
    "Slf4j": ("org.slf4j", "Logger"),
    "Log4j2": ("org.apache.logging.log4j", "Logger"),
    "CommonsLog": ("org.apache.commons.logging", "Log"),
    "Log": ("java.util.logging", "Logger"),
}


def lower_module(root: Syntax, source: bytes) -> Module:
    lowering = Declarations(source)
    lowering.in_function = False
    body = lowering.members(root)
    open_imports = [lowering.package, *lowering.wildcards, "java.lang"]
    return Module(body, lowering.units, open_imports, reassigned=lowering.variables)


def _modifiers(node: Syntax) -> list[Syntax]:
    first = node.child(0) if node.child_count else None
    return first.children if first and first.type == "modifiers" else []


def _has(node: Syntax, *keywords: str) -> bool:
    return any(modifier.type in keywords for modifier in _modifiers(node))


def _is_in_interface(node: Syntax) -> bool:
    return node.parent is not None and node.parent.type == "interface_body"


class Declarations(Statements):
    def __init__(self, source: bytes, base: int = 0) -> None:
        super().__init__(source, base)
        self.in_function = True
        self.owner: str | None = None
        self.is_public = True
        self.package = UNNAMED_PACKAGE
        self.wildcards: list[str] = []
        self.variables: set[str] = set()
        """The fields that are not final."""

    def _binding(self, node: Syntax, name: str, value: ir.Node) -> ir.Assign:
        start, end = self.span(node)
        return ir.Assign(start, end, ir.Name(start, end, name), value, True)

    def _annotations(self, node: Syntax) -> list[ir.Node]:
        return self.each(m for m in _modifiers(node) if m.type.endswith("annotation"))

    def _bind_type_variables(self, node: Syntax) -> None:
        for variable in parts(node.child_by_field_name("type_parameters")):
            limit = next(iter(parts(child_of_kind(variable, "type_bound"))), None)
            name = self.text(child_of_kind(variable, "type_identifier"))
            self.bounds = self.bounds | {name: self.text(limit).partition("<")[0] or "Object"}

    def _bind_statics(self, body: Syntax | None, owner: str) -> None:
        self.statics = statics = dict(self.statics)
        for field in body.named_children if body else ():
            if field.type == "field_declaration":
                for declarator in field.children_by_field_name("declarator"):
                    name = self.text(declarator.child_by_field_name("name"))
                    statics.pop(name, None)
                    if _has(field, "static"):
                        statics[name] = owner

    def _dotted(self, node: Syntax) -> str:
        name = child_of_kind(node, "scoped_identifier") or child_of_kind(node, "identifier")
        return "".join(self.text(name).split())

    def on_package_declaration(self, node: Syntax) -> ir.Node:
        self.package = self._dotted(node) or UNNAMED_PACKAGE
        return self.opaque(node)

    def on_import_declaration(self, node: Syntax) -> ir.Node:
        dotted = self._dotted(node)
        if child_of_kind(node, "asterisk"):
            self.wildcards.append(dotted)
            return self.opaque(node)
        words = dotted.split(".")
        classes = [index for index, word in enumerate(words[:-1]) if word[:1].isupper()]
        member = classes[0] + 1 if classes else len(words) - 1
        value: ir.Node = ir.Import(*self.span(node), ".".join(words[:member]), words[member])
        for word in words[member + 1 :]:
            value = ir.Attribute(*self.span(node), value, word)
        return self._binding(node, words[-1], value)

    def on_module_declaration(self, node: Syntax) -> ir.Node:
        return self.opaque(node)

    on_annotation_type_element_declaration = on_module_declaration

    # Classes

    def members(self, node: Syntax | None) -> list[ir.Node]:
        body: list[ir.Node] = []
        for member in node.named_children if node else ():
            kind = member.type
            if kind in ("field_declaration", "constant_declaration"):
                body += self._fields(member)
            elif kind in ("enum_body_declarations", "ERROR"):
                body += self.members(member)
            elif kind in ("static_initializer", "block"):
                statements = self.block(
                    child_of_kind(member, "block") if kind != "block" else member
                )
                body.append(ir.Do(*self.span(member), statements, self.opaque(member)))
            elif not member.is_extra and kind != "compact_constructor_declaration":
                body.append(self.lower(member))
        return body

    def _fields(self, node: Syntax) -> list[ir.Node]:
        is_constant = node.type == "constant_declaration"
        found: list[ir.Node] = []
        for declarator in node.children_by_field_name("declarator"):
            name = declarator.child_by_field_name("name") or declarator
            target = ir.Name(*self.span(name), self.text(name))
            declared = self.declared_type(node.child_by_field_name("type"), declarator)
            value = self.optional(declarator.child_by_field_name("value"))
            if not is_constant and not _has(node, "final"):
                self.variables.add(f"{self.owner}.{target.id}")
            # Only the fields that a generated constructor would fill keep a declared type.
            if declared and (
                is_constant or _has(node, "static") or (value and _has(node, "final"))
            ):
                value = value or self.opaque(declarator)
                if type(value) is not ir.Const or value.value is None:
                    value = ir.Cast(value.start, value.end, value, declared)
                declared = None
            marks = self._annotations(node)
            found.append(ir.Assign(*self.span(declarator), target, value, True, declared, marks))
        return found

    def on_class_declaration(self, node: Syntax) -> ir.Node:
        start, end = self.span(node)
        name = self.text(node.child_by_field_name("name"))
        bases = [
            self.lower(base)
            for clause in node.named_children
            if clause.type in _SUPERTYPES
            for base in parts(child_of_kind(clause, "type_list") or clause)
        ]
        if node.type == "enum_declaration":
            bases.append(ir.Import(start, start, "java.lang", "Enum"))
        outside = self.owner, self.is_public, self.bounds, self.statics
        self._bind_type_variables(node)
        self._bind_statics(node.child_by_field_name("body"), name)
        self.owner = qualified = f"{self.owner}.{name}" if self.owner else name
        self.is_public &= _has(node, "public", "protected") or _is_in_interface(node)
        body = self._components(node) if node.type == "record_declaration" else []
        body += self.members(node.child_by_field_name("body"))
        self.owner, self.is_public, self.bounds, self.statics = outside
        marks = self._annotations(node)
        for logger in filter(None, (_LOGGERS.get(last_name(mark)) for mark in marks)):
            typed = ir.Cast(
                start, start, ir.Unknown(start, start), ir.Import(start, start, *logger)
            )
            body.insert(0, ir.Assign(start, start, ir.Name(start, start, "log"), typed, True))
        return self._binding(node, name, ir.Class(start, end, qualified, bases, body, marks))

    on_interface_declaration = on_enum_declaration = on_record_declaration = on_class_declaration
    on_annotation_type_declaration = on_class_declaration

    def _components(self, record: Syntax) -> list[ir.Node]:
        """A record's fields, and the constructor that fills them if it has any other."""
        header = record.child_by_field_name("parameters") or record
        outer, self.locals = self.locals, {}
        body: list[ir.Node] = [
            ir.Assign(
                p.start, p.end, ir.Name(p.start, p.end, p.name), None, True,
                p.type or ir.Unknown(p.start, p.end), p.decorators,
            )
            for p in self._parameters(header)
        ]  # fmt: skip
        self.locals = outer
        members = record.child_by_field_name("body") or record
        compact = child_of_kind(members, "compact_constructor_declaration")
        written = [m for m in parts(members) if m.type == "constructor_declaration"]
        arities = [len(parts(m.child_by_field_name("parameters"))) for m in written]
        if compact or (written and len(body) not in arities):
            whole = record if compact else header
            body.append(self._method(whole, CONSTRUCTOR, lambda u: u._canonical(header, compact)))
        return body

    def _canonical(self, header: Syntax, compact: Syntax | None) -> ir.Function:
        parameters = self._parameters(header)
        body = self.body(compact) if compact else []
        for p in parameters:
            field = ir.Attribute(p.start, p.end, ir.Name(p.start, p.end, THIS), p.name)
            body.append(ir.Assign(p.start, p.end, field, ir.Name(p.start, p.end, p.name)))
        return ir.Function(*self.span(compact or header), CONSTRUCTOR, parameters, body, THIS)

    def on_enum_constant(self, node: Syntax) -> ir.Node:
        enum = ir.Name(*self.span(node), (self.owner or "").rpartition(".")[2])
        name = self.text(node.child_by_field_name("name"))
        return self._binding(node, name, self._instance(node, enum))

    def on_object_creation_expression(self, node: Syntax) -> ir.Node:
        made, outer = self.class_named(node.child_by_field_name("type")), node.children[0]
        if outer.is_named and type(made) is ir.Name:
            made = ir.Attribute(made.start, made.end, self.lower(outer), made.id)
        return self._instance(node, made)

    def _instance(self, node: Syntax, made: ir.Node) -> ir.Node:
        members = node.named_children[-1]
        if members.type == "class_body" and [m.type for m in parts(members)] == ["block"]:
            return self._filled(node, made, parts(members)[0])
        if members.type == "class_body":
            outside = self.owner, self.in_function
            self.owner, self.in_function = f"<{last_name(made)}>", True
            made = ir.Class(*self.span(members), self.owner, [made], self.members(members))
            self.owner, self.in_function = outside
        return ir.Call(*self.span(node), made, self.arguments(node), (), True)

    def _filled(self, node: Syntax, made: ir.Node, block: Syntax) -> ir.Node:
        """`new HashMap<>() {{ put(key, value); }}` is a way of writing a literal."""
        start, end = self.span(node)
        held, body = ir.Name(start, end, f"<filled>{start}"), self.block(block)
        for call in body:
            if type(call) is ir.Call and type(call.callee) is ir.Name:
                call.callee = ir.Attribute(call.start, call.callee.end, held, call.callee.id)
        empty = ir.Call(start, end, made, self.arguments(node), (), True)
        return ir.Do(start, end, [ir.Assign(start, end, held, empty, True), *body], held)

    # Methods

    def on_method_declaration(self, node: Syntax) -> ir.Node:
        is_method = node.type == "method_declaration"
        name = self.text(node.child_by_field_name("name")) if is_method else CONSTRUCTOR
        return self._method(node, name, lambda unit: unit._function(node, name))

    on_constructor_declaration = on_method_declaration

    def _method(self, node: Syntax, name: str, lower: Callable[[Self], ir.Function]) -> ir.Node:
        if self.in_function:
            outer, self.locals = self.locals, dict(self.locals)
            function = lower(self)
            self.locals = outer
            return self._binding(node, name, function)
        is_open = _is_in_interface(node) and not _has(node, "private")
        public = self.is_public and (is_open or _has(node, "public", "protected"))
        owner, bounds, statics = self.owner, self.bounds, self.statics

        def lower_unit(unit: Self) -> ir.Function:
            unit.unit_owner, unit.bounds, unit.statics = owner or "", bounds, statics
            function = lower(unit)
            if function.receiver and self.source.find(b".this", *node.byte_range) >= 0:
                alias = unit._binding(node, UNIT_OBJECT, ir.Name(0, 0, THIS))
                function.body = [alias, *function.body]
            return function

        qualified = f"{owner}.{name}" if owner else name
        kept = self.unit(qualified, node, lower_unit, owner, public)
        self.units[kept.name].context = f"{bounds} {statics}"
        return self._binding(node, name, kept)

    def _function(self, node: Syntax, name: str) -> ir.Function:
        self._bind_type_variables(node)
        is_static, block = _has(node, "static"), node.child_by_field_name("body")
        return ir.Function(
            *self.span(node),
            name,
            self._parameters(node.child_by_field_name("parameters")),
            self.block(block),
            None if is_static else THIS,
            "static" if is_static else "plain",
            self._annotations(node),
            self.declared_type(node.child_by_field_name("type"), node),
            is_abstract=block is None,
        )

    def on_lambda_expression(self, node: Syntax) -> ir.Node:
        outside = self.locals, self.in_function
        self.locals, self.in_function = dict(self.locals), True
        parameters = self._parameters(node.child_by_field_name("parameters"))
        inner = node.child_by_field_name("body")
        if inner is None or inner.type == "block":
            body = self.block(inner)
        else:
            body = [ir.Return(*self.span(inner), self.lower(inner))]
        self.locals, self.in_function = outside
        return ir.Function(*self.span(node), "", parameters, body)

    def _parameters(self, node: Syntax | None) -> list[ir.Parameter]:
        found = []
        for syntax in [node] if node and node.type == "identifier" else parts(node):
            kind: ir.ParameterKind = "positional"
            if syntax.type == "identifier":
                name, declared = syntax, None
            elif syntax.type == "formal_parameter":
                name = syntax.child_by_field_name("name") or syntax
                declared = self.declared_type(syntax.child_by_field_name("type"), syntax)
            elif syntax.type == "spread_parameter":
                item, *_, name = [child for child in parts(syntax) if child.type != "modifiers"]
                declared, kind = self.array_of(self.lower(item)), "rest"
            else:
                continue
            named, marks = self.declare(name, declared), self._annotations(syntax)
            found.append(
                ir.Parameter(named.start, named.end, named.id, kind, declared, None, marks)
            )
        return found
