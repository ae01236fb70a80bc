"""Evaluating literals, accesses and closures."""

from msgspec.structs import replace

from sergeant_lsp.analysis.interpreter import (
    apis,
    members,
    objects,
    roles,
    strings,
    types,
    variables,
)
from sergeant_lsp.analysis.interpreter.run import EVALUATORS, Closure, Run, Scope, evaluates
from sergeant_lsp.analysis.taints import Key, from_source
from sergeant_lsp.analysis.values import (
    CLASS,
    KEYS,
    LENGTH,
    MAPPING,
    NOTHING,
    PROTOTYPE,
    REST,
    UNKNOWN,
    Symbol,
    Value,
    carrying,
    constant,
    join,
    new_list,
    slots,
    taints_in,
    text_of,
    typed_as,
    unsure,
)
from sergeant_lsp.core import limits
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import TOP_LEVEL

PATTERN = "<pattern>"
"""The library name of a regular-expression literal's type."""


@evaluates(ir.Const)
def _const(run: Run, node: ir.Const) -> Value:
    return constant(node.value)


@evaluates(ir.Pattern)
def _pattern(run: Run, node: ir.Pattern) -> Value:
    flags = "".join(flag for flag in node.flags if flag in "im")
    text = f"(?{flags}){node.source}" if flags else node.source
    value = Value(text=text, name=PATTERN, fields={"global": constant("g" in node.flags)})
    apis.configured(run, None, PATTERN, value, node)
    return value


@evaluates(ir.Attribute)
def _attribute(run: Run, node: ir.Attribute) -> Value:
    target = node.target
    return members.read_attribute(run, EVALUATORS[type(target)](run, target), node.name, node)


@evaluates(ir.Index)
def _index(run: Run, node: ir.Index) -> Value:
    holder, key = run.evaluate(node.target), run.evaluate(node.key)
    if key.const is not None and type(node.key) is not ir.Const:
        run.folded += 1
    return objects.read_item(run, holder, key, node)


@evaluates(ir.Slice)
def _slice(run: Run, node: ir.Slice) -> Value:
    bounds = [run.evaluate(bound) if bound else None for bound in (node.lower, node.upper)]
    return sliced(run, run.evaluate(node.target), bounds[0], bounds[1], node)


def sliced(
    run: Run, whole: Value, lower: Value | None, upper: Value | None, node: ir.Node
) -> Value:
    if all(bound is None or type(bound.const) is int for bound in (lower, upper)):
        part = slice(*[int(bound.const or 0) if bound else None for bound in (lower, upper)])
        if type(whole.const) is str:
            return constant(whole.const[part])
        if (items := slots(whole)) is not None:
            return new_list(items[part])
    if whole.fields is not None:
        return new_list((), objects.element(run, whole, node))
    return Value(whole.taints, text=None if lower else text_of(whole))


@evaluates(ir.Concat)
def _concat(run: Run, node: ir.Concat) -> Value:
    return strings.concatenate(run, [run.evaluate(part) for part in node.parts], node)


def spread_items(run: Run, nodes: ir.Body) -> tuple[list[Value], Value | None]:
    """The values that are at known positions, and any of those after them."""
    items: list[Value] = []
    rest: Value | None = None
    for node in nodes:
        if type(node) is ir.Spread:
            whole = run.evaluate(node.value)
            found = slots(whole)
            if found is None or rest is not None:
                item = objects.iterated(run, whole, node)
                rest = item if rest is None else join(rest, item)
            else:
                items += found
        elif rest is None:
            items.append(EVALUATORS[type(node)](run, node))
        else:
            rest = join(rest, run.evaluate(node))
    return items, rest


@evaluates(ir.Items)
def _items(run: Run, node: ir.Items) -> Value:
    return new_list(*spread_items(run, node.items))


@evaluates(ir.Entries)
def _entries(run: Run, node: ir.Entries) -> Value:
    fields: dict[Key, Value] = {}
    for key_node, value_node in node.entries:
        key = run.evaluate(key_node) if key_node else None
        value = run.evaluate(value_node)
        known = objects.key_of(key) if key else None
        if key is None:
            copy_fields(run, value, fields, value_node)
        elif known is not None and (len(fields) < limits.MAX_FIELDS or value.taints):
            fields[known] = value
            if run.has_source and run.own and key_node and from_source(value.taints):
                run.seen.named_data.append((key_node, value))
        else:
            _add(fields, REST, value)
            if key.taints:
                _add(fields, KEYS, Value(key.taints))
    literal = Value((), MAPPING, fields=fields)
    if node.type is not None and (typed := types.instance(run, node.type)) is not UNKNOWN:
        literal = typed_as(Value((), MAPPING if typed.item else 0, fields=fields), typed)
    if run.own and not run.library.settings.keys().isdisjoint(fields):
        for name, given in node.entries:
            if type(name) is ir.Const and type(name.value) is str and name.value in fields:
                entry = ir.Assign(name.start, given.end, name, given)
                apis.configured(run, literal, name.value, fields[name.value], entry)
    return literal


def copy_fields(run: Run, source: Value, fields: dict[Key, Value], node: ir.Node) -> None:
    if source.fields is not None:
        fields |= {key: value for key, value in source.fields.items() if key != LENGTH}
    if source.fields is None or source.taints:
        # Any key may be among them, so none that came before is sure any longer.
        anything = objects.element(run, replace(source, fields=None), node)
        for key in [*fields, REST]:
            _add(fields, key, anything)
        if source.taints:
            _add(fields, KEYS, Value(source.taints))


def _add(fields: dict[Key, Value], key: Key, value: Value) -> None:
    fields[key] = join(fields[key], value) if key in fields else unsure(value)


@evaluates(ir.Cast)
def _cast(run: Run, node: ir.Cast) -> Value:
    return types.declared(run, run.evaluate(node.value), node.type)


@evaluates(ir.Await)
def _await(run: Run, node: ir.Await) -> Value:
    run.awaited = node.value
    return run.evaluate(node.value)


@evaluates(ir.Spread)
def _spread(run: Run, node: ir.Spread) -> Value:
    return objects.iterated(run, run.evaluate(node.value), node)


@evaluates(ir.Yield)
def _yield(run: Run, node: ir.Yield) -> Value:
    run.frame.yields.append(run.evaluate(node.value))
    return UNKNOWN


@evaluates(ir.Append)
def _append(run: Run, node: ir.Append) -> Value:
    holder = variables.mutable(run, node.target, run.evaluate(node.target))
    objects.append(run, holder, run.evaluate(node.value))
    return NOTHING


@evaluates(ir.Do)
def _do(run: Run, node: ir.Do) -> Value:
    scope = run.scope
    if node.scoped:
        run.scope = Scope({}, scope)
    run.execute(node.body)
    result = UNKNOWN if run.dead else run.evaluate(node.result)
    run.scope = scope
    return result


@evaluates(ir.Unknown)
def _unknown(run: Run, node: ir.Unknown) -> Value:
    """Broken syntax must not end a path, or what follows it would go unreviewed."""
    values = []
    for child in node.children:
        values.append(run.evaluate(child))
        run.dead = False
    return carrying(taints_in(values))


@evaluates(ir.Function)
def _closure(run: Run, node: ir.Function) -> Value:
    run.frame.scope.captured = True
    closure = Closure(node, run.frame, run.scope, run.frame.home)
    if run.own:
        run.closures.append(closure)
        run.seen.closures.append(node)
    return Value(closure=closure)


@evaluates(ir.Class)
def _class(run: Run, node: ir.Class) -> Value:
    frame, scope = run.frame, run.scope
    is_outlined = frame.unit == TOP_LEVEL and _is_outlined(run, node)
    if is_outlined:
        made = Value(symbol=Symbol("class", frame.path, node.name))
    else:
        bases = [run.evaluate(base) for base in node.bases]
        made = Value((), CLASS, fields={PROTOTYPE: bases[0]} if bases else {})
    run.frame, run.scope = replace(frame, home=made, outer=frame), Scope({}, scope)
    declared = run.scope.names
    roles.decorations(run, node.decorators)
    run.execute(node.body)
    run.frame, run.scope, run.dead = frame, scope, False
    if made.fields is not None:
        made.fields |= declared
        # Methods see the scope around their class, and not each other.
        for member in declared.values():
            if member.closure is not None and member.closure.home is made:
                member.closure.scope = scope
    return made


def _is_outlined(run: Run, node: ir.Class) -> bool:
    # A function that read the outline would be analysed again at any edit of its file.
    is_top = run.frame.function.name == TOP_LEVEL
    outline = run.program.outline(run.frame.path) if is_top else None
    return outline is not None and node.name in outline.classes
