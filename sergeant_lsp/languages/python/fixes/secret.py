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
_SCHEME = re.compile(r"(?i)(?:(?:bearer|basic|token|bot) )?")
_LOOKUP = re.compile(r"(?:\w+\.)?(?:environ\.get|getenv)")


def secret_from_environment(site: FixSite) -> Fix | None:
    string = around(site, "string")
    scheme = string and _scheme_before(string, site)
    if string is None or scheme is None:
        return None
    lookup = call_of(string.parent.parent if string.parent else None)
    if (
        lookup
        and not scheme
        and _LOOKUP.fullmatch(code(lookup.callee))
        and lookup.operand(1) == string
    ):
        replaced, name = lookup.node, literal(lookup.arguments[0])
    else:
        replaced, name = string, _variable_name(string, site, "_token" if scheme else "")
    module = importing("os", string, site)
    if not name or not name.isidentifier() or module is None:
        return None
    as_bytes = ".encode()" if "b" in code(parts(string)[0]).lower() else ""
    opening = f'{"b" if as_bytes else ""}"{scheme}" + ' if scheme else ""
    edit = replacing(replaced, f'{opening}{module[0]}.environ["{name}"]{as_bytes}')
    return Fix(f"Read it from the environment variable {name}", site.path, (*module[1], edit))


def _scheme_before(string: Syntax, site: FixSite) -> str | None:
    """Such as "Bearer ". Empty if the secret, or a URL that holds it, is all of the literal."""
    opening, *contents, _ = parts(string)
    if len(contents) != 1 or ("b" in code(opening).lower() and "\\" in code(string)):
        return None
    start, end = contents[0].byte_range
    if re.fullmatch(r"[\w+]+://[^\s{%]+", code(contents[0])):
        return ""
    before = site.text.slice(start, site.start)
    return before if end <= site.end and _SCHEME.fullmatch(before) else None


def _variable_name(string: Syntax, site: FixSite, ending: str) -> str | None:
    """After what the literal is assigned or passed to."""
    value = string
    while value.parent and value.parent.type == "parenthesized_expression":
        value = value.parent
    parent = value.parent
    is_argument = parent is not None and parent.type == "argument_list"
    parent = parent.parent if parent and is_argument else parent
    if parent is None or parent.type not in _NAMED_BY_FIRST or parts(parent)[0] == value:
        return None
    target = code(parts(parent)[0]).rstrip("\"']")
    return environment_name(target + ("_secret" if is_argument else ending), site)
