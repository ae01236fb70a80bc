"""Calls and variables in the syntax tree, for fixes."""

import re

from msgspec import Struct
from tree_sitter import Node as Syntax

from sergeant_lsp.languages.fix_syntax import ancestors, around, code, descendants
from sergeant_lsp.languages.fixing import FixSite
from sergeant_lsp.languages.javascript.functions import FUNCTIONS
from sergeant_lsp.languages.lowering import parts

_VARIABLES = (
    "identifier",
    "shorthand_property_identifier",
    "shorthand_property_identifier_pattern",
)
_WRITTEN_FIELD = {
    "variable_declarator": "name", "function_declaration": "name", "class_declaration": "name",
    "assignment_expression": "left", "augmented_assignment_expression": "left",
    "for_in_statement": "left", "update_expression": "argument", "arrow_function": "parameter",
    "catch_clause": "parameter", "required_parameter": "pattern", "optional_parameter": "pattern",
}  # fmt: skip
_CALLBACK = re.compile(r"(?i)cb|done|next|\w*callback")


class Call(Struct):
    node: Syntax
    callee: Syntax
    arguments: list[Syntax]


def call_of(node: Syntax | None) -> Call | None:
    """None for anything but a call whose arguments are all spelled out."""
    if node is None or node.type != "call_expression" or parts(node)[-1].type != "arguments":
        return None
    arguments = parts(parts(node)[-1])
    callee = parts(node)[0]
    callee = parts(callee)[0] if callee.type == "await_expression" else callee
    return (
        None
        if any(a.type == "spread_element" for a in arguments)
        else Call(node, callee, arguments)
    )


def call_at(site: FixSite) -> Call | None:
    call = call_of(around(site, "call_expression"))
    return call if call and call.arguments else None


def is_callback(node: Syntax) -> bool:
    is_function = first_value(node).type in (*FUNCTIONS, "function_declaration")
    return is_function or bool(_CALLBACK.fullmatch(code(node)))


def root_of(node: Syntax) -> Syntax:
    return [*ancestors(node)][-1]


def variables(within: Syntax, name: str | None = None) -> list[Syntax]:
    """Each place where a variable, or the one of this name, is read or written."""
    return [n for n in descendants(within) if n.type in _VARIABLES and name in (None, code(n))]


def is_written(variable: Syntax) -> bool:
    """Whether it is declared or assigned here, or a part of it is assigned."""
    node = variable
    while node.parent and node.parent.child_by_field_name("object") == node:
        node = node.parent
    parent = node.parent
    if parent is None:
        return False
    if parent.type in _WRITTEN_FIELD:
        return parent.child_by_field_name(_WRITTEN_FIELD[parent.type]) == node
    return parent.type.endswith(
        ("_pattern", "formal_parameters", "import_specifier", "import_clause")
    )


def declaration(use: Syntax) -> Syntax | None:
    """Where a variable gets its value, if the file has only one of that name."""
    found = [
        place
        for place in variables(root_of(use), code(use))
        if is_written(place) or (place.parent and place.parent.type == "namespace_import")
    ]
    return found[0] if len(found) == 1 else None


def first_value(node: Syntax) -> Syntax:
    """The value or the function that a name stands for throughout the file, or else the node."""
    declared = declaration(node) if node.type == "identifier" else None
    parent = declared and declared.parent
    if parent is not None and parent.type == "function_declaration":
        return parent
    is_variable = parent is not None and parent.type == "variable_declarator"
    return (parent.child_by_field_name("value") if parent and is_variable else None) or node


def entries(node: Syntax) -> dict[str, Syntax] | None:
    """An object literal's values by key. None where other keys may be there too."""
    found = {}
    for entry in parts(node):
        if entry.type not in ("pair", "shorthand_property_identifier"):
            return None
        key, value = (parts(entry) or [entry])[0], (parts(entry) or [entry])[-1]
        if key.type == "computed_property_name":
            return None
        found[code(key).strip("'\"")] = value
    return found if node.type == "object" else None
