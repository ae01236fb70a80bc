"""Reading and writing the fields, keys and slots of objects."""

from msgspec.structs import replace

from sergeant_lsp.analysis.checks import lineage
from sergeant_lsp.analysis.interpreter import apis, members, types
from sergeant_lsp.analysis.interpreter.run import Run
from sergeant_lsp.analysis.kinds import OF_SOURCE
from sergeant_lsp.analysis.taints import Hop, Key, Taint, union
from sergeant_lsp.analysis.values import (
    BY_TAINTED_KEY,
    EXACT,
    KEYS,
    LENGTH,
    LIST,
    MAPPING,
    PARTIAL,
    PROTOTYPE,
    REST,
    TYPE,
    UNKNOWN,
    Evidence,
    Value,
    carrying,
    constant,
    is_function,
    join,
    join_all,
    length_of,
    slots,
    unsure,
)
from sergeant_lsp.core import limits
from sergeant_lsp.ir import nodes as ir

BARE = "<bare>"
"""The library name of an object with no prototype."""
_BOOKKEEPING = (LENGTH, KEYS, PROTOTYPE, TYPE)


def completed(run: Run, owner: Value, found: Value, key: Key, node: ir.Node) -> Value:
    """A field that only some paths wrote may also be what it was before."""
    if found.flags & PARTIAL and (owner.taints or (owner.fields and REST in owner.fields)):
        return join(found, _unwritten(run, owner, key, node))
    return found


def place_of(value: Value, key: Key) -> tuple[Key, tuple[Key, ...]]:
    taint = value.taints[0]
    return taint.origin, (*taint.path, key)


def read_key(run: Run, value: Value, key: Key, node: ir.Node) -> Value:
    """What an object holds under a constant key, with no regard to its class."""
    if value.options:
        return join_all([read_key(run, option, key, node) for option in value.options])
    found = None
    if value.fields:
        if type(key) is int and key < 0 and run.dialect.negative_indexes:
            length = length_of(value)
            if length is None:
                return element(run, value, node)
            key += length
        found = value.fields.get(key)
    elif run.stores and value.flags & EXACT:
        found = run.stores.get(place_of(value, key))
    if found is None:
        return _unwritten(run, value, key, node)
    return completed(run, value, found, key, node)


def _unwritten(run: Run, value: Value, key: Key, node: ir.Node) -> Value:
    taints, result = value.taints, UNKNOWN
    rest = value.fields.get(REST) if value.fields else None
    if value.flags & EXACT:
        taint = taints[0]
        if len(taint.path) < limits.MAX_ACCESS_PATH:
            inner = _narrowed(run, taint, key, node)
            result = Value((inner,), EXACT)
        else:
            result = Value(taints)
        rest = run.stores.get(place_of(value, REST)) if run.stores else None
    elif taints and run.has_source and key != REST and value.evidence:
        # A part of some data is told apart from the whole, so that it can be checked alone.
        taints = tuple([_narrowed(run, t, key, None) if t.hops else t for t in taints])
        result = Value(taints, evidence=Evidence(subject=lineage(taints)))
    elif taints:
        result = Value(taints)
    return result if rest is None else join(result, rest)


def _narrowed(run: Run, taint: Taint, key: Key, node: ir.Node | None) -> Taint:
    hops = taint.hops
    if hops and node is not None and len(hops) == 1:
        read = hops[0].site
        if read.unit == run.frame.unit and node.start <= read.start and read.end <= node.end:
            hops = (Hop(run.site(node), hops[0].note),)
    path = (*taint.path, key)[: limits.MAX_ACCESS_PATH]
    return Taint(taint.origin, path, taint.kinds, taint.flags, hops)


def key_of(value: Value) -> Key | None:
    return value.const if isinstance(value.const, str | int) else None


def chosen_by(key: Value, item: Value) -> Value:
    """An item that a guessable number picks is as guessable."""
    random = tuple([t for t in key.taints if t.hops and t.kinds == OF_SOURCE["random"]])
    return Value(union(item.taints, random)) if random and item.fields is None else item


def read_item(run: Run, value: Value, key: Value, node: ir.Node) -> Value:
    known = key_of(key)
    if known is None:
        found = element(run, value, node)
        found = chosen_by(key, found) if run.has_source else found
        if found.flags & BY_TAINTED_KEY:  # It was written back under an earlier key.
            found = replace(found, flags=found.flags & ~BY_TAINTED_KEY, bound=None)
        is_chosen = key.taints and value.name != BARE and not is_function(found)
        return replace(found, flags=found.flags | BY_TAINTED_KEY, bound=key) if is_chosen else found
    if type(value.const) is str and type(known) is int:
        return (
            constant(value.const[known])
            if -len(value.const) <= known < len(value.const)
            else UNKNOWN
        )
    if type(known) is str and (value.name is not None or value.symbol is not None):
        is_member = value.symbol is not None or run.library.member(value.name or "", known).known
        if is_member and not run.dialect.iterates_keys:
            return members.read_attribute(run, value, known, node)
    if value.name is not None and (api := run.library.member(value.name, "[]")).read:
        return apis.read(run, api, value, node, None, known)
    return types.as_item(run, value, read_key(run, value, known, node))


def element(run: Run, value: Value, node: ir.Node) -> Value:
    """Any of the things that a collection holds."""
    found = _any_held(run, value, node)
    return found if value.item is None else types.as_item(run, value, found)


def _any_held(run: Run, value: Value, node: ir.Node) -> Value:
    if value.options:
        return join_all([element(run, option, node) for option in value.options])
    if value.fields:
        held = [item for key, item in value.fields.items() if key not in _BOOKKEEPING]
        return unsure(join_all([*held, Value(value.taints)] if value.taints else held))
    if value.name is not None and (api := run.library.member(value.name, "[]")).read:
        return apis.read(run, api, value, node, None, REST)
    found = _unwritten(run, value, REST, node)
    if run.stores and value.flags & EXACT:
        origin, path = value.taints[0].origin, value.taints[0].path
        stored = [v for (o, p), v in run.stores.items() if o == origin and p[:-1] == path]
        return join_all([found, *stored])
    return found


def keys(value: Value) -> Value:
    """Any of a collection's keys."""
    if value.options:
        return join_all([keys(option) for option in value.options])
    chosen = value.fields.get(KEYS) if value.fields else None
    return carrying(union(value.taints, chosen.taints) if chosen else value.taints)


def iterated(run: Run, value: Value, node: ir.Node) -> Value:
    if value.flags & MAPPING and run.dialect.iterates_keys:
        return keys(value)
    return element(run, value, node)


def write_key(run: Run, holder: Value, key: Key, value: Value, surely: bool = True) -> None:
    for option in holder.options:
        write_key(run, option, key, value, False)
    if holder.fields is not None:
        table, slot = holder.fields, key
        if len(table) >= limits.MAX_FIELDS and key not in table:
            slot = REST
    elif holder.flags & EXACT:
        table, slot = run.stores, place_of(holder, key)  # type: ignore[assignment]
    else:
        return
    if not surely or key == REST or slot == REST:
        old = table.get(slot)
        value = unsure(value, 0 if key == REST else PARTIAL) if old is None else join(old, value)
    run.write(table, slot, value)


def write_item(run: Run, holder: Value, key: Value, value: Value) -> None:
    known = key_of(key)
    if known is not None and not (type(known) is int and known < 0):
        length = length_of(holder)
        if holder.fields is not None and type(known) is int and known >= (length or 0):
            run.write(holder.fields, LENGTH, constant(known + 1) if known == length else UNKNOWN)
        write_key(run, holder, known, value)
        return
    for slot in list(holder.fields or ()):
        if slot not in _BOOKKEEPING:
            write_key(run, holder, slot, value, False)
    write_key(run, holder, REST, value)
    if key.taints and holder.fields is not None:
        write_key(run, holder, KEYS, Value(key.taints), False)


def append(run: Run, holder: Value, value: Value) -> None:
    length = length_of(holder)
    if length is None or holder.fields is None:
        write_key(run, holder, REST, value)
    else:
        write_key(run, holder, length, value)
        run.write(holder.fields, LENGTH, constant(length + 1))


def refill(run: Run, holder: Value, items: list[Value] | None, rest: Value | None = None) -> None:
    """Makes a list hold these items or, without any, an unknown number of `rest`."""
    fields = holder.fields
    if fields is None:
        if rest is not None:
            write_key(run, holder, REST, rest)
        return
    for key in list(fields):
        if key != PROTOTYPE and (key != REST or rest is None):
            run.write(fields, key, rest if rest is not None and type(key) is int else UNKNOWN)
    for index, item in enumerate((items or [])[: limits.MAX_FIELDS]):
        run.write(fields, index, item)
    if rest is not None:
        run.write(fields, REST, unsure(rest))
    elif items is not None and holder.flags & LIST:
        run.write(fields, LENGTH, constant(min(len(items), limits.MAX_FIELDS)))


def remove(run: Run, holder: Value, key: Value) -> Value:
    """Takes out what a collection holds under a key, and gives it."""
    known, items, node = key_of(key), slots(holder), run.frame.function
    if not holder.flags & LIST:
        found = read_item(run, holder, key, node)
        if known is not None:
            write_key(run, holder, known, UNKNOWN)
        return found
    if items is not None and type(known) is int and -len(items) <= known < len(items):
        found = items.pop(known)
        refill(run, holder, items)
        return found
    found = element(run, holder, node)
    refill(run, holder, None, found)
    return found
