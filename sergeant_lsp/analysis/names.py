"""Resolving top-level names, imports and class members across files."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING

from msgspec import Struct

from sergeant_lsp.analysis.interpreter import units
from sergeant_lsp.analysis.memo import Answer
from sergeant_lsp.analysis.values import Symbol, Value, join_all
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import EXPORT
from sergeant_lsp.ir.walk import last_name
from sergeant_lsp.languages.registry import language_for, language_name, language_named

if TYPE_CHECKING:
    from sergeant_lsp.analysis.program import Program
    from sergeant_lsp.languages.language import Language

_FIELD = "="
_QUESTIONS = (
    "resolve", "imports", "declared", "binding", "export", "package", "title", "contents", "bases",
    "decorators", "member", "fields", "methods", "layout", "shapes", "reassigned",
)  # fmt: skip


class Index(Struct, array_like=True, tag=3):
    entries: dict[str, tuple[str, ...]]


def language_of(path: str) -> Language:
    language = language_for(path)
    assert language, path
    return language


class Names:
    """Every method that answers with a Value answers None for a name that is not there."""

    def __init__(self, program: Program) -> None:
        self._program = program

    def answers(self) -> dict[str, Answer]:
        """Each is worked out by the private method of its name."""

        def answer(method: Callable[[str, str], object]) -> Answer:
            return lambda path, name: (method(path, name), None)

        return {kind: answer(getattr(self, f"_{kind}")) for kind in _QUESTIONS}

    def _value(self, kind: str, path: str, name: str) -> Value | None:
        value: Value | None = self._program.ask((kind, path, name))
        return value

    def binding(self, path: str, name: str) -> Value | None:
        """What a name means at a file's top level."""
        return self._value("binding", path, name)

    def imported(self, importer: str, module: str, name: str | None) -> Value | None:
        """A module or one of its exports. None leaves the name to the libraries."""
        target: str | None = self._program.ask(("resolve", importer, module))
        if target is None:
            return None
        symbol = Symbol("module", target, language_of(importer).name)
        if name is None and self._only_default(symbol):
            name = "default"
        if name is None:
            return Value(symbol=symbol)
        return self.export(symbol, name) or Value(symbol=symbol if name == "default" else None)

    def import_value(self, importer: str, node: ir.Import) -> Value:
        """As `imported`, or else the library's name for it."""
        found = self.imported(importer, node.module, node.name)
        if found is not None:
            return found
        name = language_of(importer).library_name(node.module)
        if node.name is not None and node.name != "default":
            name = self._program.files.library(importer).member(name, node.name).name
        return Value(name=name)

    def export(self, module: Symbol, name: str) -> Value | None:
        if module.path.endswith("/"):
            return self._value("package", module.path, f"{module.name} {name}")
        return self._value("export", module.path, name)

    def member(self, owner: Symbol, name: str) -> Value | None:
        """A class's own or inherited method or attribute."""
        return self._value("member", owner.path, f"{owner.name} {name}")

    def field(self, owner: Symbol, name: str) -> Value | None:
        """As `member`, where a field and a method may share a name."""
        return self.member(owner, name + _FIELD)

    def decorators(self, owner: Symbol) -> tuple[Value, ...]:
        found = self._value("decorators", owner.path, owner.name)
        return found.options if found else ()

    def bases(self, owner: Symbol) -> tuple[Value, ...]:
        found = self._value("bases", owner.path, owner.name)
        return found.options if found else ()

    def fields(self, owner: Symbol) -> Value | None:
        """An object with what the class's constructor stores."""
        return self._value("fields", owner.path, owner.name)

    def field_names(self, owner: Symbol) -> tuple[str, ...]:
        """The fields that a class declares with a type, in order."""
        found: Index = self._program.ask(("layout", owner.path, owner.name))
        return tuple(found.entries)

    def contents(self, path: str) -> Collection[str]:
        """The names that a file declares."""
        found: Index = self._program.ask(("contents", path, ""))
        return found.entries

    def reassigned(self, path: str) -> Collection[str]:
        """The top-level names that a file's functions assign."""
        found: Index = self._program.ask(("reassigned", path, ""))
        return found.entries

    def declared(self, path: str, name: str) -> Value | None:
        """What a file itself declares under a name."""
        return self._value("declared", path, name)

    def method_names(self, owner: Symbol) -> Collection[str]:
        """Those that a class declares in its own body."""
        found: Index = self._program.ask(("methods", owner.path, owner.name))
        return found.entries

    def imports(self, path: str, module: str) -> bool:
        return bool(self._program.ask(("imports", path, module)))

    def _only_default(self, module: Symbol) -> bool:
        if module.path.endswith("/") or not language_of(module.path).dialect.explicit_exports:
            return False
        return bool(self._program.ask(("imports", module.path, EXPORT)))

    def _resolve(self, importer: str, module: str) -> str | None:
        target = language_of(importer).resolve(importer, module, self._program)
        return target if target and (target.endswith("/") or language_name(target)) else None

    def _imports(self, path: str, module: str) -> str | None:
        """Whether the file imports a module or, asked of EXPORT, has that export alone."""
        outline = self._program.outline(path)
        if outline is None:
            return None
        if module == EXPORT:
            exports = [name for name in outline.assignments if name.startswith(EXPORT)]
            return module if exports == [EXPORT] and not outline.module.reexports else None
        spell = language_of(path).library_name
        found = any(f"{spell(name)}.".startswith(f"{module}.") for name in outline.imported)
        return module if found else None

    def _declared(self, path: str, name: str) -> Value | None:
        """What the file itself declares under a name."""
        as_field, name = name.endswith(_FIELD), name.removesuffix(_FIELD)
        shape = self._program.ask(("shapes", path, "")).entries.get(name)
        if shape is None:
            return None
        if shape and not as_field:
            return Value(symbol=Symbol(shape[0], path, shape[1]))
        outline = self._program.outline(path)
        assignments = outline and outline.assignments.get(name)
        if not outline or not assignments:
            return None
        values = [a.value for a in assignments if type(a.target) is ir.Name]
        if language_of(path).dialect.overloads:
            methods = [value for value in values if type(value) is ir.UnitRef]
            others = [value for value in values if type(value) is not ir.UnitRef]
            values = others if as_field or not methods else list(methods)
        if not values:
            is_unpacked = any(type(a.target) is ir.Items for a in assignments)
            return (
                units.evaluate_variable(self._program, path, name, outline) if is_unpacked else None
            )
        if all(type(value) is ir.UnitRef for value in values):
            found = [Value(symbol=Symbol("function", path, v.name)) for v in values]  # type: ignore[union-attr]
            if len(found) > 1 and language_of(path).dialect.overloads:
                return Value(options=tuple(found))
            return found[0] if self._is_property(path, found) else found[-1]
        if type(values[-1]) is ir.Class:
            return Value(symbol=Symbol("class", path, values[-1].name))
        if len(assignments) == 1 and type(values[0]) is ir.Import:
            return self.import_value(path, values[0])
        return units.evaluate_variable(self._program, path, name, outline)

    def _shapes(self, path: str, _: str) -> Index:
        """Every name, with its symbol if it has just one. Most lookups then need no parse."""
        outline, shapes = self._program.outline(path), dict[str, tuple[str, ...]]()
        for name, made in outline.assignments.items() if outline else ():
            value = made[0].value if len(made) == 1 and type(made[0].target) is ir.Name else None
            if type(value) is ir.UnitRef:
                shapes[name] = "function", value.name
            else:
                shapes[name] = ("class", value.name) if type(value) is ir.Class else ()
        return Index(shapes)

    def _is_property(self, path: str, definitions: list[Value]) -> bool:
        """A getter comes before its setter, where otherwise the last definition wins."""
        first = definitions[0].symbol
        found = len(definitions) > 1 and first and self._program.function(path, first.name)
        return bool(found and found[0].kind == "getter")

    def _binding(self, path: str, name: str) -> Value | None:
        if own := self._declared(path, name):
            return own
        outline = self._program.outline(path)
        if outline is None:
            return None
        language, library = language_of(path), self._program.files.library(path)
        for module in outline.module.open_imports:
            target: str | None = self._program.ask(("resolve", path, module))
            if target is not None:
                if found := self.export(Symbol("module", target, language.name), name):
                    return found
            elif (api := library.member(language.library_name(module), name)).known:
                return Value(name=api.name)
        for module in outline.module.unnamed_imports:
            folder = self._program.ask(("resolve", path, module))
            if folder and self._program.ask(("title", folder, language.name)) == name:
                return Value(symbol=Symbol("module", folder, language.name))
        return None

    def _title(self, folder: str, language: str) -> str | None:
        files = language_named(language).package_files(folder, "", self._program)
        outline = self._program.outline(files[0]) if files else None
        return outline.module.package if outline else None

    def _export(self, path: str, name: str) -> Value | None:
        dialect, stem = language_of(path).dialect, path.rpartition("/")[2].partition(".")[0]
        if dialect.implicit_receiver:
            return self.member(Symbol("class", path, stem), name)
        if not (dialect.explicit_exports or (dialect.submodules and stem == "__init__")):
            return self.binding(path, name)
        outline = self._program.outline(path)
        if outline is None:
            return None
        if not dialect.explicit_exports:
            imported = [a.value for a in outline.assignments.get(name, ())]
            # A package that imports its own submodule would otherwise ask itself for it.
            names_itself = any(type(v) is ir.Import and v.name == name for v in imported)
            submodule = self.imported(path, f".{name}", None)
            if submodule and names_itself and self._imports_own(path, imported):
                return submodule
            return self.binding(path, name) or submodule
        found = self._declared(path, EXPORT if name == "default" else f"{EXPORT}.{name}")
        if found or name == "default":
            return found
        for module in outline.module.reexports:
            target = self._program.ask(("resolve", path, module))
            if target and (found := self._value("export", target, name)):
                return found
        if EXPORT in outline.assignments:
            return units.evaluate_variable(self._program, path, EXPORT, outline, name)
        return None

    def _imports_own(self, path: str, imports: list[ir.Node | None]) -> bool:
        modules = [node.module for node in imports if type(node) is ir.Import]
        return any(self._program.ask(("resolve", path, module)) == path for module in modules)

    def _package(self, folder: str, question: str) -> Value | None:
        language_id, name = question.split(" ", 1)
        language = language_named(language_id)
        if language.dialect.submodules:
            return self.imported(f"{folder.removeprefix('./')}__init__.py", f".{name}", None)
        for path in language.package_files(folder, name, self._program):
            if name in self.contents(path):
                return self._value("declared", path, name)
        return None

    def _contents(self, path: str, _: str) -> Index:
        outline = self._program.outline(path)
        assignments = outline.assignments.items() if outline else ()
        return Index(
            {name: () for name, made in assignments if type(made[0].value) is not ir.Import}
        )

    def _reassigned(self, path: str, _: str) -> Index:
        outline = self._program.outline(path)
        return Index(dict.fromkeys(sorted(outline.module.reassigned) if outline else (), ()))

    def _bases(self, path: str, name: str) -> Value | None:
        outline = self._program.outline(path)
        declared = outline and outline.classes.get(name)
        if not declared or not declared.bases:
            return None
        return Value(options=units.evaluate_types(self._program, path, name, declared.bases))

    def _decorators(self, path: str, name: str) -> Value | None:
        outline = self._program.outline(path)
        declared = outline and outline.classes.get(name)
        marks = (
            [d.callee if type(d) is ir.Call else d for d in declared.decorators] if declared else []
        )
        return Value(options=units.evaluate_types(self._program, path, name, marks))

    def _member(self, path: str, question: str) -> Value | None:
        owner, name = question.split(" ", 1)
        if language_of(path).dialect.detached_methods:
            own = self.binding(path, f"{owner}.{name}")
        else:
            own = self._declared(path, f"{owner}.{name}")
        return own or self.inherited(self.bases(Symbol("class", path, owner)), name, path)

    def inherited(self, bases: tuple[Value, ...], name: str, path: str) -> Value | None:
        library = self._program.files.library(path)
        for base in bases:
            if base.symbol and (found := self.member(base.symbol, name)):
                return found
            if base.name and (api := library.member(base.name, name.removesuffix(_FIELD))).known:
                return Value(name=api.name)
        return None

    def _fields(self, path: str, name: str) -> Value | None:
        owner = Symbol("class", path, name)
        stored = {}
        for base in reversed(self.bases(owner)):
            inherited = base.symbol and self.fields(base.symbol)
            stored.update(inherited.fields or {} if inherited else {})
        made = self._declared(path, f"{name}.{language_of(path).dialect.constructor}")
        for constructor in (made.options or [made]) if made else ():
            if constructor.symbol and constructor.symbol.kind == "function":
                own = units.constructed_fields(self._program, constructor.symbol)
                stored |= {k: join_all([v, stored.get(k, v)]) for k, v in own.items()}
        return Value(fields=stored) if stored else None

    def _methods(self, path: str, name: str) -> Index:
        outline = self._program.outline(path)
        units = outline.module.units.values() if outline else ()
        return Index({unit.name.rpartition(".")[2]: () for unit in units if unit.owner == name})

    def _layout(self, path: str, name: str) -> Index:
        outline = self._program.outline(path)
        declared = outline and outline.classes.get(name)
        members = [node for node in declared.body if type(node) is ir.Assign] if declared else []
        return Index({last_name(member.target): () for member in members if member.type})
