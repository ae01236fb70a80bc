import re
from collections.abc import Iterator

from sergeant_lsp.analysis.flows import Note
from sergeant_lsp.analysis.observed import Invocation, Observed
from sergeant_lsp.analysis.values import Value
from sergeant_lsp.core.findings import Fix, Severity
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.ir.walk import dotted_name, last_name, walk
from sergeant_lsp.languages.fixing import FixSite
from sergeant_lsp.rules.bugs.awaitables import (
    ALIKE,
    HANDLED,
    Pending,
    note_for_callers,
    pending_calls,
)
from sergeant_lsp.rules.bugs.promise_uses import (
    DROPPED,
    RETURNED,
    TESTED,
    Misuse,
    attempt_around,
    misuse_of,
)
from sergeant_lsp.rules.closures import LOOPS, block_of, is_node_handler
from sergeant_lsp.rules.rule import Example, Hit, Rule
from sergeant_lsp.rules.words import vocabulary, words_of

_PREDICATES = vocabulary("filter some every find findIndex findLast sort")
_ON_THE_SIDE = vocabulary(
    "log track emit report record metric metrics analytics telemetry background later async poll"
    " prefetch preload warm schedule start watch listen loop broadcast fire trigger"
    " notification notifications stats"
)
_WRITES = vocabulary(
    "save write insert update delete remove create commit charge persist store append destroy put"
    " post unlink"
)
_STEPS = _WRITES | vocabulary(
    "send sleep delay wait validate verify check ensure authorize authenticate connect init close"
    " flush upload rollback transfer process"
)
_MEANT = (
    rb"(?i)(?://|/\*).*(?:fire.and.forget|background|purpose|intention|deliberate|floating|async"
    rb"|(?:not?|n't|without|never)\b.{0,20}(?:wait|block))"
)
_PUBLISHER = "publisher"
_DOUBTFUL = 65


def _check(seen: Observed) -> Iterator[Hit]:
    if seen.language == "java":
        yield from _unsubscribed(seen)
    if seen.language not in ("python", "javascript"):
        return
    pending = pending_calls(seen)
    note_for_callers(seen, pending)
    told: set[int] = set()
    for each in sorted(pending, key=lambda it: it.node.start):
        misuse = misuse_of(seen, each)
        if misuse is None or (misuse.how == RETURNED and each.kind == HANDLED):
            continue
        # The returns of one `try` are one mistake.
        attempt = misuse.how == RETURNED and attempt_around(seen, misuse.node)
        if id(attempt or each) not in told:
            told.add(id(attempt or each))
            yield _hit(seen, each, misuse)
    if seen.language == "javascript":
        for call in seen.calls:
            if call.label in _PREDICATES or call.label in ("forEach", "map"):
                yield from _callback(seen, call, pending)


def _unsubscribed(seen: Observed) -> Iterator[Hit]:
    """Reactor's publishers, like coroutines, do nothing until something asks for their result."""
    if last_name(seen.function.returns) in ("Mono", "Flux"):
        seen.notes[_PUBLISHER] = Note(last_name(seen.function.returns))
    for note, call in seen.with_note(_PUBLISHER):
        if call.summary and block_of(seen.tree, call.node):
            message = (
                f"`{call.label}` gives a `{note.value}` that nothing subscribes to, so it never "
                "runs. Return it, or chain it to what is returned."
            )
            yield Hit(call.node.start, call.node.end, message, 85)


def _confidence(seen: Observed, pending: Pending, misuse: Misuse) -> int:
    if seen.language == "python":
        if f"iscoroutinefunction({dotted_name(pending.node.callee)})".encode() in seen.code:
            return _DOUBTFUL
        if misuse.how == RETURNED:
            return 80 if pending.kind != ALIKE else _DOUBTFUL
        return 85 if pending.kind == ALIKE else 95
    if misuse.how == DROPPED:
        return _DOUBTFUL if _is_left_to_run(seen, pending) else 80
    if misuse.how == RETURNED:
        return _DOUBTFUL if pending.kind == ALIKE or _hands_over_reply(pending.node) else 80
    # JavaScript can await any value, so an await elsewhere proves less.
    return 90 if pending.kind != ALIKE else 80 if misuse.how == TESTED else _DOUBTFUL


def _is_left_to_run(seen: Observed, pending: Pending) -> bool:
    """A dropped promise still runs, which may be all that its author wanted."""
    node, function = pending.node, seen.tree.function_of(pending.node)
    words = set(words_of(last_name(node)))
    is_aside = not _ON_THE_SIDE.isdisjoint({*words, *words_of(dotted_name(node.callee))})
    if pending.kind == HANDLED or is_aside or _is_explained(seen, node):
        return True
    if last_name(node) == function.name or _hands_over_reply(node):
        return True
    if pending.kind == ALIKE:
        return not words & _WRITES
    if function.is_async or attempt_around(seen, node):
        return False
    is_named = bool(function.name) and function.name != TOP_LEVEL
    steps = _STEPS if is_node_handler(function) else _WRITES if is_named else frozenset()
    return not (words & steps and _goes_on(seen, node))


def _hands_over_reply(call: ir.Call) -> bool:
    """Then the function that it calls answers the request, whatever happens."""
    return "res" in map(last_name, call.arguments)


def _is_counted_on(seen: Observed, pending: Pending) -> bool:
    """Whether what follows a dropped promise takes it for done."""
    node = pending.node
    words, function = set(words_of(last_name(node))), seen.tree.function_of(node)
    is_step = pending.is_library or bool(words & _STEPS)
    if not (function.is_async or is_node_handler(function) or attempt_around(seen, node)):
        return False
    if _goes_on(seen, node) or attempt_around(seen, node):
        return is_step
    return function.body[-1] is node and (pending.is_library or bool(words & _WRITES))


def _goes_on(seen: Observed, node: ir.Node) -> bool:
    for outer in (node, *seen.tree.around(node)):
        if type(outer) in (ir.Function, *LOOPS):
            return type(outer) is not ir.Function
        following = next((it for it in block_of(seen.tree, outer) if it.start >= outer.end), None)
        if following is not None:
            return type(following) is not ir.Return or following.value is not None
    return False


def _is_explained(seen: Observed, node: ir.Node) -> bool:
    """Whether a comment on its line, or the one above, says that it is left to run."""
    code = seen.code
    above = code.rfind(b"\n", 0, max(code.rfind(b"\n", 0, node.start), 0)) + 1
    end = code.find(b"\n", node.end)
    return re.search(_MEANT, code[above : end if end > 0 else None]) is not None


def _hit(seen: Observed, pending: Pending, misuse: Misuse) -> Hit:
    node, is_python = pending.node, seen.language == "python"
    gives = f"`{last_name(node)}` gives a {'coroutine' if is_python else 'promise'}"
    if misuse.how == DROPPED and is_python and last_name(node) == "gather":
        gives = "`gather` gives a future"
        problem = "that is never awaited, so the code goes on before its work is done. Await it."
    elif misuse.how == DROPPED and is_python:
        problem = "that is never awaited, so it never runs. Await it, or make it a task."
    elif misuse.how == DROPPED:
        problem = (
            "that nothing waits for, so the code goes on early and a failure is not caught. "
            "Await it, or mark it with `void`."
        )
    elif misuse.how == TESTED:
        problem = "that is tested in place of its result, and is always true. Await it."
    elif misuse.how == RETURNED and is_python:
        problem = "that is returned unawaited, so callers get it in place of its result. Await it."
    elif misuse.how == RETURNED:
        problem = "that settles only after this `try` has ended. Use `return await`."
    else:
        problem = "that is used as if it were its result. Await it."
    used = (seen.hop(misuse.node, "used here without `await`"),) if misuse.node is not node else ()
    is_minor = misuse.how == DROPPED and not is_python and not _is_counted_on(seen, pending)
    confidence = _confidence(seen, pending, misuse)
    severity: Severity | None = "low" if is_minor else None
    trace = pending.trace + used
    return Hit(node.start, node.end, f"{gives} {problem}", confidence, severity, trace=trace)


def _callback(seen: Observed, call: Invocation, pending: list[Pending]) -> Iterator[Hit]:
    """An array's methods do not wait for an async function."""
    node = call.node
    if call.symbol or type(node) is not ir.Call or len(call.arguments) != 1:
        return
    given = call.arguments[0]
    is_wrapper = _passes_on(given, pending) and (
        call.label != "map" or type(seen.tree.parent(node)) is ir.Await
    )
    if (
        not (is_wrapper or _is_async(seen, given))
        or call.receiver is None
        or not _may_be_array(call)
    ):
        return
    parent = seen.tree.parent(node)
    if call.label in _PREDICATES:
        if type(parent) is not ir.Await or call.label in ("filter", "sort"):
            problem = "takes the async function's promise for its answer, which is always true"
            advice = "Await the answers first, with `Promise.all`."
            yield Hit(node.start, node.end, f"`{call.label}` {problem}. {advice}", 90)
        return
    if call.label == "map" and type(parent) is not ir.Await and not block_of(seen.tree, node):
        return
    body = given.closure.function.body if given.closure and not is_wrapper else None
    if body is not None and all(type(it) is not ir.Await for it in walk(body)):
        return
    message = (
        f"Nothing waits for the async function that `{call.label}` calls, so the code goes on "
        "early and failures are not caught. Use `for...of`, or `Promise.all` over `map`."
    )
    is_meant = _is_explained(seen, ir.Node(node.start, node.start))
    yield Hit(node.start, node.end, message, _DOUBTFUL if is_meant else 85)


def _passes_on(value: Value, pending: list[Pending]) -> bool:
    """`item => save(item)` is as good as an async function."""
    match value.closure.function.body if value.closure else None:
        case [ir.Return(value=ir.Call() as call)]:
            is_aside = not _ON_THE_SIDE.isdisjoint(words_of(last_name(call)))
            return not is_aside and any(it.node is call and not it.kind for it in pending)
    return False


def _is_async(seen: Observed, value: Value) -> bool:
    if value.closure is not None:
        return bool(value.closure.function.is_async)
    is_function = value.symbol is not None and value.symbol.kind == "function"
    summary = seen.program.summary(value.symbol) if value.symbol and is_function else None
    return bool(summary and summary.is_async)


def _may_be_array(call: Invocation) -> bool:
    """Streams and cursors have methods of the same names, which do wait."""
    words = words_of(last_name(call.receiver_node))
    return {"stream", "readable", "cursor", "async", "promise", "bluebird"}.isdisjoint(words)


def _fix(site: FixSite) -> Fix | None:
    from sergeant_lsp.languages.awaiting import add_await

    return add_await(site)


RULE = Rule(
    id="missing-await",
    officer="bugs",
    severity="medium",
    cwe=(252,),
    title="A coroutine or promise is not awaited",
    explanation="""\
A coroutine that is not awaited never runs. A promise runs, but the code goes on without it and no
handler sees it fail. Either is always true in a test, so an unawaited permission check lets
everyone in.

The rule follows the project's async functions across files, plain functions that pass their result
on, known library calls, and methods that the same file awaits elsewhere. It reports a result that
is dropped, tested or used as a value. In Python it also reports one that an async function returns.
In JavaScript it also reports one that is returned from inside `try`, and an async function given
to `forEach`, `filter` and the like. In Java it reports a project method's `Mono` or `Flux` that is
dropped.

A result that is stored, passed on, made a task or awaited later is fine. In JavaScript so is one
with `void`, `.then` or `.catch`, one whose function handles its own failures, and one with a
comment or a name that says it runs on the side. A dropped promise is low unless it is a step,
such as a write, that the code after it takes for done.

Await the call. To leave it running, use `asyncio.create_task`, or `void` and a `.catch`.
""",
    example=Example(
        path="access.py",
        bad="""\
async def is_admin(user):
    return "admin" in await user.roles()


async def purge(user, store):
    if is_admin(user):
        await store.clear()
""",
        good="""\
async def is_admin(user):
    return "admin" in await user.roles()


async def purge(user, store):
    if await is_admin(user):
        await store.clear()
""",
    ),
    check_unit=_check,
    fix=_fix,
)
