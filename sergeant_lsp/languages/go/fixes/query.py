"""Passing a query's values as parameters, in the style of its driver."""

import posixpath
import re

from msgspec.structs import replace
from tree_sitter import Node as Syntax

from sergeant_lsp.core.findings import Edit, Fix
from sergeant_lsp.languages.built_text import Hole, merged
from sergeant_lsp.languages.fix_syntax import around, code, descendants, replacing
from sergeant_lsp.languages.fixing import FixSite
from sergeant_lsp.languages.go.fixes.building import STRINGS, Operand, operand_of, spelled
from sergeant_lsp.languages.go.fixes.packages import file_of, finished, imports, without_line
from sergeant_lsp.languages.lowering import parts
from sergeant_lsp.languages.query_text import Parameter, Query, parameterise

_DRIVERS = {
    "qmark": re.compile(r"mysql|sqlite"),
    "dollar": re.compile(r"postgres|\bpgx\b|lib/pq\b"),
    "": re.compile(r"mssql|sqlserver|godror|go-ora\b|oracle"),
}
_PLACEHOLDERS = {
    "qmark": re.compile(r"(?is).*\b(?:where|values|set)\b.*[\s=(,]\?[\s,);`\"].*"),
    "dollar": re.compile(r"(?is).*\b(?:where|values|set)\b.*[\s=(,]\$1\b.*"),
}
_STATEMENT = "select * from t where "
"""Makes a statement of a bare condition."""
_TITLE = "Pass the values as query parameters"


def parameterise_query(site: FixSite) -> Fix | None:
    call = around(site, "call_expression")
    arguments = parts(parts(call)[-1]) if call else []
    if call is None or not site.style or any(a.type == "variadic_argument" for a in arguments):
        return None
    style = {"condition": "qmark"}.get(site.style, site.style)
    style = _driver_style(call, site) if style == "driver" else style
    for index, argument in enumerate(arguments):
        operand, passed = operand_of(argument), arguments[index + 1 :]
        if operand is not None and any(isinstance(piece, str) for piece in operand.pieces):
            query = _query(operand, style, len(passed), site)
            edits = query and _edits(operand, query, passed, site)
            return finished(_TITLE, edits, call, site) if edits else None
    return None


def _driver_style(call: Syntax, site: FixSite) -> str:
    """From the first of these that knows: the file's imports, its other queries, its module."""
    strings = [code(node) for node in descendants(file_of(call)) if node.type in STRINGS]
    opened = re.findall(r'\.(?:Must)?(?:Open|Connect)\(\s*"(\w+)",', str(site.text))
    answers = (
        _styles(" ".join([*imports(call), *opened])),
        {style for style, sign in _PLACEHOLDERS.items() if any(map(sign.fullmatch, strings))},
        _styles(_requirements(site)),
    )
    styles = next(filter(None, answers), set())
    return styles.pop() if len(styles) == 1 else ""


def _styles(packages: str) -> set[str]:
    return {style for style, driver in _DRIVERS.items() if driver.search(packages)}


def _requirements(site: FixSite) -> str:
    folder = site.path
    while folder and site.project is not None:
        folder = posixpath.dirname(folder)
        if text := site.project.text(posixpath.join(folder, "go.mod")):
            return re.sub(r"(?m)^module.*|.*// indirect", "", str(text))
    return ""


def _query(operand: Operand, style: str, passed: int, site: FixSite) -> Query | None:
    before = _STATEMENT if site.style == "condition" else ""
    query = parameterise(merged([before, *operand.pieces]), style, passed)
    if query is None:
        return None
    # MySQL refuses a string as a count.
    counts = [p.pieces[0] for p in query.parameters if isinstance(p, Parameter) and p.is_count]
    if style == "qmark" and any(getattr(count, "verb", "") != "%d" for count in counts):
        return None
    first, *rest = query.text
    return replace(query, text=merged([str(first).removeprefix(before), *rest]))


def _edits(
    operand: Operand, query: Query, passed: list[Syntax], site: FixSite
) -> list[Edit] | None:
    given, newline = operand.given, site.text.newline
    removals = [without_line(statement, site) for statement in operand.statements[1:]]
    has_comment = given.parent is not None and any(c.is_extra for c in given.parent.children)
    if None in removals or (passed and has_comment):
        return None
    values = ""
    for parameter in query.parameters:
        if isinstance(parameter, int):
            values += f", {code(passed[parameter])}"
        elif len(parameter.pieces) == 1 and isinstance(parameter.pieces[0], Hole):
            values += f", {parameter.pieces[0].code}"
        else:
            values += f", {spelled(parameter.pieces, given, newline)}"
    return [
        replacing(operand.expression, spelled(query.text, given, newline)),
        *filter(None, removals),
        Edit(given.end_byte, (passed[-1] if passed else given).end_byte, values),
    ]
