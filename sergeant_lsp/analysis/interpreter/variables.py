"""Reading and assigning variables."""

from msgspec.structs import replace

from sergeant_lsp.analysis.interpreter import apis, members, objects, summaries, types, units
from sergeant_lsp.analysis.interpreter.operations import results
from sergeant_lsp.analysis.interpreter.run import EVALUATORS, Frame, Run, Scope, evaluates
from sergeant_lsp.analysis.taints import from_source
from sergeant_lsp.analysis.values import (
    EXACT,
    NOTHING,
    PARTIAL,
    SUPER,
    UNKNOWN,
    Symbol,
    Value,
    all_taints,
    new_list,
    slots,
    unsure,
)
from sergeant_lsp.ir import module
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import last_name


@evaluates(ir.Name)
def _name(run: Run, node: ir.Name) -> Value:
    name, scope = node.id, run.scope
    value = scope.names.get(name)
    if value is not None:
        return value
    while scope.outer is not None:
        scope = scope.outer
        value = scope.names.get(name)
        if scope.outer is None and run.tainted_globals and run.dialect.detached_methods:
            value = _package_scope(run).names.get(name, value)
        if value is not None and (scope.outer is not None or not run.dialect.implicit_receiver):
            return (
                unsure(value) if run.late and _may_have_changed(run, scope, name, value) else value
            )
    if name == module.SUPER:
        return Value((), SUPER, bound=run.frame.receiver)
    if run.dialect.implicit_receiver and (owner := member_owner(run, name)):
        return members.read_attribute(run, owner, name, node)
    value = scope.names.get(name)
    if value is None:
        found = run.names.binding(run.frame.path, name)
        if found is None:
            return apis.read(run, run.library.api(name), None, node)
        value = scope.names[name] = adopt(run, found, node)
    return value


def _may_have_changed(run: Run, scope: Scope, name: str, value: Value) -> bool:
    """Whether a closure that runs at an unknown time may find another constant there."""
    if value.const is None or type(value.const) is str or scope.outer is not None:
        return type(value.const) is not str
    return name in run.names.reassigned(run.frame.path)


def _package_scope(run: Run) -> Scope:
    """Where the files of a package share their variables."""
    return run.top_level((run.frame.path.rpartition("/")[0] or ".") + "/")


def member_owner(run: Run, name: str) -> Value | None:
    """The object or class of which a bare name is a member."""
    frame: Frame | None = run.frame
    while frame is not None:
        receiver, home = frame.receiver, frame.home
        if receiver and receiver.fields and members.own_field(receiver, name):
            return receiver
        symbol = home.symbol if home else None
        if (
            home
            and receiver
            and not symbol
            and members.find_member(run, home, name, frame.function)
        ):
            return receiver
        while symbol is not None:
            if run.names.member(symbol, name):
                return receiver or Value(symbol=symbol)
            receiver = receiver.fields.get(module.OUTER) if receiver and receiver.fields else None
            outer = symbol.name.rpartition(".")[0]
            symbol = Symbol("class", symbol.path, outer) if outer else None
        frame = frame.outer
    return None


def adopt(run: Run, value: Value, node: ir.Node) -> Value:
    """A remembered value as this run's own, so that writing to it harms no other."""
    symbol = value.symbol
    if symbol is not None:
        if symbol.kind == "variable":
            return units.evaluate_inline(run, symbol)
    elif value.name is not None and not value.taints and value.fields is None:
        return apis.read(run, run.library.api(value.name), None, node, value)
    return summaries.thaw(run, value)


@evaluates(ir.Import)
def _import(run: Run, node: ir.Import) -> Value:
    return adopt(run, run.names.import_value(run.frame.path, node), node)


@evaluates(ir.UnitRef)
def _unit(run: Run, node: ir.UnitRef) -> Value:
    return Value(symbol=Symbol("function", run.frame.path, node.name))


@evaluates(ir.Assign)
def _assign(run: Run, node: ir.Assign) -> Value:
    given, target = node.value, node.target
    if given is None:
        value = UNKNOWN
    elif type(given) in _DECLARATIONS and _is_outlined(run, node):
        # Reading the name finds it in the outline, and an import that is never read costs nothing.
        return run.evaluate(given) if type(given) is ir.Class else UNKNOWN
    else:
        value = EVALUATORS[type(given)](run, given)
    if node.type is not None:
        value = types.declared(run, value, node.type)
    if run.library.variable_sources and type(target) is ir.Name and given is not None:
        row = run.library.variable_sources.get(target.id)
        if row is not None and not all_taints(value):
            value = apis.source(run, row, target.id, target)
    assign(run, target, value, node.declares, node)
    return value


_READS = frozenset({ir.Name, ir.Attribute, ir.Index, ir.Const})
_DECLARATIONS = frozenset({ir.Import, ir.UnitRef, ir.Class})


def _is_outlined(run: Run, node: ir.Assign) -> bool:
    outline = run.outline
    if outline is None or run.scope.outer is not None or type(node.target) is not ir.Name:
        return False
    name = node.target.id
    return name not in run.scope.names and any(a is node for a in outline.assignments.get(name, ()))


def assign(run: Run, target: ir.Node, value: Value, declares: bool, whole: ir.Node) -> None:
    if run.has_source and from_source(value.taints):
        value = _noted(run, target, value)
    if type(target) is ir.Name:
        if target.id in run.library.settings:
            apis.configured(run, None, target.id, value, whole)
        _bind(run, target, value, declares)
    elif type(target) is ir.Attribute:
        holder = run.evaluate(target.target)
        apis.configured(run, holder, target.name, value, whole)
        apis.written(run, holder, target.name, [value], whole)
        members.write_attribute(run, mutable(run, target.target, holder), target.name, value, whole)
    elif type(target) is ir.Index:
        holder, key = run.evaluate(target.target), run.evaluate(target.key)
        apis.configured(run, holder, key.const, value, whole)
        apis.written_at(run, holder, key, value, whole)
        objects.write_item(run, mutable(run, target.target, holder), key, value)
    elif type(target) is ir.Items:
        _unpack(run, target, value, declares, whole)


def _noted(run: Run, target: ir.Node, value: Value) -> Value:
    value = run.vouched(value)
    if run.own:
        run.seen.named_data.append((target, value))
    name = last_name(target)
    if not name or name[0] == "<":
        return value
    verb = "assigned to" if type(target) is ir.Name else "stored in"
    return run.noted(value, target, f"{verb} `{name}`")


def _bind(run: Run, target: ir.Name, value: Value, declares: bool) -> None:
    name, scope = target.id, run.scope
    if not declares:
        while name not in scope.names and scope.outer is not None:
            scope = scope.outer
        if scope.outer is None and run.dialect.implicit_receiver:
            owner = member_owner(run, name)
            if owner is not None:
                members.write_attribute(run, owner, name, value, target)
                return
    if scope.outer is None:
        note_global(run, value)
        if run.dialect.detached_methods and not declares:
            run.write(_package_scope(run).names, name, value)
    names = scope.names
    run.trail.append((names, name, names.get(name)))
    names[name] = value


def note_global(run: Run, value: Value) -> None:
    if taints := all_taints(value):
        run.reacts = True
        run.tainted_globals |= from_source(taints)


def _unpack(run: Run, target: ir.Items, value: Value, declares: bool, whole: ir.Node) -> None:
    known, count = slots(value), len(target.items)
    if run.dialect.several_results:
        is_listed = type(whole) is ir.Assign and type(whole.value) is ir.Items
        parts = known if known and is_listed else results.apart(value, count)
        for item, part in zip(target.items, parts, strict=False):
            assign(run, item, part, declares, whole)
        return
    after_rest = False
    for index, item in enumerate(target.items):
        if type(item) is ir.Spread:
            end = len(known or ()) - (count - index - 1)
            rest = None if known is not None else objects.element(run, value, item)
            assign(run, item.value, new_list((known or [])[index:end], rest), declares, whole)
            after_rest = True
        elif not after_rest:
            assign(run, item, objects.read_key(run, value, index, item), declares, whole)
        elif known is not None and count - index <= len(known):
            assign(run, item, known[index - count], declares, whole)
        else:
            assign(run, item, objects.element(run, value, item), declares, whole)


def mutable(run: Run, node: ir.Node | None, value: Value) -> Value:
    """The value as an object that can be written to, which its variable then holds too."""
    symbol = value.symbol
    if value.fields is not None or value.flags & EXACT or value.options:
        return value
    if symbol is not None and symbol.kind in ("class", "module"):
        return value
    holder = replace(unsure(value, PARTIAL), fields={})
    rebind(run, node, holder)
    return holder


def rebind(run: Run, node: ir.Node | None, value: Value) -> None:
    """Makes the variable or field that `node` reads hold a better-known form of its value."""
    if type(node) is ir.Name:
        _bind(run, node, value, False)
    elif type(node) is ir.Attribute and type(node.target) in _READS:
        holder = mutable(run, node.target, run.evaluate(node.target))
        objects.write_key(run, holder, node.name, value)
    elif type(node) is ir.Index and {type(node.target), type(node.key)} <= _READS:
        holder = mutable(run, node.target, run.evaluate(node.target))
        objects.write_item(run, holder, run.evaluate(node.key), value)


@evaluates(ir.Delete)
def _delete(run: Run, node: ir.Delete) -> Value:
    target = node.target
    if type(target) is ir.Attribute:
        objects.write_key(run, run.evaluate(target.target), target.name, UNKNOWN)
    elif type(target) is ir.Index:
        objects.remove(run, run.evaluate(target.target), run.evaluate(target.key))
    return NOTHING
