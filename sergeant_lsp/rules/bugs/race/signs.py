"""Signs in a unit's text that it may update shared state. Most have none, and cost no more."""

import re

from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.ir.module import TOP_LEVEL

_STATEMENT = re.compile(rb"\+\+|--|[{;\n][^\S\n]*+[\w.\[\]*]+ ?[-+*|]?=[^=]|delete\(")
# Each of these begins with a literal, which is searched for several times faster.
_AUGMENTED = re.compile(rb"=(?<=[-+*]=)")
_SUM = re.compile(rb" = [\w.]+(?:[\[(][^\n]*[\])])? [-+] [\w.]+\r?(?:\n|\Z)")
_ABSENT = re.compile(rb" not in ([\w.]+):")
_MEMBER = re.compile(rb"\s*((\w+)[.\[][^=(]*?)\s*[-+*]?\Z")


def may_write(seen: Observed) -> bool:
    if seen.unit == TOP_LEVEL:
        return seen.language == "go" and bool(seen.closures)
    code = seen.code
    if seen.language != "python":
        return bool(
            _STATEMENT.search(code) or b".put(" in code or seen.with_trait("unsynchronized")
        )
    if b"global " in code:
        return True
    if b"=" not in code:
        return False
    if any(_member_before(code, found.start()) for found in _AUGMENTED.finditer(code)):
        return True
    for found in _SUM.finditer(code):
        member = _member_before(code, found.start())
        if member and code.count(member.partition(b"[")[0]) > 1:
            return True
    tested = _ABSENT.findall(code) if b"] = " in code else ()
    return any(name + b"[" in code and not _is_made(code, name) for name in tested)


def _member_before(code: bytes, offset: int) -> bytes | None:
    """The field or item that the line assigns, unless its object was made in the unit."""
    found = _MEMBER.match(code[code.rfind(b"\n", 0, offset) + 1 : offset])
    return found[1] if found and not _is_made(code, found[2]) else None


def _is_made(code: bytes, name: bytes) -> bool:
    start = code.find(b" " + name + b" = ")
    value = code[start + len(name) + 4 : code.find(b"\n", start)].rstrip()
    return start >= 0 and b".get(" not in value and not (value[:1].isalpha() and value[-1:] == b"]")
