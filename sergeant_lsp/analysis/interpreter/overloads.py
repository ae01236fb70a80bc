"""Choosing among functions of one name."""

from sergeant_lsp.analysis.interpreter import types
from sergeant_lsp.analysis.interpreter.run import Run
from sergeant_lsp.analysis.observed import Invocation
from sergeant_lsp.analysis.values import UNKNOWN, Value, text_of


def fits(run: Run, function: Value, call: Invocation) -> bool:
    summary = function.symbol and run.program.summary(function.symbol)
    if not summary or call.more is not None or not run.dialect.overloads:
        return True
    fixed = sum(parameter.kind == "positional" for parameter in summary.parameters)
    count = len(call.arguments)
    return count == fixed or (count > fixed and fixed < len(summary.parameters))


def chosen(run: Run, target: Value, call: Invocation) -> list[Value]:
    if not run.dialect.overloads:
        return list(target.options)
    fitting = [option for option in target.options if fits(run, option, call)]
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
        is_exact = bool(actual) and actual.rpartition(".")[2] == formal.type
        score += 2 if is_exact else formal.type in types.ancestors(run, given)
    return score
