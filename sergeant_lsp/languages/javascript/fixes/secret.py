"""Reading a secret from the environment, which only code on a server has."""

import re

from sergeant_lsp.core.findings import Fix
from sergeant_lsp.languages.fix_syntax import around, code, environment_name, replacing
from sergeant_lsp.languages.fixing import FixSite
from sergeant_lsp.languages.javascript.fixes.syntax import is_written, root_of, variables
from sergeant_lsp.languages.lowering import parts

# A comparison is left alone: with the variable unset, a missing password would pass it.
_TARGET_FIELD = {
    "variable_declarator": "name", "assignment_expression": "left", "pair": "key",
    "field_definition": "property", "public_field_definition": "name",
}  # fmt: skip
_BROWSER_PATH = re.compile(
    r"(?:^|/)(?:public|static|assets|frontend|client|www|components)/|\.[jt]sx$"
)
_BROWSER_CODE = re.compile(
    r"\b(?:document|window|localStorage)\.|import\.meta\.env"
    r"""|['"](?:use client|react|vue|svelte|@angular/\w+)['"]"""
)
_FALLBACK = re.compile(r"process\.env\.(\w+)\s*(?:\|\||\?\?)")


def secret_from_environment(site: FixSite) -> Fix | None:
    string = around(site, "string", "template_string")
    if string is None or string.parent is None or len(parts(string)) != 1:
        return None
    content, parent = parts(string)[0], string.parent
    is_whole = site.start <= content.start_byte and content.end_byte <= site.end
    if not is_whole and not re.fullmatch(r"[\w+]+://\S+", code(content)):
        return None
    if _BROWSER_PATH.search(site.path) or _BROWSER_CODE.search(str(site.text)):
        return None
    uses = variables(root_of(string), "process")
    if any(is_written(use) and not code(use.parent).startswith("process.") for use in uses):
        return None
    name: str | None
    if parent.type == "binary_expression" and len(parts(parent)) == 2:
        fallback = _FALLBACK.fullmatch(
            site.text.slice(parent.start_byte, string.start_byte).strip()
        )
        replaced, name = parent, fallback[1] if fallback else None
    else:
        target = parent.child_by_field_name(_TARGET_FIELD.get(parent.type, "none"))
        replaced, name = string, None if target == string else environment_name(code(target), site)
    if not name:
        return None
    assertion = "!" if "ts" in site.path.rpartition(".")[2] else ""
    edit = replacing(replaced, f"process.env.{name}{assertion}")
    return Fix(f"Read it from the environment variable {name}", site.path, (edit,))
