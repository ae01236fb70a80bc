"""What a change did to the names and signatures that other code relies on."""

from collections.abc import Iterator

from msgspec import Struct

from sergeant_lsp.analysis.program import Program
from sergeant_lsp.analysis.values import Symbol
from sergeant_lsp.core.change import ChangedFile
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import EXPORT
from sergeant_lsp.ir.walk import last_name
from sergeant_lsp.languages.registry import language_for
from sergeant_lsp.rules.bugs.broken_caller.signatures import Definition, accepts_all, definitions
from sergeant_lsp.rules.comparing import Comparison

_NAMELESS = ("__init__", "index")


class Differences(Struct):
    signatures: dict[tuple[str, str], list[Definition]] = {}
    """For each function that differs, by its file and name now, its definitions as they were."""
    called: set[str] = set()
    """The words by which those are called."""
    gone: set[str] = set()
    """The words of the names and modules that went."""
    modules: set[str] = set()
    """Those that are found in the string of an import."""
    homes: dict[str, set[str]] = {}
    """For each of those words, the classes and modules that it is or was declared in."""

    def note_home(self, path: str, name: str) -> None:
        *owners, word = name.split(".")
        self.homes.setdefault(word, set()).update({module_word(path), *owners} - {EXPORT})


def plain(unit: str) -> str:
    return unit.partition("#")[0]


def module_word(path: str) -> str:
    *folders, name = path.split("/")
    stem = name.partition(".")[0]
    return folders[-1] if stem in _NAMELESS and folders else stem


def differences(change: Comparison) -> Differences:
    found = Differences()
    before, after = change.before.program, change.after.program
    removed: dict[str, list[Definition]] = {}
    added: list[tuple[str, str]] = []
    for file in change.sources:
        new = after.outline(file.new_path) if file.new_path else None
        if file.new_path and (new is None or new.module.unparsed):
            continue
        if file.old_path:
            _gone(change, file, found)
        for name in dict.fromkeys(plain(e.old or e.new or "") for e in change.edited_units(file)):
            was, now = (
                definitions(before, file.old_path, name),
                definitions(after, file.new_path, name),
            )
            if was and now:
                _compare(file.path, name, was, now, found)
            elif was:
                removed[name] = was
            else:
                added.append((file.path, name))
    for path, name in added:
        if was := removed.get(name) or _inherited(before, path, name):
            _compare(path, name, was, definitions(after, path, name), found)
    for path in {path for path, _ in found.signatures}:
        found.called |= set(_aliases(after, path, found.called))
    return found


def _aliases(program: Program, path: str, names: set[str]) -> Iterator[str]:
    """The other names under which a file offers these."""
    outline = program.outline(path)
    for name, assignments in outline.assignments.items() if outline else ():
        value = assignments[-1].value
        entries = value.entries if type(value) is ir.Entries else ()
        keyed = [(str(key.value), held) for key, held in entries if type(key) is ir.Const]
        for alias, held in [(name.rpartition(".")[2], value), *keyed]:
            if type(held) is ir.Name and held.id in names and alias != EXPORT:
                yield alias


def _inherited(before: Program, path: str, name: str) -> list[Definition]:
    """The constructor that a class had before it was given one of its own."""
    owner, _, member = name.rpartition(".")
    outline, language = before.outline(path), language_for(path)
    if not (outline and language and owner in outline.classes):
        return []
    if member != language.dialect.constructor:
        return []
    if not outline.classes[owner].bases:
        return [Definition(path, ir.Function(0, 0, member, (), ()))]
    found = before.names.member(Symbol("class", path, owner), member)
    return (
        definitions(before, found.symbol.path, found.symbol.name) if found and found.symbol else []
    )


def _compare(
    path: str, name: str, was: list[Definition], now: list[Definition], found: Differences
) -> None:
    if all(any(accepts_all(new.function, old.function) for new in now) for old in was):
        return
    found.signatures[path, name] = was
    found.note_home(path, name)
    language = language_for(path)
    *owners, word = name.split(".")
    is_constructor = language is not None and word == language.dialect.constructor
    found.called.add(owners[-1] if is_constructor and owners else word)
    if language is not None and language.dialect.explicit_exports:
        # A default export is imported under any name.
        found.modules.add(module_word(path))


def _gone(change: Comparison, file: ChangedFile, found: Differences) -> None:
    assert file.old_path
    before = change.before.program
    old = before.outline(file.old_path)
    is_moved = file.new_path != file.old_path
    new = None if is_moved else change.after.program.outline(file.path)
    if is_moved:
        found.modules.add(module_word(file.old_path))
    if old is None:
        return
    language = language_for(file.path)
    # Where every use needs an import, the import of a module that went is the one place to mend.
    if is_moved and language and (language.dialect.explicit_exports or language.dialect.submodules):
        found.gone.add(module_word(file.old_path))
        return
    for name, assignments in old.assignments.items():
        value = assignments[-1].value
        kept = new.assignments[name][-1].value if new and name in new.assignments else None
        if name == EXPORT:
            found.gone |= _keys(value) - _keys(kept)
        elif language and language.dialect.explicit_exports and type(kept) is ir.Entries:
            for key in _keys(value) - _keys(kept) - _data_keys(value):
                found.gone.add(key)
                found.note_home(file.old_path, f"{name}.{key}")
        if new is not None and name in new.assignments:
            continue
        if not _is_worth_seeking(change, file, name, value):
            continue
        if name == EXPORT:
            found.modules.add(module_word(file.old_path))
        elif type(value) is not ir.Import or before.names.imported(
            file.old_path, value.module, None
        ):
            found.gone.add(name.rpartition(".")[2])
            found.note_home(file.old_path, name)


def _is_worth_seeking(
    change: Comparison, file: ChangedFile, name: str, value: ir.Node | None
) -> bool:
    """Members have common names, which would have much of the project read for nothing."""
    owner, _, member = name.rpartition(".")
    language = language_for(file.path)
    if not owner or owner == EXPORT or language is None or language.dialect.detached_methods:
        return True
    is_data = not isinstance(value, ir.UnitRef | ir.Class) and not member.isupper()
    if (is_data and not language.dialect.static_types) or member == language.dialect.constructor:
        return False
    new = change.after.program.outline(file.path) if file.new_path else None
    holder = Symbol("class", file.path, owner)
    return bool(new and owner in new.classes) and not change.after.program.names.member(
        holder, member
    )


def _data_keys(written: ir.Node | None) -> set[str]:
    """An option that is left out may only be back at its default. A constant is in capitals."""
    entries = written.entries if type(written) is ir.Entries else ()
    data = (key for key, held in entries if not isinstance(held, ir.UnitRef | ir.Function))
    return {
        str(key.value) for key in data if type(key) is ir.Const and str(key.value)[:1].islower()
    }


def _keys(exported: ir.Node | None) -> set[str]:
    entries = exported.entries if type(exported) is ir.Entries else ()
    return {str(k.value) if type(k) is ir.Const else last_name(v) for k, v in entries} - {""}
