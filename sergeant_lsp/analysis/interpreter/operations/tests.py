"""Operations whose result proves something about their operands."""

from msgspec.structs import replace

from sergeant_lsp.analysis import patterns
from sergeant_lsp.analysis.checks import subject_of
from sergeant_lsp.analysis.interpreter import operators, strings
from sergeant_lsp.analysis.interpreter.operations.use import Use, operation
from sergeant_lsp.analysis.kinds import DESTINATION, PATH
from sergeant_lsp.analysis.taints import NORMALISED, altered, from_source
from sergeant_lsp.analysis.values import (
    HOLE,
    UNKNOWN,
    Value,
    constant,
    slots,
    taints_in,
    text_of,
    truth,
)


@operation
def _equals(use: Use) -> Value:
    return operators.equals(use.run, use[0], use[1], use.node)


@operation
def _truth(use: Use) -> Value:
    holds = truth(use[0])
    return operators.negated(operators.negated(use[0])) if holds is None else constant(holds)


@operation
def _contains(use: Use) -> Value:
    """Operands: a collection or a string, and what is looked for in it."""
    return operators.contains(use.run, use[0], use[1], use.node)


@operation
def _position(use: Use) -> Value:
    """As `contains`, but gives an index or -1."""
    found = _contains(use)
    return replace(found, name=operators.POSITION) if found.evidence else UNKNOWN


@operation
def _starts_with(use: Use) -> Value:
    """Proves a normalised path to be inside a folder, or a URL to be on a host."""
    subject, prefixes = use[0], slots(use[1]) or [use[1]]
    if type(subject.const) is str and type(use[1].const) is str:
        return constant(subject.const.startswith(use[1].const))
    if not subject.taints or from_source(taints_in(prefixes)):
        return UNKNOWN
    texts = [text_of(prefix) for prefix in prefixes]
    kinds = PATH if all(t.flags & NORMALISED or not t.hops for t in subject.taints) else 0
    if all(text is None or strings.has_fixed_destination(text) for text in texts):
        kinds |= DESTINATION
    # A relative path that does not climb, once normalised, stays inside.
    climbs = kinds & PATH if any(text and text.startswith("..") for text in texts) else 0
    if climbs:
        return operators.proving((), subject_of(subject, climbs))
    return operators.proving(subject_of(subject, kinds))


def _matched(use: Use, from_start: bool, to_end: bool) -> Value:
    pattern, subject = use[0], use[1] if len(use.values) > 1 else use[0].bound or UNKNOWN
    if from_source(pattern.taints) or not subject.taints:
        return Value(subject.taints)
    matching, failing = patterns.safe_by_match(text_of(pattern), from_start, to_end)
    test = operators.proving(subject_of(subject, matching), subject_of(subject, failing))
    text = text_of(pattern)
    held = patterns.safe_by_match(text, True, True)[0] if text and HOLE not in text else 0
    return replace(test, taints=altered(subject.taints, matching | held))


@operation
def _search(use: Use) -> Value:
    """Operands: a regular expression and a string. The result holds what matched."""
    return _matched(use, False, False)


@operation
def _match(use: Use) -> Value:
    return _matched(use, True, False)


@operation
def _full_match(use: Use) -> Value:
    return _matched(use, True, True)
