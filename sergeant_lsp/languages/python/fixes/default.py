"""Making a parameter's default afresh in each call."""

import re

from tree_sitter import Node as Syntax

from sergeant_lsp.core.findings import Edit, Fix
from sergeant_lsp.languages.fix_syntax import around, code, replacing
from sergeant_lsp.languages.fixing import FixSite
from sergeant_lsp.languages.lowering import parts
from sergeant_lsp.languages.python.fixes.syntax import imported_modules, is_bound, variables


def fresh_default(site: FixSite) -> Fix | None:
    parameter = around(site, "default_parameter", "typed_default_parameter")
    function = parameter.parent.parent if parameter and parameter.parent else None
    if parameter is None or function is None or function.type != "function_definition":
        return None
    name, default, body = code(parts(parameter)[0]), parts(parameter)[-1], parts(function)[-1]
    if default.type == "identifier":
        return None
    # None would no longer reach code that gives it a meaning, and a local may hide a global.
    tests_none = re.search(rf"\b{name} (?:is|is not|==|!=) None", code(body))
    hidden = {code(variable) for variable in variables(function) if is_bound(variable)}
    if tests_none or "\n" in code(default) or hidden & {*map(code, variables(default))}:
        return None
    statements, text = parts(body), site.text
    first = statements[0]
    margin = text.data[text.line_start(text.line_of(first.start_byte)) : first.start_byte].decode()
    if margin.strip():
        return None
    step = "\t" if "\t" in margin else margin[function.start_point.column :]
    lines = f"if {name} is None:{text.newline}{margin}{step}{name} = {code(default)}"
    if [child.type for child in parts(first)] != ["string"]:
        added = Edit(first.start_byte, first.start_byte, f"{lines}{text.newline}{margin}")
    else:
        added = Edit(first.end_byte, first.end_byte, f"{text.newline}{margin}{lines}")
        if text.data[first.end_byte : first.end_byte + 80].lstrip(b" \t")[:1] in (b";", b"#"):
            return None
    edits = (*_optional(parameter.child_by_field_name("type")), replacing(default, "None"), added)
    return Fix("Default to None, and make the value in each call", site.path, edits)


def _optional(declared: Syntax | None) -> list[Edit]:
    spelled = code(declared)
    if declared is None or re.search(r"^(?:\w+\.)?(?:Optional\[|Any$)|None[\]\"']?$", spelled):
        return []
    if "typing.Optional" in imported_modules(declared):
        return [replacing(declared, f"Optional[{spelled}]")]
    is_quoted = spelled[-1] in "\"'"
    end = declared.end_byte - is_quoted
    return [Edit(end, end, " | None")]
