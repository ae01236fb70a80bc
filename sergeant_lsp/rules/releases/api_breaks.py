"""What a change did to a project's public names and signatures."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sergeant_lsp.analysis.outline import Outline
from sergeant_lsp.analysis.program import Program
from sergeant_lsp.analysis.values import Symbol, Value
from sergeant_lsp.core.change import ChangedFile
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.dialect import Dialect
from sergeant_lsp.ir.module import EXPORT, Unit
from sergeant_lsp.languages.registry import language_for, language_name
from sergeant_lsp.rules.bugs.broken_caller.differences import plain
from sergeant_lsp.rules.bugs.broken_caller.signatures import (
    Arguments,
    Definition,
    definitions,
    misfit,
)
from sergeant_lsp.rules.releases.surface import exports, offered
from sergeant_lsp.rules.shapes import spelling_of


class Break(NamedTuple):
    path: str
    offset: int
    """In the file as it is now."""
    name: str
    problem: str


def api_breaks(files: Sequence[ChangedFile], before: Program, after: Program) -> Iterator[Break]:
    for file in files:
        old, language = file.old_path, language_for(file.path)
        if old is None or language is None or file.skipped or not language_name(old):
            continue
        names = offered(before, old)
        homes = _homes(old, files, after, language.dialect) if names else []
        if names and not homes:
            yield Break(file.path, 0, old, "was public, and is gone")
        gone: set[str] = set()
        for name in names if homes else ():
            if name.partition(".")[0] in gone:
                continue
            was, now = _meaning(before, [old], name), _meaning(after, homes, name)
            if now is None and was is not None:
                gone.add(name)
                offset = _where_it_was(file, before, after, name)
                yield Break(file.path, offset, name, "was public, and is gone")
            elif was and now and was.symbol and now.symbol:
                yield from _changed(before, was.symbol, after, now.symbol, name, language.dialect)


def _homes(old: str, files: Sequence[ChangedFile], after: Program, dialect: Dialect) -> list[str]:
    """The files in which the same import would now look."""
    folder, stem = old.rpartition("/")[0], old.rpartition(".")[0].removesuffix("/__init__")
    if dialect.detached_methods:
        beside = [it.path for it in files if it.path.rpartition("/")[0] == folder]
        paths = [old, *beside, *after.named(folder.rpartition("/")[2])[:1]]
        paths = [it for it in paths if it.endswith(".go") and it.rpartition("/")[0] == folder]
    else:
        twins = (stem, f"{stem}/__init__", f"{stem}/index")
        paths = [old, *(it.path for it in files if it.path.rpartition(".")[0] in twins)]
    return [path for path in dict.fromkeys(paths) if after.outline(path)]


def _meaning(program: Program, paths: list[str], name: str) -> Value | None:
    """None if no file offers the name. An empty value if nothing more is known of it."""
    return next(filter(None, (_meaning_in(program, path, name) for path in paths)), None)


def _meaning_in(program: Program, path: str, name: str) -> Value | None:
    outline, language = program.outline(path), language_for(path)
    assert outline and language
    dialect, (owner, _, member) = language.dialect, name.rpartition(".")
    if dialect.static_types and (units := _units_named(outline, name)):
        return (
            Value(symbol=Symbol("function", path, name)) if any(it.public for it in units) else None
        )
    if dialect.detached_methods:
        return Value() if name in outline.assignments else None
    if owner:
        is_own = owner in outline.classes
        holder = (
            Value(symbol=Symbol("class", path, owner))
            if is_own
            else _meaning_in(program, path, owner)
        )
        if holder is None or holder.symbol is None or holder.symbol.kind != "class":
            return holder and Value()
        found = program.names.member(holder.symbol, member)
        # A library's base class may or may not have it, so its removal is what is reported.
        return found if found and (found.symbol or name in outline.assignments) else None
    declared = exports(outline) if dialect.explicit_exports else outline.assignments
    is_relayed = outline.module.reexports or any(
        type(it.value) is ir.Import for it in outline.assignments.get(EXPORT, ())
    )
    if dialect.explicit_exports and name not in declared and not is_relayed:
        return None
    # A module's `__getattr__` may still serve a name that it no longer declares.
    is_served = "__getattr__" in declared and name.encode() in program.files.unmasked(path)
    found = program.names.export(Symbol("module", path), name)
    return found or (Value() if name in declared or is_served else None)


def _units_named(outline: Outline, name: str) -> list[Unit]:
    return [it for it in outline.module.units.values() if plain(it.name) == plain(name)]


def _where_it_was(file: ChangedFile, before: Program, after: Program, name: str) -> int:
    old, new = before.text(file.old_path or ""), after.text(file.path)
    outline = before.outline(file.old_path or "")
    if old is None or new is None or outline is None:
        return 0
    unit, assigned = outline.module.units.get(name), outline.assignments.get(name)
    start = unit.start if unit else assigned[0].start if assigned else 0
    line = min(file.line_after(old.line_of(start)), new.line_count)
    while line > 1 and not new.line(line).strip():
        line -= 1
    return new.line_start(max(1, line))


def _changed(
    before: Program, was: Symbol, after: Program, now: Symbol, name: str, dialect: Dialect
) -> Iterator[Break]:
    if was.kind != "function" or now.kind != "function":
        return
    old, new = (definitions(p, s.path, plain(s.name)) for p, s in ((before, was), (after, now)))
    outlines = before.outline(was.path), after.outline(now.path)
    if not (new and outlines[0] and outlines[1]):
        return
    units = _units_named(outlines[0], was.name)
    public = (
        [it for it, unit in zip(old, units, strict=False) if unit.public]
        if dialect.overloads
        else old[-1:]
    )
    for defined in public:
        problems = [
            _problem(defined.function, it, dialect)
            for it in (new if dialect.overloads else new[-1:])
        ]
        if all(problems):
            yield Break(now.path, outlines[1].module.units[now.name].start, name, problems[0] or "")
            return


def _problem(old: ir.Function, new: Definition, dialect: Dialect) -> str | None:
    """Why some call that suited the old definition does not suit the new one."""
    function = new.function
    if old.is_async != function.is_async:
        return "is now async" if function.is_async else "is no longer async"
    if dialect.static_types:
        was, now = (
            [spelling_of(p.type) for p in f.parameters if p.kind != "rest"] for f in (old, function)
        )
        if was != now:
            return "no longer takes the parameters that it did"
        return (
            "returns another type"
            if spelling_of(old.returns) != spelling_of(function.returns)
            else None
        )
    positional = [p for p in old.parameters if p.kind == "positional"]
    named = [p for p in old.parameters if p.kind == "keyword"]
    needed = [p.name for p in named if p.default is None]
    calls = [Arguments(sum(p.default is None for p in positional), needed, False)]
    calls.append(Arguments(len(positional), [p.name for p in named], False))
    for call in calls:
        if problem := misfit(new, call, new.path):
            return problem.partition(", ")[0]
    kept = [p.name for p in function.parameters if p.kind == "positional"]
    for parameter, name in zip(positional, kept, strict=False):
        # Only where arguments can be passed by name does a name matter.
        if parameter.name != name and (
            name in (p.name for p in positional) or dialect.explicit_receiver
        ):
            return f"now takes `{name}` where it took `{parameter.name}`"
    return None
