"""Operations on lists, sets and mappings. The collection is the first operand."""

from msgspec.structs import replace

from sergeant_lsp.analysis.interpreter import expressions, members, objects
from sergeant_lsp.analysis.interpreter.operations.use import Use, operation
from sergeant_lsp.analysis.taints import Key
from sergeant_lsp.analysis.values import (
    BY_TAINTED_KEY,
    KEYS,
    LENGTH,
    LIST,
    MAPPING,
    NOTHING,
    PARTIAL,
    REST,
    UNKNOWN,
    Value,
    constant,
    join,
    join_all,
    length_of,
    new_list,
    slots,
    unsure,
)
from sergeant_lsp.core import limits


@operation
def _list(use: Use) -> Value:
    """A list of the operands."""
    more = use.call.more
    return new_list(use.values[: -1 if more else None], more)


@operation
def _collect(use: Use) -> Value:
    """A list of the items of each operand, in order."""
    items: list[Value] = []
    rest = None
    for whole in use.values:
        found = slots(whole) if rest is None else None
        if found is not None:
            items += found
        elif type(whole.const) is not int:
            item = objects.iterated(use.run, whole, use.node)
            rest = item if rest is None else join(rest, item)
    return new_list(items, rest)


@operation
def _numbers(use: Use) -> Value:
    """Operands: an end, or a start and an end."""
    bounds = [bound.const for bound in use.values if type(bound.const) is int]
    numbers = range(*bounds) if len(bounds) == len(use.values) and len(bounds) in (1, 2) else None
    if numbers and len(numbers) <= limits.MAX_UNROLLED_ITEMS:
        return new_list(map(constant, numbers))
    return UNKNOWN


@operation
def _reorder(use: Use) -> Value:
    """A list of the operand's items, in an unknown order."""
    return new_list((), objects.iterated(use.run, use[0], use.node))


@operation
def _shuffle(use: Use) -> Value:
    """Reorders the operand itself."""
    objects.refill(use.run, use[0], None, objects.element(use.run, use[0], use.node))
    return use[0]


@operation
def _mapping(use: Use) -> Value:
    """A mapping with the entries of each operand, and the call's keywords."""
    fields: dict[Key, Value] = {}
    for source in [*use.values, *filter(None, [use.call.spread])]:
        if source.flags & LIST:
            pair = objects.element(use.run, source, use.node)
            fields[KEYS] = Value(objects.read_key(use.run, pair, 0, use.node).taints)
            fields[REST] = unsure(objects.read_key(use.run, pair, 1, use.node))
        elif source.const is None:
            expressions.copy_fields(use.run, source, fields, use.node)
    fields.update(use.call.keywords.items())
    return Value((), MAPPING, fields=fields)


@operation
def _pairs_to_mapping(use: Use) -> Value:
    """A mapping of keys and values that are given in turn."""
    made = Value((), MAPPING, fields={})
    for key, value in zip(use.values[::2], use.values[1::2], strict=False):
        objects.write_item(use.run, made, key, value)
    return made


@operation
def _copy(use: Use) -> Value:
    return use[0] if use[0].fields is None else replace(use[0], fields=dict(use[0].fields))


@operation
def _get(use: Use) -> Value:
    """Operands: the collection, a key and a default. With no key, any item."""
    if len(use.values) == 1:
        return objects.element(use.run, use[0], use.node) if use[0].fields else use[0]
    found = objects.read_item(use.run, use[0], use[1], use.node)
    # A map's key never leads to a prototype.
    found = (
        replace(found, flags=found.flags & ~BY_TAINTED_KEY)
        if use.call.receiver is use[0]
        else found
    )
    is_held = use[0].fields is not None and objects.key_of(use[1]) in use[0].fields
    return found if is_held and not found.flags & PARTIAL else join(found, use[2])


@operation
def _any_item(use: Use) -> Value:
    return objects.iterated(use.run, use[0], use.node)


@operation
def _first(use: Use) -> Value:
    return objects.read_key(use.run, use[0], 0, use.node)


@operation
def _last(use: Use) -> Value:
    items = slots(use[0])
    return items[-1] if items else objects.element(use.run, use[0], use.node)


@operation
def _set(use: Use) -> Value:
    """Operands: the collection, a key and a value."""
    holder = use.holder()
    objects.write_item(use.run, holder, use[1], use[2])
    return holder


@operation
def _set_default(use: Use) -> Value:
    holder, key = use.holder(), objects.key_of(use[1])
    held = holder.fields.get(REST if key is None else key) if holder.fields else None
    if held is not None and held.fields is not None:
        return held
    objects.write_key(use.run, holder, REST if key is None else key, use[2], False)
    return join(use[2], objects.read_item(use.run, holder, use[1], use.node))


@operation
def _append(use: Use) -> Value:
    holder = use.holder()
    for value in use.values[1:]:
        if value is use.call.more:
            objects.refill(
                use.run, holder, None, join(objects.element(use.run, holder, use.node), value)
            )
        else:
            objects.append(use.run, holder, value)
    return UNKNOWN


@operation
def _extend(use: Use) -> Value:
    holder = use.holder()
    for whole in use.values[1:]:
        items = slots(whole)
        for item in items or ():
            objects.append(use.run, holder, item)
        if items is None:
            objects.write_key(use.run, holder, REST, objects.iterated(use.run, whole, use.node))
            if holder.fields is not None:
                use.run.write(holder.fields, LENGTH, UNKNOWN)
    return UNKNOWN


def _inserted(use: Use, index: object, values: list[Value]) -> Value:
    holder = use.holder()
    items = slots(holder)
    if items is not None and type(index) is int:
        objects.refill(use.run, holder, [*items[:index], *values, *items[index:]])
    else:
        anything = join_all([objects.element(use.run, holder, use.node), *values])
        objects.refill(use.run, holder, None, anything)
    return UNKNOWN


@operation
def _insert(use: Use) -> Value:
    """Operands: the list, an index and the items. With no index, appends."""
    return _inserted(use, use[1].const, use.values[2:]) if len(use.values) > 2 else _append(use)


@operation
def _prepend(use: Use) -> Value:
    return _inserted(use, 0, use.values[1:])


@operation
def _update(use: Use) -> Value:
    """Copies the entries of the other operands into the first."""
    holder = use.holder()
    merged = _mapping(replace(use, values=use.values[1:]))
    for key, value in (merged.fields or {}).items():
        objects.write_key(use.run, holder, key, value, key != KEYS)
    return holder


@operation
def _pop(use: Use) -> Value:
    """Operands: the collection, a key or an index (else the last), and a default."""
    found = objects.remove(use.run, use[0], use[1] if len(use.values) > 1 else constant(-1))
    return join(found, use[2]) if len(use.values) > 2 else found


@operation
def _pop_first(use: Use) -> Value:
    return objects.remove(use.run, use[0], constant(0))


@operation
def _discard(use: Use) -> Value:
    """Removes an item by its value."""
    items = slots(use[0])
    if items is not None:
        same = [i for i, item in enumerate(items) if _is_same(item, use[1])]
        objects.remove(use.run, use[0], constant(same[0]) if same else UNKNOWN)
    return UNKNOWN


def _is_same(item: Value, other: Value) -> bool:
    if item.const is not None or other.const is not None:
        return item.const == other.const
    return item is other


@operation
def _splice(use: Use) -> Value:
    """Operands: the list, a start, a count and the items to put there."""
    holder, start, count = use.holder(), use[1].const, use[2].const
    items = slots(holder)
    if items is None or type(start) is not int or type(count) is not int:
        _inserted(use, None, use.values[3:])
        return _reorder(use)
    objects.refill(use.run, holder, [*items[:start], *use.values[3:], *items[start + count :]])
    return new_list(items[start : start + count])


@operation
def _clear(use: Use) -> Value:
    objects.refill(use.run, use[0], [])
    return NOTHING


@operation
def _slice(use: Use) -> Value:
    bounds = [*use.values[1:3], None, None]
    return expressions.sliced(use.run, use[0], bounds[0], bounds[1], use.node)


@operation
def _length(use: Use) -> Value:
    """A collection that may have been filled elsewhere has no known length, so 0 is not folded."""
    if type(use[0].const) is str:
        return constant(len(use[0].const))
    length = length_of(use[0]) if slots(use[0]) else None
    return constant(length) if length else UNKNOWN


@operation
def _keys(use: Use) -> Value:
    return new_list((), objects.keys(use[0]))


@operation
def _values(use: Use) -> Value:
    return new_list((), objects.element(use.run, use[0], use.node))


@operation
def _entries(use: Use) -> Value:
    """A list of key and value pairs, which also have the fields `key` and `value`."""
    key, value = objects.keys(use[0]), objects.element(use.run, use[0], use.node)
    pair = new_list([key, value])
    return new_list((), replace(pair, fields={**(pair.fields or {}), "key": key, "value": value}))


@operation
def _enumerate(use: Use) -> Value:
    return new_list((), new_list([UNKNOWN, objects.iterated(use.run, use[0], use.node)]))


@operation
def _zip(use: Use) -> Value:
    return new_list((), new_list([objects.iterated(use.run, v, use.node) for v in use.values]))


@operation
def _get_attribute(use: Use) -> Value:
    """Operands: an object, a name and a default."""
    if type(use[1].const) is str:
        return join(members.read_attribute(use.run, use[0], use[1].const, use.node), use[2])
    return join(objects.element(use.run, use[0], use.node), use[2])
