"""Operations for statically typed libraries, whose overloads, wrappers and matchers hide which of
the plainer operations a call is."""

from msgspec.structs import replace

from sergeant_lsp.analysis.interpreter import apis, calls, members, objects, operators
from sergeant_lsp.analysis.interpreter.operations.use import OPERATIONS, Use, operation
from sergeant_lsp.analysis.kinds import DESTINATION, bit, mask
from sergeant_lsp.analysis.library import listed
from sergeant_lsp.analysis.taints import altered, union
from sergeant_lsp.analysis.values import (
    LIST,
    MAPPING,
    UNKNOWN,
    Value,
    carrying,
    constant,
    is_function,
    new_list,
    slots,
    taints_in,
    text_of,
    unsure,
)
from sergeant_lsp.core.models import Summary
from sergeant_lsp.ir import nodes as ir

_FREE_TEXT = bit("unsafe-deserialization")
_ESCAPED = mask(["xss", "sql-injection", "path-traversal", "ldap-injection", "xpath-injection"])


def _as(name: str, use: Use, *values: Value) -> Value:
    return OPERATIONS[name](replace(use, values=list(values)))


@operation
def _variadic_list(use: Use) -> Value:
    """A list of the operands, or of the items of the one array that stands for them."""
    is_array = len(use.values) == 1 and (use[0].flags & LIST or use[0].name == "<array>")
    return _as("listed" if is_array else "list", use, *use.values)


@operation
def _listed(use: Use) -> Value:
    """A new list of the operand's items, each of which keeps its place."""
    return _as("copy" if use.values and use[0].flags & LIST else "collect", use, *use.values[:1])


@operation
def _remove(use: Use) -> Value:
    """Takes out the first item, the one at an index or a key, or the one that equals a value."""
    if len(use.values) == 1:
        return _as("pop-first", use, use[0])
    by_value = use[0].flags & LIST and type(use[1].const) is not int
    return _as("discard" if by_value else "pop", use, use[0], use[1])


@operation
def _overwrite(use: Use) -> Value:
    """Puts the second operand's items in unknown places of the first."""
    return _as("set", use, use[0], UNKNOWN, objects.element(use.run, use[1], use.node))


@operation
def _compute_default(use: Use) -> Value:
    """As `set-default`, with a function of the key for the value."""
    return _as("set-default", use, use[0], use[1], _as("then", use, use[1], use[2]))


@operation
def _collect_with(use: Use) -> Value:
    """Operands: a stream and a collector. One that joins is the list of its separator and ends."""
    if use[1].flags & MAPPING:
        return carrying(taints_in([use[0]]))
    ends = slots(use[1])
    if ends is None:
        return _as("listed", use, use[0])
    separator, prefix, suffix = [*ends, *[constant("")] * 3][:3]
    return _as("concat", use, prefix, _as("join", use, separator, use[0]), suffix)


@operation
def _matching(use: Use) -> Value:
    """Holds if the function does for the items, and proves what that does."""
    item = objects.element(use.run, use[0], use.node) if _is_stream(use) else use[0]
    test = apis.call_back(use.run, use[1], [item], use.node)
    return Value(evidence=replace(test.evidence, when_false=())) if test.evidence else UNKNOWN


@operation
def _require(use: Use) -> Value:
    """Fails unless the operand is true."""
    operators.assume(use.run, use[0], True)
    return UNKNOWN


def _content(wrapper: Value) -> Value:
    """The wrapper's own type says nothing of what it holds."""
    is_named = wrapper.name is not None and wrapper.name.endswith(("Optional", "Future"))
    return replace(unsure(wrapper), name=None) if is_named else unsure(wrapper)


@operation
def _unwrap(use: Use) -> Value:
    """What an optional or a future holds, or else the other operands."""
    return _as("either", use, _content(use[0]), *use.values[1:])


@operation
def _then_unwrapped(use: Use) -> Value:
    return _as("then", use, _content(use[0]), *use.values[1:])


def _is_stream(use: Use) -> bool:
    """As against an optional, which has methods of the same names."""
    whole = use[0]
    if whole.options:
        return any(option.flags & LIST for option in whole.options)
    has_items = whole.name is not None and use.run.library.member(whole.name, "[]").read
    return bool(whole.flags & LIST or whole.item or has_items)


@operation
def _map_content(use: Use) -> Value:
    return _as("map" if _is_stream(use) else "then", use, *use.values)


@operation
def _flat_map_content(use: Use) -> Value:
    return _as("flat-map" if _is_stream(use) else "then", use, *use.values)


@operation
def _filter_content(use: Use) -> Value:
    if _is_stream(use):
        return _as("filter", use, *use.values)
    return _as("find", use, new_list([use[0]]), use[1])


@operation
def _address_of_parts(use: Use) -> Value:
    """Operands: a scheme or a base, a host or a reference, and parts that cannot change those."""
    later = altered(taints_in(use.values[2:]), DESTINATION)
    return carrying(union(taints_in(use.values[:2]), later))


@operation
def _unescape(use: Use) -> Value:
    """Decoding brings back the characters that escaping had kept out of free text."""
    taints = taints_in([use[0]])
    return carrying(
        tuple([replace(t, kinds=t.kinds | _ESCAPED) if t.kinds & _FREE_TEXT else t for t in taints])
    )


@operation
def _matcher(use: Use) -> Value:
    """Operands: a pattern and a string, which the matching operations then find as its `bound`."""
    return Value(text=text_of(use[0]), bound=use[1])


@operation
def _replace_matches(use: Use) -> Value:
    return _as("replace-pattern", use, use[0].bound or UNKNOWN, use[0], use[1])


@operation
def _call_unbound(use: Use) -> Value:
    """Operands: a class, a method's name and the arguments, whose first may be the receiver."""
    owner, name, given = use[0], str(use[1].const), use.values[2:]
    if given and not _is_static(use, owner, name):
        first, *given = given
        is_typed = first.symbol or first.name or first.options
        symbol = members.instance_of(owner.symbol) if owner.symbol else None
        owner = first if is_typed else replace(first, name=owner.name, symbol=symbol)
    site = ir.Unknown(use.node.start, use.node.end)
    call = replace(use.call, node=site, label=name, receiver=owner, arguments=given, name="")
    return calls.call_method(use.run, owner, call)


def _is_static(use: Use, owner: Value, name: str) -> bool:
    run = use.run
    if owner.symbol is not None:
        member = run.names.member(owner.symbol, name) or UNKNOWN
        methods = [method for method in (member, *member.options) if is_function(method)]
        return any(calls.kind_of(run, method) == "static" for method in methods)
    rows = run.library.member(owner.name or "", name).called
    if not rows:
        return name not in run.library.untyped and not name.startswith(("get", "is"))
    return not any(type(row) is Summary and "self" in listed(row.takes) for row in rows)
