"""Running a function's body in a frame of its own."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from sergeant_lsp.analysis.checks import common, vouched
from sergeant_lsp.analysis.flows import Formal, Role
from sergeant_lsp.analysis.interpreter import apis, members, objects, roles, statements, types
from sergeant_lsp.analysis.interpreter.operations import chains, results
from sergeant_lsp.analysis.interpreter.run import Closure, Frame, Run, Scope
from sergeant_lsp.analysis.interpreter.state import Path
from sergeant_lsp.analysis.kinds import EVERYTHING
from sergeant_lsp.analysis.observed import Invocation
from sergeant_lsp.analysis.taints import Checks, Hop, Key, Taint
from sergeant_lsp.analysis.values import (
    EXACT,
    GENERATOR,
    MAPPING,
    NOTHING,
    PROTOTYPE,
    REST,
    UNKNOWN,
    Evidence,
    Symbol,
    Value,
    join_all,
    new_list,
    taints_in,
    truth,
)
from sergeant_lsp.core import limits
from sergeant_lsp.ir import nodes as ir


def match_arguments(
    run: Run, parameters: Sequence[Formal | ir.Parameter], call: Invocation
) -> list[Value | None]:
    """Each parameter's argument, or None where it has none."""
    given, keywords = call.arguments, call.keywords
    matched: list[Value | None] = []
    for index, parameter in enumerate(parameters):
        kind = parameter.kind
        if kind == "positional" and index < len(given):
            matched.append(given[index])
        elif kind == "rest":
            matched.append(new_list(given[index:], call.more))
        elif kind == "keywords":
            named = {other.name for other in parameters}
            fields: dict[Key, Value] = {k: v for k, v in keywords.items() if k not in named}
            if call.spread is not None:
                fields[REST] = objects.element(run, call.spread, call.node)
            matched.append(Value((), MAPPING, fields=fields))
        elif parameter.name in keywords:
            matched.append(keywords[parameter.name])
        elif call.more is not None and kind == "positional":
            matched.append(call.more)
        elif call.spread is not None:
            matched.append(objects.read_key(run, call.spread, parameter.name, call.node))
        else:
            matched.append(None)
    return matched


def can_inline(run: Run, path: str, unit: str, function: ir.Function) -> bool:
    if run.bytes_left <= 0 or len(run.frames) > limits.MAX_INLINE_DEPTH:
        return False
    running = [(f.path, f.unit, f.function.start, f.function.end) for f in run.frames]
    return (path, unit, function.start, function.end) not in running


def call_closure(run: Run, closure: Closure, call: Invocation) -> Value:
    function = closure.function
    # A closure's first call is the only look that its code gets, so no limit stops that.
    is_first = not closure.called and closure.frame.unit == run.seen.unit
    is_long = function.end - function.start > limits.MAX_DULL_CLOSURE_BYTES
    is_dull = closure.called and is_long and not (run.has_source or closure.has_sink)
    if is_dull or (
        not is_first and not can_inline(run, closure.frame.path, closure.frame.unit, function)
    ):
        return apis.unknown_call(run, replace(call, arguments=_without_functions(call)))
    closure.called = True
    run.bytes_left -= 0 if is_first else function.end - function.start
    before = run.sinks_met
    result = _call(run, _closure_frame(closure), call)
    closure.has_sink |= run.sinks_met > before
    return result


def _without_functions(call: Invocation) -> list[Value]:
    return [UNKNOWN if given.closure is not None else given for given in call.arguments]


def _closure_frame(closure: Closure) -> Frame:
    outer, scope = closure.frame, Scope({}, closure.scope)
    return Frame(
        outer.path, outer.unit, closure.function, scope, closure.home, outer.receiver, outer=outer
    )


def call_unit(run: Run, symbol: Symbol, call: Invocation) -> Value | None:
    """Follows a call into the body of a function. None if that cannot be done."""
    if run.bytes_left <= 0:
        return None
    found = run.program.function(symbol.path, symbol.name)
    if found is None or not can_inline(run, symbol.path, symbol.name, found[0]):
        return None
    run.bytes_left -= found[0].end - found[0].start
    return _call(run, unit_frame(run, symbol.path, symbol.name, found[0], found[1]), call)


def unit_frame(run: Run, path: str, unit: str, function: ir.Function, owner: str | None) -> Frame:
    home = None
    if owner is not None and run.dialect.detached_methods:
        home = run.names.binding(path, owner)
    elif owner is not None:
        home = Value(symbol=Symbol("class", path, owner))
    return Frame(path, unit, function, Scope({}, run.top_level(path)), home)


def _call(run: Run, frame: Frame, call: Invocation) -> Value:
    function, names = frame.function, frame.scope.names
    arguments = match_arguments(run, function.parameters, call)
    label = function.name or call.label
    if function.receiver is not None:
        frame.receiver = names[function.receiver] = _receiver(frame, call.receiver)
    if run.has_source:
        frame.carried = taints_in(filter(None, [call.receiver, *arguments]))
        frame.call = Hop(run.site(call.node), f"passed to `{label}`" if label else "passed on")
        arguments = [a and run.noted(a, call.node, frame.call.note) for a in arguments]

    def bind() -> None:
        for index, (parameter, value) in enumerate(
            zip(function.parameters, arguments, strict=True)
        ):
            if value is None:
                value = run.evaluate(parameter.default) if parameter.default else UNKNOWN
            if parameter.type is not None and parameter.kind != "rest":
                value = types.declared(run, value, parameter.type)
            elif value is UNKNOWN:
                value = types.initial(run, function, index, UNKNOWN, None)
            names[parameter.name] = value

    result = run_frame(run, frame, bind)
    if result is None:
        # A method that only fails is usually there to be overridden.
        run.dead = function.receiver is None
        return UNKNOWN
    if run.has_source and label and result.taints:
        return run.noted(result, call.node, f"returned by `{label}`")
    return result


def _receiver(frame: Frame, given: Value | None) -> Value:
    home = frame.home.symbol if frame.home else None
    if given is not None and (given.symbol is not None or given.fields is not None):
        return given
    if home is None:
        return given or UNKNOWN
    symbol = home if frame.function.kind == "class" else members.instance_of(home)
    return replace(given or UNKNOWN, symbol=symbol)


def run_frame(run: Run, frame: Frame, bind: Callable[[], None]) -> Value | None:
    """What the function returns, or None if it never does. `bind` gives its parameters values."""
    outside = run.frame, run.scope, run.own
    run.frame, run.scope = frame, frame.scope
    run.own = frame.unit == run.seen.unit and frame.path == run.seen.path
    run.frames.append(frame)
    bind()
    frame.mark = mark = run.mark()
    function = frame.function
    run.execute(function.body)
    ends_plainly = not (run.dead or frame.exits)
    if not run.dead:
        statements.finish(run, NOTHING)
    if function.is_generator and not frame.exits:
        frame.exits.append((NOTHING, run.capture(mark)))
    result = _result(frame.exits, mark.checks) if frame.exits else None
    if function.is_generator:
        yielded = new_list((), join_all(frame.yields))
        result = replace(yielded, flags=yielded.flags | GENERATOR)
    elif result is not None and type(function.returns) is ir.Items and run.dialect.several_results:
        kinds = enumerate(function.returns.items)
        result = results.together([_nth_result(run, frame, index, kind) for index, kind in kinds])
    elif result is not None and function.returns is not None:
        result = types.declared(run, result, function.returns)
    if not ends_plainly:
        run.rewind(mark)
        run.merge([path for _, path in frame.exits])
    run.dead = not frame.exits
    run.frames.pop()
    run.frame, run.scope, run.own = outside
    return result


def _nth_result(run: Run, frame: Frame, index: int, kind: ir.Node) -> Value:
    """Each result is joined by itself, so that an error tells which way the function went."""
    exits = [
        (vouched(objects.read_key(run, value, index, frame.function), path.checks), path)
        for value, path in frame.exits
    ]
    return types.declared(run, _result(exits, frame.mark.checks if frame.mark else ()), kind)


def _result(exits: list[tuple[Value, Path]], before: Checks) -> Value:
    """Any of the returned values, with what a true and a false one prove."""
    if len(exits) == 1:
        return exits[0][0]
    result = join_all([value for value, _ in exits])
    if all(path.checks is before and not v.evidence for v, path in exits):
        return result
    proved: dict[bool, Checks] = {}
    for value, path in exits:
        evidence = value.evidence or Evidence()
        for holds, own in ((True, evidence.when_true), (False, evidence.when_false)):
            if truth(value) is not (not holds):
                checks = path.checks + own
                proved[holds] = common(proved[holds], checks) if holds in proved else checks
    if not any(proved.values()):
        return result
    return replace(result, evidence=Evidence(proved.get(True, ()), proved.get(False, ())))


def run_leftovers(run: Run) -> None:
    """Runs the handlers that the unit registered, and the closures that nothing called."""
    run.late = True
    done: set[tuple[int, Role | None]] = set()
    while run.handlers or run.closures:
        closure, role = run.handlers.pop(0) if run.handlers else (run.closures.pop(0), None)
        key = id(closure.function), role
        if key in done or (role is None and closure.called and not closure.function.decorators):
            continue
        done |= {key, (key[0], None)}
        # A whole library in one function would cost a full budget for each of its closures.
        is_crowded = role is None and len(done) > limits.MAX_THOROUGH_CLOSURES
        run.dead, run.bytes_left = False, limits.MAX_INLINED_BYTES // (20 if is_crowded else 1)
        mark, paths = run.mark(), [run.capture(run.mark())]
        before = run.sinks_met
        _run_uncalled(run, closure, role)
        closure.has_sink |= run.sinks_met > before
        run.checks, run.disarmed = mark.checks, mark.disarmed
        run.rejoin(mark, paths)


def symbolic(position: int) -> Value:
    """Stands for whatever is passed as a parameter."""
    return Value((Taint(position, (), EVERYTHING),), EXACT)


def _run_uncalled(run: Run, closure: Closure, role: Role | None) -> None:
    frame, function = _closure_frame(closure), closure.function
    closure.called = True

    def bind() -> None:
        frame.role = role or roles.of_function(run, frame)
        if function.receiver is not None:
            home = closure.home
            local = Value(fields={PROTOTYPE: home}) if home and home.fields is not None else None
            frame.receiver = frame.scope.names[function.receiver] = _receiver(frame, local)
        for index, parameter in enumerate(function.parameters):
            value = types.initial(run, function, index, UNKNOWN, frame.role)
            if (
                closure.is_public
                and not (frame.role or value.taints)
                and types.may_be_text(run, value)
            ):
                # Its position comes after those of the unit's own, and is in no summary.
                position = limits.MAX_FIELDS + len(run.exported)
                run.exported[position] = parameter
                value = types.initial(run, function, index, symbolic(position), None)
            frame.scope.names[parameter.name] = value
        if closure.route is not None:
            chains.prepare(run, closure, closure.route)

    run_frame(run, frame, bind)
