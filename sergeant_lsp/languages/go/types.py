"""Lowering Go's types, their zero values and their literals."""

from tree_sitter import Node as Syntax

from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.languages.go.scopes import Scopes
from sergeant_lsp.languages.lowering import Lowering, parts

SLICE, MAP, CHANNEL = "<slice>", "<map>", "<channel>"
_COLLECTIONS = {
    "slice_type": (SLICE, "element"),
    "array_type": (SLICE, "element"),
    "implicit_length_array_type": (SLICE, "element"),
    "map_type": (MAP, "value"),
    "channel_type": (CHANNEL, "value"),
}
_SIZES = ("", "8", "16", "32", "64")
NUMBERS = frozenset(
    {f"{kind}{size}" for kind in ("int", "uint") for size in _SIZES}
    | {"uintptr", "float32", "float64"}
)
_ZEROS: dict[str, ir.Scalar | None] = {
    **dict.fromkeys((*NUMBERS, "byte", "rune"), 0),
    "string": "", "bool": False, "error": None, "any": None,
}  # fmt: skip
NAMED_TYPES = ("type_identifier", "qualified_type", "generic_type")
_WRAPPING = ("pointer_type", "parenthesized_type", "type_elem")


def bare(node: Syntax | None) -> Syntax | None:
    """A type without its pointers, brackets and type arguments."""
    while node is not None and (node.type in _WRAPPING or node.type == "generic_type"):
        node = next(iter(parts(node)), None)
    return node


class Types(Lowering):
    def __init__(self, source: bytes, base: int = 0) -> None:
        super().__init__(source, base)
        self.scopes = Scopes()
        self.local_structs: dict[str, Syntax] = {}
        """Those that a function declares, which are read as if they had no name."""

    def on_identifier(self, node: Syntax) -> ir.Node:
        start, end, base = node.start_byte, node.end_byte, self.base
        name = self.source[start:end].decode(errors="replace")
        return ir.Name(start - base, end - base, self.scopes.read(name))

    on_package_identifier = on_identifier

    def on_type_identifier(self, node: Syntax) -> ir.Node:
        return self.opaque(node) if self.text(node) == "any" else self.on_identifier(node)

    def on_qualified_type(self, node: Syntax) -> ir.Node:
        name = self.text(node.child_by_field_name("name"))
        return ir.Attribute(*self.span(node), self.field(node, "package"), name)

    def on_pointer_type(self, node: Syntax) -> ir.Node:
        return self.lower(bare(node))

    on_parenthesized_type = on_type_elem = on_generic_type = on_pointer_type

    def on_slice_type(self, node: Syntax) -> ir.Node:
        name, held = _COLLECTIONS[node.type]
        return self.collection(node, name, self.field(node, held))

    on_array_type = on_implicit_length_array_type = on_map_type = on_channel_type = on_slice_type

    def collection(self, node: Syntax, name: str, item: ir.Node) -> ir.Node:
        return ir.Index(*self.span(node), ir.Name(*self.span(node), name), item)

    def on_function_type(self, node: Syntax) -> ir.Node:
        return self.opaque(node)

    on_struct_type = on_interface_type = on_negated_type = on_function_type

    def zero(self, place: Syntax, kind: Syntax | None) -> ir.Node:
        """What a variable of a type holds before anything is assigned to it."""
        span, form = self.span(place), kind.type if kind else ""
        if form == "type_identifier" and self.text(kind) in _ZEROS:
            return ir.Const(*span, _ZEROS[self.text(kind)])
        if form in ("pointer_type", "function_type", "interface_type"):
            return ir.Const(*span, None)
        return self.empty(place, kind, form == "slice_type")

    def empty(self, place: Syntax, kind: Syntax | None, has_no_items: bool) -> ir.Node:
        kind = self.local_structs.get(self.text(kind), kind)
        span, form = self.span(place), kind.type if kind else ""
        if form == "map_type":
            return ir.Entries(*span, [])
        if kind is not None and form == "struct_type":
            return ir.Entries(*span, [self._typed_field(*f) for f in self.struct_fields(kind)])
        if form in _COLLECTIONS:
            items = ir.Items(*span, [] if has_no_items else [ir.Spread(*span, self.opaque(place))])
            return ir.Cast(*span, items, self.lower(kind))
        return ir.Entries(*span, [], self.optional(kind))

    def _typed_field(self, name: Syntax, kind: Syntax) -> tuple[ir.Node, ir.Node]:
        """A struct with no class shows its fields' types by their values."""
        span = self.span(name)
        declared = self.lower(kind)
        # With no name for its type, it could not be told from a number.
        declared = ir.Name(*span, "any") if type(declared) is ir.Unknown else declared
        value = ir.Cast(*span, self.opaque(name), declared)
        return ir.Const(*span, self.text(name)), value

    def on_composite_literal(self, node: Syntax) -> ir.Node:
        kind = node.child_by_field_name("type")
        return self._literal(node, kind, node.child_by_field_name("body"))

    def _literal(self, node: Syntax, kind: Syntax | None, body: Syntax | None) -> ir.Node:
        span, elements, kind = self.span(node), parts(body), bare(kind)
        kind = self.local_structs.get(self.text(kind), kind) if self.local_structs else kind
        name, held = _COLLECTIONS.get(kind.type if kind else "", ("", ""))
        inner = kind.child_by_field_name(held) if kind and held else None
        if name == MAP or any(element.type == "keyed_element" for element in elements):
            entries = [self._entry(element, inner, bool(name)) for element in elements]
            return ir.Entries(*span, entries, None if name else self.optional(kind))
        items = [self._element(element, inner) for element in elements]
        if name or kind is None:
            return ir.Items(*span, items)
        if not items:
            return self.empty(node, kind, True)
        if kind.type == "struct_type":
            names = [field for field, _ in self.struct_fields(kind)]
            keys = [ir.Const(*span, self.text(field)) for field in names]
            return ir.Entries(*span, list(zip(keys, items, strict=False)))
        return ir.Call(*span, self.lower(kind), items, (), True)

    def _entry(self, node: Syntax, kind: Syntax | None, computed: bool) -> tuple[ir.Node, ir.Node]:
        sides = parts(node)
        if node.type != "keyed_element" or len(sides) != 2:
            return self.opaque(node), self._element(node, kind)
        key, value = sides
        if not computed and [inner.type for inner in parts(key)] == ["identifier"]:
            return ir.Const(*self.span(key), self.text(key)), self._element(value, kind)
        return self._element(key, None), self._element(value, kind)

    def _element(self, node: Syntax, kind: Syntax | None) -> ir.Node:
        """An inner literal may leave its type to the outer one."""
        if node.type == "literal_element" and (inner := parts(node)):
            node = inner[0]
        return self._literal(node, kind, node) if node.type == "literal_value" else self.lower(node)

    def struct_fields(self, struct: Syntax) -> list[tuple[Syntax, Syntax]]:
        """Each field's name and type. An embedded type's own name is its field's."""
        found = []
        for declaration in (field for inner in parts(struct) for field in parts(inner)):
            kind = declaration.child_by_field_name("type")
            if kind is not None:
                embedded = bare(kind) or kind
                names = declaration.children_by_field_name("name")
                names = names or [embedded.child_by_field_name("name") or embedded]
                found += [(name, kind) for name in names]
        return found
