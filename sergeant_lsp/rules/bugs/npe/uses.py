"""Whether a use of a value that may be null is a fault, and how sure that is."""

from collections.abc import Sequence

from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import last_name, walk
from sergeant_lsp.rules.bugs.npe.sources import Null

ITEM, STORE, WHOLE = "[]", "[]=", ""
"""The uses other than of a member: reading an item, writing one, and any of the value itself."""

_OF_A_MATCH = frozenset({"group", "groups", "groupdict", "start", "end", "span", "index"})
_OF_A_RUN = frozenset({ITEM, WHOLE, "groups", "index", "length", "slice"})
_OF_A_RESPONSE = frozenset({
    "json", "status_code", "text", "content", "raise_for_status", "ok", "headers", "then", "catch",
})  # fmt: skip
_OF_A_QUERY = frozenset({
    "then", "catch", "exec", "lean", "select", "populate", "sort", "limit", "toArray", "subscribe",
})  # fmt: skip
_OF_AN_EMPTY_VALUE = frozenset({
    ITEM, STORE, WHOLE, *dir(""), *dir([]), *dir({}), *dir(set()), *dir(b""), "length", "trim",
    "toString", "toLowerCase", "toUpperCase", "startsWith", "endsWith", "includes", "indexOf",
    "slice", "substring", "substr", "charAt", "charCodeAt", "match", "toFixed", "concat",
})  # fmt: skip
# An empty queue is false in Python, and so is a response that reports an error.
_OF_A_FALSE_OBJECT = frozenset({"close", "push", "put", "status_code", "raise_for_status"})
_OF_AN_ELEMENT = frozenset({"text", "get_text", "attrs", "attrib", "string", "find", "find_all"})
_OF_AN_OPTIONAL = frozenset({"get", "getAsInt", "getAsLong", "getAsDouble"})
_NULL_ERRORS = frozenset({"AttributeError", "TypeError", "NullPointerException"})
_BROAD_ERRORS = frozenset({"Exception", "BaseException", "Throwable", "RuntimeException"})
_SHORT_ATTEMPT = 2


def fails(null: Null, member: str, language: str) -> bool:
    """A guess about a call also needs a use that fits what it was guessed to give."""
    if null.kind == "optional":
        return member in _OF_AN_OPTIONAL
    if language == "go":
        # A nil map can be read and ranged over, and generated getters allow a nil receiver.
        if null.kind in ("map", "match"):
            return member == (STORE if null.kind == "map" else ITEM)
        if null.is_guess:
            return member in ("Body", "Close")
        return member not in (ITEM, STORE, WHOLE) and not member.startswith("Get")
    if member.startswith("__") and language == "python":
        return False
    if null.kind == "falsy":
        is_of_an_object = language == "python" and member in _OF_A_FALSE_OBJECT
        return member not in _OF_AN_EMPTY_VALUE and not is_of_an_object
    if null.is_guess and null.kind == "match":
        if language == "javascript":
            return member in _OF_A_RUN or (last_name(null.origin) == "match" and member != "then")
        return member in _OF_A_MATCH
    if null.is_guess and null.kind == "element":
        return member in _OF_AN_ELEMENT
    if null.is_guess and null.kind == "entry":
        return member not in _OF_A_RESPONSE
    return language != "javascript" or member not in _OF_A_QUERY


def is_expected(tries: Sequence[ir.Try], language: str) -> bool:
    """Whether a handler is there for this very failure."""
    for attempt in tries:
        for handler in attempt.handlers:
            caught = {last_name(kind) for kind in handler.types}
            is_broad = not caught or caught & _BROAD_ERRORS
            falls_back = all(type(it) in (ir.Return, ir.Assign, ir.Continue) for it in handler.body)
            is_meant = falls_back or language == "python"
            is_short = len(attempt.body) <= _SHORT_ATTEMPT
            is_parsed = is_short and "NumberFormatException" in caught
            if caught & _NULL_ERRORS or is_parsed or (is_broad and is_meant and is_short):
                return True
    return False


def is_caught(tries: Sequence[ir.Try]) -> bool:
    """Whether a handler names a type that covers this failure, so that it is no crash."""
    caught = (kind for attempt in tries for handler in attempt.handlers for kind in handler.types)
    return not _BROAD_ERRORS.isdisjoint(map(last_name, caught))


def is_assigned_in(code: object, name: str) -> bool:
    targets = [node.target for node in walk(code) if type(node) is ir.Assign]
    names = (it for one in targets for it in (one.items if type(one) is ir.Items else [one]))
    return any(type(it) is ir.Name and it.id == name for it in names)
