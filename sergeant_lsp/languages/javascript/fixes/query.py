"""Passing a query's values as parameters, in the way that its driver takes them."""

import re
from collections.abc import Collection

from tree_sitter import Node as Syntax

from sergeant_lsp.core.findings import Edit, Fix
from sergeant_lsp.languages.built_text import Hole, Piece, merged
from sergeant_lsp.languages.fix_syntax import code, replacing
from sergeant_lsp.languages.fixing import FixSite
from sergeant_lsp.languages.javascript.fixes.building import Built, built_in_steps, spelled
from sergeant_lsp.languages.javascript.fixes.syntax import (
    Call,
    call_at,
    call_of,
    entries,
    is_callback,
)
from sergeant_lsp.languages.lowering import parts
from sergeant_lsp.languages.query_text import Parameter, Query, parameterise

_STATEMENT_START = "select 1 where "
"""Put before a condition, so that it is read as the end of a statement."""
_DRIVERS = {"pg": "dollar", "mysql": "mysql", "mysql2": "mysql", "sqlite3": "qmark"}
_IMPORTED = re.compile(r"""(?:require\(|from )['"](\w+)""")
_OTHER_DRIVERS = frozenset({"sequelize", "typeorm", "knex", "mssql", "oracledb"})
_SENT_AS_TEXT = re.compile(r"(?i:\bid|_id)$|Id$|\b(?:query|params)\.")

_LITERAL_CHOICE = re.compile(r"""[?:|]\s*['"`]""")


def parameterise_query(site: FixSite) -> Fix | None:
    call = call_at(site)
    if call is None:
        return None
    config = entries(call.arguments[0])
    given = config.get("text") or config.get("sql") if config else call.arguments[0]
    text, style = given and built_in_steps(given), site.style or _imported_style(site)
    if text and not style and any(re.search(r"\$1\b", p) for p in text.pieces if type(p) is str):
        style = "dollar"
    if not text or style not in _PASSING or (config and "values" in config):
        return None
    edits = _PASSING[style](_Rewrite(site, call, text, style))
    if edits and text.declaration and text.last:
        edits.append(Edit(text.declaration.end_byte, text.last.end_byte, ""))
    return Fix("Pass the values as query parameters", site.path, tuple(edits)) if edits else None


def _imported_style(site: FixSite) -> str | None:
    """For a connection of unknown type, that of the one driver which the file imports."""
    imported = set(_IMPORTED.findall(str(site.text)))
    styles = {_DRIVERS[name] for name in imported & _DRIVERS.keys()}
    methods = ("run", "get", "all", "each") if styles == {"qmark"} else ("query", "execute")
    is_plain = site.sink.rpartition(".")[2] in methods and imported.isdisjoint(_OTHER_DRIVERS)
    return styles.pop() if len(styles) == 1 and is_plain else None


class _Rewrite:
    def __init__(self, site: FixSite, call: Call, text: Built, style: str) -> None:
        self.site, self.call, self.text, self.style = site, call, text, style
        self.others = call.arguments[1:]

    def query(self, placeholder: str, given: int | Collection[str]) -> Query | None:
        pieces, is_mysql = self.text.pieces, self.style == "mysql"
        found = parameterise(pieces, placeholder, given, double_quotes=is_mysql)
        if found is None and self.style in ("bindings", "builder"):
            found = parameterise([_STATEMENT_START, *pieces], placeholder, given)
            if found:
                found.text[:1] = merged([str(found.text[0]).removeprefix(_STATEMENT_START)])
        if found and any(map(_may_be_sql, found.parameters)):
            return None
        # These drivers take any question mark for a placeholder, even one inside quotes.
        marks = sum(p.count("?") for p in found.text if isinstance(p, str)) if found else 0
        return (
            None if found and placeholder == "qmark" and marks != len(found.parameters) else found
        )

    def rewritten(self, query: Query) -> Edit:
        quote = re.search("['\"`]", code(self.text.node))
        assert quote
        return replacing(self.text.node, spelled(query.text, quote[0], self.site.text.newline))

    def value(self, parameter: Parameter) -> str:
        first: Piece = parameter.pieces[0]
        if len(parameter.pieces) > 1 or not isinstance(first, Hole):
            return spelled(parameter.pieces, "`", self.site.text.newline)
        escapes_here = self.style in ("mysql", "bindings", "replacements")
        if parameter.is_count and escapes_here and not self.site.sink.endswith(".execute"):
            return f"Number({first.code})"
        # MySQL's drivers would turn an object into a condition of its own.
        is_text = parameter.was_quoted or parameter.is_count or _SENT_AS_TEXT.search(first.code)
        return f"String({first.code})" if self.style == "mysql" and is_text else first.code

    def listed(self, query: Query, existing: list[Syntax]) -> str:
        found = query.parameters
        return ", ".join(code(existing[p]) if isinstance(p, int) else self.value(p) for p in found)

    def named(self, query: Query) -> list[tuple[str, str]]:
        return [(p.name, self.value(p)) for p in query.parameters if isinstance(p, Parameter)]

    def after_text(self, argument: str) -> Edit:
        end = self.call.arguments[0].end_byte
        return Edit(end, end, f", {argument}")


def _may_be_sql(parameter: Parameter | int) -> bool:
    """Such as `done ? "now()" : "NULL"`, outside any quotes."""
    if isinstance(parameter, int) or parameter.was_quoted:
        return False
    return any(isinstance(p, Hole) and _LITERAL_CHOICE.search(p.code) for p in parameter.pieces)


def _items(node: Syntax | None) -> list[Syntax] | None:
    """What an array literal holds. No array at all holds nothing."""
    if node is None:
        return []
    is_plain = all(item.type not in ("spread_element", "comment") for item in node.named_children)
    return parts(node) if node.type == "array" and is_plain else None


def _in_array(fix: _Rewrite) -> list[Edit] | None:
    array = next((other for other in fix.others[:1] if not is_callback(other)), None)
    existing = _items(array)
    if existing is None:
        return None
    query = fix.query("dollar" if fix.style == "dollar" else "qmark", len(existing))
    if query is None:
        return None
    values = f"[{fix.listed(query, existing)}]"
    return [fix.rewritten(query), replacing(array, values) if array else fix.after_text(values)]


def _at_running(fix: _Rewrite) -> list[Edit] | None:
    """`prepare(text).get()` takes its values when the statement is run."""
    method = fix.call.node.parent
    running = call_of(method.parent) if method else None
    if not running or not code(method).endswith((".get", ".all", ".run", ".iterate")):
        return None
    query = fix.query("qmark", len(running.arguments))
    if query is None or any(given.type in ("array", "object") for given in running.arguments):
        return None
    values = f"({fix.listed(query, running.arguments)})"
    return [fix.rewritten(query), replacing(parts(running.node)[-1], values)]


def _with_entries(literal: Syntax, added: str) -> Edit:
    last = parts(literal)[-1:]
    return (
        Edit(last[0].end_byte, last[0].end_byte, f", {added}")
        if last
        else replacing(literal, f"{{ {added} }}")
    )


def _properties(named: list[tuple[str, str]]) -> str:
    return ", ".join(name if name == value else f"{name}: {value}" for name, value in named)


def _as_replacements(fix: _Rewrite) -> list[Edit] | None:
    options = entries(fix.others[0]) if fix.others else {}
    if options is None or "bind" in options:
        return None
    given = options.get("replacements")
    if given is not None and (existing := _items(given)) is not None:
        query = fix.query("qmark", len(existing))
        if query is None:
            return None
        return [fix.rewritten(query), replacing(given, f"[{fix.listed(query, existing)}]")]
    names = entries(given) if given else {}
    query = None if names is None else fix.query("named", names)
    if query is None:
        return None
    added = _properties(fix.named(query))
    if given is None:
        added = f"replacements: {{ {added} }}"
    holder = given or next(iter(fix.others), None)
    passed = _with_entries(holder, added) if holder else fix.after_text(f"{{ {added} }}")
    return [fix.rewritten(query), passed]


def _to_builder(fix: _Rewrite) -> list[Edit] | None:
    """The names of a query builder's parameters are shared by all of its conditions."""
    query = None if fix.others else fix.query("named", ())
    named = fix.named(query) if query else []
    if not query or any(re.search(rf":(\.\.\.)?{name}\b", str(fix.site.text)) for name, _ in named):
        return None
    return [fix.rewritten(query), fix.after_text(f"{{ {_properties(named)} }}")]


def _as_inputs(fix: _Rewrite) -> list[Edit] | None:
    """Only on a request that is made for this query, which has no inputs of the same names."""
    request = fix.call.callee.child_by_field_name("object")
    is_fresh = request and re.search(r"[rR]equest\(\w*\)$", code(request))
    query = fix.query("at", ()) if is_fresh else None
    if not query or not request:
        return None
    inputs = "".join(f".input('{name}', {value})" for name, value in fix.named(query))
    return [Edit(request.end_byte, request.end_byte, inputs), fix.rewritten(query)]


_PASSING = {
    **dict.fromkeys(("dollar", "qmark", "mysql", "bindings"), _in_array),
    "prepared": _at_running,
    "replacements": _as_replacements,
    "builder": _to_builder,
    "inputs": _as_inputs,
}
