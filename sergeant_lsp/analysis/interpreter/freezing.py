"""Copying values out of a run, for a summary or another remembered answer."""

from msgspec.structs import replace

from sergeant_lsp.analysis.checks import discounted
from sergeant_lsp.analysis.interpreter.run import Closure
from sergeant_lsp.analysis.taints import RECEIVER, Checks, Key, from_source
from sergeant_lsp.analysis.values import (
    CLASS,
    PARTIAL,
    UNKNOWN,
    Evidence,
    Value,
    all_taints,
    unsure,
)
from sergeant_lsp.core import limits


def brings_data(value: Value, origin: int | None = None) -> bool:
    """Whether it holds a closure, or data that is not from the receiver or this parameter."""
    if value.closure is not None or any(v.closure for v in (value.fields or {}).values()):
        return True
    return any(taint.origin not in (origin, RECEIVER) for taint in all_taints(value))


def _is_featureless(value: Value, depth: int = limits.MAX_OBJECT_DEPTH) -> bool:
    """Whether nothing in it has a known type, a text or a source's data."""
    if value.name or value.symbol or value.closure or (value.taints and from_source(value.taints)):
        return False
    if type(value.const) is str and len(value.const) > limits.MAX_DULL_STRING:
        return False
    held = [*value.options, *(value.fields or {}).values()] if depth else ()
    return all(_is_featureless(inner, depth - 1) for inner in held)


class Freezer:
    def __init__(self, checks: Checks = (), settled: bool = True) -> None:
        self.checks = checks
        self.settled = settled
        """False where other code may write to the objects before they are read."""
        self.met_closure = False
        self.closures: list[Closure] = []
        self.met_parameter = False
        self._room = limits.MAX_SUMMARY_SIZE

    def freeze(self, value: Value, depth: int = limits.MAX_OBJECT_DEPTH) -> Value:
        if value.closure is not None or value.flags & CLASS:
            self.met_closure = True
            held = [value, *(value.fields or {}).values()]
            self.closures += [inner.closure for inner in held if inner.closure]
            return UNKNOWN
        taints, fields = value.taints, value.fields
        self._room -= 1
        for taint in taints:
            self._room -= len(taint.hops)
        if self._room < 0 and (fields or value.options or len(taints) > 1):
            return self._flattened(value)
        is_inner = depth < limits.MAX_OBJECT_DEPTH - 1 or value.options
        if is_inner and (fields or value.options) and _is_featureless(value):
            # Data from a source is followed into the call, so only such a shape's data is kept.
            taints, fields = all_taints(value), None
            value = Value(taints, value.flags & PARTIAL, text=value.text)
        if fields and value.symbol is not None and len(fields) > limits.MAX_KEPT_FIELDS:
            # The rest of a large instance is found again from its class, when that is needed.
            fields = {key: held for key, held in fields.items() if brings_data(held)}
            value = replace(value, fields=fields, flags=value.flags | PARTIAL)
        if fields is not None and (not depth or self._room < len(fields)):
            return self._flattened(value)
        if not (taints or fields or value.options or value.evidence or value.bound):
            return value if fields is None else replace(value, fields=self._fields({}, depth))
        if not self.met_parameter:
            self.met_parameter = any(not taint.hops for taint in taints)
        evidence = value.evidence
        if evidence is not None:
            parts = evidence.when_true, evidence.when_false, evidence.subject
            kept = [of_parameters(checks) for checks in parts]
            evidence = Evidence(*kept) if any(kept) else None
            self.met_parameter |= evidence is not None
        return replace(
            value,
            taints=discounted(taints, self.checks),
            fields=None if fields is None else self._fields(fields, depth),
            options=value.options and tuple([self.freeze(it, depth) for it in value.options]),
            evidence=evidence,
            bound=None,
        )

    def _flattened(self, value: Value) -> Value:
        """Once a summary is large, a value keeps only its type and the first of its data."""
        taints = sorted(discounted(all_taints(value), self.checks), key=lambda t: not t.hops)
        self.met_parameter |= any(not taint.hops for taint in taints)
        self.closures += [held.closure for held in (value.fields or {}).values() if held.closure]
        self.met_closure |= bool(self.closures)
        return Value(tuple(taints[:3]), value.flags & PARTIAL, name=value.name, symbol=value.symbol)

    def _fields(self, fields: dict[Key, Value], depth: int) -> dict[Key, Value]:
        frozen = {key: self.freeze(held, depth - 1) for key, held in fields.items()}
        if self.settled:
            return frozen
        # Strings are kept, as settings and templates rarely change; flags and counts do.
        return {k: v if type(v.const) is str else unsure(v) for k, v in frozen.items()}


def of_parameters(checks: Checks) -> Checks:
    return tuple([c for c in checks if type(c.origin) is int and c.origin != RECEIVER])
