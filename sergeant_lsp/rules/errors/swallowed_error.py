import re
from collections.abc import Iterator

from sergeant_lsp.analysis.observed import Invocation, Observed
from sergeant_lsp.core.findings import Severity
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import dotted_name, last_name, walk
from sergeant_lsp.rules.errors.dropped_results import dropped_results, is_empty
from sergeant_lsp.rules.errors.handlers import (
    BROAD,
    catches,
    is_logging,
    is_work,
    own_nodes,
    tries_in,
)
from sergeant_lsp.rules.habits import once_in_full
from sergeant_lsp.rules.rule import Example, Hit, Rule
from sergeant_lsp.rules.sequels import after, is_dropped
from sergeant_lsp.rules.spelling import comments_at, written
from sergeant_lsp.rules.words import vocabulary, words_of

# Java makes code catch these, and each stands for every way in which its kind of work can fail.
_CHECKED = BROAD | {"IOException", "SQLException"}
_MEANT_TO_BE_IGNORED = re.compile(r"_+|ignored?\d*|expected|unused")
_CLEAN_UP = re.compile(
    r"(?i)(?:__)?(?:a?close|dispose|destroy|clean_?up|rollback|del|a?exit|unlink|stop|shutdown|disconnect"
    r"|release|unlock)\w*"
)
_NO_REASON = re.compile(r"(?:#|//|/\*)\s*(?:TODO|FIXME|XXX|sergeant:).*")
_FOR_A_TOOL = re.compile(r"(?:#|//|/\*)\s*(?:noqa|pragma|pylint|eslint)[^#\n]*")
_FETCHING = vocabulary("load fetch query execute select find list request download")
_REASON = re.compile(
    r"(?i)\b(?:ignor|no-?op|empty|expected|optional|deliberate|intentional|best.effort|fall ?back)"
    r"|(?:[^\W\d]+\W+){2}[^\W\d]|[^\x00-\x7f]{3}"
)
_OPTIONAL = re.compile(
    r"(?:mkdir|rmdir|rm|access|l?stat|chmod|utimes)(?:Sync)?|define(?:Property|Properties)|require"
    r"|(?:get|remove)Item|set[A-Z]\w*|focus|blur|select|play|pause|abort|cancel|kill|captureStackTrace"
    r"|cache[A-Z]\w*|on|once|off"
)
_SUCCESS = frozenset({"ok", "success", "succeeded"})
_PROMISES_SILENCE = vocabulary("try safe safely maybe optional quiet quietly silent silently")
_PROMISES_FALLBACK = _PROMISES_SILENCE | vocabulary("or is has can detect guess probe")
# A failure to measure must not become the program's own.
_MEASURING = vocabulary("metric metrics telemetry observability instrumentation tracing")
_ADVICE = "Catch only the error that you expect, or log it or pass it on."
_VANISHES = "Any failure here vanishes without a trace"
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
        case ir.Call(callee=ir.Attribute(name="ok", target=owner)):
            return last_name(owner) in ("Response", "ResponseEntity")
        case ir.Call(callee=ir.Attribute(name="build", target=made)):
            return _is_success(made)
        case ir.Call(callee=ir.Attribute(name="sendStatus"), arguments=[ir.Const(value=status)]):
            return status in (200, 201, 204)
        case ir.Call(arguments=[ir.Entries() as first]) | ir.Items(items=[first, ir.Const()]):
            statuses = (node.value for node in walk(value) if type(node) is ir.Const)
            return _is_success(first) and not any(it in range(400, 600) for it in statuses)
    return False


def _does_nothing(body: ir.Body) -> bool:
    return all(type(n) is ir.Continue or (type(n) is ir.Unknown and not n.children) for n in body)


def _is_best_effort(attempt: ir.Try, function: ir.Function) -> bool:
    """Cleaning up, or trying one way of getting a value before falling back on another."""
    calls = [last_name(node) for node in walk(attempt.body) if type(node) is ir.Call]
    if _CLEAN_UP.fullmatch(function.name) or all(map(_CLEAN_UP.fullmatch, calls)):
        return True
    # An `else` holds the work, and the `try` only finds out whether it can be done.
    if attempt.otherwise and not _does_work(attempt.body):
        return True
    returns = type(attempt.body[-1]) is ir.Return and function.body[-1].end > attempt.end
    return returns and len(attempt.body) == 1


def _only_probes(body: ir.Body) -> bool:
    """It tries to get a value, or a feature that may be missing, and loses no work if it fails."""
    calls = [last_name(node) for node in walk(body) if type(node) is ir.Call]
    gives_value = bool(body) and type(body[-1]) is ir.Return and len(calls) <= _FEW_CALLS
    return not any(map(is_work, calls)) and (gives_value or all(map(_is_idle, body)))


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
    if seen.tries:
        yield from once_in_full(
            hit
            for attempt, function in tries_in(seen)
            for handler in attempt.handlers
            if (hit := swallowing(seen, attempt, handler, function))
        )
    if seen.language == "go":
        yield from dropped_results(seen)
    elif seen.language == "javascript":
        for call in seen.calls:
            if call.label == "catch" and len(call.arguments) == 1 and call.arguments[0].closure:
                yield from _empty_callback(seen, call.arguments[0].closure.function, call)
    elif seen.language == "python" and b"suppress(" in seen.code:
        yield from _suppressed(seen)


def swallowing(
    seen: Observed, attempt: ir.Try, handler: ir.Handler, function: ir.Function
) -> Hit | None:
    body = handler.body
    is_silent = _does_nothing(body)
    if not catches(handler, _CHECKED if is_silent and seen.language == "java" else BROAD):
        return None
    remarks = _NO_REASON.sub("", handler.comments)
    has_reason = _REASON.search(_FOR_A_TOOL.sub("", remarks))
    is_meant = bool(has_reason or _MEANT_TO_BE_IGNORED.fullmatch(handler.name or ""))
    last = body[-1] if body else None
    given = last.value if isinstance(last, ir.Return | ir.Assign) else last
    is_minor = False
    if is_silent:
        # Where a handler cannot name what it catches, this is the only way to probe.
        is_minor = seen.language == "javascript" and _only_probes(attempt.body)
        is_minor = is_minor or _is_dispensable(seen, attempt, function, remarks)
        is_minor = is_minor or not _MEASURING.isdisjoint(words_of(f"{seen.path} {function.name}"))
        problem = _VANISHES
    elif _ends_in_success(body, given) and not _answers_no(attempt):
        # Failing open, and saying so in the log, is a choice unless work was lost.
        is_minor = len(body) > 1 and not _does_work(attempt.body)
        problem = "Any failure here is reported as success"
    elif all(map(is_logging, body)) and _does_work(attempt.body) and _succeeds_next(seen, attempt):
        problem = "Any failure here is reported as success"
    elif len(body) == 1 and _gives_nothing(last, attempt):
        is_meant = is_meant or not _PROMISES_FALLBACK.isdisjoint(words_of(function.name))
        is_minor = not _loses_data(attempt.body, given)
        if is_minor and (seen.language == "javascript" and _only_parses(attempt.body)):
            return None
        problem = "Any failure here looks like an empty result"
    else:
        return None
    confidence = _DOUBTFUL if is_meant or _is_best_effort(attempt, function) else 85
    severity: Severity | None = "low" if is_minor else None
    return Hit(handler.start, handler.end, f"{problem}. {_ADVICE}", confidence, severity)


def _ends_in_success(body: ir.Body, given: ir.Node | None) -> bool:
    return (
        type(body[-1]) is not ir.Assign and _is_success(given) and all(map(is_logging, body[:-1]))
    )


def _succeeds_next(seen: Observed, attempt: ir.Try) -> bool:
    match after(seen.tree, attempt):
        case [ir.Return(value=value), *_]:
            return _is_success(value)
    return False


def _gives_nothing(last: ir.Node | None, attempt: ir.Try) -> bool:
    """It returns an empty result, or where work was lost puts one in the place of the real one."""
    if type(last) is ir.Assign:
        return (
            last.value is not None
            and is_empty(last.value)
            and _loses_data(attempt.body, last.value)
        )
    return type(last) is ir.Return and (last.value is None or is_empty(last.value))


def _does_work(body: ir.Body) -> bool:
    return any(map(is_work, _calls_in(body)))


def _calls_in(body: ir.Body) -> list[str]:
    return [last_name(node) for node in own_nodes(body) if type(node) is ir.Call]


def _loses_data(body: ir.Body, given: ir.Node | None) -> bool:
    """Work is left undone, or records that could not be fetched pass for none."""
    calls = _calls_in(body)
    if any(is_work(name) and not name.startswith("verify") for name in calls):
        return True
    is_collection = given is not None and type(given) is not ir.Const
    return is_collection and any(_FETCHING.intersection(words_of(name)[:1]) for name in calls)


def _is_dispensable(seen: Observed, attempt: ir.Try, function: ir.Function, remarks: str) -> bool:
    """Its author has said so, has a fallback ready, or is handling another failure."""
    body = attempt.body
    if _does_work(body):
        return False
    is_named_so = not _PROMISES_SILENCE.isdisjoint(words_of(function.name))
    if remarks.strip() or is_named_so or _has_default(seen, attempt, function):
        return True
    falls_through = (
        bool(body) and type(body[-1]) is ir.Return and function.body[-1].end > attempt.end
    )
    return falls_through or any(type(it) is ir.Handler for it in seen.tree.around(attempt))


def _has_default(seen: Observed, attempt: ir.Try, function: ir.Function) -> bool:
    """Whether all that it does is to improve on values which its variables have already."""
    earlier = {
        dotted_name(it.target)
        for it in seen.tree.all(ir.Assign)
        if it.value is not None and function.start <= it.start and it.end <= attempt.start
    }
    last = attempt.body[-1] if attempt.body else None
    only_assigns = all(type(it) is ir.Assign for it in attempt.body)
    return only_assigns and type(last) is ir.Assign and dotted_name(last.target) in earlier - {""}


def _only_parses(body: ir.Body) -> bool:
    """With nothing to wait for, a failure is most likely the answer that the input is bad."""
    return not any(type(node) is ir.Await for node in own_nodes(body))


def _suppressed(seen: Observed) -> Iterator[Hit]:
    for block in seen.tree.all(ir.With):
        for held, _ in block.resources:
            call = seen.call_at.get(id(held))
            if call is None or call.name not in ("contextlib.suppress", "suppress"):
                continue
            kinds = held.arguments if type(held) is ir.Call else ()
            handler = ir.Handler(
                held.start, held.end, kinds, None, (), comments_at(seen, held).decode()
            )
            attempt = ir.Try(block.start, block.end, block.body, [handler])
            if kinds and (hit := swallowing(seen, attempt, handler, seen.tree.function_of(block))):
                yield hit


def _empty_callback(seen: Observed, function: ir.Function, call: Invocation) -> Iterator[Hit]:
    promise = call.receiver_node
    match function.body:
        case []:
            pass
        # A value in its place is a fallback, unless nothing takes it.
        case [ir.Return(value=None | ir.Const(value=None))] if is_dropped(seen.tree, call.node):
            pass
        case _:
            return
    if promise is None or not call.node.start <= function.start < call.node.end:
        return
    text = written(seen, function)
    is_explained = b"//" in text or b"/*" in text or b"ignor" in comments_at(seen, call.node)
    is_meant = is_explained or _CLEAN_UP.fullmatch(last_name(promise))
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

The rule reports a broad handler that is empty, reports success, or silently gives an empty result,
and likewise `suppress(Exception)`, an empty `.catch` of a promise, and Java's empty `catch` of
`IOException` or `SQLException`. A narrow handler is fine. So is one that gives its reason in a
comment, guards only cleaning up, or falls back on another way.
Where nothing was being saved or sent, these are low: an empty result, unless it stands for records
that could not be fetched; a handler with any comment, with a default ready, or inside another; and
in JavaScript one that only tries for a value or an optional feature.
In Go it reports an `if err != nil` that is empty, returns a nil error or silently skips failed
work, and a `recover` that does nothing.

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
