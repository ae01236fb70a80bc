"""Reading a secret from the environment."""

import re

from tree_sitter import Node as Syntax

from sergeant_lsp.core.findings import Fix
from sergeant_lsp.languages.fix_syntax import around, code, environment_name, replacing
from sergeant_lsp.languages.fixing import FixSite
from sergeant_lsp.languages.lowering import parts
from sergeant_lsp.languages.python.fixes.building import literal
from sergeant_lsp.languages.python.fixes.syntax import call_of, importing

_NAMED_BY_FIRST = frozenset({
    "assignment", "keyword_argument", "pair", "default_parameter", "typed_default_parameter",
    "comparison_operator", "call",
})  # fmt: skip
_LOOKUP = re.compile(r"(?:\w+\.)?(?:environ\.get|getenv)")


def secret_from_environment(site: FixSite) -> Fix | None:
    string = around(site, "string")
    if string is None or not _is_whole_value(string, site):
        return None
    lookup = call_of(string.parent.parent if string.parent else None)
    if lookup and _LOOKUP.fullmatch(code(lookup.callee)) and lookup.operand(1) == string:
        replaced, name = lookup.node, literal(lookup.arguments[0])
    else:
        replaced, name = string, _variable_name(string, site)
    module = importing("os", string, site)
    if not name or not name.isidentifier() or module is None:
        return None
    as_bytes = ".encode()" if "b" in code(parts(string)[0]).lower() else ""
    edit = replacing(replaced, f'{module[0]}.environ["{name}"]{as_bytes}')
    return Fix(f"Read it from the environment variable {name}", site.path, (*module[1], edit))


def _is_whole_value(string: Syntax, site: FixSite) -> bool:
    """The secret is all of the literal, or the password in a URL that is."""
    opening, *contents, _ = parts(string)
    if len(contents) != 1 or ("b" in code(opening).lower() and "\\" in code(string)):
        return False
    start, end = contents[0].byte_range
    is_url = re.fullmatch(r"[\w+]+://[^\s{%]+", code(contents[0]))
    return bool(is_url) or (site.start <= start and end <= site.end)


def _variable_name(string: Syntax, site: FixSite) -> str | None:
    """After what the literal is assigned or passed to."""
    parent = string.parent
    is_argument = parent is not None and parent.type == "argument_list"
    parent = parent.parent if parent and is_argument else parent
    if parent is None or parent.type not in _NAMED_BY_FIRST or parts(parent)[0] == string:
        return None
    target = code(parts(parent)[0])
    return environment_name(f"{target}_secret" if is_argument else target, site)
