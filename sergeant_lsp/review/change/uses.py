"""Where some names may be used, going by their spelling and analysing nothing."""

import re
from collections.abc import Collection

from sergeant_lsp.core.text import Text
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.ir.walk import last_name, walk
from sergeant_lsp.languages.registry import language_name
from sergeant_lsp.review.sources import Sources


def may_use(path: str, data: bytes, names: Collection[str]) -> bool:
    """Python reaches another file's name only by an import or after a dot, unlike prose."""
    if language_name(path) != "python":
        return True
    words = _any_of(names)
    return bool(
        re.search(rb"\.(?:%b)\b|import (?:\*|(?:\([^)]*|.*)\b(?:%b)\b)" % (words, words), data)
    )


def units_naming(sources: Sources, path: str, names: set[str]) -> set[str]:
    """The units that use one of these names, or another name that the file gives to one."""
    outline, text = sources.outline(path), sources.text(path)
    if outline is None or text is None:
        return set()
    uses = _uses(text, names)
    aliases = {
        alias.rpartition(".")[2]
        for alias, assignments in outline.assignments.items()
        if alias not in outline.classes and alias not in outline.module.units
        if any(it.start <= at < it.end for it in assignments for at in uses)
    }
    imports = [
        it
        for assignments in outline.assignments.values()
        for it in assignments
        if type(it.value) is ir.Import
    ]
    found = set()
    for at in _uses(text, names | aliases):
        units = (it.name for it in outline.module.units.values() if it.start <= at < it.end)
        unit = next(units, TOP_LEVEL)
        if unit != TOP_LEVEL or not any(it.start <= at < it.end for it in imports):
            found.add(unit)
    found = {unit for unit in found if _spells(sources.function(path, unit), names | aliases)}
    # A base class decides what its heirs' methods are given.
    for name, declared in outline.classes.items():
        if any(base.start <= at < base.end for base in declared.bases for at in uses):
            found.update(it.name for it in outline.module.units.values() if it.owner == name)
    return found


def _spells(function: ir.Function | None, names: set[str]) -> bool:
    """In its code, and not only in a comment or a sentence."""
    return any(
        (str(node.value).rpartition(".")[2] if type(node) is ir.Const else last_name(node)) in names
        for node in walk(function)
    )


def _uses(text: Text, names: set[str]) -> list[int]:
    word = rb"(?<!\w)(?:%b)(?!\w)" % _any_of(names)
    return [use.start() for use in re.finditer(word, text.data)]


def _any_of(names: Collection[str]) -> bytes:
    return b"|".join(re.escape(name.encode()) for name in sorted(names))
