"""Operators: folding constants, and what a comparison proves."""

import math
import operator
from collections.abc import Callable, Iterable
from typing import Any

from msgspec.structs import replace

from sergeant_lsp.analysis.checks import common, subject_of
from sergeant_lsp.analysis.interpreter import apis, objects, strings
from sergeant_lsp.analysis.interpreter.run import Run, evaluates
from sergeant_lsp.analysis.interpreter.state import Path
from sergeant_lsp.analysis.kinds import CUSTOM, EVERYTHING, INJECTIONS, bit
from sergeant_lsp.analysis.observed import Invocation
from sergeant_lsp.analysis.taints import RECEIVER, Checks, altered, from_source
from sergeant_lsp.analysis.values import (
    FALSE,
    LIST,
    MAPPING,
    NULL,
    PARTIAL,
    REST,
    TRUE,
    UNKNOWN,
    Evidence,
    Value,
    carrying,
    constant,
    join,
    new_list,
    slots,
    taints_in,
    text_of,
    truth,
    unsure,
)
from sergeant_lsp.core import limits
from sergeant_lsp.ir import nodes as ir

_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv,
    "//": operator.floordiv, "%": operator.mod, "&": operator.and_, "|": operator.or_,
    "^": operator.xor, ">>": operator.rshift,
    "<<": lambda a, b: a << min(b, 64),
    "**": lambda a, b: a ** min(b, 64),
    "rem": lambda a, b: type(a + b)(math.fmod(a, b)),
    "quot": lambda a, b: type(a + b)(a / b),
}  # fmt: skip
_ORDER: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
}  # fmt: skip


def assume(run: Run, test: Value, holds: bool) -> None:
    if test.evidence is not None:
        proved = test.evidence.when_true if holds else test.evidence.when_false
        if proved:
            if run.has_source:
                run.ever_proved += [check for check in proved if ~check.kinds & INJECTIONS]
            run.checks = (*run.checks, *proved)[-limits.MAX_TAINTS :]


def proving(when_true: Checks = (), when_false: Checks = ()) -> Value:
    return Value(evidence=Evidence(when_true, when_false)) if when_true or when_false else UNKNOWN


def negated(test: Value) -> Value:
    holds = truth(test)
    if holds is not None:
        return FALSE if holds else TRUE
    evidence = test.evidence
    return proving(evidence.when_false, evidence.when_true) if evidence else UNKNOWN


@evaluates(ir.Unary)
def _unary(run: Run, node: ir.Unary) -> Value:
    operand = run.evaluate(node.operand)
    if node.operator == "not":
        return _computed_from(run, negated(operand), operand)
    if node.operator == "typeof":
        return Value(name="<typeof>", bound=operand)
    if node.operator == "-" and type(operand.const) in (int, float):
        return constant(-operand.const)  # type: ignore[operator]
    return carrying(altered(operand.taints, INJECTIONS))


@evaluates(ir.Conditional)
def _conditional(run: Run, node: ir.Conditional) -> Value:
    if run.own:
        run.seen.branches.append(node)
    test = run.evaluate(node.test)
    holds = truth(test)
    if holds is not None:
        run.folded += 1
        return run.evaluate(node.then if holds else node.otherwise)
    mark, paths, values = run.mark(), list[Path](), []
    for holds, branch in ((True, node.then), (False, node.otherwise)):
        assume(run, test, holds)
        value = run.vouched(run.evaluate(branch))
        values += [] if run.dead else [value]
        run.leave(mark, paths)
    run.merge(paths)
    return join(values[0], values[-1]) if values else UNKNOWN


def _logical(run: Run, node: ir.Binary) -> Value:
    left, goes_on = run.evaluate(node.left), node.operator == "and"
    holds = truth(left)
    if node.operator == "??" and holds is not None:
        holds = not left.flags & NULL
    if holds is not None:
        run.folded += 1
        return run.evaluate(node.right) if holds == goes_on else left
    mark, paths = run.mark(), list[Path]()
    assume(run, left, goes_on)
    right = run.vouched(run.evaluate(node.right))
    if run.dead or len(run.trail) > mark.position:
        run.leave(mark, paths)
        assume(run, left, not goes_on)
        run.rejoin(mark, paths)
    else:
        run.rewind(mark)
    if truth(right) is (not goes_on) and goes_on:
        return right
    # What `a and b` gives of `a` is empty, and so holds no data.
    result = unsure(right) if goes_on else join(left, right)
    if goes_on and not right.taints:
        result = _computed_from(run, result, left)
    if left.evidence is None and right.evidence is None:
        return result
    first, second = left.evidence or Evidence(), right.evidence or Evidence()
    if goes_on:
        unless = common(_if_false(left, first), first.when_true + _if_false(right, second))
        return replace(result, evidence=Evidence(first.when_true + second.when_true, unless))
    either = common(first.when_true, first.when_false + second.when_true)
    return replace(result, evidence=Evidence(either, first.when_false + second.when_false))


def _if_false(value: Value, evidence: Evidence) -> Checks:
    """An empty value is harmless, so `name and bad(name)` fails only for a safe name."""
    return evidence.when_false or subject_of(value, EVERYTHING)


@evaluates(ir.Binary)
def _binary(run: Run, node: ir.Binary) -> Value:
    symbol = node.operator
    if symbol in ("and", "or", "??"):
        return _logical(run, node)
    left, right = run.evaluate(node.left), run.evaluate(node.right)
    if symbol in _ARITHMETIC:
        return arithmetic(run, symbol, left, right, node)
    return _computed_from(run, _compared(run, symbol, left, right, node), left, right)


def _computed_from(run: Run, result: Value, *operands: Value) -> Value:
    """A truth value injects nothing, but a project's own rules follow all that data decides."""
    if not run.library.custom_kinds or result.const is not None:
        return result
    return replace(result, taints=altered(taints_in(operands), ~CUSTOM))


def _compared(run: Run, symbol: str, left: Value, right: Value, node: ir.Node) -> Value:
    if symbol in ("==", "!="):
        result = equals(run, left, right, node)
        if right.const == "/" and left.taints:
            result = _second_slash(run, node) or result
        return result if symbol == "==" else negated(result)
    if symbol in ("in", "not in"):
        result = contains(run, right, left, node)
        return result if symbol == "in" else negated(result)
    if symbol in _ORDER:
        return _ordered(symbol, left, right)
    return _is_instance(run, left, right) if symbol == "instanceof" else UNKNOWN


def _second_slash(run: Run, node: ir.Node) -> Value | None:
    """An address whose second character is no slash does not start `//`."""
    match node:
        case ir.Binary(left=ir.Index(target=ir.Name() as address, key=ir.Const(value=1))):
            return proving((), subject_of(run.evaluate(address), bit("open-redirect")))
    return None


def _is_instance(run: Run, value: Value, kind: Value) -> Value:
    """Known for nothing, and for an object that this run made of one of the project's classes."""
    if value.flags & NULL:
        return FALSE
    is_made = value.fields is not None and not value.flags & PARTIAL
    if not (is_made and value.symbol and kind.symbol and kind.symbol.kind == "class"):
        return UNKNOWN
    lineage = [value.symbol]
    for found in lineage:
        bases = [base.symbol for base in run.names.bases(found) if base.symbol]
        lineage += [base for base in bases if base not in lineage]
    return constant(any((s.path, s.name) == (kind.symbol.path, kind.symbol.name) for s in lineage))


def _is_number(value: Value) -> bool:
    return value.const is not None and type(value.const) is not str


def _ordered(symbol: str, left: Value, right: Value) -> Value:
    if _is_number(left) and _is_number(right):
        return constant(_ORDER[symbol](left.const, right.const))
    if left.name == POSITION and left.evidence and right.const in (0, -1):
        found = proving(left.evidence.when_true, left.evidence.when_false)
        if (symbol, right.const) in ((">=", 0), (">", -1)):
            return found
        return negated(found) if (symbol, right.const) in (("<", 0), ("<=", -1)) else UNKNOWN
    return UNKNOWN


POSITION = "<position>"
"""Where something was found, or -1. Its evidence is that of the search having succeeded."""


def _trust(value: Value) -> int:
    """Least for a source's data, then a parameter's, the receiver's own state, and none."""
    if not value.taints:
        return 3
    return min([0 if t.hops else 2 if t.origin == RECEIVER else 1 for t in value.taints])


def equals(run: Run, left: Value, right: Value, node: ir.Node) -> Value:
    known = [side.const is not None or side.flags & NULL for side in (left, right)]
    if known[0] and known[1]:
        comparable = (type(left.const) is str) == (type(right.const) is str)
        return constant(left.const == right.const) if comparable else UNKNOWN
    trusts = _trust(left), _trust(right)
    if known[0] or trusts[1] < trusts[0]:
        left, right = right, left
    if left.name == "<typeof>" and left.bound is not None:
        test = Invocation(node, "typeof", None, [left.bound, right], {})
        return apis.call(run, run.library.api("<typeof>"), test)
    if right.flags & NULL or right.const is False or (left.name == POSITION and right.const == -1):
        failed = left.evidence or Evidence()
        nothing = subject_of(left, EVERYTHING) if right.flags & NULL else ()
        return proving(failed.when_false + nothing, failed.when_true)
    if right.const is True and left.evidence:
        return proving(left.evidence.when_true, left.evidence.when_false)
    run.compares |= bool(left.taints and right.taints)
    run.reacts |= bool(left.taints)
    if (
        len(left.taints) == len(right.taints) == 1
        and left.taints[0].origin == right.taints[0].origin
    ):
        # Data that equals its own cleaned form is as clean.
        one, other = left.taints[0].kinds, right.taints[0].kinds
        return proving(subject_of(left, one & ~other) + subject_of(right, other & ~one))
    if (left.taints or left.evidence) and (not right.taints or trusts[0] != trusts[1]):
        return proving(subject_of(left, INJECTIONS | CUSTOM), _unless_prototype(left, [right]))
    return UNKNOWN


def _unless_prototype(key: Value, others: Iterable[Value]) -> Checks:
    """A key that differs from `__proto__` is safe to write under."""
    is_named = any(text_of(other) == "__proto__" for other in others)
    return subject_of(key, bit("prototype-pollution")) if is_named else ()


def contains(run: Run, whole: Value, part: Value, node: ir.Node) -> Value:
    run.compares |= bool(part.taints and whole.taints)
    run.reacts |= bool(part.taints)
    if part.const is not None:
        if type(whole.const) is str and type(part.const) is str:
            return constant(part.const in whole.const)
        items = slots(whole)
        if items and all(item.const is not None for item in items):
            return constant(part.const in [item.const for item in items])
    if whole.taints and (part.const is not None or not part.taints):
        test = Invocation(node, "in", whole, [part], {})
        return apis.call(run, run.library.api("<contains>"), test)
    if (part.taints or part.evidence) and not from_source(taints_in([whole])):
        listed = (whole.fields or {}).values()
        return proving(subject_of(part, INJECTIONS | CUSTOM), _unless_prototype(part, listed))
    return UNKNOWN


def arithmetic(run: Run, symbol: str, left: Value, right: Value, node: ir.Node) -> Value:
    if _is_number(left) and _is_number(right):
        try:
            result = _ARITHMETIC[symbol](left.const, right.const)
        except (ArithmeticError, TypeError, ValueError):
            return UNKNOWN
        is_small = type(result) is not complex and abs(result) < limits.MAX_INTEGER
        return constant(result) if is_small else UNKNOWN
    if symbol == "|" and all((s.name or s.options) and not s.taints for s in (left, right)):
        return join(left, right)
    for side in (left, right):
        if side.name is not None and (api := run.library.member(side.name, symbol)).called:
            return apis.call(run, api, Invocation(node, symbol, left, [right], {}))
    if symbol == "%" and run.dialect.percent_formats and not _is_number(left):
        values = slots(right)
        operands = Invocation(node, symbol, None, [right] if values is None else values, {})
        if right.flags & MAPPING or "%(" in (text_of(left) or ""):
            operands.spread = right
        elif right.flags & LIST and values is None:
            operands.arguments, operands.more = [], objects.element(run, right, node)
        return strings.printf(run, left, operands)
    if (left.flags | right.flags) & (LIST | MAPPING):
        return _combined(run, symbol, left, right, node)
    if symbol == "+":
        return strings.concatenate(run, [left, right], node)
    taints = taints_in([left, right])
    if run.dialect.numeric_operators:
        return carrying(altered(taints, INJECTIONS))
    if symbol == "*" and not (_is_number(left) and _is_number(right)):
        text = text_of(left) or text_of(right)
        return Value(altered(taints, INJECTIONS), text=text) if text else carrying(taints)
    return carrying(
        taints if symbol in "/|&" and not _is_number(right) else altered(taints, INJECTIONS)
    )


def _combined(run: Run, symbol: str, left: Value, right: Value, node: ir.Node) -> Value:
    """Lists that are added or repeated, and sets and mappings that are merged."""
    if (left.flags | right.flags) & MAPPING:
        fields = {**(left.fields or {}), **(right.fields or {})}
        others = taints_in([side for side in (left, right) if side.fields is None])
        return Value((), MAPPING, fields={**fields, REST: Value(others)} if others else fields)
    first, second = slots(left), slots(right)
    if symbol == "+" and first is not None:
        return new_list(
            first + (second or []),
            None if second is not None else objects.element(run, right, node),
        )
    sides = [side for side in (left, right) if symbol != "*" or side.flags & LIST]
    items = [objects.element(run, side, node) for side in sides]
    return new_list((), join(items[0], items[-1]))
