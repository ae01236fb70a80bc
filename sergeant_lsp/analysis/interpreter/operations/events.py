"""Operations on emitters, and on what one call leaves for a later one."""

from msgspec.structs import replace

from sergeant_lsp.analysis.interpreter import apis, members, objects
from sergeant_lsp.analysis.interpreter.operations.use import Use, operation
from sergeant_lsp.analysis.interpreter.state import Table
from sergeant_lsp.analysis.values import (
    UNKNOWN,
    Value,
    all_taints,
    carrying,
    is_function,
    join,
    new_list,
    unsure,
)

_LISTENERS = "\0listeners"
_HTML = "<html>"


@operation
def _listen(use: Use) -> Value:
    """Operands: an emitter, an event's name and a function. Gives the emitter."""
    if use[1].const is None or not is_function(use[2]):
        return use[0]
    emitter, key = use.holder(), f"{_LISTENERS} {use[1].const}"
    others = members.own_field(emitter, key)
    objects.write_key(use.run, emitter, key, join(others, use[2]) if others else use[2])
    return emitter


@operation
def _emit(use: Use) -> Value:
    """Operands: an emitter, an event's name and what its listeners are given."""
    if listeners := members.own_field(use[0], f"{_LISTENERS} {use[1].const}"):
        apis.call_back(use.run, listeners, use.values[2:], use.node)
    return UNKNOWN


@operation
def _receive_body(use: Use) -> Value:
    """Operands: a request, and a function that is given each piece of its body."""
    piece = apis.read(use.run, use.run.library.api("<request-body>"), None, use.node)
    apis.call_back(use.run, use[1], [piece], use.node)
    return use[0]


@operation
def _state(use: Use) -> Value:
    """A component's state, which an earlier render may have changed, and then its setter."""
    first = apis.call_back(use.run, use[0], [], use.node) if is_function(use[0]) else use[0]
    return new_list(
        [unsure(first) if first.fields is None else carrying(all_taints(first))], UNKNOWN
    )


def _notes(use: Use) -> Table:
    """Those of the handler that is running, whichever of its helpers makes them."""
    frames = use.run.frames
    return frames[min(1, len(frames) - 1)].scope.names


@operation
def _choose_html(use: Use) -> Value:
    """Notes that the response is a page, whichever object then writes it."""
    use.run.write(_notes(use), _HTML, UNKNOWN)
    return UNKNOWN


@operation
def _send_as_chosen(use: Use) -> Value:
    """Makes the same call of `<html>` if the response is a page."""
    if _HTML in _notes(use):
        apis.call(use.run, use.run.library.api(_HTML), replace(use.call))
    return UNKNOWN
