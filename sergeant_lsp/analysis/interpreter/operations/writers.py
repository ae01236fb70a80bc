"""Operations on objects that put text together: writers, replacers and URLs."""

import re

from msgspec.structs import replace

from sergeant_lsp.analysis.interpreter import members, objects, strings
from sergeant_lsp.analysis.interpreter.operations.use import OPERATIONS, Use, operation
from sergeant_lsp.analysis.kinds import DESTINATION
from sergeant_lsp.analysis.taints import altered, union
from sergeant_lsp.analysis.values import (
    CONTENT,
    HOLE,
    PARTIAL,
    UNKNOWN,
    Value,
    all_taints,
    constant,
    slots,
    taints_in,
)

_BEFORE_PATH = ("Scheme", "Opaque", "Host")


def _written(use: Use, pieces: list[Value]) -> Value:
    holder = use.holder()
    is_new = holder.fields == {} and not holder.flags & PARTIAL
    start = constant("") if is_new else Value(holder.taints)
    before = members.own_field(holder, CONTENT) or start
    content = strings.concatenate(use.run, [before, *pieces], use.node)
    objects.write_key(use.run, holder, CONTENT, content)
    return UNKNOWN


@operation
def _write(use: Use) -> Value:
    """Adds the other operands to what a writer holds, and gives nothing of theirs."""
    return _written(use, use.values[1:])


@operation
def _write_formatted(use: Use) -> Value:
    """Operands: a writer, a printf format and its arguments."""
    given = replace(use.call, arguments=use.values[2 : -1 if use.call.more else None])
    return _written(use, [strings.printf(use.run, use[1], given)])


@operation
def _url_text(use: Use) -> Value:
    """The text of a URL object, whose path and query do not choose where it leads."""
    url = use[0]
    fields = url.fields or {}
    is_pinned = "Host" in fields and not fields["Host"].flags & PARTIAL
    taints = altered(url.taints, DESTINATION if is_pinned else 0)
    for key, held in fields.items():
        taints = union(taints, altered(all_taints(held), 0 if key in _BEFORE_PATH else DESTINATION))
    return Value(taints, evidence=url.evidence)


@operation
def _replace_pairs(use: Use) -> Value:
    """Operands: a string, and a list of what to replace and with what, in turn."""
    text, pairs = use[0], slots(use[1])
    if pairs is None:
        return Value(taints_in(use.values))
    for old, new in zip(pairs[::2], pairs[1::2], strict=False):
        text = OPERATIONS["replace"](replace(use, values=[text, old, new]))
    return text


@operation
def _contains_any(use: Use) -> Value:
    """Operands: a string, and the characters that are looked for in it."""
    if type(use[1].const) is not str:
        return UNKNOWN
    pattern = constant(f"[{re.escape(use[1].const)}]".replace(HOLE, ""))
    return Value(evidence=OPERATIONS["search"](replace(use, values=[pattern, use[0]])).evidence)
