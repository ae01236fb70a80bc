import re
from collections.abc import Iterator

from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.core.findings import Severity
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import last_name, walk
from sergeant_lsp.rules.errors.dropped_results import dropped_results
from sergeant_lsp.rules.rule import Example, Hit, Rule

_BROAD = frozenset({"Exception", "BaseException", "Throwable", "RuntimeException"})
_MEANT_TO_BE_IGNORED = re.compile(r"_+|ignored?|expected|unused")
_CLEAN_UP = re.compile(
    r"(?i)(?:__)?(?:close|dispose|destroy|clean_?up|rollback|del|exit|unlink)\w*"
)
_NO_REASON = re.compile(r"(?:#|//|/\*)\s*(?:TODO|FIXME|XXX|noqa|pragma|pylint|eslint|sergeant:).*")
_REASON = re.compile(
    r"(?i)\b(?:ignor|no-?op|empty|expected|optional|deliberate|intentional|best.effort|fall ?back)"
    r"|(?:[^\W\d]+\W+){2}[^\W\d]|[^\x00-\x7f]{3}"
)
_OPTIONAL = re.compile(
    r"(?:mkdir|rmdir|rm|access|l?stat|chmod|utimes)(?:Sync)?|define(?:Property|Properties)|require"
    r"|(?:get|remove)Item|set[A-Z]\w*|focus|blur|select|play|pause|abort|cancel|kill|captureStackTrace"
)
_WORK = re.compile(
    r"save|write|insert|update|delete|create(?!Element)|send|post|charge|commit|verify"
)
_SUCCESS = frozenset({"ok", "success", "succeeded"})
_DOUBTFUL = 60
_FEW_CALLS = 3


def _is_success(value: ir.Node | None) -> bool:
    match value:
        case ir.Const(value=True):
            return True
        case ir.Const(value=str(text)):
            return text.lower() in _SUCCESS
        case ir.Entries():
            outcomes = (*_SUCCESS, "status")
            said = [v for k, v in value.entries if type(k) is ir.Const and k.value in outcomes]
            return any(map(_is_success, said))
        case ir.Call(arguments=[ir.Entries() as first]) | ir.Items(items=[first, ir.Const()]):
            return _is_success(first)
    return False


def _does_nothing(body: ir.Body) -> bool:
    return all(type(n) is ir.Continue or (type(n) is ir.Unknown and not n.children) for n in body)


def _is_best_effort(attempt: ir.Try, function: ir.Function) -> bool:
    """Cleaning up, or trying one way of getting a value before falling back on another."""
    calls = [last_name(node) for node in walk(attempt.body) if type(node) is ir.Call]
    if _CLEAN_UP.fullmatch(function.name) or all(map(_CLEAN_UP.fullmatch, calls)):
        return True
    returns = type(attempt.body[-1]) is ir.Return and function.body[-1] is not attempt
    return returns and len(attempt.body) == 1


def _only_probes(body: ir.Body) -> bool:
    """It tries to get a value, or a feature that may be missing, and loses no work if it fails."""
    calls = [last_name(node) for node in walk(body) if type(node) is ir.Call]
    gives_value = bool(body) and type(body[-1]) is ir.Return and len(calls) <= _FEW_CALLS
    return not any(map(_WORK.match, calls)) and (gives_value or all(map(_is_idle, body)))


def _is_idle(node: ir.Node) -> bool:
    """Whether a statement makes no call for the sake of its effect, except an optional one."""
    match node:
        case ir.If():
            return all(map(_is_idle, [*node.then, *node.otherwise]))
        case ir.Do() | ir.ForEach() | ir.Loop():
            return all(map(_is_idle, node.body))
        case ir.Binary():
            return _is_idle(node.right)
    return type(node) in (ir.Return, ir.Assign) or _is_optional(node)


def _answers_no(attempt: ir.Try) -> bool:
    """Where getting through means `false`, `true` in the handler is an answer and no success."""
    match attempt.body:
        case [*_, ir.Return(value=ir.Const(value=False))]:
            return True
    return False


def _is_optional(call: ir.Node) -> bool:
    return bool(_OPTIONAL.fullmatch(last_name(call.value if type(call) is ir.Await else call)))


def _check(seen: Observed) -> Iterator[Hit]:
    for attempt, function in seen.tries:
        for handler in attempt.handlers:
            if handler.types and not any(last_name(kind) in _BROAD for kind in handler.types):
                continue
            body = handler.body
            if _does_nothing(body):
                problem = "Any failure here vanishes without a trace"
            elif len(body) == 1 and type(body[0]) is ir.Return and _is_success(body[0].value):
                if _answers_no(attempt):
                    continue
                problem = "Any failure here is reported as success"
            else:
                continue
            is_meant = (
                _REASON.search(_NO_REASON.sub("", handler.comments))
                or _MEANT_TO_BE_IGNORED.fullmatch(handler.name or "")
                or _is_best_effort(attempt, function)
            )
            advice = "Catch only the error that you expect, or log it or pass it on."
            # Where a handler cannot name what it catches, this is the only way to probe.
            is_probe = seen.language == "javascript" and _only_probes(attempt.body)
            severity: Severity | None = "low" if is_probe and _does_nothing(body) else None
            confidence = _DOUBTFUL if is_meant else 85
            yield Hit(handler.start, handler.end, f"{problem}. {advice}", confidence, severity)
    for call in seen.calls:
        if call.label == "catch" and len(call.arguments) == 1 and call.arguments[0].closure:
            yield from _empty_callback(call.arguments[0].closure.function, call.receiver_node)
    yield from dropped_results(seen)


def _empty_callback(function: ir.Function, promise: ir.Node | None) -> Iterator[Hit]:
    if not function.body and promise is not None:
        # Room between the braces is a comment, which gives the reason.
        spelled = sum(len(parameter.name) for parameter in function.parameters)
        is_meant = function.end - function.start > spelled + 20 or _CLEAN_UP.fullmatch(
            last_name(promise)
        )
        message = "Any failure of this promise vanishes without a trace. Log it or pass it on."
        # A promise that is kept in a variable may be awaited elsewhere.
        is_minor = type(promise) is ir.Name or _is_optional(promise)
        severity: Severity | None = "low" if is_minor else None
        yield Hit(function.start, function.end, message, _DOUBTFUL if is_meant else 80, severity)


RULE = Rule(
    id="swallowed-error",
    officer="errors",
    severity="medium",
    cwe=(390,),
    title="A failure vanishes, or turns into success",
    explanation="""\
A handler that catches everything and does nothing hides bugs along with the failure that its
author had in mind, and the caller goes on as if the work was done.

The rule reports a broad handler that is empty or returns success. A narrow one is fine. So is one
that gives its reason in a comment, guards only cleaning up, or falls back on another way.
In JavaScript, one that only tries for a value or an optional feature is low.
In Go it reports an `if err != nil` that is empty or returns a nil error, and a `recover` that does
nothing.

Catch the error that you expect. Log any other, or let it through.
""",
    example=Example(
        path="orders.py",
        bad="""\
def save(store, order):
    try:
        store.write(order)
    except Exception:
        pass
""",
        good="""\
def save(store, order):
    try:
        store.write(order)
    except FileExistsError:
        pass
""",
    ),
    check_unit=_check,
)
