"""The imports and uses in a unit of names that a change took away."""

import builtins
import re
from collections.abc import Collection, Iterator

from sergeant_lsp.analysis.interpreter import units
from sergeant_lsp.analysis.program import Program
from sergeant_lsp.analysis.values import UNKNOWN, Symbol, Value
from sergeant_lsp.core import limits
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import EXPORT, SUPER
from sergeant_lsp.ir.walk import dotted_name, last_name, walk
from sergeant_lsp.languages.registry import language_name
from sergeant_lsp.rules.bugs.broken_caller.site import Code, Site

_EXPECTS_ABSENCE = frozenset({"ImportError", "ModuleNotFoundError", "AttributeError", "NameError"})
_OF_EVERY_OBJECT = frozenset({"toString", "equals", "hashCode", "clone", "valueOf", "constructor"})
_USUAL_IN_LIBRARIES = (
    r"_*(?:get|set|to|as|on|is|has|find|count|exists|add|remove|save|delete|clean|validate|create"
    r"|update|run|start|stop|open|close|read|write|handle|render|perform|process|dispatch|post|list"
    r"|copy|keys|items|values|emit|format|assert|check)(?![a-z])"
)
_BUILT_IN = frozenset({"min", "max", "clear", "any", "fetch", "structuredClone", *dir(builtins)})


def lineage(program: Program, owner: Symbol) -> tuple[list[Symbol], bool]:
    """A class and its ancestors, and whether all of those are the project's."""
    found, is_whole = [Symbol("class", owner.path, owner.name)], True
    for symbol in found:
        for base in program.names.bases(symbol):
            if base.symbol is None:
                is_whole &= (base.name or "").rpartition(".")[2] in (
                    "object",
                    "ABC",
                    "Generic",
                    "Enum",
                    "Protocol",
                )
            elif base.symbol not in found and len(found) < limits.MAX_FIELDS:
                found.append(base.symbol)
    return found, is_whole


def broken_uses(site: Site, code: Code, gone: Collection[str]) -> Iterator[tuple[ir.Node, str]]:
    nodes = code.nodes
    if not any(type(node) is ir.Import or last_name(node) in gone for node in nodes):
        return
    local = _bound_names(nodes, code.function)
    excused = {id(n) for attempt in nodes if _is_optional(attempt) for n in walk(attempt)}
    excused |= {id(node.target) for node in nodes if type(node) is ir.Assign}
    asked_for = {node.value for node in nodes if type(node) is ir.Const}
    receivers = {id(getattr(call.node, "callee", None)): call.receiver for call in code.calls(gone)}
    for node in nodes:
        name = last_name(node)
        if id(node) in excused:
            continue
        if type(node) is ir.Import:
            if problem := _import_problem(site, node, gone):
                yield node, problem
        elif name not in gone or (name in asked_for and site.dialect.explicit_receiver):
            continue
        elif type(node) is ir.Attribute and not node.optional:
            holder = receivers.get(id(node)) or _holder(site, code, node.target, local)
            if (
                _member_went(site, holder.symbol, name)
                if holder.symbol
                else _key_went(site, _holder(site, code, node.target, local), node)
            ):
                yield node, _message(dotted_name(node) or name)
        elif type(node) is ir.Name and name not in local and _name_went(site, code.unit, name):
            yield node, _message(name)


def _message(name: str) -> str:
    return f"This change removes or renames `{name}`, which is still used here. Update this use."


def _is_optional(node: ir.Node) -> bool:
    handlers = node.handlers if type(node) is ir.Try else ()
    return any(last_name(kind) in _EXPECTS_ABSENCE for h in handlers for kind in walk(h.types))


def _bound_names(nodes: list[ir.Node], function: ir.Function) -> set[str]:
    """At the top level too, where a name that is still bound has not gone."""
    targets: list[object] = []
    names = {function.receiver or ""}
    for node in nodes:
        if isinstance(node, ir.Parameter | ir.Handler):
            names.add(node.name or "")
        elif type(node) is ir.Assign and isinstance(node.target, ir.Name | ir.Items):
            targets.append(node.target)
        elif type(node) is ir.ForEach:
            targets += [node.target, node.key]
        elif type(node) is ir.With:
            targets += [target for _, target in node.resources]
    return names | {node.id for node in walk(targets) if type(node) is ir.Name}


def _holder(site: Site, code: Code, node: ir.Node, local: set[str]) -> Value:
    root = dotted_name(node).partition(".")[0]
    is_shadowed = root in local and code.unit in site.outline.module.units
    return site.resolve(node) if root and not is_shadowed else UNKNOWN


def _import_problem(site: Site, node: ir.Import, gone: Collection[str]) -> str | None:
    was = site.before.ask(("resolve", site.old_path, node.module))
    if was is None:
        return None
    now = site.after.ask(("resolve", site.path, node.module))
    if now is None:
        if _is_supplied_otherwise(site, was, node.module):
            return None
        return f"This change removes or moves `{was}`, which is still imported here. Update this."
    if node.name is None or (node.name not in gone and node.name != "default"):
        return None
    language = _language(site)
    old, new = Symbol("module", was, language), Symbol("module", now, language)
    if _has(site.before, old, node.name) and _lacks(site, new, node.name):
        what = "the default export" if node.name == "default" else f"`{node.name}`"
        return f"This change takes {what} out of `{now}`, but it is imported here. Update this."
    return None


def _language(site: Site) -> str:
    return language_name(site.path) or ""


def _is_supplied_otherwise(site: Site, path: str, module: str) -> bool:
    """By a file of a kind that is not parsed, or by a dependency that the change adds."""
    stem, package = path.rpartition(".")[0], module.partition(".")[0]
    for file in site.change.files:
        if file.new_path and not language_name(file.path):
            is_manifest = file.path.endswith(
                (".toml", ".txt", ".json", ".mod", ".cfg", ".xml", ".gitignore")
            )
            named = is_manifest and package and any(package in line.content for line in file.added)
            if named or file.path.startswith(f"{stem}."):
                return True
    return (
        path in site.after.files.named(path.rpartition("/")[2].partition(".")[0])
        and site.old_path == site.path
    )


def _has(program: Program, module: Symbol, name: str) -> bool:
    found = program.names.export(module, name)
    return found is not None and (found != UNKNOWN or not _is_unlisted(program, module, name))


def _is_unlisted(program: Program, module: Symbol, name: str) -> bool:
    """Whether a module's default export is known not to hold the name."""
    outline = None if module.path.endswith("/") else program.outline(module.path)
    if outline is None or name == "default" or f"{EXPORT}.{name}" in outline.assignments:
        return False
    match outline.assignments.get(EXPORT):
        case [ir.Assign(value=ir.Entries(entries=entries))]:
            return all(type(key) is ir.Const and key.value != name for key, _ in entries)
        case [ir.Assign(value=ir.UnitRef() | ir.Class()) | ir.Assign(declares=True)]:
            return True
    return False


def _lacks(site: Site, module: Symbol, name: str) -> bool:
    after = site.after
    if _has(after, module, name):
        return False
    if module.path.endswith("/"):
        return True
    outline, text = after.outline(module.path), after.text(module.path)
    if outline is None or text is None or outline.module.unparsed:
        return False
    opened = [
        *outline.module.reexports,
        *(outline.module.open_imports if site.dialect.submodules else ()),
    ]
    is_dynamic = "__getattr__" in outline.assignments or b"globals()" in text.data
    is_type = re.search(
        rb"\b(?:interface|type|namespace|global) +%b\b" % re.escape(name.encode()), text.data
    )
    return not (is_dynamic or is_type) and all(
        after.ask(("resolve", module.path, m)) for m in opened
    )


def _member_went(site: Site, holder: Symbol, name: str) -> bool:
    old = Symbol(holder.kind, site.formerly(holder.path), holder.name)
    if holder.kind == "module":
        return _has(site.before, old, name) and _lacks(site, holder, name)
    if (
        holder.kind not in ("class", "instance")
        or name in _OF_EVERY_OBJECT
        or name[:2] == "__" == name[-2:]
    ):
        return False
    after = site.after
    was = site.before.names.member(old, name)
    if was is None or was.name or after.names.member(holder, name) is not None:
        return False
    classes, is_whole = lineage(after, holder)
    is_method = bool(was.options) or (was.symbol is not None and was.symbol.kind == "function")
    if not is_whole and (not is_method or _may_be_inherited(site, old, name)):
        return False
    return not any(_may_supply(site, owner, name) for owner in classes) and not (
        holder.kind == "instance"
        and not site.dialect.static_types
        and after.hierarchy.implementations(holder, name)
    )


def _key_went(site: Site, holder: Value, use: ir.Attribute) -> bool:
    """From an object that is written out, such as `module.exports = { a, b }`, or from an enum."""
    if not site.dialect.explicit_exports or holder.fields is None or use.name in holder.fields:
        return False
    if use.name not in (units.resolver(site.before, site.old_path)(use.target).fields or ()):
        return False
    supplies = re.compile(rf"\.\.\.|Object\.|\.{re.escape(use.name)} *=[^=]")
    return not any(
        supplies.search(line.content)
        for file in site.change.sources
        if any(use.name in line.content for line in file.removed)
        for line in file.added
    )


def _may_be_inherited(site: Site, owner: Symbol, name: str) -> bool:
    """Whether a method that went may have overridden a library's, which is still there."""
    file = next((f for f in site.change.sources if f.old_path == owner.path), None)
    edits = list(site.change.edited_units(file)) if file else []
    added = [e.new for e in edits if e.new and not e.old and e.new.startswith(f"{owner.name}.")]
    found = site.before.function(owner.path, f"{owner.name}.{name}")
    if not found or (not added and re.match(_USUAL_IN_LIBRARIES, name)):
        return True
    return any(last_name(node) in (SUPER, "Override", "override") for node in walk(found[0]))


def _may_supply(site: Site, owner: Symbol, name: str) -> bool:
    """Whether a class may have the member without declaring it as it did."""
    after = site.after
    outline, text = after.outline(owner.path), after.text(owner.path)
    if outline is None or text is None or outline.module.unparsed:
        return True
    field = re.sub(r"^(?:get|set|is|with)([A-Z])", lambda match: match[1].lower(), name)
    declared = outline.classes.get(owner.name)
    is_generated = (
        site.dialect.accessors
        and b"lombok" in text.data
        and (f"{owner.name}.{field}" in outline.assignments or name in ("builder", "log"))
    )
    assigned = re.search(rb"\.%b\b *(?::[^=\n]+)?=[^=]" % re.escape(name.encode()), text.data)
    return bool(
        declared is None
        or is_generated
        or (assigned and not site.dialect.static_types)
        or f"{owner.name}.__getattr__" in outline.assignments
        or b"setattr(" in text.data
    )


def _name_went(site: Site, unit: str, name: str) -> bool:
    """A bare name: the file's own, its package's, or a member of the class around it."""
    after, module = site.after, site.outline.module
    if name in _BUILT_IN or name in module.reassigned or after.names.binding(site.path, name):
        return False
    owner = module.units[unit].owner if unit in module.units else None
    if site.dialect.implicit_receiver:
        if owner is None and any(key.endswith(f".{name}") for key in site.outline.assignments):
            return False
        around = owner
        while around:
            if after.names.member(Symbol("class", site.path, around), name):
                return False
            around = around.rpartition(".")[0]
        if owner and _member_went(site, Symbol("class", site.path, owner), name):
            return True
    was = site.before.names.binding(site.old_path, name)
    if was is None:
        return False
    if site.dialect.static_types:
        return was.symbol is not None or site.dialect.detached_methods
    return _lacks(site, Symbol("module", site.path, _language(site)), name)
