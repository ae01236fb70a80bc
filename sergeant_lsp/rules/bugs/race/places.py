"""Naming the state that an expression stands for, so that two uses of it can be matched."""

from typing import Literal

from msgspec import Struct

from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.analysis.values import MAPPING, Symbol, Value
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.ir.walk import last_name
from sergeant_lsp.rules.closures import variables_of

Root = Literal["global", "receiver", "parameter", "local"]
_MAPS = ("<map>", "dict", "defaultdict", "Counter", "OrderedDict")
# Each thread or request has its own of these.
_PRIVATE = ("local", "Local", "flask.g", "flask.session", "flask.request", "session_state")


class Place(Struct, frozen=True, array_like=True):
    root: Root
    name: str
    fields: tuple[str, ...] = ()

    @property
    def shown(self) -> str:
        return (self.fields[-1] if self.fields else self.name).partition("#")[0] or self.fields[-1]

    def holds(self, other: "Place") -> bool:
        is_same = self.root == other.root and self.name == other.name
        return is_same and other.fields[: len(self.fields)] == self.fields


class Access(Struct):
    place: Place
    declaration: ir.Node | None = None
    """Of the variable that it starts from, if that is the unit's own."""
    keys: tuple[ir.Node, ...] = ()
    """The indexes on the way to it, which the place leaves out."""

    def below(self, fields: tuple[str, ...] = (), keys: tuple[ir.Node, ...] = ()) -> "Access":
        place = Place(self.place.root, self.place.name, self.place.fields + fields)
        return Access(place, self.declaration, self.keys + keys)


class Places:
    def __init__(self, seen: Observed) -> None:
        self.seen = seen
        self.variables = variables_of(seen.tree)

    def access(self, node: ir.Node | None, is_whole: bool = True) -> Access | None:
        """Unless `is_whole`, a variable stands for the object that it was given."""
        match node:
            case ir.Name():
                return (None if is_whole else self._aliased(node)) or self._variable(node)
            case ir.Attribute():
                outer = self.access(node.target, False)
                return outer and outer.below((node.name,))
            case ir.Index():
                outer = self.access(node.target, False)
                return outer and outer.below(keys=(node.key,))
            case ir.Cast(value=inner) | ir.Call(callee=ir.Name(id="<load>"), arguments=[inner]):
                return self.access(inner, False)
        return None

    def receiver(self) -> Access | None:
        return Access(Place("receiver", "")) if self.seen.function.receiver else None

    def _variable(self, node: ir.Name) -> Access | None:
        seen, tree = self.seen, self.seen.tree
        declared = self.variables.declaration(node)
        if declared is None:
            return self._outside(node)
        if type(tree.parent(declared)) is ir.Class or node.id.startswith("<") or node.id == "_":
            return None
        root: Root = "local"
        if tree.function_of(declared) is seen.function:
            if type(declared) is ir.Parameter:
                root = "parameter"
            elif seen.unit == TOP_LEVEL:
                if self._is_private(node.id):
                    return None
                root = "global"
        return Access(Place(root, node.id), declared)

    def _outside(self, node: ir.Name) -> Access | None:
        seen = self.seen
        for outer in seen.tree.around(node):
            if type(outer) is ir.Function and outer.receiver == node.id:
                return self.receiver() if outer is seen.function else None
        if seen.language == "java" and not node.id[0].isupper():
            own = self.receiver()
            return own.below((node.id,)) if own else Access(Place("global", node.id))
        is_private = node.id in ("this", "_") or node.id[0] == "<" or self._is_private(node.id)
        return None if is_private else Access(Place("global", node.id))

    def _is_private(self, name: str) -> bool:
        if self.seen.language != "python":
            return False
        if name.startswith("current_") and f"global {name}".encode() not in self.seen.code:
            return True
        value = self.seen.program.names.binding(self.seen.path, name)
        if value is None:
            return name in ("g", "session", "request")
        return (value.name or "").endswith(_PRIVATE) or "local" in name.lower()

    def _aliased(self, node: ir.Name) -> Access | None:
        declared = self.variables.declaration(node)
        if type(declared) is ir.Parameter:
            function = self.seen.tree.function_of(declared)
            call = self.seen.tree.parent(function)
            if type(call) is ir.Call and call.callee is function and self.is_reference(declared):
                given = zip(function.parameters, call.arguments, strict=False)
                return next((self.access(a, False) for p, a in given if p is declared), None)
        # In Go, assigning a struct copies it.
        if type(declared) is not ir.Assign or self.seen.language == "go":
            return None
        if type(declared.target) is not ir.Name or declared.end > node.start:
            return None
        match declared.value:
            case ir.Index() | ir.Attribute() as value:
                return self.access(value)
            case ir.Call(callee=ir.Attribute(name="get", target=holder), arguments=[key]):
                outer = self.access(holder, False)
                return outer.below(keys=(key,)) if outer and self.is_map(outer) else None
        return None

    def is_reference(self, parameter: ir.Parameter) -> bool:
        """Whether a write through it reaches what the caller passed."""
        if self.seen.language != "go" or type(parameter.type) is ir.Index:
            return True
        end = parameter.type.end if parameter.type else parameter.end
        return b"*" in self.seen.code[parameter.start : end]

    def is_map(self, access: Access) -> bool:
        if any(type(key) is ir.Const and type(key.value) is str for key in access.keys):
            return True
        place, declared = access.place, access.declaration
        if isinstance(declared, ir.Assign | ir.Parameter) and not place.fields:
            value = getattr(declared, "value", None)
            value = value.type if type(value) is ir.Cast else value
            is_literal = type(value) is ir.Entries and last_name(value.type) in ("", "<map>")
            return is_literal or any(last_name(it) in _MAPS for it in (declared.type, value))
        found = self._value(access)
        if found is None:
            return False
        return bool(found.flags & MAPPING) or (found.name or "").rpartition(".")[2] in _MAPS

    def _value(self, access: Access) -> Value | None:
        seen, place, declared = self.seen, access.place, access.declaration
        names = seen.program.names
        start = place.name if place.root == "global" else seen.unit.rpartition(".")[0]
        if isinstance(declared, ir.Assign | ir.Parameter) and place.root != "global":
            start = last_name(
                declared.type or getattr(getattr(declared, "value", None), "type", None)
            )
        value = names.binding(seen.path, start) if start else None
        for field in place.fields:
            if value is None or value.symbol is None or value.symbol.kind == "module":
                return None
            owner = Symbol("class", value.symbol.path, value.symbol.name)
            made = names.fields(owner)
            value = names.field(owner, field) or ((made and made.fields) or {}).get(field)
        return value
