"""Lowering Go's functions, type declarations, imports and files."""

import re
from collections.abc import Iterator

from tree_sitter import Node as Syntax

from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import Module
from sergeant_lsp.languages.go.expressions import string_value
from sergeant_lsp.languages.go.imports import OWN_PACKAGE, is_standard, package_names
from sergeant_lsp.languages.go.scopes import BLANK, Scopes
from sergeant_lsp.languages.go.statements import Statements, listed
from sergeant_lsp.languages.go.stored import stored_functions
from sergeant_lsp.languages.go.types import NAMED_TYPES, SLICE, bare
from sergeant_lsp.languages.lowering import parts

FUNCTIONS = ("function_declaration", "method_declaration")
_DECLARATIONS = (
    *FUNCTIONS,
    *(f"{word}_declaration" for word in ("type", "var", "const", "import")),
)
_FIELD_ASSIGNED = re.compile(r"(?<![\w.])(\w++)\.[\w.]++ *+\+?=(?!=)")
_ADDRESS = re.compile(r"(?<![&\w)\]])&(\w+)\b(?![.{(\[])")


def lower_module(root: Syntax, source: bytes) -> Module:
    lowering = Declarations(source)
    clause = next((child for child in root.children if child.type == "package_clause"), None)
    package = "".join(map(lowering.text, parts(clause)))
    lowering.is_library = package != "main"
    body = lowering.top_level(root)
    # Any file of the package may assign a variable.
    variables = {
        lowering.text(name)
        for declaration in root.children
        if declaration.type == "var_declaration"
        for spec in _specs(declaration)
        for name in spec.children_by_field_name("name")
    }
    return Module(
        body,
        lowering.units,
        lowering.open_imports,
        reassigned=variables,
        package=package,
        unnamed_imports=lowering.unnamed_imports,
        stored=stored_functions(root, source, lowering.units),
    )


def _specs(declaration: Syntax) -> Iterator[Syntax]:
    for child in parts(declaration):
        yield from parts(child) if child.type.endswith("_list") else [child]


class Declarations(Statements):
    is_library = True

    def __init__(self, source: bytes, base: int = 0) -> None:
        super().__init__(source, base)
        self.open_imports = [OWN_PACKAGE]
        self.unnamed_imports: list[str] = []
        self._strays: dict[int, list[Syntax]] = {}

    def top_level(self, root: Syntax) -> list[ir.Node]:
        """Statements after a function are its own, where a half-typed line has closed it early."""
        declarations: list[Syntax] = []
        for node in listed(root):
            follows_function = declarations and declarations[-1].type in FUNCTIONS
            if node.type in _DECLARATIONS or not follows_function:
                declarations.append(node)
            elif node.type != "comment":
                self._strays.setdefault(declarations[-1].id, []).append(node)
        return self.statements(declarations)

    def _binding(self, node: Syntax, name: str, value: ir.Node) -> ir.Node:
        return ir.Assign(*self.span(node), ir.Name(*self.span(node), name), value, True)

    def on_import_declaration(self, node: Syntax) -> ir.Node:
        bindings = []
        for spec in _specs(node):
            module = string_value(self.text(spec.child_by_field_name("path")))
            alias = self.text(spec.child_by_field_name("name"))
            if alias == ".":
                self.open_imports.append(module)
            elif module:
                value = ir.Import(*self.span(spec), module)
                self.unnamed_imports += [] if alias or is_standard(module) else [module]
                names = [alias] if alias else package_names(module)
                bindings += [self._binding(spec, name, value) for name in names]
        return self.group(node, bindings)

    def on_type_declaration(self, node: Syntax) -> ir.Node:
        return self.group(node, self.statements(parts(node)))

    def on_type_alias(self, node: Syntax) -> ir.Node:
        value = self.field(node, "type")
        name = self.scopes.declare(self.text(node.child_by_field_name("name")))
        return self._binding(node, name, value)

    def on_type_spec(self, node: Syntax) -> ir.Node:
        name, kind = self.text(node.child_by_field_name("name")), node.child_by_field_name("type")
        bases: list[ir.Node] = []
        members: list[ir.Node] = []
        if kind is not None and kind.type == "struct_type":
            if self.scopes.in_function:
                self.local_structs[name] = kind
            for field, declared in self.struct_fields(kind):
                target, lowered = ir.Name(*self.span(field), self.text(field)), self.lower(declared)
                tags = self.each(
                    declared.parent.children_by_field_name("tag") if declared.parent else ()
                )
                members.append(ir.Assign(*self.span(field), target, None, True, lowered, tags))
                bases += [lowered] if field.type == "type_identifier" else []
        elif kind is not None and kind.type == "interface_type":
            bases = [self.lower(inner) for inner in parts(kind) if inner.type == "type_elem"]
            methods = [inner for inner in parts(kind) if inner.type == "method_elem"]
            if not self.scopes.in_function:
                members = [self._declared(method, name, False) for method in methods]
        else:
            bases = [self.lower(kind)]
        bases = [base for base in bases if type(base) is not ir.Unknown]
        value = ir.Class(*self.span(node), name, bases, members)
        return self._binding(node, self.scopes.declare(name), value)

    def on_function_declaration(self, node: Syntax) -> ir.Node:
        return self._declared(node, None, False)

    def on_method_declaration(self, node: Syntax) -> ir.Node:
        receiver = next(iter(parts(node.child_by_field_name("receiver"))), None)
        owner = self.text(bare(receiver.child_by_field_name("type"))) if receiver else ""
        return self._declared(node, owner or None, True)

    def _declared(self, node: Syntax, owner: str | None, is_detached: bool) -> ir.Node:
        name = self.text(node.child_by_field_name("name"))
        if self.scopes.in_function:
            # A function that is being typed has swallowed this one.
            return self.on_func_literal(node)
        qualified = f"{owner}.{name}" if owner else name
        is_public = self.is_library and name[:1].isupper()
        strays = self._strays.get(node.id, [])
        value = self.unit(qualified, node, lambda unit: unit._unit(node, strays), owner, is_public)
        if strays:
            self.units[value.name].end, self.units[value.name].broken = strays[-1].end_byte, True
        return self._binding(node, qualified if is_detached else name, value)

    def _unit(self, node: Syntax, strays: list[Syntax]) -> ir.Function:
        self._strays = {node.id: strays}
        self._may_be_broken |= bool(strays)
        text = self.text(node)
        self.addressed, self.changed = {*_ADDRESS.findall(text)}, {*_FIELD_ASSIGNED.findall(text)}
        function = self.on_func_literal(node)
        if clashes := self.scopes.clashes:
            self.scopes = Scopes(clashes)
            return self.on_func_literal(node)
        return function

    def on_func_literal(self, node: Syntax) -> ir.Function:
        parameters = self._parameters(node.child_by_field_name("parameters"))
        receivers = self._parameters(node.child_by_field_name("receiver"))
        result, block = node.child_by_field_name("result"), node.child_by_field_name("body")
        results = list(self._typed_names(result))
        kinds = [self.lower(kind) for _, kind, _ in results]
        outside = self.results, self.can_fail, self.label, self.jumps
        with self.scopes.block():
            body: list[ir.Node] = []
            for parameter in (*receivers, *parameters):
                self.scopes.parameter(parameter.name)
                variable = ir.Name(parameter.start, parameter.end, parameter.name)
                body += self.made_addressable(node, variable)
            body += self._copies(node) if self.changed else []
            for name, kind, _ in results if block else ():
                body += [self.assignment(name, [name], [], True, kind)] if name else []
            named = [self.scopes.local(self.text(name)) if name else "" for name, _, _ in results]
            self.results, self.label, self.jumps = [name or "" for name in named], None, frozenset()
            self.can_fail = bool(results) and self.text(results[-1][1]) == "error"
            strays = self._strays.get(node.id, [])
            body += self.function_body(block) + self.statements(strays)
        self.results, self.can_fail, self.label, self.jumps = outside
        is_abstract = node.type == "method_elem"
        return ir.Function(
            *self.span(node),
            self.text(node.child_by_field_name("name")),
            parameters,
            body if block or strays else [self._return_unknown(node, len(kinds))],
            receivers[0].name if receivers else BLANK if is_abstract else None,
            returns=ir.Items(*self.span(node), kinds) if kinds[1:] else next(iter(kinds), None),
            is_abstract=is_abstract,
        )

    def _copies(self, function: Syntax) -> Iterator[ir.Node]:
        """A struct that is passed by value is the function's own to change."""
        for field in ("receiver", "parameters"):
            for name, kind, _ in self._typed_names(function.child_by_field_name(field)):
                if name and kind.type in NAMED_TYPES and self.text(name) in self.changed:
                    variable = self.lower(name)
                    copy = self.special(name, "<copy>", [variable])
                    self.scopes.structs.add(self.text(name))
                    yield ir.Assign(*self.span(name), variable, copy, True)

    def _return_unknown(self, node: Syntax, count: int) -> ir.Node:
        """The body of a function that is implemented elsewhere, and so does not return null."""
        unknown = self.opaque(node)
        several = ir.Items(*self.span(node), [unknown] * count)
        return ir.Return(*self.span(node), several if count > 1 else unknown)

    def _typed_names(self, node: Syntax | None) -> Iterator[tuple[Syntax | None, Syntax, bool]]:
        """The name, if any, and type of each parameter or result, and whether it is variadic."""
        if node is not None and node.type != "parameter_list":
            yield None, node, False
            return
        for declaration in parts(node):
            kind = declaration.child_by_field_name("type")
            names = [name for name in declaration.children_by_field_name("name") if name.is_named]
            for name in names or [declaration]:
                if kind is not None:
                    yield name if names else None, kind, declaration.type.startswith("variadic")

    def _parameters(self, node: Syntax | None) -> list[ir.Parameter]:
        found = []
        for name, kind, is_variadic in self._typed_names(node):
            declared = self.lower(kind)
            found.append(
                ir.Parameter(
                    *self.span(name or kind),
                    self.text(name) or BLANK,
                    "rest" if is_variadic else "positional",
                    self.collection(kind, SLICE, declared) if is_variadic else declared,
                )
            )
        return found
