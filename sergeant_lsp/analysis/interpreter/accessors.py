"""Methods that are declared nowhere, and by convention read or write a field."""

import re

from msgspec.structs import replace

from sergeant_lsp.analysis.interpreter import members, objects, variables
from sergeant_lsp.analysis.interpreter.run import Run
from sergeant_lsp.analysis.observed import Invocation
from sergeant_lsp.analysis.values import UNKNOWN, Value

_ACCESSOR = re.compile(r"(get|is|set|with)([A-Z])(\w*)")


def access(run: Run, receiver: Value, call: Invocation) -> Value | None:
    """None if the call is no accessor's."""
    named, field, count = _ACCESSOR.fullmatch(call.label), call.label, len(call.arguments)
    if call.label == "getClass":
        return UNKNOWN
    if named and count == (named[1] in ("set", "with")):
        field = named[2].lower() + named[3]
    elif count > 1 or not _has_field(run, receiver, field):
        return None
    if not count:
        return members.read_attribute(run, replace(receiver, name=None), field, call.node)
    holder = variables.mutable(run, call.receiver_node, receiver)
    objects.write_key(run, holder, field, call.arguments[0])
    return holder


def _has_field(run: Run, receiver: Value, field: str) -> bool:
    if receiver.symbol is None or receiver.symbol.kind != "instance":
        return False
    return run.names.field(receiver.symbol, field) is not None
