"""Making instances of the project's classes."""

from msgspec.structs import replace

from sergeant_lsp.analysis.interpreter import (
    apis,
    functions,
    members,
    objects,
    overloads,
    summaries,
    types,
)
from sergeant_lsp.analysis.interpreter.run import Run
from sergeant_lsp.analysis.observed import Invocation
from sergeant_lsp.analysis.taints import RECEIVER, Key
from sergeant_lsp.analysis.values import (
    NOTHING,
    PARTIAL,
    PROTOTYPE,
    REST,
    Value,
    is_function,
    join_all,
)
from sergeant_lsp.ir.module import OUTER


def construct(run: Run, made: Value, call: Invocation) -> Value:
    symbol, constructor = made.symbol, None
    if is_function(made):
        prototype = members.own_field(made, "prototype")
        instance = Value(fields={PROTOTYPE: prototype} if prototype else {})
        constructor = replace(made, bound=None)
    elif symbol is not None:
        outer = call.receiver or run.frame.receiver
        is_inner = run.dialect.implicit_receiver and "." in symbol.name
        fields: dict[Key, Value] = (
            {OUTER: outer}
            if is_inner and outer and outer.symbol and outer.symbol.kind == "instance"
            else {}
        )
        instance = Value(symbol=members.instance_of(symbol), fields=fields)
    else:
        instance = Value(fields={PROTOTYPE: made})
    name = run.dialect.constructor
    if constructor is None:
        constructor = members.own_field(made, name) or members.find_member(
            run, made, name, call.node
        )
    inner = replace(call, receiver=instance)
    if constructor is None or not (is_function(constructor) or constructor.options):
        return _without_constructor(run, made, instance, inner)
    for option in (
        overloads.chosen(run, constructor, call) if constructor.options else [constructor]
    ):
        if option.closure is not None:
            result = functions.call_closure(run, option.closure, inner)
        elif option.symbol is not None:
            summary = run.program.summary(option.symbol)
            result = summaries.call(run, option.symbol, summary, inner)
            if summary is not None and RECEIVER in summary.mutates:
                # What the summary left out is found again from the class, if it is needed.
                instance = replace(instance, flags=PARTIAL)
        else:
            result = NOTHING
        if is_function(made) and result.fields is not None:
            return result
    return instance


def _without_constructor(run: Run, made: Value, instance: Value, call: Invocation) -> Value:
    """A data class, a model or a library class's subclass keeps its arguments somewhere."""
    assert instance.fields is not None
    bases = types.library_bases(run, made)
    apis_of_bases = (run.library.api(name) for base in bases for name in run.library.lineage(base))
    if called := next((api for api in apis_of_bases if api.called), None):
        apis.call(run, called, call)
    declared = run.names.field_names(made.symbol) if made.symbol and call.arguments else ()
    instance.fields |= dict(zip(declared, call.arguments, strict=False))
    instance.fields.update(call.keywords.items())
    others = [*call.arguments[len(declared) :], call.more]
    if call.spread is not None:
        others.append(objects.element(run, call.spread, call.node))
    if any(others):
        objects.write_key(run, instance, REST, join_all(filter(None, others)))
    return replace(instance, flags=PARTIAL) if bases else instance
