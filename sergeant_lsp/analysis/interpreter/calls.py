"""Finding what a call calls."""

from msgspec.structs import replace

from sergeant_lsp.analysis.interpreter import (
    apis,
    expressions,
    functions,
    objects,
    summaries,
    types,
    variables,
)
from sergeant_lsp.analysis.interpreter.run import EVALUATORS, Run, evaluates
from sergeant_lsp.analysis.interpreter.state import Path
from sergeant_lsp.analysis.library import Api
from sergeant_lsp.analysis.observed import Invocation
from sergeant_lsp.analysis.values import (
    CLASS,
    EXACT,
    MAPPING,
    NOTHING,
    PARTIAL,
    PROTOTYPE,
    RECEIVER,
    REST,
    SUPER,
    UNKNOWN,
    Symbol,
    Value,
    is_function,
    join,
    join_all,
    text_of,
)
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import last_name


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
    if run.library.own_calls and (api := _own_api(run, call, target)):
        return apis.call(run, api, call)
    if target is not None:
        return invoke(run, target, call)
    assert receiver is not None
    return call_method(run, receiver, call)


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
    name, node = call.label, call.node
    if receiver.options:
        return _each(run, [(None, option) for option in receiver.options], call)
    found = None
    if receiver.fields:
        if run.dialect.detached_methods and (inner := objects.embedded(run, receiver, name)):
            return call_method(run, inner, replace(call, receiver=inner))
        found = objects.own_field(receiver, name)
        if found and receiver.flags & MAPPING and not (is_function(found) or found.options):
            found = found if name not in run.library.untyped else None
    elif run.stores and receiver.flags & EXACT:
        taint = receiver.taints[0]
        found = run.stores.get((taint.origin, (*taint.path, name)))
    if found is None and (receiver.symbol is not None or receiver.fields or receiver.flags & SUPER):
        found = objects.find_member(run, receiver, name, node)
        if receiver.flags & SUPER:
            call.receiver = receiver = receiver.bound or UNKNOWN
        if (
            receiver.flags & EXACT
            and receiver.taints[0].origin == RECEIVER
            and not run.follows_receiver
        ):
            return UNKNOWN
        if found is None and receiver.symbol is not None and receiver.symbol.kind == "instance":
            stored = run.names.fields(receiver.symbol)
            found = stored.fields.get(name) if stored and stored.fields else None
    if found is not None and (
        found.options or found.name or found.symbol or found.closure or found.flags & CLASS
    ):
        return invoke(run, found, call)
    if receiver.name is not None:
        api = run.library.member(receiver.name, name)
        call.name = api.name
        if api.known:
            return apis.call(run, api, call)
    if receiver.taints:
        run.note_invoked(receiver)
    untyped = run.library.untyped.get(name)
    if untyped is not None and untyped.called:
        return apis.call(run, untyped, call)
    if run.dialect.accessors and (field := _accessed(call)):
        return _accessor(run, receiver, field, call)
    return apis.unknown_call(run, call, found)


def _accessed(call: Invocation) -> str | None:
    verb, rest = call.label[:3], call.label[3:]
    arity = {"get": 0, "set": 1}.get(verb)
    return (
        rest[0].lower() + rest[1:] if arity == len(call.arguments) and rest[:1].isupper() else None
    )


def _accessor(run: Run, receiver: Value, field: str, call: Invocation) -> Value:
    if not call.arguments:
        return objects.read_attribute(run, replace(receiver, name=None), field, call.node)
    holder = variables.mutable(run, call.receiver_node, receiver)
    objects.write_key(run, holder, field, call.arguments[0])
    return holder


def _each(run: Run, choices: list[tuple[Value | None, Value | None]], call: Invocation) -> Value:
    """Makes one of several calls, each given by its function or else by its receiver."""
    mark, paths, results = run.mark(), list[Path](), []
    for function, receiver in choices:
        one = replace(call, receiver=receiver)
        result = (
            invoke(run, function, one) if function else call_method(run, receiver or UNKNOWN, one)
        )
        call.name, call.symbol = call.name or one.name, call.symbol or one.symbol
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
            return _construct(run, target, call)
        return functions.call_closure(run, target.closure, call)
    if symbol is not None:
        call.symbol = call.symbol or symbol
        if symbol.kind == "class" and run.dialect.detached_methods and not _constructs(call):
            return _converted(run, symbol, call.arguments[0] if call.arguments else UNKNOWN)
        if symbol.kind == "class" or _constructs(call):
            return _construct(run, target, call)
        if symbol.kind == "function":
            return _call_function(run, symbol, call)
        special = "default" if symbol.kind == "module" else "__call__"
        if found := objects.find_member(run, target, special, call.node):
            return invoke(run, found, replace(call, receiver=target))
    elif target.options:
        chosen = _overloads(run, target, call)
        if len(chosen) == 1:
            return invoke(run, chosen[0], call)
        return _each(run, [(option, call.receiver) for option in chosen], call)
    elif target.flags & SUPER:
        call.label = run.dialect.constructor
        return call_method(run, target, call)
    elif target.flags & CLASS:
        return _construct(run, target, call)
    elif target.name is not None:
        call.name = target.name
        return apis.call(run, run.library.api(target.name), call)
    run.note_invoked(target)
    return apis.unknown_call(run, call, target)


def _constructs(call: Invocation) -> bool:
    return type(call.node) is ir.Call and call.node.constructs


def _converted(run: Run, kind: Symbol, value: Value) -> Value:
    """Where types have no constructors, calling one gives its operand that type."""
    if is_function(value):
        return value
    return types.enforced(run, value, Value(symbol=objects.instance_of(kind)))


def _call_function(run: Run, symbol: Symbol, call: Invocation) -> Value:
    summary = run.program.summary(symbol)
    receiver = call.receiver
    owner = receiver.symbol if receiver else None
    if summary is not None and summary.is_abstract and owner is not None:
        found = run.names.implementations(owner, call.label)
        others = [f for f in found if f.symbol and f.symbol != symbol and _fits(run, f, call)]
        bodies = [
            f
            for f in others
            if (s := f.symbol and run.program.summary(f.symbol)) and not s.is_abstract
        ]
        if not bodies:
            return apis.unknown_call(run, replace(call, arguments=[], keywords={}))
        return _each(run, [(f, _seen_as(receiver, f)) for f in bodies], call)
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


def _fits(run: Run, function: Value, call: Invocation) -> bool:
    summary = function.symbol and run.program.summary(function.symbol)
    if not summary or call.more is not None or not run.dialect.overloads:
        return True
    fixed = sum(parameter.kind == "positional" for parameter in summary.parameters)
    count = len(call.arguments)
    return count == fixed or (count > fixed and fixed < len(summary.parameters))


def _overloads(run: Run, target: Value, call: Invocation) -> list[Value]:
    if not run.dialect.overloads:
        return list(target.options)
    fitting = [option for option in target.options if _fits(run, option, call)]
    if len(fitting) < 2:
        return fitting or [UNKNOWN]
    scores = [_agreement(run, option, call) for option in fitting]
    return [option for option, score in zip(fitting, scores, strict=True) if score == max(scores)]


def _agreement(run: Run, function: Value, call: Invocation) -> int:
    """How many arguments are known to have the types that the function declares."""
    summary = function.symbol and run.program.summary(function.symbol)
    score = 0
    for formal, given in zip(summary.parameters if summary else (), call.arguments, strict=False):
        actual = given.symbol.name if given.symbol else given.name or ""
        actual = "String" if text_of(given) is not None else actual
        actual = actual or {int: "int", bool: "boolean", float: "double"}.get(type(given.const), "")
        score += bool(actual) and actual.rpartition(".")[2] == formal.type
    return score


def _construct(run: Run, made: Value, call: Invocation) -> Value:
    symbol, constructor = made.symbol, None
    if is_function(made):
        prototype = objects.own_field(made, "prototype")
        instance = Value(fields={PROTOTYPE: prototype} if prototype else {})
        constructor = replace(made, bound=None)
    elif symbol is not None:
        instance = Value(symbol=objects.instance_of(symbol), fields={})
    else:
        instance = Value(fields={PROTOTYPE: made})
    name = run.dialect.constructor
    if constructor is None:
        constructor = objects.own_field(made, name) or objects.find_member(
            run, made, name, call.node
        )
    inner = replace(call, receiver=instance)
    if constructor is None or not (is_function(constructor) or constructor.options):
        return _without_constructor(run, made, instance, inner)
    for option in _overloads(run, constructor, call) if constructor.options else [constructor]:
        if option.closure is not None:
            result = functions.call_closure(run, option.closure, inner)
        elif option.symbol is not None:
            result = summaries.call(run, option.symbol, run.program.summary(option.symbol), inner)
        else:
            result = NOTHING
        if is_function(made) and result.fields is not None:
            return result
    return instance


def _without_constructor(run: Run, made: Value, instance: Value, call: Invocation) -> Value:
    """A data class, a model or a library class's subclass keeps its arguments somewhere."""
    assert instance.fields is not None
    bases = run.names.bases(made.symbol) if made.symbol else ()
    for base in bases:
        api = run.library.api(base.name or "")
        if api.called:
            apis.call(run, api, call)
    declared = run.names.field_names(made.symbol) if made.symbol and call.arguments else ()
    instance.fields |= dict(zip(declared, call.arguments, strict=False))
    instance.fields.update(call.keywords.items())
    others = [*call.arguments[len(declared) :], call.more]
    if call.spread is not None:
        others.append(objects.element(run, call.spread, call.node))
    if any(others):
        objects.write_key(run, instance, REST, join_all(filter(None, others)))
    return replace(instance, flags=PARTIAL) if bases else instance


def kind_of(run: Run, function: Value) -> str:
    if function.closure is not None:
        return str(function.closure.function.kind)
    is_member = function.symbol is not None and "." in function.symbol.name
    summary = run.program.summary(function.symbol) if function.symbol and is_member else None
    return summary.kind if summary else "plain"
