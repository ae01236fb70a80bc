"""Lowering Python's functions, classes, imports and modules."""

import re

from tree_sitter import Node as Syntax

from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import Module
from sergeant_lsp.ir.walk import last_name
from sergeant_lsp.languages.lowering import parts
from sergeant_lsp.languages.python.statements import Statements

_GLOBAL = re.compile(rb"global[ \t]+(\w[\w \t,]*)")
_METHOD_KINDS: dict[str, ir.FunctionKind] = {
    "staticmethod": "static",
    "classmethod": "class",
    "property": "getter",
    "cached_property": "getter",
    "setter": "setter",
}


def lower_module(root: Syntax, source: bytes) -> Module:
    lowering = Declarations(source)
    lowering.in_function = False
    body = lowering.block(root)
    reassigned = {
        name.decode().strip() for names in _GLOBAL.findall(source) for name in names.split(b",")
    }
    return Module(body, lowering.units, lowering.star_imports, reassigned=reassigned)


def _is_abstract(node: Syntax, body: ir.Body, decorators: ir.Body) -> bool:
    """Whether a method leaves all its work to other classes."""
    if body:
        only = body[0]
        return type(only) is ir.Throw and last_name(only.value) == "NotImplementedError"
    marks = [last_name(decorator) for decorator in decorators]
    return "abstractmethod" in marks or (
        "overload" not in marks and (node.text or b"").endswith(b"...")
    )


class Declarations(Statements):
    def __init__(self, source: bytes, base: int = 0) -> None:
        super().__init__(source, base)
        self.in_function = True
        self.owner: str | None = None
        self.yields = False
        self.star_imports: list[str] = []

    def _binding(self, node: Syntax, name: str, value: ir.Node) -> ir.Node:
        start, end = self.span(node)
        target = ir.Name(start, end, name)
        return ir.Assign(start, end, target, value, self.binds_here(target))

    def on_import_statement(self, node: Syntax) -> ir.Node:
        bindings = []
        for imported in parts(node):
            module, alias = self._imported(imported)
            module = module if alias else module.partition(".")[0]
            value = ir.Import(*self.span(imported), module)
            bindings.append(self._binding(imported, alias or module, value))
        return self.group(node, bindings)

    def on_import_from_statement(self, node: Syntax) -> ir.Node:
        source, *names = parts(node)
        module = self.text(source)
        bindings = []
        for imported in names:
            name, alias = self._imported(imported)
            if name == "*":
                self.star_imports.append(module)
            else:
                value = ir.Import(*self.span(imported), module, name)
                bindings.append(self._binding(imported, alias or name, value))
        return self.group(node, bindings)

    def _imported(self, node: Syntax) -> tuple[str, str | None]:
        if node.type == "aliased_import":
            return self.text(node.named_children[0]), self.text(node.named_children[-1])
        return self.text(node), None

    def on_decorated_definition(self, node: Syntax) -> ir.Node:
        definition = node.child_by_field_name("definition")
        if definition is None:
            return self.unknown(node)
        if definition.type == "class_definition":
            return self.on_class_definition(definition, node)
        return self.on_function_definition(definition, node)

    def _decorators(self, decorated: Syntax | None) -> list[ir.Node]:
        found = [child for child in parts(decorated) if child.type == "decorator"]
        return [self.sole_part(decorator) for decorator in found]

    def on_class_definition(self, node: Syntax, decorated: Syntax | None = None) -> ir.Node:
        name, outer = self.text(node.child_by_field_name("name")), self.owner
        given = parts(node.child_by_field_name("superclasses"))
        bases = self.each(base for base in given if base.type != "keyword_argument")
        self.owner = qualified = f"{outer}.{name}" if outer else name
        body = self.body(node)
        self.owner = outer
        value = ir.Class(*self.span(node), qualified, bases, body, self._decorators(decorated))
        return self._binding(node, name, value)

    def on_function_definition(self, node: Syntax, decorated: Syntax | None = None) -> ir.Node:
        name, owner = self.text(node.child_by_field_name("name")), self.owner
        if self.in_function:
            return self._binding(node, name, self._function(node, decorated, owner is not None))
        qualified = f"{owner}.{name}" if owner else name
        value = self.unit(
            qualified,
            decorated or node,
            lambda unit: unit._function(node, decorated, owner is not None),
            owner,
            public=not any(p[:1] == "_" and p[-2:] != "__" for p in qualified.split(".")),
        )
        return self._binding(node, name, value)

    def _function(self, node: Syntax, decorated: Syntax | None, is_method: bool) -> ir.Function:
        decorators = self._decorators(decorated)
        kind: ir.FunctionKind = "plain"
        for decorator in decorators:
            kind = _METHOD_KINDS.get(last_name(decorator), kind)
        parameters = self._parameters(node.child_by_field_name("parameters"))
        has_receiver = is_method and kind != "static" and parameters
        receiver = parameters.pop(0).name if has_receiver else None
        outside = self.outer_names, self.owner, self.yields
        self.outer_names, self.owner, self.yields = set(), None, False
        body, yields = self.body(node), self.yields
        self.outer_names, self.owner, self.yields = outside
        return ir.Function(
            *self.span(node),
            self.text(node.child_by_field_name("name")),
            parameters,
            body,
            receiver,
            kind,
            decorators,
            self.annotation(node.child_by_field_name("return_type"))[0],
            self.source.startswith(b"async", node.start_byte),
            yields,
            receiver is not None and _is_abstract(node, body, decorators),
        )

    def on_lambda(self, node: Syntax) -> ir.Node:
        parameters = self._parameters(node.child_by_field_name("parameters"))
        result = self.field(node, "body")
        body = [ir.Return(result.start, result.end, result)]
        return ir.Function(*self.span(node), "", parameters, body)

    def on_yield(self, node: Syntax) -> ir.Node:
        self.yields = True
        return super().on_yield(node)

    def _parameters(self, node: Syntax | None) -> list[ir.Parameter]:
        found = []
        following: ir.ParameterKind = "positional"
        for syntax in node.named_children if node else ():
            form = syntax.type
            if form == "identifier":
                found.append(ir.Parameter(*self.span(syntax), self.text(syntax), following))
                continue
            if form == "keyword_separator":
                following = "keyword"
            if not form.endswith(("_parameter", "_splat_pattern")):
                continue
            named = syntax if form.endswith("_pattern") else syntax.named_children[0]
            spelled, kind = self.text(named), following
            if spelled.startswith("*"):
                kind, following = "keywords" if spelled.startswith("**") else "rest", "keyword"
            declared, marks = self.annotation(syntax.child_by_field_name("type"))
            default = self.optional(syntax.child_by_field_name("value"))
            name = spelled.lstrip("* ")
            found.append(ir.Parameter(*self.span(named), name, kind, declared, default, marks))
        return found
