"""What a regular expression proves about text that it matches, or that it has been removed from."""

import re
import string
import warnings
from collections.abc import Iterable
from functools import lru_cache
from re import _parser  # type: ignore[attr-defined]
from typing import Any

from sergeant_lsp.analysis.kinds import INJECTIONS, STRUCTURAL, bit

# An injection of each kind needs at least one of these characters.
_NEEDS = {
    "sql-injection": "'\"; (",
    "command-injection": ";|&`$\n<>(",
    "code-injection": "(`'\"",
    "template-injection": "{<$#",
    "xss": "<\"'",
    "ssrf": ".:",
    "open-redirect": ".:",
    "path-traversal": "/\\",
    "ldap-injection": "*()",
    "xpath-injection": "'\"[",
    "regex-injection": "*+{",
    "xxe": "<&",
    "unsafe-deserialization": "".join(sorted(set(string.punctuation) - set("-_.@"))),
    "prototype-pollution": "_",
}
# Removing or escaping these is how programs that do not call a library make text safe.
_ESCAPES = {"xss": "<", "path-traversal": "/", "xpath-injection": "'", "regex-injection": "*+"}
_PRINTABLE = frozenset(string.printable)
_CATEGORIES = {"DIGIT": r"\d", "WORD": r"\w", "SPACE": r"\s"}
_NAMED_GROUP = re.compile(r"\(\?<(?![=!])")
_LETTERS = re.compile(r"\\p\{(?:L[lu]?|Alpha|Alnum|N|Nd|Digit)\}")
_POSIX = {
    "alpha": "a-zA-Z", "alnum": "a-zA-Z0-9", "digit": r"\d", "space": r"\s", "blank": r"\s",
    "upper": "A-Z", "lower": "a-z", "xdigit": "0-9a-fA-F", "word": r"\w", "punct": r"!-/:-@\[-`{-~",
}  # fmt: skip


def parse(pattern: str) -> Any:
    """The pattern's tree, as Python's own parser gives it, or None."""
    pattern = _LETTERS.sub(r"\\w", _NAMED_GROUP.sub("(?P<", pattern)).replace(r"\z", r"\Z")
    pattern = re.sub(r"\[:(\w+):\]", lambda found: _POSIX.get(found[1], r"\s\S"), pattern)
    try:
        with warnings.catch_warnings(action="ignore"):
            return _parser.parse(pattern)
    except (re.error, OverflowError, RecursionError):
        return None


def characters(items: Iterable[tuple[Any, Any]]) -> frozenset[str]:
    """The printable characters that may be part of a match."""
    found: set[str] = set()
    negated = False
    for code, operand in items:
        match code.name:
            case "LITERAL":
                found.add(chr(operand))
            case "RANGE":
                found |= {c for c in _PRINTABLE if operand[0] <= ord(c) <= operand[1]}
            case "NEGATE":
                negated = True
            case "NOT_LITERAL":
                found |= _PRINTABLE - {chr(operand)}
            case "CATEGORY":
                members = set(
                    re.findall(_CATEGORIES[operand.name.rpartition("_")[2]], string.printable)
                )
                found |= _PRINTABLE - members if "NOT" in operand.name else members
            case "IN" | "ATOMIC_GROUP":
                found |= characters(operand)
            case "BRANCH":
                found = found.union(*map(characters, operand[1]))
            case "SUBPATTERN" | "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                found |= characters(operand[-1])
            case "AT" | "ASSERT" | "ASSERT_NOT":
                pass
            case _:
                found |= _PRINTABLE
    return _PRINTABLE - found if negated else frozenset(found)


def _safe_within(allowed: frozenset[str]) -> int:
    unsafe = sum(bit(rule) for rule, needs in _NEEDS.items() if not allowed.isdisjoint(needs))
    return INJECTIONS & ~unsafe & ~(bit("trust-boundary") if allowed >= _PRINTABLE - {"\n"} else 0)


def _is_anchored(items: Any, end: int) -> bool:
    if not len(items):
        return False
    code, operand = items[end]
    if code.name == "BRANCH":
        return all(_is_anchored(branch, end) for branch in operand[1])
    if code.name == "SUBPATTERN":
        return _is_anchored(operand[-1], end)
    return bool(code.name == "AT" and ("END" if end else "BEGINNING") in operand.name)


def _single_characters(items: Any) -> frozenset[str]:
    """The characters that are a match by themselves."""
    if len(items) != 1:
        return frozenset()
    code, operand = items[0]
    if code.name == "BRANCH":
        return frozenset().union(*map(_single_characters, operand[1]))
    if code.name == "SUBPATTERN" or (code.name.endswith("REPEAT") and operand[0] <= 1):
        return _single_characters(operand[-1])
    return characters(items)


@lru_cache(maxsize=1024)
def safe_by_match(pattern: str | None, from_start: bool, to_end: bool) -> tuple[int, int]:
    """The kinds that text is safe for if the pattern matches it, and if it does not."""
    tree = parse(pattern) if pattern is not None and "\0" not in pattern else None
    if tree is None:
        # A pattern that cannot be read is taken on trust where it has to match all the text.
        return (INJECTIONS if from_start else 0), 0
    by_lines = tree.state.flags & re.MULTILINE
    starts = from_start or (_is_anchored(tree, 0) and not by_lines)
    if starts and (to_end or (_is_anchored(tree, -1) and not by_lines)):
        return _safe_within(characters(tree)) | _fixed_host(pattern or ""), 0
    if starts:
        return _fixed_host(pattern or ""), 0
    absent = _single_characters(tree)
    climbs = bit("path-traversal") if r"\.\." in (pattern or "") else 0
    return 0, (_safe_within(_PRINTABLE - absent) & ~STRUCTURAL if absent else 0) | climbs


def _fixed_host(pattern: str) -> int:
    host = r"(?:[\w\\.()|?:-]|\[[\w\\-]+\][+*])+"
    fixed = re.match(rf"(?:\(\?i\))?\^?https?\??:(?:\\?/){{2}}{host}\\?/", pattern)
    local = re.match(r"\^\\?/(?:(?:\(\?!\[?|\[\^)\\*/|(?:\w|\\w|\[[\w-]+\])(?![*?]))", pattern)
    return bit("ssrf") | bit("open-redirect") if fixed or local else 0


@lru_cache(maxsize=1024)
def safe_without(old: str, is_pattern: bool, replacement: str | None) -> int:
    """The kinds that text is safe for once everything that matches has been replaced."""
    tree = parse(old if is_pattern else re.escape(old))
    gone = _single_characters(tree) if tree is not None else frozenset()
    if replacement is not None and replacement.startswith("\\"):
        return bit("regex-injection") if gone >= set(_ESCAPES["regex-injection"]) else 0
    gone -= set(replacement or "")
    escaped = sum(bit(rule) for rule, needs in _ESCAPES.items() if gone >= set(needs))
    return (_safe_within(_PRINTABLE - gone) | escaped) if gone else 0
