"""Calling a project's function: by its summary, or by its body where that would show more."""

from msgspec.structs import replace

from sergeant_lsp.analysis.checks import subject_of
from sergeant_lsp.analysis.flows import Summary
from sergeant_lsp.analysis.interpreter import apis, functions, members, objects, sinks, variables
from sergeant_lsp.analysis.interpreter.run import Run
from sergeant_lsp.analysis.kinds import CUSTOM, EVERYTHING, INJECTIONS
from sergeant_lsp.analysis.observed import Invocation
from sergeant_lsp.analysis.taints import (
    NORMALISED,
    Checks,
    Hop,
    Key,
    Taint,
    Taints,
    altered,
    from_source,
    union,
)
from sergeant_lsp.analysis.values import (
    CLASS,
    EXACT,
    NULL,
    PARTIAL,
    PROTOTYPE,
    REST,
    UNKNOWN,
    Evidence,
    Symbol,
    Value,
    all_taints,
    is_function,
    join_all,
    taints_in,
    truth,
    unsure,
)
from sergeant_lsp.core import limits
from sergeant_lsp.ir import nodes as ir


def call(run: Run, symbol: Symbol, summary: Summary | None, call: Invocation) -> Value:
    receiver = call.receiver
    if summary is None:
        run.reacts = True
        found = functions.call_unit(run, symbol, call) if brings_source(run, call) else None
        # A cycle starts from nothing flowing, as a flow that was assumed would then sustain itself.
        return found or UNKNOWN
    if summary.effects and type(call.node) is ir.Call:
        _make_writable(run, summary, call, call.node)
    arguments = functions.match_arguments(run, summary.parameters, call)
    actuals = _Actuals(run, [*arguments, receiver], call.node)
    result = None
    run.sinks_met += summary.has_sink
    if _is_worth_inlining(run, summary, actuals, call):
        result = functions.call_unit(run, symbol, call)
    if result is None:
        result = _apply(run, summary, actuals, call)
    # An object that this run did not make may be of a class that overrides the method.
    if summary.is_method and receiver is not None and receiver.fields is None:
        return unsure(result)
    return result


def _make_writable(run: Run, summary: Summary, call: Invocation, node: ir.Call) -> None:
    """An object of unknown origin gets fields, so that its variable sees what the callee writes."""
    for position in {effect.parameter for effect in summary.effects}:
        if 0 <= position < len(call.arguments) == len(node.arguments):
            given = call.arguments[position]
            call.arguments[position] = variables.mutable(run, node.arguments[position], given)


def brings_source(run: Run, call: Invocation) -> bool:
    if not run.has_source:
        return False
    given = [call.receiver, *call.arguments, *call.keywords.values(), call.more, call.spread]
    taints = taints_in(filter(None, given))
    if run.stores and taints:
        roots = {taint.origin for taint in taints}
        taints += taints_in([v for (origin, _), v in run.stores.items() if origin in roots])
    return any(taint.hops and taint.kinds & (INJECTIONS | CUSTOM) for taint in taints)


def _is_worth_inlining(run: Run, summary: Summary, actuals: "_Actuals", call: Invocation) -> bool:
    """Whether the body would show what the summary cannot. Most of the budget is kept for sinks."""
    given = actuals.values
    is_wrapper = summary.is_wrapper
    if is_wrapper or summary.invokes:
        wanted = range(len(given)) if is_wrapper else summary.invokes
        if any(_is_own_code(run, given[position]) for position in wanted):
            return True
        for position in summary.invokes:
            run.note_invoked(given[position] or UNKNOWN)
    spent = limits.MAX_INLINED_BYTES - run.bytes_left
    if not summary.has_sink and spent > limits.MAX_INLINED_BYTES_WITHOUT_SINK:
        return False
    if summary.taints_globals or run.tainted_globals:
        return True
    if summary.closure_matters:
        return True
    if is_wrapper and run.has_source:
        return True
    if not summary.reacts:
        return False
    for formal, value in zip(summary.parameters, given, strict=False):
        if value and value.name and not formal.is_known and _is_library_object(run, value):
            return True
    return brings_source(run, call)


def _is_own_code(run: Run, value: Value | None) -> bool:
    """Whether a callee that calls this would run something of the project's that matters."""
    if value is None:
        return False
    if value.closure is not None or value.flags & CLASS:
        return True
    if value.symbol is not None and value.symbol.kind == "function":
        summary = None if run.has_source else run.program.summary(value.symbol)
        return summary is None or summary.has_sink
    return any(map(is_function, value.fields.values())) if value.fields else False


def _is_library_object(run: Run, value: Value) -> bool:
    if value.name is None:
        return False
    api = run.library.api(value.name)
    return (bool(api.called) or api.has_members) and not (api.data or api.scalar)


def _apply(run: Run, summary: Summary, actuals: "_Actuals", call: Invocation) -> Value:
    uses = summary.exposures or summary.invokes or summary.leaves_closure or summary.compares
    if uses and summary.reacts and any(v and (v.taints or v.fields) for v in actuals.values):
        run.reacts = True
        run.compares |= summary.compares
    if summary.exposures:
        hop = Hop(run.site(call.node), f"passed to `{call.label}`")
        for exposure in summary.exposures:
            value = actuals.fill(exposure.value)
            if value.taints or value.fields:
                sinks.reach(run, exposure.sink, value, (hop, *exposure.calls))
    for position in summary.mutates:
        _forget_constants(run, actuals.values[position] or UNKNOWN)
    written = [(effect, actuals.fill(effect.value)) for effect in summary.effects]
    for effect, value in written:
        holder = actuals.at(effect.parameter, effect.path[:-1])
        if effect.path[-1] == REST and holder.fields is not None:
            objects.refill(
                run, holder, None, join_all([objects.element(run, holder, call.node), value])
            )
        else:
            objects.write_key(run, holder, effect.path[-1], value, not effect.value.flags & PARTIAL)
    run.disarmed |= summary.disarms
    if summary.checks:
        run.checks = (*run.checks, *actuals.checks(summary.checks))[-limits.MAX_TAINTS :]
    for given in actuals.values:
        if given is not None and given.closure is not None and not given.closure.called:
            apis.call_back(run, given, [], call.node)
    if summary.returns is None:
        run.dead = not summary.is_method
        return UNKNOWN
    result = actuals.fill(summary.returns)
    if run.has_source and result.taints:
        return run.noted(result, call.node, f"returned by `{call.label}`")
    return result


def _forget_constants(run: Run, value: Value, depth: int = 2) -> None:
    """The callee wrote to this object, so its flags and lengths may be others now."""
    if value.flags & EXACT and value.fields is None:
        origin = value.taints[0].origin
        if type(origin) is int:
            run.mutated.add(origin)
        for place, held in list(run.stores.items()):
            if place[0] == origin and truth(held) is not None:
                run.write(run.stores, place, unsure(held))
    for key, held in list(value.fields.items()) if value.fields else ():
        if held.const is not None or held.flags & NULL:
            run.write(value.fields or {}, key, unsure(held))
        elif held.fields and depth and key != PROTOTYPE:
            _forget_constants(run, held, depth - 1)


class _Actuals:
    """A call's arguments, with its receiver last, to put in the place of a summary's parameters."""

    def __init__(self, run: Run, values: list[Value | None], node: ir.Node) -> None:
        self.run, self.values, self.node = run, values, node

    def at(self, position: int, path: tuple[Key, ...]) -> Value:
        value = self.values[position] or UNKNOWN
        for key in path:
            if value is UNKNOWN:
                break
            if key == REST:
                value = objects.element(self.run, value, self.node)
            elif type(key) is str and value.name is not None:
                value = members.read_attribute(
                    self.run, replace(value, symbol=None), key, self.node
                )
            else:
                value = objects.read_key(self.run, value, key, self.node)
        return value

    def checks(self, checks: Checks) -> Checks:
        found: Checks = ()
        for check in checks:
            if type(check.origin) is int:
                found += subject_of(self.at(check.origin, check.path), check.kinds)
        return found

    def fill(self, template: Value) -> Value:
        if not (
            template.taints or template.fields is not None or template.options or template.evidence
        ):
            return template
        if template.options:
            return join_all([self.fill(option) for option in template.options])
        taint = template.taints[0] if template.flags & EXACT else None
        if taint is not None and type(taint.origin) is int:
            return self._same(template, taint, self.at(taint.origin, taint.path))
        taints: Taints = ()
        for taint in template.taints:
            if derived := self._derived(taint):
                taints = union(taints, derived) if taints else derived
        if taints and from_source(taints):
            self.run.has_source = True
        fields, evidence = template.fields, template.evidence
        if fields is not None:
            fields = {key: self.fill(held) for key, held in fields.items()}
        if evidence is not None:
            parts = evidence.when_true, evidence.when_false, evidence.subject
            evidence = Evidence(*map(self.checks, parts))
        return replace(template, taints=taints, fields=fields, evidence=evidence)

    def _same(self, template: Value, taint: Taint, actual: Value) -> Value:
        """The argument itself, with what the callee proved or declared of it."""
        if template.flags & PARTIAL:
            actual = unsure(actual)
        if taint.kinds != EVERYTHING and actual.taints:
            safer = tuple([replace(t, kinds=t.kinds & taint.kinds) for t in actual.taints])
            actual = replace(actual, taints=safer)
        if (template.name or template.symbol) and not (
            actual.name or actual.symbol or actual.options
        ):
            actual = replace(actual, name=template.name, symbol=template.symbol)
        return actual

    def _derived(self, taint: Taint) -> Taints:
        if type(taint.origin) is not int:
            return (taint,)
        given = self.at(taint.origin, taint.path)
        found = all_taints(given) if given.fields or given.options else given.taints
        return altered(found, ~taint.kinds, taint.flags, NORMALISED) if found else ()


def thaw(run: Run, value: Value) -> Value:
    """A remembered value that mentions no parameter, with objects of its own."""
    if value.fields is None and not value.taints and not value.options:
        return value
    return _Actuals(run, [], run.frame.function).fill(value)
