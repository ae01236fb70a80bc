"""Reading a secret from the environment. A constant cannot be, so it gets no fix."""

import re

from tree_sitter import Node as Syntax

from sergeant_lsp.core.findings import Fix
from sergeant_lsp.languages.fix_syntax import around, code, environment_name, replacing
from sergeant_lsp.languages.fixing import FixSite
from sergeant_lsp.languages.go.fixes.building import STRINGS
from sergeant_lsp.languages.go.fixes.packages import adding, name_of
from sergeant_lsp.languages.lowering import parts

_ASSIGNMENTS = ("short_var_declaration", "assignment_statement", "var_spec", "keyed_element")
_URL = re.compile(r"[\w+]+://[^\s%]+")


def secret_from_environment(site: FixSite) -> Fix | None:
    string = around(site, *STRINGS)
    if string is None:
        return None
    is_whole = site.start <= string.start_byte + 1 and string.end_byte - 1 <= site.end
    target, package = _target(string), name_of("os", string)
    name = target and environment_name(target, site)
    if not name or package is None or not (is_whole or _URL.fullmatch(code(string)[1:-1])):
        return None
    edits = (*adding("os", string, site), replacing(string, f'{package}.Getenv("{name}")'))
    return Fix(f"Read it from the environment variable {name}", site.path, edits)


def _target(string: Syntax) -> str | None:
    """What the literal, or its conversion to bytes, is the whole value of."""
    value = string
    if value.parent is not None and value.parent.type == "type_conversion_expression":
        value = value.parent
    listed = value.parent
    holder = listed.parent if listed and parts(listed) == [value] else None
    if holder is None or holder.type not in _ASSIGNMENTS or parts(holder)[-1] != listed:
        return None
    # A literal fits any kind of string, and the call's result only the plain one.
    declared = code(holder.child_by_field_name("type"))
    return code(parts(holder)[0]) if declared in ("", "string", "[]byte") else None
