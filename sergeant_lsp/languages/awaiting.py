"""Spelling an `await`, which Python and JavaScript do alike."""

from sergeant_lsp.core.findings import Edit, Fix
from sergeant_lsp.languages.fix_syntax import ancestors, around
from sergeant_lsp.languages.fixing import FixSite

_FUNCTIONS = frozenset({
    "function_definition", "lambda", "generator_expression", "class_body", "method_definition",
    "function_declaration", "function_expression", "arrow_function", "generator_function",
    "generator_function_declaration",
})  # fmt: skip
_MEMBERS = ("attribute", "subscript", "member_expression", "subscript_expression")


def add_await(site: FixSite) -> Fix | None:
    """Only in a function that is async already: making it so would change its callers."""
    call = around(site, "call", "call_expression")
    if call is None or call.parent is None or call.byte_range != (site.start, site.end):
        return None
    function = next((node for node in ancestors(call) if node.type in _FUNCTIONS), None)
    if function is None or all(child.type != "async" for child in function.children):
        return None
    edits = [Edit(site.start, site.start, "await ")]
    if call.parent.type in _MEMBERS and call.parent.start_byte == site.start:
        statement = (it for it in ancestors(call) if it.type == "expression_statement")
        if call.type != "call" and any(it.start_byte == site.start for it in statement):
            # With no semicolon above, a leading bracket would continue that line.
            return None
        edits = [Edit(site.start, site.start, "(await "), Edit(site.end, site.end, ")")]
    return Fix("Await the call", site.path, tuple(edits))
