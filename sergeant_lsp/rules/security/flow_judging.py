"""What the data-flow rules share: wording, and severity and confidence from the evidence."""

import re
from collections.abc import Callable

from sergeant_lsp.analysis.flows import Flow
from sergeant_lsp.analysis.taints import (
    AS_ARGUMENT,
    AS_VALUE,
    BUILT,
    GUESSED_SOURCE,
    LOCAL,
    ONE_SEGMENT,
    REMOTE,
    SUPPLIED_CALL,
    UNKNOWN_CALL,
    Taint,
)
from sergeant_lsp.core.findings import Severity
from sergeant_lsp.rules.rule import Judgement

_SURE = 95
_FOR_EACH_GUESS = 10
_FROM_PARAMETER = 80
_TOOLING = re.compile(r"(?:.*/)?(?:scripts?|tools|hack|bench(?:marks?)?|\.github)/|bin/")
_NAME = re.compile(r"[A-Za-z_][\w-]{0,40}")


def source_of(taint: Taint) -> str:
    """Such as "query parameter `name`"."""
    keys = [key for key in taint.path if isinstance(key, str) and _NAME.fullmatch(key)]
    return taint.hops[0].note + (f" `{'.'.join(keys[:2])}`" if keys else "")


def confidence(flow: Flow) -> int:
    flags = flow.taint.flags
    guesses = flow.sink.guessed + bool(flags & UNKNOWN_CALL) + bool(flags & GUESSED_SOURCE)
    guesses += bool(flags & SUPPLIED_CALL)
    # With no slash it climbs one folder at most, except on Windows.
    guesses += 2 * bool(flags & ONE_SEGMENT and flow.sink.rule == "path-traversal")
    if flow.parameter is not None:
        return (
            _FROM_PARAMETER
            - _FOR_EACH_GUESS * (guesses - flow.sink.guessed)
            - 5 * flow.sink.guessed
        )
    return _SURE - _FOR_EACH_GUESS * guesses


def judge(
    reaches: str, advice: str, severity: Severity, remote: Severity | None = None
) -> Callable[[Flow], Judgement]:
    """`reaches` completes "the data ...". `remote` is the severity of a request's data."""

    def judgement(flow: Flow) -> Judgement:
        taint = flow.taint
        if flow.parameter is not None:
            message = f"Parameter `{flow.parameter}` {reaches}, whatever a caller passes. {advice}"
            return Judgement(message, _parameter_severity(flow), confidence(flow))
        source = taint.hops[0].site.path
        place = f" (in {source.rpartition('/')[2]})" if source != flow.sink.site.path else ""
        message = f"The {source_of(taint)}{place} {reaches}. {advice}"
        worst = remote if remote and taint.flags & REMOTE else severity
        # Whoever runs the project's own tooling has a shell already.
        worst = "low" if taint.flags & LOCAL and _TOOLING.match(source) else worst
        # Asking whether a file exists tells little, and changes nothing.
        worst = "low" if flow.sink.probe else worst
        return Judgement(message, worst, confidence(flow))

    return judgement


def _parameter_severity(flow: Flow) -> Severity:
    """Low where the parameter may be a name that a library composes on purpose."""
    flags = flow.taint.flags
    plain = AS_VALUE | (AS_ARGUMENT if flow.sink.rule == "command-injection" else 0)
    return "medium" if flags & BUILT and flags & plain else "low"
