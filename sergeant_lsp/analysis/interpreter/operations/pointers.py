"""Operations on pointers, slices and channels.

A pointer is the object that it points to. What is stored through it is that object's content.
"""

from msgspec.structs import replace

from sergeant_lsp.analysis.interpreter import apis, members, objects
from sergeant_lsp.analysis.interpreter.operations.use import Use, operation
from sergeant_lsp.analysis.values import (
    CONTENT,
    EXACT,
    LIST,
    PARTIAL,
    UNKNOWN,
    Value,
    join,
    join_all,
    new_list,
    slots,
)

_CHANNEL, _SLICE = "<channel>", "<slice>"


@operation
def _address(use: Use) -> Value:
    """Makes a variable hold an object, so that what is stored through a pointer shows in it."""
    return use.holder()


@operation
def _by_value(use: Use) -> Value:
    """A copy of an object, even of one that this run did not make."""
    value = use[0]
    is_own = value.fields is not None
    return replace(
        value, fields=dict(value.fields or {}), flags=value.flags | (0 if is_own else PARTIAL)
    )


def _pointee(use: Use, pointer: Value) -> Value:
    if pointer.options:
        return join_all([_pointee(use, option) for option in pointer.options])
    stored = members.own_field(pointer, CONTENT)
    if stored is None and pointer.flags & EXACT:
        taint = pointer.taints[0]
        stored = use.run.stores.get((taint.origin, (*taint.path, CONTENT)))
    if stored is None:
        return pointer
    return join(stored, Value(pointer.taints)) if stored.flags & PARTIAL else stored


@operation
def _load(use: Use) -> Value:
    return _pointee(use, use[0])


@operation
def _store(use: Use) -> Value:
    """Operands: a pointer and the value to put where it points."""
    holder = use.holder()
    for key, held in (use[1].fields or {CONTENT: use[1]}).copy().items():
        objects.write_key(use.run, holder, key, held)
    return UNKNOWN


@operation
def _range(use: Use) -> Value:
    """What one variable ranges over: a channel's items, or the keys of anything else."""
    whole = use[0]
    if whole.name == _CHANNEL:
        return whole
    return (
        UNKNOWN if whole.flags & LIST or whole.name == _SLICE else new_list((), objects.keys(whole))
    )


@operation
def _appended(use: Use) -> Value:
    """A new list, of the first operand's items and then the other operands."""
    whole, more = use[0], use.call.more
    given = [use.run.vouched(value) for value in use.values[1:]]
    added = given[:-1] if more else given
    lists = [slots(option) for option in whole.options or (whole,)]
    if len(lists) == 1 and lists[0] is not None:
        return replace(new_list([*lists[0], *added], more), name=whole.name)
    anything = join_all([objects.element(use.run, whole, use.node), *given])
    # The first items, such as a command's name, keep their places where every path agrees.
    shared = zip(*(found or () for found in lists), strict=False)
    return replace(new_list(map(join_all, shared), anything), name=whole.name)


@operation
def _program_arguments(use: Use) -> Value:
    """The program's own name, which is no input, and then what it was given."""
    given = apis.read(use.run, use.run.library.api("<arguments>"), None, use.node)
    return new_list([UNKNOWN], given)
