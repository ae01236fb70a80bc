"""Passing a query's values as parameters, for JDBC, JdbcTemplate and JPA."""

import re

from tree_sitter import Node as Syntax

from sergeant_lsp.core.findings import Edit, Fix
from sergeant_lsp.languages.built_text import Hole
from sergeant_lsp.languages.fix_syntax import ancestors, around, code, replacing
from sergeant_lsp.languages.fixing import FixSite
from sergeant_lsp.languages.java.fixes.building import spelled
from sergeant_lsp.languages.java.fixes.operand import Operand, built_operand
from sergeant_lsp.languages.java.fixes.places import (
    added_lines,
    arguments,
    assigned_value,
    call_on,
    child,
    declaration_of,
    function_of,
    importing,
    is_declared,
    method,
    statement_of,
    type_node,
    variables,
)
from sergeant_lsp.languages.query_text import Parameter, Query, parameterise

_TITLE = "Pass the values as query parameters"
_SIMPLE_STATEMENTS = ("expression_statement", "local_variable_declaration", "return_statement")
_ON_SOME_PATHS = ("ternary_expression", "lambda_expression", "binary_expression")
_MAPS_ROWS = re.compile(r"->|::|\.class$|^new (?!Object|int)|(?i:mapper|extractor|handler)")
_QUOTED = re.compile(r"'[^']*'")


def parameterise_query(site: FixSite) -> Fix | None:
    call = around(site, "method_invocation")
    operand = built_operand(next(iter(arguments(call)), None))
    rewrite = _REWRITES.get(site.style)
    edits = rewrite(call, operand, site) if call and operand and rewrite else None
    return Fix(_TITLE, site.path, tuple(edits)) if edits else None


def _literal_text(operand: Operand) -> str:
    return _QUOTED.sub("", " ".join(p for p in operand.pieces if isinstance(p, str)))


def _value(parameter: Parameter) -> tuple[str, str]:
    """The JDBC type that it is set as, and its code."""
    only = parameter.pieces[0]
    if parameter.was_quoted or not isinstance(only, Hole):
        return "String", spelled(parameter.pieces)
    if parameter.is_count and only.is_text:
        return "Int", f"Integer.parseInt({only.code})"
    return "String" if only.is_text else "Object", only.code


def _setters(query: Query, statement: str) -> list[str]:
    numbered = [(n, _value(p)) for n, p in enumerate(query.parameters, 1) if not isinstance(p, int)]
    return [f"{statement}.set{kind}({number}, {value});" for number, (kind, value) in numbered]


def _prepared(call: Syntax, operand: Operand, site: FixSite) -> list[Edit] | None:
    """The new values are set once the statement is made, and the old ones are renumbered."""
    holder = call.parent
    name = child(holder, "name") or child(holder, "left")
    query = parameterise(operand.pieces, "qmark", _literal_text(operand).count("?"))
    if not holder or not name or not query or assigned_value(name) != call:
        return None
    statement = statement_of(call)
    setters = _setters(query, code(name))
    if holder.type == "resource":
        body = child(statement, "body")
        first = body.named_children[0] if body and body.named_children else None
        if first is None or holder.next_named_sibling:
            return None
        setting = added_lines(setters, first, first.start_byte, site)
    elif statement.type in _SIMPLE_STATEMENTS and holder.parent == statement:
        setting = added_lines(setters, statement, statement.end_byte, site)
    else:
        return None
    renumbered = _renumbered(query, name)
    if renumbered is None:
        return None
    return [operand.rewritten(query.text, site), setting, *renumbered]


def _renumbered(query: Query, statement: Syntax) -> list[Edit] | None:
    moved = {old + 1: new for new, old in enumerate(query.parameters, 1) if isinstance(old, int)}
    if all(old == new for old, new in moved.items()):
        return []
    edits = []
    for place in variables(function_of(statement), code(statement)):
        if place.start_byte <= statement.start_byte:
            continue
        call = call_on(place)
        given = arguments(call)
        if call is None:
            return None
        if method(call).startswith(("set", "register")) and len(given) > 1:
            if not code(given[0]).isdecimal() or int(code(given[0])) not in moved:
                return None
            edits.append(replacing(given[0], str(moved[int(code(given[0]))])))
    return edits or None


def _statement(call: Syntax, operand: Operand, site: FixSite) -> list[Edit] | None:
    """A statement that runs this one query becomes a prepared one."""
    used, statement = child(call, "object"), statement_of(call)
    places = variables(function_of(call), code(used))
    made = assigned_value(places[0]) if places and is_declared(places[0]) else None
    others = [p for p in places[1:] if p != used and method(call_on(p)) != "close"]
    query = parameterise(operand.pieces, "qmark")
    declared, maker, listed = type_node(places[0]) if made else None, child(made, "name"), None
    if method(made) == "createStatement" and len(arguments(call)) == 1:
        listed = child(made, "arguments")
    if others or not (query and listed and maker and declared and _always_runs(call, statement)):
        return None
    edits = [replacing(maker, "prepareStatement"), replacing(operand.given, "")]
    if operand.variable and operand.end < listed.start_byte:
        text = code(operand.given)
        edits.append(operand.rewritten(query.text, site))
    elif all(isinstance(piece, str) or piece.code.isupper() for piece in query.text):
        text = operand.spelled(query.text, site)
        edits += [operand.removed(site)] if operand.variable else []
    else:
        return None
    opened = listed.start_byte + 1
    edits.append(Edit(opened, opened, text + ", " * bool(arguments(made))))
    if code(declared) == "Statement":
        name, imports = importing("java.sql.PreparedStatement", call, site)
        edits += [replacing(declared, name), *imports]
    elif code(declared) != "var":
        edits.append(replacing(declared, "java.sql.PreparedStatement"))
    setters = _setters(query, code(used))
    return [*edits, added_lines(setters, statement, statement.start_byte, site)]


def _always_runs(call: Syntax, statement: Syntax) -> bool:
    """Whether the values can be set just before the statement that holds the call."""
    if statement.type == "try_with_resources_statement":
        resource = call.parent
        return bool(resource and resource.type == "resource" and not resource.prev_named_sibling)
    between = (node for node in ancestors(call) if node.start_byte >= statement.start_byte)
    is_simple = statement.type in _SIMPLE_STATEMENTS
    return is_simple and not any(node.type in _ON_SOME_PATHS for node in between)


def _template(call: Syntax, operand: Operand, site: FixSite) -> list[Edit] | None:
    """JdbcTemplate takes the values last, after whatever maps the rows."""
    _, *rest = given = arguments(call)
    has_mapper = method(call) in ("query", "queryForObject", "queryForStream") or (
        method(call) == "queryForList" and bool(rest) and rest[0].type == "class_literal"
    )
    if has_mapper and len(rest) != 1 and not (rest and _MAPS_ROWS.search(code(rest[0]))):
        return None
    old = rest[has_mapper:]
    query = parameterise(operand.pieces, "qmark", len(old))
    if query is None or not all(map(_is_one_value, old)):
        return None
    values = (code(old[p]) if isinstance(p, int) else _value(p)[1] for p in query.parameters)
    passed = Edit(given[has_mapper].end_byte, given[-1].end_byte, ", " + ", ".join(values))
    return [operand.rewritten(query.text, site), passed]


def _is_one_value(node: Syntax) -> bool:
    """As against an array of them, or something that sets them."""
    declared = code(type_node(declaration_of(code(node), node)))
    return not re.search(r"\[|->|::|toArray|Setter|^var ", f"{declared} {code(node)}")


def _jpa(call: Syntax, operand: Operand, site: FixSite) -> list[Edit] | None:
    text = _literal_text(operand)
    query = parameterise(operand.pieces, "named", re.findall(r"(?<!:):(\w+)", text))
    if query is None or "?" in text:
        return None
    new = [parameter for parameter in query.parameters if isinstance(parameter, Parameter)]
    # JPQL checks a parameter's type, so it would refuse text where the query had a number.
    is_native = "Native" in method(call) or "SQL" in method(call)
    if not is_native and not all(parameter.was_quoted for parameter in new):
        return None
    setters = "".join(f'.setParameter("{p.name}", {_value(p)[1]})' for p in new)
    return [operand.rewritten(query.text, site), Edit(call.end_byte, call.end_byte, setters)]


_REWRITES = {"prepared": _prepared, "statement": _statement, "template": _template, "jpa": _jpa}
