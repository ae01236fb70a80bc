"""Operations on the parameters that a framework fills: constraints and dependencies."""

from msgspec.structs import replace

from sergeant_lsp.analysis import patterns
from sergeant_lsp.analysis.flows import Role
from sergeant_lsp.analysis.interpreter import apis, functions, members, objects, types
from sergeant_lsp.analysis.interpreter.operations.use import Use, operation
from sergeant_lsp.analysis.interpreter.run import Run
from sergeant_lsp.analysis.kinds import EXECUTION, INJECTIONS, PATH, bit
from sergeant_lsp.analysis.taints import ONE_SEGMENT, UNKNOWN_CALL, Key, altered, from_source
from sergeant_lsp.analysis.values import GENERATOR, UNKNOWN, Symbol, Value, all_taints, text_of
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import last_name

_DEPENDENCY = Role(("request=starlette.requests.Request",), "fastapi.request_value", (), (), False)
_PLAIN_WORD = EXECUTION | PATH | bit("xss")


def _marks(parameter: ir.Node) -> list[ir.Call]:
    found = [*parameter.decorators, parameter.default] if type(parameter) is ir.Parameter else []
    return [mark for mark in found if type(mark) is ir.Call]


def _safe_by(pattern: Value) -> int:
    return patterns.safe_by_match(text_of(pattern), False, False)[0]


@operation
def _constraint(use: Use) -> Value:
    """A model's field that must match the operand, if there is one."""
    return Value(name="<constrained>") if _safe_by(use[0]) & _PLAIN_WORD == _PLAIN_WORD else UNKNOWN


@operation
def _constrain(use: Use) -> Value:
    """A parameter's value, less what its pattern, its route and its class's validators forbid."""
    run, value, safe = use.run, use[0], 0
    for mark in _marks(use.node):
        for keyword, given in mark.keywords:
            safe |= _safe_by(run.resolve(given)) if keyword in ("pattern", "regex") else 0
    routes = [
        d.arguments[0] for d in run.frame.function.decorators if type(d) is ir.Call and d.arguments
    ]
    is_segment = any(
        type(r) is ir.Const and f"{{{use.call.label}}}" in str(r.value) for r in routes
    )
    taints = altered(value.taints, safe, ONE_SEGMENT if is_segment else 0)
    if not taints:
        return UNKNOWN
    value = replace(value, taints=taints)
    for key, kinds in _validated_fields(run, value.symbol) if value.symbol else ():
        held = objects.read_key(run, value, key, use.node)
        if left := altered(held.taints, kinds):
            objects.write_key(run, value, key, replace(held, taints=left))
        else:
            objects.write_key(run, value, key, UNKNOWN)
    return value


def _validated_fields(run: Run, model: Symbol) -> list[tuple[Key, int]]:
    """The fields that their types or validators prove safe, and for what."""
    declared = {name: run.names.member(model, name) for name in run.names.field_names(model)}
    found: list[tuple[Key, int]] = [
        (name, INJECTIONS) for name, held in declared.items() if held and types.is_scalar(run, held)
    ]
    for name in run.names.method_names(model):
        method = Symbol("function", model.path, f"{model.name}.{name}")
        lowered = run.program.function(method.path, method.name)
        for mark in lowered[0].decorators if lowered else ():
            if type(mark) is ir.Call and last_name(mark.callee) in ("field_validator", "validator"):
                summary = run.program.summary(method)
                checks = summary.checks if summary else ()
                proved = [c.kinds & INJECTIONS for c in checks if c.origin == 0 and not c.path]
                keys = [str(key.value) for key in mark.arguments if type(key) is ir.Const]
                found += [(key, kinds) for key in keys for kinds in proved]
    return found


@operation
def _depend(use: Use) -> Value:
    """What a dependency gives, when the framework fills its parameters too. Operand: its type."""
    run, typed = use.run, use[0]
    named = [given for mark in _marks(use.node) for given in mark.arguments[:1]]
    provider = run.resolve(named[0]) if named else typed
    symbol = provider.symbol
    if symbol is not None and named and symbol.kind == "instance":
        return typed
    if symbol is not None and "pydantic.BaseModel" in types.library_bases(run, provider):
        data = apis.read(run, run.library.api(_DEPENDENCY.others), None, use.node)
        return replace(data, symbol=members.instance_of(symbol))
    if symbol is not None and symbol.kind in ("class", "instance"):
        return _constructed(run, symbol)
    result = _provided(run, symbol) if symbol and symbol.kind == "function" else UNKNOWN
    if result.flags & GENERATOR:
        result = objects.element(run, result, use.node)
    # What an unknown function makes of a token is usually a verified user.
    is_sure = not any(taint.flags & UNKNOWN_CALL for taint in result.taints)
    is_object = typed.symbol is not None or not types.may_be_text(run, typed)
    if is_object or not is_sure or result.symbol is not None:
        return typed
    return result if result.taints or result.fields or result.name else typed


def _constructed(run: Run, kind: Symbol) -> Value:
    made = Value(symbol=members.instance_of(kind), fields={})
    constructor = (run.names.member(kind, run.dialect.constructor) or UNKNOWN).symbol
    if constructor is not None:
        _provided(run, constructor, made)
    return made if from_source(all_taints(made)) else replace(made, fields=None)


def _provided(run: Run, symbol: Symbol, receiver: Value = UNKNOWN) -> Value:
    found = run.program.function(symbol.path, symbol.name)
    if found is None or not functions.can_inline(run, symbol.path, symbol.name, found[0]):
        return UNKNOWN
    function, dead, mark = found[0], run.dead, run.mark()
    frame = functions.unit_frame(run, symbol.path, symbol.name, function, found[1])
    run.bytes_left -= function.end - function.start

    def bind() -> None:
        if function.receiver is not None:
            frame.receiver = frame.scope.names[function.receiver] = receiver
        for index, parameter in enumerate(function.parameters):
            given = types.initial(run, function, index, UNKNOWN, _DEPENDENCY)
            frame.scope.names[parameter.name] = given

    result = functions.run_frame(run, frame, bind)
    # The handler's own parameters are the same request's, but these checks were of other reads.
    result = run.vouched(result or UNKNOWN)
    run.dead, run.checks = dead, mark.checks
    return result
