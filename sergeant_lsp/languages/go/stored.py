"""Finding the functions that a file puts in struct fields, through which other code calls them."""

import re
from collections.abc import Iterable

from tree_sitter import Node as Syntax

from sergeant_lsp.languages.go.types import bare

_ENTRY = re.compile(rb"\b(\w++): +(?:[\w.{}]+\.)?(\w+)[,}]")


def stored_functions(root: Syntax, source: bytes, units: Iterable[str]) -> dict[str, list[str]]:
    """For each `Type.field`, the file's own functions and methods that a literal gives it."""
    by_name: dict[bytes, list[str]] = {}
    for unit in units:
        by_name.setdefault(unit.rpartition(".")[2].encode(), []).append(unit)
    stored: dict[str, list[str]] = {}
    for entry in _ENTRY.finditer(source):
        element = (
            root.descendant_for_byte_range(entry.start(), entry.end(2))
            if entry[2] in by_name
            else None
        )
        kind = _type_of(element.parent) if element and element.type == "keyed_element" else None
        name = kind and (kind.child_by_field_name("name") or kind).text
        if name:
            found = stored.setdefault(b".".join((name, entry[1])).decode(errors="replace"), [])
            found += [unit for unit in by_name[entry[2]] if unit not in found]
    return stored


def _type_of(literal: Syntax | None) -> Syntax | None:
    """An inner literal may leave its type to the outer one."""
    parent = literal.parent if literal else None
    if parent is None or parent.type == "composite_literal":
        return bare(parent and parent.child_by_field_name("type"))
    while parent is not None and parent.type != "literal_value":
        parent = parent.parent
    outer = _type_of(parent)
    return bare(
        outer and (outer.child_by_field_name("element") or outer.child_by_field_name("value"))
    )
