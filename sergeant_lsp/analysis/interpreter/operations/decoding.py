"""Filling a typed object from a document, where each field's type limits what it can be given."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from sergeant_lsp.analysis.interpreter import apis, objects, types
from sergeant_lsp.analysis.interpreter.operations.use import Use, operation
from sergeant_lsp.analysis.interpreter.run import Run
from sergeant_lsp.analysis.kinds import INJECTIONS, STRUCTURAL, bit
from sergeant_lsp.analysis.taints import REMOTE, Taints, altered, from_source
from sergeant_lsp.analysis.values import (
    CONTENT,
    EXACT,
    KEYS,
    LENGTH,
    LIST,
    REST,
    UNKNOWN,
    Symbol,
    Value,
    all_taints,
    slots,
    typed_as,
)
from sergeant_lsp.core import limits
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import last_name

REQUEST_BODY = "<request-body>"
"""The library name of what a framework binds to an object."""
DECODED = "<decoded>"
"""The field under which an object that was filled whole holds itself, for a sink's `field`."""
_MASS_ASSIGNMENT = bit("mass-assignment")
_PRIVILEGED = re.compile(
    r"(?i)(?:is_?)?(?:admin|superuser|staff|(?:email)?verified|approved)"
    r"|(?:user)?roles?(?:id)?|permissions?|privileges?|balance|credits?"
)
_SKIPPED = re.compile(r'json:"-"')
_VALIDATED = re.compile(
    r'(?:binding|validate):"(?:[^"]*,)?(?:oneof=|(?:alpha(?:num)?|numeric|number|uuid\d?|'
    r'hexadecimal|boolean|ip(?:v[46])?|hostname)[",])'
)


def _is_scalar(run: Run, typed: Value) -> bool:
    """A field that is declared as a number has a value of which nothing is known."""
    return typed == UNKNOWN or types.is_scalar(run, typed)


def _declared(run: Run, owner: Symbol, depth: int) -> Iterator[tuple[str, Value | None, str]]:
    """Each field's name, a value of its type (None for a scalar), and its tag."""
    outline = run.program.outline(owner.path)
    declared = outline.classes.get(owner.name) if outline else None
    embedded = {last_name(base) for base in declared.bases} if declared else set()
    for member in declared.body if declared else ():
        if type(member) is not ir.Assign or member.type is None:
            continue
        name = last_name(member.target)
        typed = run.names.member(owner, name) or UNKNOWN
        tag = "".join(str(mark.value) for mark in member.decorators if type(mark) is ir.Const)
        is_scalar = type(member.type) is not ir.Unknown and _is_scalar(run, typed)
        yield name, None if is_scalar else typed, tag
        if name in embedded and typed.symbol is not None and depth:
            yield from _declared(run, typed.symbol, depth - 1)


def _layout(run: Run, holder: Value) -> list[tuple[str, Value | None, str]]:
    if holder.symbol is not None:
        return list(_declared(run, holder.symbol, limits.MAX_OBJECT_DEPTH))
    if holder.flags & LIST or REST in (holder.fields or {}):
        return []
    # An object with no class has a value of each field's type, which for a number says nothing.
    held = [(str(key), typed) for key, typed in (holder.fields or {}).items()]
    return [
        (name, None if _is_scalar(run, typed) else UNKNOWN if typed.name == "any" else typed, "")
        for name, typed in held
        if name.isidentifier()
    ]


def _narrowed(data: Taints, key: str, clear: int, typed: Value) -> Value:
    paths = [
        replace(t, path=(*t.path, key)[: limits.MAX_ACCESS_PATH]) if t.hops else t for t in data
    ]
    taints = altered(tuple(paths), clear)
    flags = EXACT if len(taints) == 1 and taints[0].hops else 0
    return typed_as(Value(taints, flags), typed)


def _fill(use: Use, holder: Value, data: Taints) -> Value:
    run = use.run
    # The sender chooses the document's shape as well as its text.
    data = tuple([replace(t, kinds=t.kinds | STRUCTURAL) if t.flags & REMOTE else t for t in data])
    if holder.flags & EXACT and from_source(data):
        # The object's type is the caller's to know, so a summary would not do.
        run.tainted_globals = True
    layout = _layout(run, holder)
    for name, typed, tag in layout:
        if _SKIPPED.search(tag):
            continue
        is_harmless = typed is None or _VALIDATED.search(tag)
        clear = INJECTIONS if is_harmless else STRUCTURAL if typed and typed.name else 0
        clear = (
            clear & ~_MASS_ASSIGNMENT if _PRIVILEGED.fullmatch(name) else clear | _MASS_ASSIGNMENT
        )
        objects.write_key(run, holder, name, _narrowed(data, name, clear, typed or UNKNOWN))
    if not layout:
        anything = Value(data, EXACT if len(data) == 1 and data[0].hops else 0)
        if holder.name == "string" or holder.text is not None:
            objects.write_key(run, holder, CONTENT, Value(altered(data, STRUCTURAL)))
        elif holder.flags & LIST:
            objects.write_key(run, holder, LENGTH, UNKNOWN)
        else:
            objects.write_key(run, holder, KEYS, Value(data))
        objects.write_key(run, holder, REST, anything)
    if data and (not layout or any(_PRIVILEGED.fullmatch(name) for name, _, _ in layout)):
        # It shares the object's fields, so that one which the code then sets no longer counts.
        objects.write_key(run, holder, DECODED, Value(fields=holder.fields))
    return UNKNOWN


@operation
def _decode(use: Use) -> Value:
    """Operands: an object, and the document that it is filled from."""
    document = use.run.noted(Value(all_taints(use[1])), use.node, "decoded here")
    return _fill(use, use.holder(), document.taints)


@operation
def _bind_request(use: Use) -> Value:
    """Operand: an object that is filled from the request."""
    body = apis.read(use.run, use.run.library.api(REQUEST_BODY), None, use.node)
    return _fill(use, use.holder(), body.taints)


@operation
def _listed_entries(use: Use) -> Value:
    """A mapping from operands that are each a pair, or have the fields `Key` and `Value`."""
    made = Value(fields={})
    for entry in use.values:
        named = [objects.read_key(use.run, entry, side, use.node) for side in ("Key", "Value")]
        key, value, *_ = (slots(entry) or []) + named
        objects.write_item(use.run, made, key, value)
    return made
