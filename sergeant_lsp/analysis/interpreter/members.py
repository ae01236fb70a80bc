"""Reading and writing attributes: what an object's class, module or library type gives it."""

from msgspec.structs import replace

from sergeant_lsp.analysis.interpreter import apis, calls, objects, types, variables
from sergeant_lsp.analysis.interpreter.run import Run
from sergeant_lsp.analysis.observed import Invocation
from sergeant_lsp.analysis.taints import Key, from_source
from sergeant_lsp.analysis.values import (
    EXACT,
    PARTIAL,
    PROTOTYPE,
    SUPER,
    TYPE,
    UNKNOWN,
    Symbol,
    Value,
    is_function,
    join,
    join_all,
)
from sergeant_lsp.core import limits
from sergeant_lsp.ir import nodes as ir


def own_field(value: Value, key: Key) -> Value | None:
    """A field of an object that this run made, or of its prototypes."""
    for _ in range(limits.MAX_OBJECT_DEPTH):
        fields = value.fields
        if not fields:
            return None
        if key in fields or PROTOTYPE not in fields:
            return fields.get(key)
        value = fields[PROTOTYPE]
    return None


def type_name(run: Run, value: Value) -> str | None:
    """The value's library type, which a call may have changed."""
    given = value.fields.get(TYPE) if value.fields else None
    if run.stores and value.flags & EXACT:
        given = run.stores.get(objects.place_of(value, TYPE))
    return given.name if given and given.name else value.name


def find_member(
    run: Run, value: Value, name: str, node: ir.Node, as_field: bool = False
) -> Value | None:
    """What the value's class or module declares under the name."""
    if value.flags & SUPER:
        home = run.frame.home or UNKNOWN
        if home.symbol is not None:
            return run.names.inherited(run.names.bases(home.symbol), name, home.symbol.path)
        value = (home.fields or {}).get(PROTOTYPE, UNKNOWN)
        if found := own_field(value, name):
            return found
    for _ in range(limits.MAX_OBJECT_DEPTH):
        if value.symbol is not None or not value.fields or PROTOTYPE not in value.fields:
            break
        value = value.fields[PROTOTYPE]
    symbol = value.symbol
    if symbol is None or symbol.kind == "function":
        return None
    if symbol.kind == "module":
        statics, key = run.top_level(symbol.path).names, name
    else:
        statics, key = run.top_level(symbol.path).names, f"{symbol.name}.{name}"
    if key in statics and (as_field or not run.dialect.overloads):
        return statics[key]
    is_module = symbol.kind == "module"
    find = run.names.export if is_module else run.names.field if as_field else run.names.member
    found = find(symbol, name)
    if found is None or (
        found.name and not is_module and found.fields is None and not found.taints
    ):
        return found
    if found.fields is None and not (found.taints or found.name or found.options):
        return variables.adopt(run, found, node) if found.symbol else found
    statics[key] = variables.adopt(run, found, node)
    return statics[key]


def read_attribute(run: Run, value: Value, name: str, node: ir.Node) -> Value:
    if value.options:
        return join_all([read_attribute(run, option, name, node) for option in value.options])
    if value.flags & SUPER and value.bound is not None and run.dialect.overloads:
        value = value.bound
    found = own_field(value, name) if value.fields else None
    if value.fields and run.dialect.detached_methods and (inner := embedded(run, value, name)):
        return read_attribute(run, inner, name, node)
    if found is None and (value.symbol is not None or value.fields or value.flags & SUPER):
        found = find_member(run, value, name, node, run.dialect.overloads)
        if found is not None and found.name is not None and not found.taints:
            return _library_member(run, value, name, found, node)
        if not (found and is_function(found)) and _is_any_instance(value):
            return _instance_field(run, value, name, found, node)
        if found is not None and found.fields is not None and value.fields is not None:
            # A field's first value becomes the object's own, so that what is put in it stays.
            run.write(value.fields, name, found)
    if found is not None:
        if is_function(found):
            return _method_or_getter(run, value, name, found, node)
        return objects.completed(run, value, found, name, node)
    if run.stores and value.flags & EXACT and objects.place_of(value, name) in run.stores:
        return objects.read_key(run, value, name, node)
    if value.name is not None:
        api = run.library.member(value.name, name)
        if api.known or name not in run.library.untyped:
            return apis.read(run, api, value, node, None, name)
    untyped = run.library.untyped.get(name)
    if untyped is not None and untyped.read:
        return apis.read(run, untyped, value, node, None, name)
    return objects.read_key(run, value, name, node)


def embedded(run: Run, value: Value, name: str) -> Value | None:
    """The object in a field that is named after a base, if the member is that base's."""
    fields, symbol = value.fields or {}, value.symbol
    if symbol is None or symbol.kind != "instance" or name in fields:
        return None
    member = run.names.member(symbol, name)
    for base in run.names.bases(symbol):
        inner = fields.get(base.symbol.name) if base.symbol else None
        if base.symbol and inner and member and run.names.member(base.symbol, name) == member:
            return inner if inner.symbol else replace(inner, symbol=instance_of(base.symbol))
    return None


def _library_member(run: Run, value: Value, name: str, found: Value, node: ir.Node) -> Value:
    """A member that a library's class declares, or that holds one of its objects."""
    if found.fields is not None:
        return found
    if value.flags & EXACT and objects.place_of(value, name) in run.stores:
        return objects.read_key(run, value, name, node)
    if value.symbol is not None and run.dialect.static_types and _is_any_instance(value):
        stored = (run.names.fields(value.symbol) or UNKNOWN).fields or {}
        made = stored.get(name, UNKNOWN).name
        found = replace(found, name=made) if made and run.library.api(made).has_members else found
    return apis.read(run, run.library.api(found.name or ""), value, node, found, name)


def _is_any_instance(value: Value) -> bool:
    """An instance that this run did not make, whose fields may hold anything."""
    symbol = value.symbol
    if symbol is None or symbol.kind != "instance":
        return False
    return value.fields is None or bool(value.flags & PARTIAL)


def _instance_field(
    run: Run, value: Value, name: str, member: Value | None, node: ir.Node
) -> Value:
    assert value.symbol is not None
    held = objects.read_key(run, value, name, node)
    if held.name is not None or held.symbol is not None or held.const is not None:
        return held
    stored = run.names.fields(value.symbol)
    usual = stored.fields.get(name) if stored and stored.fields else None
    usual = variables.adopt(run, usual, node) if usual else member
    if usual is None or held.fields is not None or held.closure is not None:
        return held
    is_fixed = usual.const is not None or usual.fields
    if is_fixed and usual is member and run.dialect.static_types:
        return join(held, usual) if held.flags & PARTIAL or from_source(held.taints) else usual
    if usual.taints or usual.options or usual.closure or (usual.fields and not held.taints):
        return join(held, usual)
    text = usual.const if type(usual.const) is str else usual.text
    return types.enforced(run, replace(held, text=held.text or text), usual)


def _method_or_getter(run: Run, owner: Value, name: str, method: Value, node: ir.Node) -> Value:
    if owner.symbol is not None and owner.symbol.kind == "module":
        return method
    receiver = owner.bound if owner.flags & SUPER else owner
    if calls.kind_of(run, method) == "getter":
        return calls.invoke(run, method, Invocation(node, name, receiver, [], {}))
    return replace(method, bound=method.bound or receiver)


def write_attribute(run: Run, holder: Value, name: str, value: Value, node: ir.Node) -> None:
    symbol = holder.symbol
    if symbol is not None and symbol.kind in ("class", "module"):
        variables.note_global(run, value)
        key = name if symbol.kind == "module" else f"{symbol.name}.{name}"
        run.write(run.top_level(symbol.path).names, key, value)
    elif setter := _setter(run, holder, name):
        calls.invoke(run, setter, Invocation(node, name, holder, [value], {}))
    else:
        objects.write_key(run, holder, name, value)


def _setter(run: Run, holder: Value, name: str) -> Value | None:
    """Only data from a source is worth the search."""
    if not run.has_source or holder.symbol is None or holder.symbol.kind != "instance":
        return None
    member = run.names.member(holder.symbol, name)
    first = member.symbol if member and is_function(member) else None
    unit = first.name.partition("#")[0] if first else ""
    found = [Value(symbol=replace(first, name=n)) for n in (unit, f"{unit}#2")] if first else []
    return next((method for method in found if calls.kind_of(run, method) == "setter"), None)


def instance_of(owner: Symbol) -> Symbol:
    return Symbol("instance", owner.path, owner.name)
