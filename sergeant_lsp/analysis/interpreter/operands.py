"""Picking out the operands that a library row names, and testing its conditions on them."""

import re
from fnmatch import translate
from functools import cache

from sergeant_lsp.analysis.library import expanded, listed
from sergeant_lsp.analysis.observed import Invocation
from sergeant_lsp.analysis.values import NULL, TYPE, Value, join_all, new_list, slots, text_of
from sergeant_lsp.core.models import Expected, Operand, Operands, Row
from sergeant_lsp.ir import nodes as ir


@cache
def _spellings(operand: Operand) -> tuple[int | str, ...]:
    words = str(operand).split("|")
    return tuple(int(word) if word.lstrip("-").isdecimal() else word for word in words)


def _node(call: Invocation, key: int | str) -> ir.Node:
    node = call.node
    if type(node) is ir.Assign:
        return node.value or node
    if type(node) is not ir.Call:
        return node
    if key == "self":
        return node.callee.target if type(node.callee) is ir.Attribute else node
    if type(key) is int:
        return node.arguments[min(key, len(node.arguments) - 1)] if node.arguments else node
    return next((given for name, given in node.keywords if name in (key, None)), node)


def _keys(call: Invocation, spelling: int | str) -> list[tuple[int | str, Value]]:
    arguments = call.arguments
    if type(spelling) is int:
        if -len(arguments) <= spelling < len(arguments):
            return [(spelling % len(arguments), arguments[spelling])]
        return [(len(arguments), call.more)] if call.more else []
    assert type(spelling) is str
    if spelling == "self":
        return [("self", call.receiver)] if call.receiver else []
    if spelling == "**":
        return [("", call.spread)] if call.spread else []
    if spelling == "*" or spelling.endswith(".."):
        start = int(spelling[:-2] or 0)
        found: list[tuple[int | str, Value]] = [*enumerate(arguments[start:], start)]
        found += [(len(arguments), call.more)] if call.more else []
        return [*found, *call.keywords.items(), *_keys(call, "**")] if spelling == "*" else found
    if spelling in call.keywords:
        return [(spelling, call.keywords[spelling])]
    first, *path = spelling.split(".")
    if first in call.keywords:
        held = _held(call.keywords[first], path)
        return [(first, held)] if held else []
    # Where a language has no keywords, options come in an object.
    for index in reversed(range(len(arguments))):
        if (arguments[index].fields or arguments[index].options) and (
            held := _held(arguments[index], [first, *path])
        ):
            return [(index, held)]
    return []


def _held(value: Value, path: list[str]) -> Value | None:
    """Headers' names come in any case."""
    if value.options:
        found = [held for option in value.options if (held := _held(option, path))]
        return join_all(found) if found else None
    for index, word in enumerate(path):
        fields = value.fields or {}
        if word == "*":
            return (
                _held(Value(options=tuple(fields.values())), path[index + 1 :]) if fields else None
            )
        alike = (v for key, v in fields.items() if "-" in word and str(key).lower() == word.lower())
        held = fields.get(word) or next(alike, None)
        if held is None:
            return None
        value = held
    return value


def _found(call: Invocation, operands: Operands) -> list[tuple[int | str, Value]]:
    found = []
    for operand in listed(operands):
        for spelling in _spellings(operand):
            if matches := _keys(call, spelling):
                found += matches
                break
    return found


def select(call: Invocation, operands: Operands) -> list[tuple[Value, ir.Node]]:
    return [(value, _node(call, key)) for key, value in _found(call, operands)]


def values(call: Invocation, operands: Operands) -> list[Value]:
    # The commonest two are worth a short cut.
    if operands == "self":
        return [call.receiver] if call.receiver else []
    if type(operands) is int and 0 <= operands < len(call.arguments):
        return [call.arguments[operands]]
    return [value for _, value in _found(call, operands)]


def command_line(given: list[Value]) -> Value:
    """A program and its arguments as one list, however the call spells them."""
    words: list[Value] = []
    for value in given:
        items = slots(value)
        words += items if items is not None else (value.fields or {0: value}).values()
    return new_list(words)


def applies(row: Row, call: Invocation) -> bool:
    for operand, expected in row.when.items():
        if not _holds(call, operand, expected):
            return False
    return not any(_holds(call, *condition) for condition in row.unless.items())


def _holds(call: Invocation, operand: str, expected: Expected | tuple[Expected, ...]) -> bool:
    for value in values(call, operand):
        plain, texts, names = _expectations(listed(expected))
        for held in (value, *value.options, *(slots(value) or ())):
            text, name = text_of(held), (held.fields or {}).get(TYPE, held).name
            if (text is not None and texts.match(text)) or (name and names.match(name)):
                return True
            if plain and any(_is(held, wanted) for wanted in plain):
                return True
    return False


@cache
def _expectations(
    expected: tuple[Expected, ...],
) -> tuple[list[Expected], re.Pattern[str], re.Pattern[str]]:
    """Those that are no globs; and the globs as patterns for text, in any case, and for names."""
    plain = [w for w in expected if not isinstance(w, str) or w in ("*", "<null>", "<constant>")]
    globs = expanded(tuple(w for w in expected if isinstance(w, str) and w not in plain))
    pattern = "|".join(map(translate, globs)) or "(?!)"
    return plain, re.compile(pattern, re.IGNORECASE), re.compile(pattern)


def _is(value: Value, wanted: Expected) -> bool:
    if not isinstance(wanted, str):
        return value.const is not None and type(value.const) is not str and value.const == wanted
    if wanted == "<constant>":
        return value.const is not None
    return bool(value.flags & NULL) == (wanted == "<null>")
