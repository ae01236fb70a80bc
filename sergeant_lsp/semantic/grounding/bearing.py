"""Whether a place bears on a change, so that old faults are not laid at its door."""

import re

from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.semantic.index import Definition
from sergeant_lsp.semantic.material import Material, touched_lines

_NEAR_LINES = 3
_ASSIGNED = re.compile(r"([A-Za-z_$][\w$]{2,})\s*(?::[^=]{0,80})?=(?!=)")


def bears_on_change(material: Material, path: str, first: int, last: int, code: str) -> bool:
    """It was changed, is in a changed function, or uses a changed function or constant."""
    file, index = material.by_path.get(path), material.index
    touched = touched_lines(file.hunks) if file else []
    if any(first <= line <= last for line in touched):
        return True
    if material.is_whole:
        return False
    function = index.enclosing(path, first) or index.enclosing(path, last)
    if function and _is_changed(material, function):
        return True
    outside = {line for line in touched if not index.enclosing(path, line)}
    if not function and any(first - _NEAR_LINES <= line <= last + _NEAR_LINES for line in outside):
        return True
    if file and index.functions(path):
        settings = (_ASSIGNED.search(it.content) for it in file.added if it.new_line in outside)
        if {it[1] for it in settings if it} & set(re.findall(r"[\w$]+", code)):
            return True
    # What a call gives may be misused some lines later.
    lines = range(function.first if function else first - _NEAR_LINES, last + 1)
    callees = index.callees(path, function.name if function else TOP_LEVEL, lines)
    return any(_is_changed(material, callee) for callee in callees)


def _is_changed(material: Material, function: Definition) -> bool:
    file = material.by_path.get(function.path)
    touched = touched_lines(file.hunks) if file else ()
    return any(function.first <= line <= function.last for line in touched)
