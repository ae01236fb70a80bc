"""Raising an exception from the one that was caught."""

from sergeant_lsp.core.findings import Edit, Fix
from sergeant_lsp.languages.fix_syntax import ancestors, around, code
from sergeant_lsp.languages.fixing import FixSite
from sergeant_lsp.languages.lowering import parts
from sergeant_lsp.languages.python.fixes.syntax import is_bound, scope_of, variables

_NAMES = ("error", "caught", "cause")


def name_cause(site: FixSite) -> Fix | None:
    raised = around(site, "raise_statement")
    clause = next((node for node in ancestors(raised) if node.type == "except_clause"), None)
    caught = clause.children_by_field_name("value") if clause else []
    if raised is None or clause is None or len(caught) != 1:
        return None
    edits = []
    if caught[0].type == "as_pattern":
        name: str | None = code(caught[0].child_by_field_name("alias"))
        if any(map(is_bound, variables(parts(clause)[-1], name))):
            return None
    else:
        # The name is unbound when the handler ends, so it must be one that nothing else uses.
        name = next((it for it in _NAMES if not variables(scope_of(clause), it)), None)
        edits.append(Edit(caught[0].end_byte, caught[0].end_byte, f" as {name}"))
    end = parts(raised)[-1].end_byte
    edits.append(Edit(end, end, f" from {name}"))
    return Fix("Raise it from the caught exception", site.path, tuple(edits)) if name else None
