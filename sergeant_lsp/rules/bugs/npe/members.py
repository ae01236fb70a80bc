"""JavaScript's members that may be missing: a query's first row, a request's header, a setting."""

import re
from collections.abc import Iterator

from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.rules.bugs.npe.sources import LIKELY, Null, may_find_no_row

_HEADER = (
    rb"""req(?:uest)?\.headers(?:\.(?!host\b)([a-z]+)\b(?!\()|\[['"](?!host)([a-z-]+)['"]\])"""
)
_SETTING = rb"process\.env\.(?!PATH\b|NODE_ENV\b|HOME\b)[A-Z_\d]+\b(?=\.)"
_RUNNERS = ("query", "execute")
_COUNTS_ROWS = rb"\.length|rowCount"


def nullable_members(seen: Observed) -> Iterator[Null]:
    """Each origin is only a span. One that the unit spells twice is taken to be tested."""
    code = seen.code
    # Where the row is taken again, it may have been tested the first time.
    first = re.search(rb"rows\[0\]", code)
    is_unchecked = first and not re.search(_COUNTS_ROWS, code[: first.start()])
    if first and is_unchecked and may_find_no_row(seen, first.end(), _RUNNERS, 0) >= LIKELY:
        yield _null(first, "row", "a query may find no row")
    for found in re.finditer(_HEADER, code) if b".headers" in code else ():
        if code.count(found[1] or found[2]) == 1:
            yield _null(found, "entry", "a client may leave the header out")
    for found in re.finditer(_SETTING, code) if b"process.env." in code else ():
        if code.count(found[0]) == 1:
            yield _null(found, "setting", "the variable may not be set", is_minor=True)


def _null(found: re.Match[bytes], kind: str, reason: str, is_minor: bool = False) -> Null:
    origin = ir.Node(*found.span())
    return Null(origin=origin, confidence=LIKELY, kind=kind, reason=reason, is_minor=is_minor)
