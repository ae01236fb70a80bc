"""Finding what a call calls."""

from msgspec.structs import replace

from sergeant_lsp.analysis.interpreter import (
    accessors,
    apis,
    constructing,
    expressions,
    functions,
    members,
    overloads,
    summaries,
    types,
    variables,
)
from sergeant_lsp.analysis.interpreter.run import EVALUATORS, Run, evaluates
from sergeant_lsp.analysis.interpreter.state import Path
from sergeant_lsp.analysis.library import Api
from sergeant_lsp.analysis.observed import Invocation
from sergeant_lsp.analysis.taints import RECEIVER
from sergeant_lsp.analysis.values import (
    CLASS,
    EXACT,
    MAPPING,
    REST,
    SUPER,
    UNKNOWN,
    Symbol,
    Value,
    is_function,
    join,
    join_all,
)
from sergeant_lsp.core.models import Barrier
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import last_name

_COMBINATORS = ("andThen", "compose", "negate", "and", "or", "equals", "toString", "hashCode")


@evaluates(ir.Call)
def _call(run: Run, node: ir.Call) -> Value:
    callee = node.callee
    receiver = target = None
    if type(callee) is ir.Attribute:
        inner, label = callee.target, callee.name
        receiver = EVALUATORS[type(inner)](run, inner)
    elif type(callee) is ir.Name and run.dialect.implicit_receiver and not node.constructs:
        label = callee.id
        receiver = variables.member_owner(run, label)
        target = run.evaluate(callee) if receiver is None else None
    else:
        label = callee.id if type(callee) is ir.Name else last_name(callee)
        target = EVALUATORS[type(callee)](run, callee)
    call = invocation(run, node, label, receiver)
    if run.dead:
        return UNKNOWN
    if run.own:
        run.seen.calls.append(call)
        settings, given = run.library.settings, call.arguments
        if label in settings:
            apis.misused(run, settings[label], call)
        elif len(given) == 2 and given[0].const in settings:
            apis.configured(run, receiver, given[0].const, given[1], node)
    if run.library.own_calls and (api := _own_api(run, call, target)):
        result = apis.call(run, api, call)
    elif target is not None:
        result = invoke(run, target, call)
    else:
        assert receiver is not None
        result = call_method(run, receiver, call)
    call.result = result
    return result


def invocation(run: Run, node: ir.Call, label: str, receiver: Value | None) -> Invocation:
    arguments, more = expressions.spread_items(run, node.arguments)
    call = Invocation(node, label, receiver, arguments, {}, more)
    for keyword, given in node.keywords:
        value = EVALUATORS[type(given)](run, given)
        if keyword is not None:
            call.keywords[keyword] = value
            if keyword in run.library.settings:
                apis.configured(run, None, keyword, value, given)
            continue
        for key, held in (value.fields or {}).items():
            if type(key) is str and key.isidentifier():
                call.keywords[key] = held
        if value.fields is None or REST in value.fields or value.taints:
            call.spread = join(call.spread, value) if call.spread else value
    return call


def _own_api(run: Run, call: Invocation, target: Value | None) -> Api | None:
    """A row of the project's settings names a function by any ending of its full name."""
    owner = call.receiver if target is None else target
    symbol = owner.symbol if owner else None
    if target is None and call.label not in run.library.own_calls:
        return None
    full = (owner.name or "") if owner else ""
    if symbol is not None:
        module = symbol.path.rpartition(".")[0].removesuffix("/__init__") or symbol.path[:-1]
        inner = "" if symbol.kind == "module" else symbol.name.partition("#")[0]
        # A file that is named after its class adds nothing to that class's name.
        if run.dialect.implicit_receiver:
            module = module.rpartition("/")[0]
        full = f"{module.replace('/', '.')}.{inner}".strip(".")
    full = f"{full}.{call.label}" if target is None else full or call.label
    for api in run.library.own_calls.get(full.rpartition(".")[2], ()):
        if f".{full}".endswith(f".{api.name.removeprefix('*.')}"):
            return api
    return None


def call_method(run: Run, receiver: Value, call: Invocation) -> Value:
    name, dialect = call.label, run.dialect
    if receiver.options:
        return each(run, [(None, option) for option in receiver.options], call)
    if dialect.overloads and is_function(receiver) and name not in _COMBINATORS:
        # A lambda is its interface's one method.
        return invoke(run, receiver, replace(call, receiver=None))
    if (
        receiver.fields
        and dialect.detached_methods
        and (inner := members.embedded(run, receiver, name))
    ):
        return call_method(run, inner, replace(call, receiver=inner))
    found = _held_function(run, receiver, name)
    if found is None and (receiver.symbol is not None or receiver.fields or receiver.flags & SUPER):
        found = members.find_member(run, receiver, name, call.node)
        if receiver.flags & SUPER:
            call.receiver = receiver = receiver.bound or UNKNOWN
        if (
            not run.follows_receiver
            and receiver.flags & EXACT
            and receiver.taints[0].origin == RECEIVER
        ):
            return UNKNOWN
        owner = receiver.symbol
        if (
            dialect.detached_methods
            and owner
            and owner.kind == "instance"
            and not _is_method(run, found)
        ):
            is_field = name in run.names.field_names(owner)
            if is_field and (kept := run.program.hierarchy.stored(owner, name)):
                return each(run, [(function, None) for function in kept], call)
        if dialect.accessors and receiver.symbol is not None and not _is_method(run, found):
            return accessors.access(run, receiver, call) or _call_untyped(run, receiver, call)
        if found is None and receiver.symbol is not None and receiver.symbol.kind == "instance":
            stored = run.names.fields(receiver.symbol)
            found = stored.fields.get(name) if stored and stored.fields else None
    if found is not None and (
        found.options or found.name or found.symbol or found.closure or found.flags & CLASS
    ):
        return invoke(run, found, call)
    if receiver.name is not None:
        api = run.library.member(members.type_name(run, receiver) or receiver.name, name)
        call.name = api.name
        if api.known:
            return apis.call(run, api, call)
    return _call_untyped(run, receiver, call, found)


def _held_function(run: Run, receiver: Value, name: str) -> Value | None:
    """What this run stored in the receiver under a method's name."""
    if receiver.fields:
        found = members.own_field(receiver, name)
        is_data = run.dialect.overloads or (
            receiver.flags & MAPPING and name in run.library.untyped
        )
        return None if found and is_data and not (is_function(found) or found.options) else found
    if run.stores and receiver.flags & EXACT and not run.dialect.overloads:
        taint = receiver.taints[0]
        return run.stores.get((taint.origin, (*taint.path, name)))
    return None


def _is_method(run: Run, member: Value | None) -> bool:
    if member is None:
        return False
    if member.flags & CLASS or (member.symbol is not None and member.symbol.kind == "class"):
        return True
    if member.name is not None:
        return (
            bool(run.library.api(member.name).called)
            and not run.library.api(member.name).has_members
        )
    return is_function(member) or any(map(is_function, member.options))


def _call_untyped(run: Run, receiver: Value, call: Invocation, held: Value | None = None) -> Value:
    if receiver.taints:
        run.note_invoked(receiver)
    untyped = run.library.untyped.get(call.label)
    if untyped is not None and untyped.called:
        return apis.call(run, untyped, call)
    if run.dialect.accessors and (accessed := accessors.access(run, receiver, call)):
        return accessed
    return apis.unknown_call(run, call, held)


def each(run: Run, choices: list[tuple[Value | None, Value | None]], call: Invocation) -> Value:
    """Makes one of several calls, each given by its function or else by its receiver."""
    mark, paths, results = run.mark(), list[Path](), []
    for function, receiver in choices:
        one = replace(call, receiver=receiver)
        result = (
            invoke(run, function, one) if function else call_method(run, receiver or UNKNOWN, one)
        )
        call.name, call.symbol = call.name or one.name, call.symbol or one.symbol
        if one.summary and one.summary.notes and not (call.summary and call.summary.notes):
            call.summary = one.summary
        results += [] if run.dead else [result]
        run.leave(mark, paths)
    run.merge(paths)
    return join_all(results)


def invoke(run: Run, target: Value, call: Invocation) -> Value:
    if target.bound is not None:
        call.receiver = target.bound
    symbol = target.symbol
    if target.closure is not None:
        if _constructs(call):
            return constructing.construct(run, target, call)
        return functions.call_closure(run, target.closure, call)
    if symbol is not None:
        call.symbol = call.symbol or symbol
        if symbol.kind == "class" and run.dialect.detached_methods and not _constructs(call):
            return _converted(run, symbol, call.arguments[0] if call.arguments else UNKNOWN)
        if symbol.kind == "class" or (_constructs(call) and symbol.kind != "module"):
            return constructing.construct(run, target, call)
        if symbol.kind == "function":
            return _call_function(run, symbol, call)
        special = "default" if symbol.kind == "module" else "__call__"
        if found := members.find_member(run, target, special, call.node):
            return invoke(run, found, replace(call, receiver=target))
    elif target.options:
        fitting = overloads.chosen(run, target, call)
        if len(fitting) == 1:
            return invoke(run, fitting[0], call)
        return each(run, [(option, call.receiver) for option in fitting], call)
    elif target.flags & SUPER:
        call.label = run.dialect.constructor
        return call_method(run, target, call)
    elif target.flags & CLASS:
        return constructing.construct(run, target, call)
    elif target.name is not None:
        call.name = target.name
        if target.fields and call.receiver is None:
            call.receiver = target
        api = run.library.api(target.name)
        alike = None if api.known else run.library.untyped.get(target.name.rpartition(".")[2])
        is_barrier = alike and alike.called and all(type(row) is Barrier for row in alike.called)
        return apis.call(run, alike if alike and is_barrier else api, call)
    run.note_invoked(target)
    return apis.unknown_call(run, call, target)


def _constructs(call: Invocation) -> bool:
    return type(call.node) is ir.Call and call.node.constructs


def _converted(run: Run, kind: Symbol, value: Value) -> Value:
    """Where types have no constructors, calling one gives its operand that type."""
    if is_function(value):
        return value
    return types.enforced(run, value, Value(symbol=members.instance_of(kind)))


def _call_function(run: Run, symbol: Symbol, call: Invocation) -> Value:
    summary = run.program.summary(symbol)
    call.summary = summary
    receiver = call.receiver
    owner = receiver.symbol if receiver else None
    if summary is not None and summary.is_abstract and receiver and owner is not None:
        run.note_invoked(receiver)
        # Finding them outlines the whole project, which only static types or data make worth it.
        is_wanted = run.dialect.static_types or summaries.brings_source(run, call)
        found = run.program.hierarchy.implementations(owner, call.label) if is_wanted else []
        others = [
            f for f in found if f.symbol and f.symbol != symbol and overloads.fits(run, f, call)
        ]
        bodies = [
            f
            for f in others
            if (s := f.symbol and run.program.summary(f.symbol)) and not s.is_abstract
        ]
        if not bodies:
            untyped = run.library.untyped.get(call.label)
            if untyped is not None and untyped.called:
                return apis.call(run, untyped, call)
            return apis.unknown_call(run, replace(call, arguments=[], keywords={}))
        return each(run, [(f, _seen_as(receiver, f)) for f in bodies], call)
    if summary is not None and summary.is_method and summary.kind == "plain":
        on_class = owner is not None and owner.kind in ("class", "module")
        if on_class and run.dialect.explicit_receiver and call.arguments:
            call = replace(call, receiver=call.arguments[0], arguments=call.arguments[1:])
    return summaries.call(run, symbol, summary, call)


def _seen_as(receiver: Value | None, method: Value) -> Value | None:
    """The receiver as an instance of the class that declares the method."""
    if receiver is None or method.symbol is None:
        return receiver
    owner = method.symbol.name.rpartition(".")[0]
    return replace(receiver, symbol=Symbol("instance", method.symbol.path, owner))


def kind_of(run: Run, function: Value) -> str:
    if function.closure is not None:
        return str(function.closure.function.kind)
    is_member = function.symbol is not None and "." in function.symbol.name
    summary = run.program.summary(function.symbol) if function.symbol and is_member else None
    return summary.kind if summary else "plain"
