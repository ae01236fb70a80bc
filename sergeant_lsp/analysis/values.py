"""Abstract values: what is known of a value, and how two of them join."""

from collections.abc import Iterable
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from sergeant_lsp.analysis.taints import Checks, Key, Taints, from_source, union
from sergeant_lsp.core import limits
from sergeant_lsp.ir.module import OUTER
from sergeant_lsp.ir.nodes import Scalar

# Keys and characters that no program spells.
HOLE = "\0"
REST = "\0rest"
KEYS = "\0keys"
LENGTH = "\0length"
CONTENT = "\0content"
TYPE = "\0type"
"""Holds the library type that a call has given an object, such as a parser made safe."""
PROTOTYPE = "\0prototype"


# Flags of a value.
EXACT = 1
"""It is its one taint's parameter or source itself, and not something made from it."""
PARTIAL = 2
"""On some paths it is something else."""
NULL = 4
LIST = 8
MAPPING = 16
GENERATOR = 32
CLASS = 64
GUESSED_TYPE = 128
SUPER = 256
BY_TAINTED_KEY = 512
OF_OBJECT = 1024
"""The project has hung it on a framework's object, so it is no library's module."""


class Evidence(Struct, frozen=True, gc=False, array_like=True):
    when_true: Checks = ()
    when_false: Checks = ()
    subject: Checks = ()
    """What a test of this value would vouch for."""


class Symbol(Struct, frozen=True, gc=False, array_like=True):
    """Something that the project declares. A `variable` has to be evaluated by its reader."""

    kind: Literal["function", "class", "instance", "module", "variable"]
    path: str
    name: str = ""


class Value(Struct, array_like=True, omit_defaults=True, tag=0):
    """Never changed once made, except for `fields`, which all aliases of an object share."""

    taints: Taints = ()
    flags: int = 0
    const: Scalar | None = None
    text: str | None = None
    """A string's literal pieces, with a HOLE for each unknown one."""
    name: str | None = None
    """The library name of the value or of its type."""
    symbol: Symbol | None = None
    fields: "dict[Key, Value] | None" = None
    options: "tuple[Value, ...]" = ()
    """It is one of these objects."""
    evidence: Evidence | None = None
    bound: "Value | None" = None
    """The object that a method was read from."""
    closure: Any = None
    item: "Value | None" = None
    """The declared type of what a collection holds."""


UNKNOWN = Value()
NOTHING = Value((), NULL)
TRUE = Value((), 0, True)
FALSE = Value((), 0, False)


def constant(value: Scalar | None) -> Value:
    if value is None:
        return NOTHING
    if type(value) is str and len(value) > limits.MAX_STRING:
        return Value(text=value[: limits.MAX_STRING] + HOLE)
    return Value((), 0, value)


def carrying(taints: Taints) -> Value:
    return Value(taints) if taints else UNKNOWN


def text_of(value: Value) -> str | None:
    return value.const if type(value.const) is str else value.text


def truth(value: Value) -> bool | None:
    if value.const is not None:
        return bool(value.const)
    return False if value.flags & NULL else None


def is_function(value: Value) -> bool:
    symbol = value.symbol
    return value.closure is not None or (symbol is not None and symbol.kind == "function")


def all_taints(value: Value) -> Taints:
    """The data in a value and in everything that it holds."""
    taints = value.taints
    if value.fields or value.options:
        seen: set[int] = set()
        level = [value]
        for _ in range(limits.MAX_SEARCH_DEPTH):
            holders, level = level, []
            for holder in holders:
                held: Iterable[Value] = holder.options
                if (fields := holder.fields) and id(fields) not in seen:
                    seen.add(id(fields))
                    held = [*held, *_own_values(fields)] if held else _own_values(fields)
                for inner in held:
                    if inner.taints:
                        taints = union(taints, inner.taints) if taints else inner.taints
                    if inner.fields or inner.options:
                        level.append(inner)
            if not level:
                break
    return taints


def _own_values(fields: dict[Key, Value]) -> Iterable[Value]:
    if PROTOTYPE in fields or OUTER in fields:
        return [held for key, held in fields.items() if key not in (PROTOTYPE, OUTER)]
    return fields.values()


def taints_in(values: Iterable[Value]) -> Taints:
    taints: Taints = ()
    for value in values:
        found = all_taints(value) if value.fields or value.options else value.taints
        if found:
            taints = union(taints, found) if taints else found
    return taints


def unsure(value: Value, flag: int = 0) -> Value:
    """The value, no longer known to be a constant."""
    if value.const is None and not value.flags & NULL and not flag:
        return value
    return replace(value, const=None, text=text_of(value), flags=value.flags & ~NULL | flag)


def typed_as(value: Value, typed: Value) -> Value:
    """The value with another's type."""
    return replace(value, name=typed.name, symbol=typed.symbol, item=typed.item)


def join(first: Value, second: Value) -> Value:
    """A value that is one or the other."""
    if first is second:
        return first
    is_object = first.fields is not None or first.symbol or first.options or first.closure
    is_other = second.fields is not None or second.symbol or second.options or second.closure
    if is_object or is_other:
        if first.fields is second.fields and first.symbol == second.symbol and (
            first.closure is second.closure and first.options is second.options
        ):  # fmt: skip
            return _merged(first, second)
        if not is_other and not second.taints:
            return replace(first, flags=first.flags & ~NULL | second.flags & PARTIAL, evidence=None)
        if not is_object and not first.taints:
            return join(second, first)
        return _either(first, second)
    if first.name and second.name and first.name != second.name:
        return _either(first, second)
    if first.const is not None and first == second:
        return first
    return _merged(first, second)


def _merged(first: Value, second: Value) -> Value:
    if not first.taints and second.taints:
        first, second = second, first
    taints = union(first.taints, second.taints)
    both = first.flags | second.flags
    flags = both & ~(EXACT | NULL) | first.flags & second.flags & NULL
    if first.flags & EXACT and len(taints) == 1 and _is_one_place(first, second):
        if not second.taints:
            flags |= EXACT | PARTIAL
        elif second.flags & EXACT:
            flags |= EXACT
    evidence = None
    if first.evidence is not None or second.evidence is not None:
        subjects = [side.evidence.subject for side in (first, second) if side.evidence]
        subject = tuple(dict.fromkeys(subjects[0] + subjects[-1]))[-limits.MAX_CHECKS :]
        evidence = Evidence(subject=subject) if subject else None
    text = first.text if first.const is None else text_of(first)
    other = second.text if second.const is None else text_of(second)
    if text is not None or other is not None:
        # Text says where data stands, so only a side that has data can give it.
        is_bare = (first.taints and not text) or (second.taints and not other)
        text = text if first.taints and not second.taints else _common(text, other)
        text = None if is_bare and from_source(taints) else text
    return Value(
        taints, flags, None, text, first.name or second.name, first.symbol, first.fields,
        first.options, evidence, first.bound, first.closure, first.item or second.item,
    )  # fmt: skip


def _is_one_place(first: Value, second: Value) -> bool:
    return not second.taints or first.taints[0].path == second.taints[0].path


def _common(first: str | None, second: str | None) -> str | None:
    """Either text can stand for both: the longer says more about what kind of text it is."""
    return first if len(first or "") >= len(second or "") else second


def _either(first: Value, second: Value) -> Value:
    options = list(first.options or (first,))
    for new in second.options or (second,):
        for index, old in enumerate(options):
            if (
                old.fields is new.fields
                and old.symbol == new.symbol
                and old.closure is new.closure
                and old.name == new.name
            ):
                options[index] = join(old, new)
                break
        else:
            options.append(new)
    flags = (first.flags | second.flags) & PARTIAL
    if len(options) > limits.MAX_ALTERNATIVES:
        kept = options[: limits.MAX_ALTERNATIVES - 1]
        options = [*kept, _blended(options[len(kept) :])]
    text = text_of(first) or text_of(second)
    return Value(union(first.taints, second.taints), flags, None, text, options=tuple(options))


def _blended(values: list[Value]) -> Value:
    """One value for several objects, key by key where they hold a source's data."""
    taints = taints_in(values)
    if not from_source(taints) or any(value.fields is None for value in values):
        return carrying(taints)
    held: dict[Key, Taints] = {}
    for value in values:
        for key, inner in (value.fields or {}).items():
            held[key] = union(held.get(key, ()), all_taints(inner))
    return Value((), values[0].flags, fields={key: carrying(t) for key, t in held.items()})


def join_all(values: Iterable[Value]) -> Value:
    result = None
    for value in values:
        result = value if result is None else join(result, value)
    return UNKNOWN if result is None else result


def new_list(items: Iterable[Value] = (), rest: Value | None = None) -> Value:
    """A list that starts with these items, and may go on with any number of `rest`."""
    fields: dict[Key, Value] = {}
    for index, item in enumerate(items):
        if index < limits.MAX_FIELDS:
            fields[index] = item
        elif rest is None or item.taints or item.fields:
            rest = unsure(item) if rest is None else join(rest, item)
    if rest is None:
        fields[LENGTH] = Value((), 0, len(fields))
    else:
        fields[REST] = unsure(rest)
    return Value((), LIST, fields=fields)


def length_of(value: Value) -> int | None:
    length = value.fields.get(LENGTH) if value.fields else None
    return length.const if length is not None and type(length.const) is int else None


def slots(value: Value) -> list[Value] | None:
    """A list's items, if all of them are known."""
    length = length_of(value)
    if length is None or value.fields is None or REST in value.fields:
        return None
    return [value.fields.get(index, UNKNOWN) for index in range(length)]
