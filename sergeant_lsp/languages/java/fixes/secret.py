"""Reading a secret from the environment."""

import re

from tree_sitter import Node as Syntax

from sergeant_lsp.core.findings import Fix
from sergeant_lsp.languages.fix_syntax import (
    ancestors,
    around,
    code,
    descendants,
    environment_name,
    replacing,
)
from sergeant_lsp.languages.fixing import FixSite
from sergeant_lsp.languages.java.fixes.places import arguments, child, method

_NEEDS_CONSTANT = ("annotation", "switch_label")
_URL = re.compile(r'"[\w+:]+://[^\s{%]+"')


def secret_from_environment(site: FixSite) -> Fix | None:
    string = around(site, "string_literal")
    if string is None:
        return None
    is_whole = site.start <= string.start_byte + 1 and string.end_byte - 1 <= site.end
    holder = _holder(string)
    name = environment_name(holder, site)
    if not name or not (is_whole or _URL.fullmatch(code(string))):
        return None
    as_constant = re.compile(rf"\b{re.escape(holder)}\b")
    everything = descendants([*ancestors(string)][-1])
    if any(n.type in _NEEDS_CONSTANT and as_constant.search(code(n)) for n in everything):
        return None
    edit = replacing(string, f'System.getenv("{name}")')
    return Fix(f"Read it from the environment variable {name}", site.path, (edit,))


def _holder(value: Syntax) -> str:
    """The code that says what the secret is: a variable, a setter or a key."""
    parent = value.parent
    if method(parent) in ("getBytes", "toCharArray") and parent:
        return _holder(parent)
    if parent is None or parent.type != "argument_list":
        is_given = value in (child(parent, "value"), child(parent, "right"))
        is_assignment = parent and parent.type in ("variable_declarator", "assignment_expression")
        return (
            code(child(parent, "name") or child(parent, "left"))
            if is_given and is_assignment
            else ""
        )
    name, given = method(parent.parent), arguments(parent.parent)
    if len(given) == 2 and given[1] == value and name in ("put", "setProperty"):
        return code(given[0])
    if name == "getConnection" and given[-1] == value:
        return "databasePassword" if len(given) == 3 else "databaseUrl"
    return name.removeprefix("set") if len(given) == 1 and name.startswith("set") else ""
