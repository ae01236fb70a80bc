"""The interpreter's entry points: a whole unit, a top-level variable, a constructor's fields."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from msgspec.structs import replace

from sergeant_lsp.analysis.flows import Effect, Formal, Role, Summary
from sergeant_lsp.analysis.interpreter import functions, members, roles, sinks, types
from sergeant_lsp.analysis.interpreter.freezing import Freezer, brings_data, of_parameters
from sergeant_lsp.analysis.interpreter.run import Frame, Run, Scope
from sergeant_lsp.analysis.kinds import bit
from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.analysis.outline import Outline
from sergeant_lsp.analysis.taints import RECEIVER, Key, from_source
from sergeant_lsp.analysis.values import EXACT, TYPE, UNKNOWN, Symbol, Value, all_taints, unsure
from sergeant_lsp.core import limits
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.ir.walk import last_name

if TYPE_CHECKING:
    from sergeant_lsp.analysis.program import Program

_NO_CODE = ir.Function(0, 0, TOP_LEVEL, (), ())


def analyse(
    program: Program, path: str, unit: str, role: Role | None
) -> tuple[Summary, Observed] | None:
    found = program.function(path, unit)
    if found is None:
        return None
    function, owner, is_public = found
    run = Run(program, path, unit, function)
    if unit == TOP_LEVEL:
        run.outline = program.outline(path)
        for node in function.body:
            # One statement that cannot return must not hide those after it.
            run.dead, run.bytes_left = False, limits.MAX_INLINED_BYTES
            run.evaluate(node)
        run.outline = None
        summary = Summary()
    else:
        frame = functions.unit_frame(run, path, unit, function, owner)
        is_public = is_public and not run.language.is_private(path)
        result = _run_alone(run, frame, role, is_public)
        summary = _summarise(run, function, result, is_public and not frame.role)
    functions.run_leftovers(run)
    run.seen.flows = sinks.without_idle_probes(run)
    summary.has_sink, summary.compares = run.sinks_met > 0, run.compares
    is_short = function.end - function.start < limits.MAX_WRAPPER_BYTES
    summary.is_wrapper = summary.leaves_closure and is_short
    # A closure that another unit made is never run here, so nothing is known of it.
    risky = any(c.has_sink or (c.frame.unit != unit and summary.has_sink) for c in run.left)
    summary.closure_matters = risky or (summary.leaves_closure and run.has_source)
    run.seen.has_source = run.has_source
    return summary, run.seen


def _run_alone(run: Run, frame: Frame, role: Role | None, is_public: bool) -> Value | None:
    function, names = frame.function, frame.scope.names

    def bind() -> None:
        frame.role = role or roles.of_function(run, frame)
        run.declared_role = roles.declared(run, frame)
        if function.receiver is not None:
            home = frame.home.symbol if frame.home else None
            symbol = members.instance_of(home) if home and function.kind != "class" else home
            frame.receiver = names[function.receiver] = replace(
                functions.symbolic(RECEIVER), symbol=symbol
            )
        for index, parameter in enumerate(function.parameters):
            value = types.initial(run, function, index, functions.symbolic(index), frame.role)
            names[parameter.name] = value
            if value.name and run.library.api(value.name).has_members:
                run.known_parameters.add(index)
            if is_public and not frame.role and types.may_be_text(run, value):
                run.exported[index] = parameter

    return functions.run_frame(run, frame, bind)


def _summarise(run: Run, function: ir.Function, result: Value | None, is_public: bool) -> Summary:
    freezer = Freezer(run.checks)
    returns = None if result is None else freezer.freeze(result)
    if function.decorators and function.kind == "plain":
        # A decorator may change what comes back.
        returns = unsure(returns or UNKNOWN)
    effects = _effects(run, freezer, function.name == run.dialect.constructor)
    run.left = freezer.closures
    for closure in run.left:
        closure.is_public = is_public
    checks = of_parameters(run.checks)
    formals = [
        Formal(
            p.name, p.kind, p.default is not None, last_name(p.type), index in run.known_parameters
        )
        for index, p in enumerate(function.parameters)
    ]
    return Summary(
        tuple(formals),
        returns,
        function.kind,
        function.receiver is not None,
        run.reacts
        or freezer.met_parameter
        or bool(run.invoked or checks or effects or run.mutated),
        tuple(sorted(run.invoked)),
        effects,
        tuple(sorted(run.mutated)),
        tuple(run.exposures),
        checks,
        freezer.met_closure,
        run.tainted_globals,
        run.disarmed & bit("xss"),
        role=run.declared_role,
        is_async=function.is_async,
        is_abstract=function.is_abstract,
    )


def _effects(run: Run, freezer: Freezer, is_constructor: bool) -> tuple[Effect, ...]:
    """The writes to parameters that matter most. The others only count as mutations.

    Few are enough, since a call that brings a source's data is followed into the body.
    """
    if not run.stores:
        return ()
    writes = [Effect(o, path, value) for (o, path), value in run.stores.items() if type(o) is int]
    if not is_constructor or len(writes) > limits.MAX_KEPT_FIELDS:
        telling, copied, made = [], [], []
        for effect in writes:
            value, is_near = effect.value, len(effect.path) <= 2
            if _is_telling(run, effect):
                telling.append(effect)
            elif is_near and value.flags & EXACT and value.taints[0].origin != effect.parameter:
                copied.append(effect)
            elif is_near and brings_data(value, effect.parameter):
                made.append(effect)
        most = limits.MAX_SUMMARY_EFFECTS
        kept = telling[:most] + copied[: most if is_constructor else 2] + made[:2]
        taken = {id(effect) for effect in kept}
        run.mutated.update([effect.parameter for effect in writes if id(effect) not in taken])
        writes = kept
    frozen = [replace(effect, value=freezer.freeze(effect.value)) for effect in writes]
    return tuple(sorted(frozen, key=lambda effect: len(effect.path)))


def _is_telling(run: Run, effect: Effect) -> bool:
    value = effect.value
    if (
        value.closure
        or effect.path[-1] == TYPE
        or (run.has_source and from_source(all_taints(value)))
    ):
        return True
    return any(held.closure for held in value.fields.values()) if value.fields else False


def _quiet_run(program: Program, path: str) -> Run:
    run = Run(program, path, TOP_LEVEL, _NO_CODE)
    run.own = False
    run.seen.unit = ""
    return run


def resolver(program: Program, path: str) -> Callable[[ir.Node], Value]:
    """Tells what an expression at a file's top level stands for."""
    return _quiet_run(program, path).resolve


def _variable(run: Run, path: str, name: str, outline: Outline) -> Value:
    """Runs only the top-level assignments to a name, or to a class's member."""
    owner, _, member = name.rpartition(".")
    if owner not in outline.classes:
        owner, member = "", name
    scope = Scope({}, run.top_level(path))
    home = Value(symbol=Symbol("class", path, owner)) if owner else None
    frame = Frame(path, TOP_LEVEL, _NO_CODE, scope, home)

    def bind() -> None:
        for node in outline.assignments[name]:
            if type(node.value) is ir.UnitRef and run.dialect.overloads:
                continue
            mark = run.mark()
            is_optional = id(node) in outline.conditional and member in scope.names
            skipped = [run.capture(mark)] if is_optional else []
            run.evaluate(replace(node, declares=True))
            run.dead = False
            run.rejoin(mark, skipped)

    functions.run_frame(run, frame, bind)
    value = scope.names.get(member, UNKNOWN)
    return unsure(value) if name in outline.module.reassigned else value


def evaluate_variable(
    program: Program, path: str, name: str, outline: Outline, field: str | None = None
) -> Value | None:
    """A top-level variable, or a field of one, as any function may find it."""
    run = _quiet_run(program, path)
    value = _variable(run, path, name, outline)
    if field is not None:
        value = members.read_attribute(run, value, field, _NO_CODE)
    freezer = Freezer(settled=False)
    frozen = freezer.freeze(value)
    if freezer.met_closure:
        return Value(symbol=Symbol("variable", path, f"{name} {field or ''}"))
    return frozen


def evaluate_inline(run: Run, variable: Symbol) -> Value:
    """A variable that holds closures, which no remembered answer can."""
    name, field = variable.name.split(" ")
    key, known = f"<value> {name}", run.top_level(variable.path).names
    if key not in known and (outline := run.program.defining(variable.path, name)):
        known[key] = UNKNOWN
        flows, entries, handlers = len(run.seen.flows), len(run.seen.entries), len(run.handlers)
        known[key] = _variable(run, variable.path, name, outline)
        # What that code does by itself is found where its own file is reviewed.
        del run.seen.flows[flows:], run.seen.entries[entries:], run.handlers[handlers:]
    value = known.get(key, UNKNOWN)
    return members.read_attribute(run, value, field, _NO_CODE) if field else value


def evaluate_types(program: Program, path: str, owner: str, nodes: ir.Body) -> tuple[Value, ...]:
    run = _quiet_run(program, path)
    outer = owner.rpartition(".")[0]
    run.frame.home = Value(symbol=Symbol("class", path, outer)) if outer else None
    found = [run.resolve(node.target if type(node) is ir.Index else node) for node in nodes]
    return tuple(
        Value(
            name=base.name,
            symbol=base.symbol if base.symbol and base.symbol.kind == "class" else None,
        )
        for base in found
    )


def constructed_fields(program: Program, constructor: Symbol) -> dict[Key, Value]:
    """What a constructor stores by itself. Following its methods would tie a class in one cycle."""
    found = program.function(constructor.path, constructor.name)
    if found is None:
        return {}
    run = _quiet_run(program, constructor.path)
    run.follows_receiver = False
    frame = functions.unit_frame(run, constructor.path, constructor.name, found[0], found[1])
    _run_alone(run, frame, None, False)
    stored = {
        path[0]: v
        for (origin, path), v in run.stores.items()
        if origin == RECEIVER and len(path) == 1
    }
    for (origin, path), value in run.stores.items():
        if origin == RECEIVER and path[1:] == (TYPE,):
            stored[path[0]] = value
    kept = {key: _without_parameters(value) for key, value in stored.items()}
    return {key: value for key, value in kept.items() if value != UNKNOWN}


def _without_parameters(value: Value) -> Value:
    value = value.fields.get(TYPE, value) if value.fields else value
    known = next((option for option in value.options if option.name or option.symbol), value)
    taints = tuple([taint for taint in all_taints(value) if taint.hops])
    text = value.const if type(value.const) is str else value.text
    return Value(taints, 0, None, text, known.name, known.symbol, item=known.item)
