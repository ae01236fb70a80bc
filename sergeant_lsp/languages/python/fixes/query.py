"""Passing a query's values as parameters, in the style of its driver."""

import keyword
import re

from msgspec import Struct
from tree_sitter import Node as Syntax

from sergeant_lsp.core.findings import Edit, Fix
from sergeant_lsp.languages.built_text import Hole
from sergeant_lsp.languages.fix_syntax import around, code, replacing
from sergeant_lsp.languages.fixing import FixSite
from sergeant_lsp.languages.lowering import parts
from sergeant_lsp.languages.python.fixes.building import literal, spelled
from sergeant_lsp.languages.python.fixes.operand import Operand, built_operand
from sergeant_lsp.languages.python.fixes.syntax import Call, bare, call_of, imported_modules
from sergeant_lsp.languages.query_text import Parameter, Query, parameterise


class _Driver(Struct, frozen=True):
    by_position: str
    by_name: str = ""
    doubles_percent: bool = False
    double_quotes: bool = False


_SQLITE = _Driver("qmark", "named", double_quotes=True)
_PERCENT = _Driver("format", "pyformat", doubles_percent=True)
_MYSQL = _Driver("format", "pyformat", doubles_percent=True, double_quotes=True)
_ASYNCPG = _Driver("dollar")
_DRIVERS = {
    **dict.fromkeys(("sqlite3", "aiosqlite"), _SQLITE),
    **dict.fromkeys(("psycopg2", "psycopg", "aiopg", "django.db"), _PERCENT),
    **dict.fromkeys(("pymysql", "MySQLdb", "aiomysql", "flask_mysqldb"), _MYSQL),
    **dict.fromkeys(("pyodbc", "duckdb"), _Driver("qmark")),
    **dict.fromkeys(("oracledb", "cx_Oracle"), _Driver("numeric", "named")),
    "mysql.connector": _Driver("format", "pyformat", double_quotes=True),
    "asyncpg": _ASYNCPG,
}
_TAKES_PARAMETERS = frozenset(
    {
        "execute",
        "execute_fetchall",
        "execute_insert",
        "raw",
        "RawSQL",
        "fetch",
        "fetchrow",
        "fetchval",
    }
)
_TITLE = "Pass the values as query parameters"


def parameterise_query(site: FixSite) -> Fix | None:
    call = call_of(around(site, "call"))
    operand = call and built_operand(call.operand(0, "query", "sql", "raw_query", "text"))
    if not call or not operand or not operand.is_movable:
        return None
    if site.sink == "sqlalchemy.text":
        edits = _bound_to_text(call, operand, site)
    else:
        driver = _driver(site, call.node)
        edits = _passed(call, operand, driver, site) if driver else None
    return Fix(_TITLE, site.path, tuple(edits)) if edits else None


def _driver(site: FixSite, place: Syntax) -> _Driver | None:
    """The sink's own, or for a receiver of unknown type the only one that the file imports."""
    method = site.sink.rpartition(".")[2]
    if site.style:
        return _Driver(site.style, doubles_percent=site.style == "format")
    if method not in _TAKES_PARAMETERS and not site.sink.startswith("pandas."):
        return None
    names = [f"{site.sink}."]
    if not names[0].startswith((*_DRIVERS, "sqlalchemy.")):
        names = [f"{module}." for module in imported_modules(place)]
    found = {driver for key, driver in _DRIVERS.items() for n in names if n.startswith(f"{key}.")}
    if len(found) != 1 or any(
        name.startswith(("sqlalchemy.", "flask_sqlalchemy.")) for name in names
    ):
        return None
    driver = found.pop()
    return None if method.startswith("fetch") and driver is not _ASYNCPG else driver


def _value(parameter: Parameter) -> str:
    only = parameter.pieces[0]
    if len(parameter.pieces) > 1 or not isinstance(only, Hole):
        return spelled(parameter.pieces)
    return f"int({only.code})" if parameter.is_count and only.code[:4] != "int(" else only.code


def _new(query: Query) -> list[Parameter]:
    return [parameter for parameter in query.parameters if isinstance(parameter, Parameter)]


def _bound_to_text(call: Call, operand: Operand, site: FixSite) -> list[Edit] | None:
    """The names are SQLAlchemy's own, whatever the driver, and other parameters can join them."""
    text = " ".join(piece for piece in operand.pieces if isinstance(piece, str))
    query = parameterise(operand.pieces, "named", [*re.findall(r":(\w+)", text), *keyword.kwlist])
    if query is None or "\\:" in text:
        return None
    values = ", ".join(f"{parameter.name}={_value(parameter)}" for parameter in _new(query))
    end = call.node.end_byte
    text = spelled(query.text, site.text.newline)
    return [*operand.rewritten(text), Edit(end, end, f".bindparams({values})")]


def _passed(call: Call, operand: Operand, driver: _Driver, site: FixSite) -> list[Edit] | None:
    held = call.operand(1, "params", "parameters", "vars", "args")
    is_spread, is_frame = driver is _ASYNCPG, site.sink.startswith("pandas.")
    if is_frame:
        if is_spread or "params" in call.keywords or len(call.arguments) > 2:
            return None
        held, items = None, []
    elif is_spread:
        held, items = None, call.arguments[1:]
    elif _has_room(call, held):
        items = parts(bare(held)) if held else []
    else:
        return None
    by_name = held is not None and bare(held).type == "dictionary"
    names = [literal(parts(item)[0]) or "" for item in items] if by_name else []
    if any(item.type.endswith("_splat") for item in items) or (held and "#" in code(held)):
        return None
    query = parameterise(
        operand.pieces,
        driver.by_name if by_name else driver.by_position,
        names if by_name else len(items),
        driver.doubles_percent,
        driver.double_quotes,
    )
    # asyncpg converts nothing, so it would refuse text where the query had a number.
    if query is None or (is_spread and not all(map(_has_its_type, _new(query)))):
        return None
    text = spelled(query.text, site.text.newline)
    values = ", ".join(
        code(items[p]) if isinstance(p, int) else f'"{p.name}": ' * by_name + _value(p)
        for p in query.parameters
    )
    if is_spread:
        end = call.arguments[-1].end_byte
        added = "".join(f", {_value(parameter)}" for parameter in _new(query))
        return [*operand.rewritten(text), Edit(end, end, added)]
    is_list = bare(held).type == "list" if held else site.sink.startswith("django.")
    comma = "," if len(query.parameters) == 1 else ""
    values = f"{{{values}}}" if by_name else f"[{values}]" if is_list else f"({values}{comma})"
    if is_frame:
        end = max(given.end_byte for given in (*call.arguments, *call.keywords.values()))
        return [*operand.rewritten(text), Edit(end, end, f", params={values}")]
    if held is None:
        return operand.rewritten(text, f", {values}")
    return [*operand.rewritten(text), replacing(held, values)]


def _has_room(call: Call, held: Syntax | None) -> bool:
    """Whether the call has only its query and, if anything, parameters that are written out."""
    if held is None:
        return len(call.arguments) == 1 and not call.keywords
    is_literal = bare(held).type in ("tuple", "list", "dictionary")
    return is_literal and len(call.arguments) + len(call.keywords) == 2


def _has_its_type(parameter: Parameter) -> bool:
    return parameter.was_quoted or _value(parameter).startswith(("int(", "float("))
