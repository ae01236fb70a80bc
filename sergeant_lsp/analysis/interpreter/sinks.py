"""Deciding whether a value at a sink is a flow."""

import re

from msgspec.structs import replace

from sergeant_lsp.analysis.checks import discounted
from sergeant_lsp.analysis.flows import Exposure, Flow, Role, SinkUse
from sergeant_lsp.analysis.interpreter import apis, objects, operands, strings, types
from sergeant_lsp.analysis.interpreter.run import Run
from sergeant_lsp.analysis.kinds import FLOW_RULES, bit
from sergeant_lsp.analysis.library import expanded
from sergeant_lsp.analysis.observed import Invocation
from sergeant_lsp.analysis.taints import (
    AFTER_SPACE,
    BUILT,
    LOCAL,
    UNKNOWN_CALL,
    Hop,
    Site,
    Taint,
    Taints,
    altered,
    union,
)
from sergeant_lsp.analysis.values import (
    EXACT,
    GENERATOR,
    HOLE,
    LIST,
    MAPPING,
    PARTIAL,
    REST,
    UNKNOWN,
    Value,
    all_taints,
    slots,
    taints_in,
    text_of,
)
from sergeant_lsp.core import limits
from sergeant_lsp.core.models import Reading, Sink
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import dotted_name, last_name

_LOOKS = {
    "sql": re.compile(
        r"(?:[\s(\0]|--[^\n]*\n)*(?:select\s|insert\s+(?:or\s+\w+\s+|ignore\s+)?into\s|update\s.+\sset\s"
        r"|delete\s+from\s|(?:create|drop|alter|truncate)\s+(?:\w+\s+){0,2}"
        r"(?:table|index|view|database|schema|user)\s|with\s.+\sas\s*\(|(?:replace|merge)\s+into\s"
        r"|from\s+\w+.*\swhere\s)|\0.*\swhere\s.*(?:=|\slike\s)",
        re.IGNORECASE | re.DOTALL,
    ),
    "html": re.compile(r".*</?[a-zA-Z]", re.DOTALL),
    "url": re.compile(r"\s*(?:\w+|\0)://"),
}
_READINGS: dict[str, Reading] = {
    "sql-injection": "text", "xss": "text", "ssrf": "text", "open-redirect": "text",
    "nosql-injection": "filter",
}  # fmt: skip
_LITERAL_OPERATORS = re.compile(
    r"\$(?:eq|ne|n?in|[gl]te?|regex|options|search|all|exists|size|where)"
)
_BUILT_RULES = frozenset({"sql-injection", "command-injection", "code-injection"})
_PASSED_RULES = frozenset({"code-injection", "unsafe-deserialization"})
_INTERPRETER = re.compile(
    r"(?:.*[/\\])?(?:(?:ba|z|k|da|c|fi)?sh|cmd|powershell|pwsh|python[\d.]*|node|perl|ruby)(?:\.exe)?",
    re.IGNORECASE,
)
_SCRIPT_OPTION = re.compile(r"-\w*c|/[ck]|-command|-e", re.IGNORECASE)


def apply(run: Run, row: Sink, call: Invocation, guessed: bool) -> None:
    looks = row.looks
    if row.receiver is not None:
        if re.fullmatch(row.receiver, last_name(call.receiver_node), re.IGNORECASE):
            looks = None
        elif looks is None:
            return
    reads: Reading = row.reads or _READINGS.get(row.needs or row.rule, "all")
    found = operands.select(call, row.argument)
    if reads == "program" and len(found) > 1:
        found = [(operands.command_line([value for value, _ in found]), found[-1][1])]
    for value, node in found:
        run.sinks_met += value.const is None
        if value.taints or value.fields or value.options:
            use = SinkUse(
                row.rule, _site(run, call, node), run.site(node), call.label, call.name, reads,
                looks, guessed, row.style, tuple(expanded(row.field)), row.needs, row.probe,
            )  # fmt: skip
            reach(run, use, value)


def _site(run: Run, call: Invocation, operand: ir.Node) -> Site:
    """The call, less a chain of other calls before it and callbacks after the operand."""
    node = call.node
    start, end = node.start, node.end
    if type(node) is ir.Call:
        callee = node.callee
        if type(callee) is ir.Attribute and not dotted_name(callee) and operand.start >= callee.end:
            start = callee.end - len(callee.name.encode())
        if any(type(given) is ir.Function for given in node.arguments):
            end = max(operand.end, callee.end)
    return Site(run.frame.path, run.frame.unit, start, end)


def returned(run: Run, role: Role, value: Value, node: ir.Node) -> None:
    """What a handler returns is sent."""
    if role.is_route and run.has_source and value.name is None and role.returns:
        site = run.site(node)
        reach(run, SinkUse("error-disclosure", site, site, "", "<return>"), value)
    for rule in role.returns:
        if rule not in FLOW_RULES:
            apis.call(run, run.library.api(rule), Invocation(node, "", None, [value], {}))
        elif rule != "error-disclosure" and _may_return_text(run):
            _returned_text(run, rule, value, node)


def _may_return_text(run: Run) -> bool:
    """An object or a collection is sent as JSON."""
    declared = run.frame.function.returns
    typed = types.instance(run, declared) if declared else UNKNOWN
    while typed.item is not None and not run.library.api(typed.name or "").data:
        typed = typed.item
    return typed.item is None and typed.symbol is None


def _returned_text(run: Run, rule: str, value: Value, node: ir.Node) -> None:
    """Text, or text with a status and headers."""
    items = slots(value) if type(node) is ir.Items else None
    if items and len(items) > 1 and (items[1].const is not None or items[1].flags & MAPPING):
        headers = items[-1].fields or {}
        given = [text_of(v) for key, v in headers.items() if str(key).lower() == "content-type"]
        if any("html" not in (kind or "html") for kind in given):
            return
        value = items[0]
    elif value.flags & GENERATOR:
        value = objects.element(run, value, node)
    # A library's object that is returned, such as a response, has been judged where it was made.
    if value.symbol is not None:
        return
    # What an unknown function makes of data is usually a response, and not that text.
    if text := [t for t in value.taints if value.text or not t.flags & UNKNOWN_CALL]:
        value = replace(value, taints=tuple(text))
    else:
        return
    is_text = value.name is None or not run.library.api(value.name).has_members
    if (value.taints or value.options) and (is_text or run.library.api(value.name or "").data):
        site = run.site(node)
        reach(run, SinkUse(rule, site, site, "", "<return>", "text"), value)


def reach(run: Run, sink: SinkUse, value: Value, calls: tuple[Hop, ...] = ()) -> None:
    kind = bit(sink.needs or sink.rule)
    if run.disarmed & bit(sink.rule):
        return
    is_parameter = value.flags & EXACT and not value.taints[0].hops
    if sink.fields and not is_parameter:
        for key in _declared_only(run, sink, value):
            inner = objects.read_key(run, value, key, run.frame.function)
            reach(run, replace(sink, fields=()), inner, calls)
        return
    value = strings.as_text(value)
    taints = _read(run, sink.reads, value)
    run.reacts |= any(not taint.hops for taint in taints)
    taints = tuple([t for t in discounted(taints, run.checks) if t.kinds & kind])
    text = text_of(value)
    if not taints or (sink.looks and text and not _LOOKS[sink.looks].match(text)):
        return
    is_judged = not sink.looks or text is not None
    for taint in taints if is_judged else ():
        route = tuple([f.call for f in run.frames if f.call and _carries(f.carried, taint)]) + calls
        if taint.hops:
            run.seen.flows.append(Flow(sink, taint, route))
        elif not sink.fields:
            _from_parameter(run, sink, taint, route)
    symbolic = tuple([taint for taint in taints if not taint.hops])
    if symbolic and len(run.exposures) < limits.MAX_SUMMARY_SINKS:
        if not is_parameter:
            sink = replace(sink, reads="text")
        exposed = Value(symbolic, EXACT if is_parameter else 0, None, text)
        if not any(
            e.sink.site == sink.site and e.sink.rule == sink.rule and e.value == exposed
            for e in run.exposures
        ):
            inlined = tuple([frame.call for frame in run.frames if frame.call])
            run.exposures.append(Exposure(sink, exposed, inlined + calls))


def _declared_only(run: Run, sink: SinkUse, value: Value) -> list[str]:
    """Where types are enforced, an object has no field that its class does not declare."""
    if not run.dialect.static_types or value.fields is not None or sink.rule != "mass-assignment":
        return list(sink.fields)
    return [key for key in sink.fields if value.symbol and run.names.field(value.symbol, key)]


def _carries(carried: Taints, taint: Taint) -> bool:
    return any(other.origin == taint.origin for other in carried)


def _from_parameter(run: Run, sink: SinkUse, taint: Taint, route: tuple[Hop, ...]) -> None:
    """With no request in sight, text that is built from what outside code passes is a flow."""
    parameter = run.exported.get(taint.origin) if type(taint.origin) is int else None
    is_built = taint.flags & BUILT and sink.rule in _BUILT_RULES
    if parameter is not None and (is_built or sink.rule in _PASSED_RULES):
        site = Site(run.seen.path, run.seen.unit, parameter.start, parameter.end)
        hop = Hop(site, f"parameter `{parameter.name}` comes from any caller")
        run.seen.flows.append(Flow(sink, replace(taint, hops=(hop,)), route, parameter.name))


def _read(run: Run, reads: Reading, value: Value) -> Taints:
    if value.options:
        taints: Taints = ()
        for option in value.options:
            taints = union(taints, _read(run, reads, strings.as_text(option)))
        # The joined value has the longer trace.
        return union(tuple(t for t in value.taints if reads not in ("keys", "program")), taints)
    if reads == "text":
        return value.taints
    if reads == "filter" and value.fields is not None:
        return _filter(value, limits.MAX_OBJECT_DEPTH)
    if reads == "keys":
        return objects.keys(value).taints
    if reads == "program":
        return _program(value)
    taints = all_taints(value)
    if run.stores and value.flags & EXACT:
        origin, path = value.taints[0].origin, value.taints[0].path
        stored = [v for (o, p), v in run.stores.items() if o == origin and p[: len(path)] == path]
        taints = union(taints, taints_in(stored))
    return taints


def _filter(value: Value, depth: int) -> Taints:
    """The data in a query document, less what an operator takes as a literal."""
    taints = value.taints
    for key, held in [*(value.fields or {}).items(), *enumerate(value.options)] if depth else ():
        if not _LITERAL_OPERATORS.fullmatch(str(key)):
            taints = union(taints, _filter(held, depth - 1))
    return taints


def without_idle_probes(run: Run) -> list[Flow]:
    flows = run.seen.flows
    used = {(flow.sink.rule, flow.taint.hops[0]) for flow in flows if not flow.sink.probe}
    return [
        flow
        for flow in flows
        if not flow.sink.probe
        or (
            (flow.sink.rule, flow.taint.hops[0]) not in used
            and discounted((flow.taint,), tuple(run.ever_proved))[0].kinds & bit(flow.sink.rule)
        )
    ]


def _not_local(taints: Taints) -> Taints:
    """Whoever runs a script may choose its program."""
    return tuple([taint for taint in taints if not taint.flags & LOCAL])


def _program(value: Value) -> Taints:
    """The data that chooses what a list of arguments runs: the program, or a shell's script."""
    if not value.flags & LIST or value.fields is None:
        program = (text_of(value) or HOLE).split(" ")[0]
        if _INTERPRETER.fullmatch(program):
            return value.taints
        leading = tuple([taint for taint in value.taints if not taint.flags & AFTER_SPACE])
        return _not_local(leading) if HOLE in program else ()
    fields = value.fields
    rest = fields.get(REST)
    first = fields.get(0) or (rest if rest and rest.flags & (EXACT | PARTIAL) == EXACT else None)
    if first is None:
        return ()
    if first.taints:
        return altered(_not_local(first.taints), unflag=BUILT)
    words = [held for key, held in fields.items() if type(key) is int and key] + [
        fields.get(REST, first)
    ]
    for index, word in enumerate(words):
        is_option = _SCRIPT_OPTION.fullmatch(text_of(word) or "")
        if is_option and _INTERPRETER.fullmatch(text_of(first) or "sh"):
            # What follows a script is its arguments, except for the Windows shell.
            script = words[index + 1 : None if str(text_of(word))[0] == "/" else index + 2]
            return taints_in(script)
    return ()
