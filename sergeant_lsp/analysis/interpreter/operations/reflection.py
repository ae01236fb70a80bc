"""Operations that treat code as data: built names, partial calls and an object's own fields."""

import re

from msgspec.structs import replace

from sergeant_lsp.analysis.interpreter import apis, calls, members, operands
from sergeant_lsp.analysis.interpreter.operations.use import OPERATIONS, Use, operation
from sergeant_lsp.analysis.kinds import bit
from sergeant_lsp.analysis.taints import Key, altered, from_source
from sergeant_lsp.analysis.values import (
    HOLE,
    MAPPING,
    UNKNOWN,
    Symbol,
    Value,
    constant,
    is_function,
    join,
    new_list,
    slots,
    taints_in,
    text_of,
)
from sergeant_lsp.core import limits
from sergeant_lsp.languages.registry import language_name

CHOSEN = "<chosen>"
"""The library name of a function that was looked up by such a name."""
PARTIAL_CALL = "<partial>"
_RECORD = "<record>"
_IN_PACKAGE = "<module in package>"


@operation
def _import_module(use: Use) -> Value:
    """Operand: a module's name, whose last word may be unknown."""
    name = text_of(use[0]) or HOLE
    package = name.removesuffix(f".{HOLE}")
    if HOLE in package or package.startswith("."):
        return UNKNOWN
    found = use.run.names.imported(use.run.frame.path, package, None)
    if package == name:
        return found or Value(name=name)
    return Value(fields={_IN_PACKAGE: found}) if found else UNKNOWN


@operation
def _look_up(use: Use) -> Value:
    """As `get-attribute`. A name with a fixed start may be any function that starts so."""
    owner, name = use[0], use[1].text
    is_known = owner.symbol is not None or _IN_PACKAGE in (owner.fields or ())
    if not (is_known and name and HOLE in name[1:] and name[0] != HOLE):
        return OPERATIONS["get-attribute"](use)
    return Value(name=CHOSEN, fields={"owner": owner, "name": constant(name.replace(HOLE, "*"))})


@operation
def _call_chosen(use: Use) -> Value:
    """Data that is passed reaches the sinks of every function that the name may stand for."""
    run, fields = use.run, use[0].fields or {}
    call = replace(use.call, receiver=None, name="")
    if fields and from_source(taints_in(operands.values(call, "*"))):
        pattern = ".*".join(map(re.escape, str(fields["name"].const).split("*")))
        found = [
            (function, owner)
            for owner in _owners(use, fields["owner"])
            for function in _functions(use, owner, pattern)
        ]
        if found:
            calls.each(run, [*found[: limits.MAX_CHOSEN_FUNCTIONS], (UNKNOWN, None)], call)
    return apis.unknown_call(run, call)


def _owners(use: Use, owner: Value) -> list[Value]:
    package = (owner.fields or {}).get(_IN_PACKAGE)
    if package is None or package.symbol is None:
        return [owner]
    folder, language = package.symbol.path.rpartition("/")[0], package.symbol.name
    return [
        Value(symbol=Symbol("module", path, language))
        for path in use.run.program.named(folder.rpartition("/")[2])
        if path.rpartition("/")[0] == folder and language_name(path) == language
    ]


def _functions(use: Use, owner: Value, pattern: str) -> list[Value]:
    """Those that the owner itself declares, and that reach a sink."""
    run, symbol = use.run, owner.symbol
    if symbol is None or symbol.path.endswith("/"):
        return []
    prefix = "" if symbol.kind == "module" else f"{symbol.name}."
    declared = run.names.contents(symbol.path)
    names = [name for name in declared if re.fullmatch(re.escape(prefix) + pattern, name)]
    found = [members.find_member(run, owner, n.removeprefix(prefix), use.node) for n in names]
    summaries = [
        (member, run.program.summary(member.symbol))
        for member in found
        if member and member.symbol and is_function(member)
    ]
    return [m for m, summary in summaries if summary and (summary.has_sink or summary.invokes)]


@operation
def _partial(use: Use) -> Value:
    """Operands: a function and its first arguments. Whoever is given the result may call it."""
    if is_function(use[0]):
        OPERATIONS["call"](use)
    keywords = Value(fields=dict[Key, Value](use.call.keywords.items()))
    # A list would lose its length where it is kept in a top-level variable.
    return Value(name=PARTIAL_CALL, fields={**dict(enumerate(use.values)), "keywords": keywords})


@operation
def _call_partial(use: Use) -> Value:
    """Operands: what `partial` gave, and the other arguments."""
    fields = use[0].fields or {}
    given = [held for key, held in fields.items() if type(key) is int] or [UNKNOWN]
    named = fields.get("keywords", UNKNOWN).fields or {}
    call = replace(use.call, keywords={str(k): v for k, v in named.items()} | use.call.keywords)
    return OPERATIONS["call"](replace(use, call=call, values=[*given, *use.values[1:]]))


@operation
def _record_type(use: Use) -> Value:
    """A named tuple's class. Operand: its fields' names, in a list or in one string."""
    names = [text_of(name) or HOLE for name in slots(use[0]) or [use[0]]]
    spelled = " ".join(names).replace(",", " ")
    return UNKNOWN if HOLE in spelled else Value(name=_RECORD, fields={0: constant(spelled)})


@operation
def _record(use: Use) -> Value:
    """Operands: what `record-type` gave, and the fields in order. Keywords are fields too."""
    names = (text_of((use[0].fields or {}).get(0, UNKNOWN)) or "").split()
    if not names or use.call.more or use.call.spread:
        return apis.unknown_call(use.run, use.call)
    named = dict(zip(names, use.values[1:], strict=False)) | use.call.keywords
    record = new_list([named.get(name, UNKNOWN) for name in names])
    return replace(record, fields={**(record.fields or {}), **dict[Key, Value](named.items())})


@operation
def _record_with(use: Use) -> Value:
    """A copy of a named tuple, with the keywords in place of those fields."""
    fields, changed = use[0].fields, dict[Key, Value](use.call.keywords.items())
    if fields is None or use.call.spread:
        return apis.unknown_call(use.run, use.call)
    moved = {id(fields[key]): value for key, value in changed.items() if key in fields}
    # Equal fields may share one value, so a position keeps its old data too.
    kept = {
        key: join(held, moved.get(id(held), held)) if type(key) is int else held
        for key, held in fields.items()
    }
    return replace(use[0], fields=kept | changed)


@operation
def _attributes(use: Use) -> Value:
    """An object as the mapping of its own fields, whose names no sender chose."""
    owner = use[0]
    taints = altered(owner.taints, bit("mass-assignment"))
    flags = owner.flags | (0 if owner.fields is None else MAPPING)
    return replace(owner, taints=taints, flags=flags, symbol=None, name=None)
