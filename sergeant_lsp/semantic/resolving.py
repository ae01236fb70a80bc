"""What a call's spelling means, from imports and declared types, without running its function."""

from collections.abc import Iterable

from sergeant_lsp.analysis.names import Names, language_of
from sergeant_lsp.analysis.values import Symbol, Value
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import SUPER

MAX_ALIAS_DEPTH = 6


class Scope:
    """One function's names. An instance is known by its class."""

    def __init__(
        self,
        names: Names,
        path: str,
        function: ir.Function,
        owner: str | None,
        nodes: Iterable[ir.Node],
    ) -> None:
        self._names, self._path, self._receiver = names, path, function.receiver
        self._owner = Symbol("class", path, owner) if owner else None
        self._locals: dict[str, ir.Node | None] = {}
        for node in nodes if function.end else ():  # The top level's names are the file's.
            if type(node) is ir.Parameter:
                self._locals.setdefault(node.name, node.type)
            elif type(node) is ir.Assign and type(node.target) is ir.Name:
                self._locals.setdefault(node.target.id, node.type or node.value)

    def meaning(self, node: ir.Node | None, depth: int = 0) -> Symbol | None:
        if depth > MAX_ALIAS_DEPTH:
            return None
        match node:
            case ir.Name(id=name):
                return self._named(name, depth)
            case ir.Import():
                return _symbol(self._names.imported(self._path, node.module, node.name))
            case ir.Attribute(target=ir.Name(id=name)) if name == SUPER and self._owner:
                bases = self._names.bases(self._owner)
                return _symbol(self._names.inherited(bases, node.name, self._path))
            case ir.Attribute():
                owner = self.meaning(node.target, depth + 1)
                return self._member(owner, node.name) if owner else None
            case ir.Call(callee=inner) | ir.Entries(type=inner) | ir.Cast(type=inner):
                made = self.meaning(inner, depth + 1)
                return made if made and made.kind == "class" else None
        return None

    def _named(self, name: str, depth: int) -> Symbol | None:
        if name == self._receiver and self._owner:
            return self._owner
        if name in self._locals:
            return self.meaning(self._locals[name], depth + 1)
        sees_members = self._owner and language_of(self._path).dialect.implicit_receiver
        member = self._member(self._owner, name) if self._owner and sees_members else None
        return member or _symbol(self._names.binding(self._path, name))

    def _member(self, owner: Symbol, name: str) -> Symbol | None:
        if owner.kind == "module":
            return _symbol(self._names.export(owner, name))
        if owner.kind != "class":
            return None
        if member := _symbol(self._names.member(owner, name)):
            return member
        stored = self._names.fields(owner)
        return _symbol((stored.fields or {}).get(name)) if stored else None


def _symbol(value: Value | None) -> Symbol | None:
    symbol = value and (value.options[0] if value.options else value).symbol
    if symbol and symbol.kind == "instance":
        return Symbol("class", symbol.path, symbol.name)
    return symbol or None
