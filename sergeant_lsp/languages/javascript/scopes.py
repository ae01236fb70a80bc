"""Block scoping. The IR has one scope a function, so a name that shadows another is renamed."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from msgspec import Struct
from tree_sitter import Node as Syntax

from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.languages.lowering import Lowering, parts

FUNCTION_DECLARATIONS = frozenset({"function_declaration", "generator_function_declaration"})
CLASS_DECLARATIONS = frozenset({"class_declaration", "abstract_class_declaration"})
_NAMED = FUNCTION_DECLARATIONS | CLASS_DECLARATIONS | {"enum_declaration"}
_VARIABLES = frozenset({"lexical_declaration", "using_declaration"})
_BOUND_SIDE = {
    "pair_pattern": "value",
    "assignment_pattern": "left",
    "object_assignment_pattern": "left",
    "variable_declarator": "name",
    "required_parameter": "pattern",
    "optional_parameter": "pattern",
}


class _Binding(Struct):
    id: str
    uses: list[ir.Name]


class Scopes(Lowering):
    def __init__(self, source: bytes, base: int = 0) -> None:
        super().__init__(source, base)
        self.visible: dict[str, _Binding] = {}
        self.is_local = True
        """Whether a function here may see variables that the top level does not have."""
        self._ended: dict[str, list[_Binding]] = {}
        self._renamed = 0

    def name(self, start: int, end: int, spelled: str) -> ir.Name:
        binding = self.visible.get(spelled)
        if binding is not None:
            node = ir.Name(start, end, binding.id)
            binding.uses.append(node)
            return node
        # Only now is it known that an earlier block hid a name from outside the unit.
        for ended in self._ended.pop(spelled, ()):
            self._rename(ended)
        return ir.Name(start, end, spelled)

    def _rename(self, binding: _Binding) -> None:
        self._renamed += 1
        binding.id = f"{binding.id}#{self._renamed + 1}"
        for use in binding.uses:
            use.id = binding.id

    def declare(self, names: Iterable[str]) -> None:
        """Makes names last for the rest of the function."""
        for name in names:
            self.visible.setdefault(name, _Binding(name, []))

    @contextmanager
    def function_scope(self, names: list[str]) -> Iterator[None]:
        outside = self.visible, self._ended, self.is_local
        self.visible = self.visible | {name: _Binding(name, []) for name in names}
        self._ended, self.is_local = {}, True
        yield
        self.visible, self._ended, self.is_local = outside

    @contextmanager
    def block_scope(self, names: list[str]) -> Iterator[None]:
        hidden = {name: self.visible.get(name) for name in names}
        was_local, self.is_local = self.is_local, True
        for name, outer in hidden.items():
            self.visible[name] = _Binding(name, [])
            if outer is not None:
                self._rename(self.visible[name])
        yield
        self.is_local = was_local
        for name, outer in hidden.items():
            if outer is None:
                self._ended.setdefault(name, []).append(self.visible.pop(name))
            else:
                self.visible[name] = outer

    def lexical_names(self, statements: Iterable[Syntax]) -> list[str]:
        """What the statements declare for their own block."""
        names: list[str] = []
        for statement in statements:
            kind = statement.type
            if kind in _VARIABLES:
                names += self.bound_names(statement)
            elif kind in _NAMED:
                names.append(self.text(statement.child_by_field_name("name")))
            elif kind == "export_statement":
                names += self.lexical_names(statement.named_children)
        return names

    def bound_names(self, pattern: Syntax | None) -> list[str]:
        """The variables of a declaration, a pattern or a list of parameters."""
        if pattern is None:
            return []
        kind = pattern.type
        if kind in ("identifier", "shorthand_property_identifier_pattern"):
            return [self.text(pattern)]
        if side := _BOUND_SIDE.get(kind):
            return self.bound_names(pattern.child_by_field_name(side))
        if kind.endswith(("_pattern", "_declaration", "_parameters")):
            return [name for inner in parts(pattern) for name in self.bound_names(inner)]
        return []
