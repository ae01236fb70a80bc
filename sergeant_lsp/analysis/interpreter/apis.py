"""Applying library rows to the reads, writes and calls that they name."""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from sergeant_lsp.analysis.checks import subject_of
from sergeant_lsp.analysis.interpreter import (
    calls,
    objects,
    operands,
    operations,
    operators,
    roles,
    sinks,
    types,
    variables,
)
from sergeant_lsp.analysis.interpreter.run import Run
from sergeant_lsp.analysis.kinds import INJECTIONS, bit
from sergeant_lsp.analysis.library import Api, listed, rule_mask
from sergeant_lsp.analysis.observed import Invocation
from sergeant_lsp.analysis.taints import (
    GUESSED_SOURCE,
    LOCAL,
    NORMALISED,
    REMOTE,
    SUPPLIED_CALL,
    UNKNOWN_CALL,
    Hop,
    Key,
    Taint,
    altered,
    from_source,
)
from sergeant_lsp.analysis.values import (
    BY_TAINTED_KEY,
    EXACT,
    GUESSED_TYPE,
    OF_OBJECT,
    REST,
    TYPE,
    UNKNOWN,
    Evidence,
    Value,
    carrying,
    constant,
    is_function,
    taints_in,
    text_of,
)
from sergeant_lsp.core import models as rows
from sergeant_lsp.ir import nodes as ir

_LOOKUP = re.compile(
    r"(?i:get|find|load|fetch|lookup|query|select|list|search|retrieve|insert|save|update|delete"
    r"|count|is|has)(?:[A-Z_]\w*)?"
)
NESTED_KEY = "<nested-key>"
"""The library name of a write to `object[a][b]`, where data chose `a`."""


def source(
    run: Run,
    row: rows.Source,
    origin: str,
    node: ir.Node,
    path: tuple[Key, ...] = (),
    guessed: bool = False,
) -> Value:
    run.has_source = True
    flags = {"request": REMOTE, "local": LOCAL}.get(row.kind, 0) | (
        GUESSED_SOURCE if guessed else 0
    )
    hop = Hop(run.site(node), row.what)
    return Value((Taint(origin, path, run.library.source_mask(row), flags, (hop,)),), EXACT)


def read(
    run: Run,
    api: Api,
    owner: Value | None,
    node: ir.Node,
    known: Value | None = None,
    key: Key | None = None,
) -> Value:
    """The value of a library's name, read as the member `key` of `owner` or by itself."""
    guessed = owner.flags & GUESSED_TYPE if owner else 0
    is_held = owner is not None and not api.known and run.library.is_given(owner.name)
    if owner is not None and key is not None and (owner.taints or owner.fields):
        result = objects.read_key(run, owner, key, node)
    else:
        result = known or UNKNOWN
    name: str | None = None if api.name[:1] == "*" else api.name
    for row in api.read:
        if (row.when or row.unless) and api.name.endswith("[]"):
            asked = Invocation(node, "[]", owner, [Value(const=key)], {})
            if not operands.applies(row, asked):
                continue
        if type(row) is rows.Source:
            is_part = key is not None and (owner is None or api.name.endswith(("*", "[]")))
            path = (key,) if is_part and key is not None else ()
            result = source(run, row, api.name, node, path, bool(guessed))
        elif type(row) is rows.Returns:
            name = row.type
        elif type(row) is rows.Barrier and row.disarms:
            run.disarmed |= rule_mask(row.rules)
        elif type(row) is rows.Barrier:
            result = carrying(altered(result.taints, rule_mask(row.rules)))
        elif type(row) is rows.Summary and owner is not None:
            result = _summarised(run, row, Invocation(node, str(key), owner, [], {})) or UNKNOWN
    if api.scalar and (run.dialect.static_types or (owner and types.library_bases(run, owner))):
        return Value(altered(result.taints, INJECTIONS), 0, result.const, name=name)
    bound = owner if api.called else None
    flags = (
        result.flags | guessed | (OF_OBJECT if is_held else owner.flags & OF_OBJECT if owner else 0)
    )
    item = known.item if known else None
    return replace(result, name=name, flags=flags, bound=bound, item=item)


def misused(run: Run, found: Iterable[rows.Row], call: Invocation) -> None:
    for row in found if run.own else ():
        if type(row) is rows.Misuse and operands.applies(row, call):
            run.seen.misuses.append((row, call))


def configured(run: Run, holder: Value | None, name: object, value: Value, node: ir.Node) -> None:
    """A name is given a value, however the code spells that."""
    if type(name) is str and name in run.library.settings:
        misused(run, run.library.settings[name], Invocation(node, name, holder, [value], {}))


def written(run: Run, holder: Value, name: str, given: list[Value], node: ir.Node) -> None:
    for option in holder.options:
        written(run, option, name, given, node)
    api = run.library.member(holder.name, name) if holder.name else None
    if api is None and holder.symbol is not None and holder.symbol.kind == "instance":
        inherited = run.names.member(holder.symbol, name)
        api = run.library.api(inherited.name) if inherited and inherited.name else None
    if api is None or not api.written:
        api = run.library.untyped.get(name)
    if api is not None and api.written:
        _apply(run, api, api.written, Invocation(node, name, holder, given, {}, name=api.name))
    if holder.flags & BY_TAINTED_KEY and name != "[]" and from_source(given[0].taints):
        _written_within(run, holder, constant(name), given[0], node)


def written_at(run: Run, holder: Value, key: Value, value: Value, node: ir.Node) -> None:
    if type(key.const) is str and not run.dialect.iterates_keys:
        written(run, holder, key.const, [value], node)
    if holder.name is not None:
        written(run, holder, "[]", [value, key], node)
    _written_within(run, holder, key, value, node)


def _written_within(run: Run, holder: Value, key: Value, value: Value, node: ir.Node) -> None:
    if (
        holder.flags & BY_TAINTED_KEY
        and holder.bound
        and (api := run.library.api(NESTED_KEY)).written
    ):
        call = Invocation(node, "[]", holder, [value, key, holder.bound], {}, name=NESTED_KEY)
        _apply(run, api, api.written, call)


def call(run: Run, api: Api, call: Invocation) -> Value:
    if api.name[:1] != "*" or not call.name:
        call.name = api.name
    result = _apply(run, api, api.called, call) if api.called else None
    if result is not None:
        return result
    if not api.has_members:
        return unknown_call(run, call)
    # A library's class: the instance holds what it was made from.
    _call_back_all(run, call)
    return Value(taints_in(operands.values(call, "*")), name=api.name)


def _apply(run: Run, api: Api, found: tuple[rows.Row, ...], call: Invocation) -> Value | None:
    """None if no row says anything of the result."""
    receiver = call.receiver
    guessed = api.name[:1] == "*" or bool(receiver and receiver.flags & GUESSED_TYPE)
    result: Value | None = None
    name = api.name if api.has_members else None
    clear, is_opaque, is_handled, evidence = 0, False, False, None
    for row in found:
        if (row.when or row.unless) and not operands.applies(row, call):
            is_opaque |= type(row) is rows.Sink and api.name[:1] != "*"
            continue
        match row:
            case rows.Summary():
                given = _summarised(run, row, call)
                result, is_opaque = result or given, True
                is_handled |= row.does is not None
            case rows.Sink():
                sinks.apply(run, row, call, guessed)
                is_opaque = True
            case rows.Source():
                result, is_opaque = _called_source(run, row, api, call, guessed), True
            case rows.Returns(of="result"):
                name = row.type
            case rows.Returns() if receiver is not None:
                holder = variables.mutable(run, call.receiver_node, receiver)
                objects.write_key(run, holder, TYPE, Value(name=row.type))
            case rows.Barrier(disarms=True):
                _disarm(run, rule_mask(row.rules), call, found is api.written)
            case rows.Barrier():
                clear |= rule_mask(row.rules)
            case rows.Guard():
                evidence, is_opaque = _guarded(run, row, call, evidence), row.holds != "returns"
            case rows.Handler():
                roles.register(run, row, call)
                is_opaque = is_handled = True
            case rows.Misuse() if run.own:
                run.seen.misuses.append((row, call))
    if not is_handled:
        _call_back_all(run, call)
    if result is None:
        if not (is_opaque or clear or name or evidence):
            return None
        result = UNKNOWN if is_opaque else carrying(taints_in(operands.values(call, ("self", "*"))))
    if clear and result.const is None:
        taints = altered(taints_in([result]), clear)
        result = Value(taints, text=result.text, name=result.name, evidence=result.evidence)
    if evidence is not None:
        result = replace(result, evidence=evidence)
    if name is not None and result.symbol is None and result.closure is None:
        flag = receiver.flags & GUESSED_TYPE if receiver else 0
        result = replace(result, name=name, flags=result.flags | flag)
    return result


def _disarm(run: Run, kinds: int, call: Invocation, is_write: bool) -> None:
    """A property of a response covers its making too. A call on a result covers only that."""
    made = call.receiver_node
    undoes = not is_write and type(made) is ir.Call and call.receiver and call.receiver.name
    within = [flow.sink for flow in run.seen.flows] + [e.sink for e in run.exposures]
    here = run.site(made if made and undoes else run.frame.function)
    covered = {
        sink
        for sink in (within if is_write or undoes else ())
        if (sink.site.path, sink.site.unit) == (here.path, here.unit)
        and here.start <= sink.site.start < here.end
        and bit(sink.rule) & kinds
    }
    run.seen.flows[:] = [flow for flow in run.seen.flows if flow.sink not in covered]
    run.exposures[:] = [exposure for exposure in run.exposures if exposure.sink not in covered]
    if not (undoes and covered):
        run.disarmed |= kinds


def _called_source(run: Run, row: rows.Source, api: Api, call: Invocation, guessed: bool) -> Value:
    keys = map(objects.key_of, call.arguments[:2] if row.into is None else ())
    is_second = call.arguments and call.arguments[0].name is not None  # After the request itself.
    key = next((key for key in keys if key is not None or not is_second), None)
    # With no key to tell by, two reads are not known to give the same data.
    path = (f"@{call.node.start}",) if key is None and row.kind != "request" else ()
    value = source(run, row, api.name, call.node, path if key is None else (key,), guessed)
    if row.into is None:
        return value
    for holder, node in operands.select(call, row.into):
        filled = replace(value, name=holder.name, symbol=holder.symbol)
        if type(node) in (ir.Name, ir.Attribute):
            variables.rebind(run, node, run.noted(filled, node, "filled in here"))
        objects.write_item(run, holder, UNKNOWN, value)
    return UNKNOWN


def _guarded(
    run: Run, row: rows.Guard, call: Invocation, before: Evidence | None
) -> Evidence | None:
    kinds = rule_mask(row.rules)
    proved = tuple(c for v in operands.values(call, row.subject) for c in subject_of(v, kinds))
    if row.holds == "returns":
        operators.assume(run, operators.proving(proved), True)
        return before
    before = before or Evidence()
    if row.holds:
        return replace(before, when_true=before.when_true + proved)
    return replace(before, when_false=before.when_false + proved)


def _summarised(run: Run, row: rows.Summary, call: Invocation) -> Value | None:
    if row.does is not None:
        return operations.perform(run, row, call)
    given = operands.values(call, row.takes)
    taints = taints_in(given)
    if row.to is not None:
        for holder, node in operands.select(call, row.to) if taints else ():
            objects.write_key(run, variables.mutable(run, node, holder), REST, Value(taints))
        return call.receiver if row.to == "self" else None
    if not given:
        return UNKNOWN
    if row.normalises:
        taints = altered(taints, flag=NORMALISED)
    evidence = None
    if row.view and (taints or given[0].evidence):
        kinds = INJECTIONS if row.view is True else rule_mask(listed(row.view))
        evidence = Evidence(subject=subject_of(given[0], kinds))
    return Value(taints, text=text_of(given[0]) if row.view is True else None, evidence=evidence)


def unknown_call(run: Run, call: Invocation, function: Value | None = None) -> Value:
    """Its result may hold any of its operands' data, which is less sure than a known flow."""
    given = call.arguments
    if call.keywords or call.more or call.spread:
        given = operands.values(call, "*")
    receiver = call.receiver
    if run.closures or run.has_source or len(run.frames) > 2:
        _call_back_all(
            run,
            call,
            carrying(tuple([t for t in receiver.taints if t.hops])) if receiver else UNKNOWN,
        )
    taints = taints_in([*given, receiver] if receiver else given)
    if taints and receiver is not None and _is_lookup(run, receiver, call):
        taints = taints_in([receiver])
    if function is not None and function.taints and not from_source(function.taints):
        # A function that a caller supplies answers for what it makes of its arguments.
        taints = altered(taints, flag=SUPPLIED_CALL)
    if function is not None and function.taints:
        taints = taints_in([Value(taints), function])
    return Value(altered(taints, 0, UNKNOWN_CALL, NORMALISED)) if taints else UNKNOWN


def _is_lookup(run: Run, receiver: Value, call: Invocation) -> bool:
    """Whether a method gives what is stored somewhere, and not what it was asked with."""
    is_module = receiver.name is not None and not receiver.flags & (GUESSED_TYPE | OF_OBJECT)
    is_object = not is_module or bool(receiver.taints)
    return call.node is run.awaited or (is_object and _LOOKUP.fullmatch(call.label) is not None)


def _call_back_all(run: Run, call: Invocation, data: Value = UNKNOWN) -> None:
    for given in (*call.arguments, *call.keywords.values()):
        if given.closure is not None:
            call_back(run, given, [data] * len(given.closure.function.parameters), call.node)


def call_back(run: Run, function: Value, arguments: list[Value], node: ir.Node) -> Value:
    """Calls a function that a library was given, which may call it at any time or never."""
    if run.dead or not (is_function(function) or function.name or function.options):
        run.note_invoked(function)
        return carrying(altered(taints_in(arguments), flag=UNKNOWN_CALL))
    mark, late = run.mark(), run.late
    skipped = [run.capture(mark)]
    run.late, catchers, run.catchers = True, run.catchers, []
    site = ir.Unknown(node.start, node.end)
    result = calls.invoke(run, function, Invocation(site, "", None, arguments, {}))
    run.late, run.catchers = late, catchers
    run.rejoin(mark, skipped)
    return result
