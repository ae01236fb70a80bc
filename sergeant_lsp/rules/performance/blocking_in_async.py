from collections.abc import Iterator
from typing import TYPE_CHECKING

from msgspec import Struct

from sergeant_lsp.analysis.flows import Note
from sergeant_lsp.analysis.observed import Invocation, Observed
from sergeant_lsp.analysis.taints import Hop
from sergeant_lsp.core.findings import Severity
from sergeant_lsp.core.models import Trait
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.ir.walk import dotted_name, last_name, walk
from sergeant_lsp.rules.closures import (
    decorator_words,
    is_node_handler,
    named_closures,
    receiving_call,
    registered_functions,
    running_function,
)
from sergeant_lsp.rules.facts import remembered
from sergeant_lsp.rules.rule import Example, Hit, Rule
from sergeant_lsp.rules.words import vocabulary, words_of

if TYPE_CHECKING:
    from sergeant_lsp.analysis.program import Program

MAX_HELPERS = 3
"""How many plain functions deep a blocking call is followed."""

_NOTE = "blocks"
_QUICK = ("file", "metadata")
_WAITS_FOR = {
    "sleep": "sleeps",
    "network": "waits for the network",
    "process": "waits for a process",
    "database": "waits for the database",
    "file": "waits for the disk",
    "metadata": "waits for the disk",
    "thread": "waits for other work",
    "input": "waits for input",
    "computation": "does heavy work",
}
_ADVICE = {
    "python": "Use an async client, or run it with `asyncio.to_thread`.",
    "python sleep": "Use `await asyncio.sleep`.",
    "python process": "Use `asyncio.create_subprocess_exec`, or `asyncio.to_thread`.",
    "python file": "Run it with `asyncio.to_thread`.",
    "javascript": "Await its asynchronous form.",
    "java": "Compose it into the pipeline, or move it to `Schedulers.boundedElastic()`.",
}
_START_UP = vocabulary(
    "main cli init initialize initialise setup bootstrap boot startup lifespan shutdown migrate"
    " migration install seed fixture"
)
_SCRIPT_FOLDERS = vocabulary(
    "script scripts bin tools tooling cli commands migrations build startup release ci .github"
)
_SCRIPTS = vocabulary("cli script setup install build gulpfile seed migrate")
# A function with such a decorator runs elsewhere, later or only once.
_NOT_AS_CALLED = vocabulary("async thread threaded executor task cache cached memoize once remote")
_TAKES_AWAITABLES = vocabulary("create_task ensure_future gather wait_for shield")
_READS_ARGUMENTS = (b"process.argv", b"sys.argv", b"argparse", b"import click", b"import typer")
_SHARES_LOOP = (b"listen(", b"serve", b"uvicorn", b"run_app(", b"gather(", b"create_task(")
_REACTIVE = ("Mono", "Flux", "Uni", "Multi")
_MOVES_OFF = (b"subscribeOn", b"publishOn", b"runSubscriptionOn", b"@Blocking", b"Async(")


class _Blocking(Struct):
    node: ir.Node
    cause: str
    trace: tuple[Hop, ...] = ()
    """From the helper that it calls down to the library's call."""


def _check(seen: Observed) -> Iterator[Hit]:
    if not (seen.with_trait("blocks") or seen.with_note(_NOTE)):
        return
    found = [it for it in _blocking_calls(seen) if not _is_awaited(seen, it.node)]
    if not found:
        return
    found += _through_closures(seen, found) if seen.closures else []
    by_function: dict[int, tuple[ir.Function, list[_Blocking]]] = {}
    for each in sorted(found, key=lambda it: it.node.start):
        # A pipeline's lambdas run on the event loop too.
        is_whole = _is_reactive(seen.function)
        function = seen.function if is_whole else running_function(seen.tree, each.node)
        by_function.setdefault(id(function), (function, []))[1].append(each)
    for function, calls in by_function.values():
        if _is_on_loop(seen, function):
            yield from _hits(seen, function, calls)
        elif function is seen.function and (note := _passed_on(seen, function, calls)):
            seen.notes[_NOTE] = note


def _through_closures(seen: Observed, found: list[_Blocking]) -> list[_Blocking]:
    notes = {}
    for name, closure in named_closures(seen).items():
        own = [it for it in found if running_function(seen.tree, it.node) is closure]
        if own and not _is_on_loop(seen, closure):
            notes[name] = _passed_on(seen, closure, own)
    calls = ((call, notes.get(dotted_name(call.callee))) for call in seen.tree.all(ir.Call))
    return [_Blocking(call, note.value, note.trace) for call, note in calls if note]


def _blocking_calls(seen: Observed) -> Iterator[_Blocking]:
    for row, call in seen.with_trait("blocks"):
        if not row.guessed or _is_sure(seen, row, call):
            yield _Blocking(call.node, row.detail)
    for note, call in seen.with_note(_NOTE):
        yield _Blocking(call.node, note.value, note.trace)


def _is_sure(seen: Observed, row: Trait, call: Invocation) -> bool:
    """An async driver may share its names with the blocking one."""
    imports = seen.program.names.imports
    return imports(seen.path, call.name.partition(".")[0]) and not imports(seen.path, "motor")


def _is_awaited(seen: Observed, node: ir.Node) -> bool:
    """Then it is an async library's call of the same name."""
    if seen.language != "python":
        return False
    taker = receiving_call(seen.tree, node)
    if taker is not None and last_name(taker) in _TAKES_AWAITABLES:
        return True
    return seen.code.endswith((b"await ", b"async with "), 0, node.start)


def _runs_as_called(function: ir.Function) -> bool:
    is_lazy = function.is_generator or function.is_async or function.name == TOP_LEVEL
    return not is_lazy and _NOT_AS_CALLED.isdisjoint(decorator_words(function))


def _passed_on(seen: Observed, helper: ir.Function, calls: list[_Blocking]) -> Note | None:
    """The worst of a helper's calls. A quick one counts only for the helper's own callers."""
    if not _runs_as_called(helper):
        return None
    for each in sorted(calls, key=lambda it: (it.cause in _QUICK, it.cause == "metadata")):
        deepest = 1 if each.cause in (*_QUICK, "input") else MAX_HELPERS
        if len(each.trace) < deepest and not _happens_once(seen, each.node):
            does = "blocks" if each.trace else _WAITS_FOR.get(each.cause, "blocks")
            hop = seen.hop(each.node, f"`{last_name(each.node)}` {does}")
            return Note(each.cause, (hop, *each.trace))
    return None


def _happens_once(seen: Observed, node: ir.Node) -> bool:
    """Whether it fills a variable or a cache that a test around it found empty."""
    for outer in seen.tree.around(node):
        if type(outer) is ir.If:
            tested = {dotted_name(it) for it in walk(outer.test)} - {""}
            for inner in walk(outer.then):
                if type(inner) is ir.Assign and not (
                    inner.declares and type(inner.target) is ir.Name
                ):
                    target = inner.target
                    if dotted_name(target.target if type(target) is ir.Index else target) in tested:
                        return True
    return False


def _is_reactive(function: ir.Function) -> bool:
    return function.returns is not None and last_name(function.returns) in _REACTIVE


def _is_on_loop(seen: Observed, function: ir.Function) -> bool:
    if seen.language == "java":
        return _is_reactive(function) and not any(word in seen.code for word in _MOVES_OFF)
    # Node serves every request on its one thread.
    return function.is_async or (seen.language == "javascript" and _is_handler(seen, function))


def _is_handler(seen: Observed, function: ir.Function) -> bool:
    if seen.language == "javascript":
        taker = receiving_call(seen.tree, function)
        is_message = taker is not None and dotted_name(taker.callee) in ("socket.on", "ws.on")
        if is_message or is_node_handler(function):
            return True
    return any(it is function for it in registered_functions(seen))


def _has_loop_to_itself(seen: Observed, function: ir.Function, cause: str) -> bool:
    """Whether it is a script or start-up code, which keeps nobody else waiting."""
    if _is_handler(seen, function):
        return False
    *folders, name = seen.path.lower().split("/")
    stem = name.rpartition(".")[0].strip("_")
    is_script = stem in _SCRIPTS or stem.endswith(".config") or name == "__main__.py"
    if (
        is_script
        or _SCRIPT_FOLDERS.intersection(folders)
        or is_command(seen.program, seen.path, "")
    ):
        return True
    if cause == "sleep":
        return False
    # A function that is called where it stands, at the top level, is the script itself.
    call = seen.tree.parent(function)
    if seen.unit == TOP_LEVEL and type(call) is ir.Call and call.callee is function:
        return True
    marks = b" ".join(seen.code[mark.start : mark.end] for mark in function.decorators)
    words = {*words_of(function.name), *words_of(marks.decode(errors="replace"))}
    return function.name in ("start", "run") or not _START_UP.isdisjoint(words)


@remembered(bool)
def is_command(program: "Program", path: str, _: str) -> bool:
    """Whether a file reads the command line, and neither serves nor runs tasks side by side."""
    text = program.text(path)
    data = text.data if text else b""
    return any(sign in data for sign in _READS_ARGUMENTS) and not any(
        sign in data for sign in _SHARES_LOOP
    )


def _hits(seen: Observed, function: ir.Function, calls: list[_Blocking]) -> Iterator[Hit]:
    """One for each library call or helper; one in all for the steps of a database's use."""
    told: set[object] = set()
    for each in calls:
        node, cause = each.node, each.cause
        key = cause if cause == "database" and not each.trace else node.start
        is_served = _is_handler(seen, function)
        is_minor = cause == "metadata" or (cause == "file" and bool(each.trace) and not is_served)
        if key in told or (cause == "metadata" and not is_served):
            continue
        told.add(key)
        does = _WAITS_FOR.get(cause, "blocks")
        advice = _ADVICE.get(f"{seen.language} {cause}") if not each.trace else None
        message = (
            f"`{last_name(node)}` {does} on the event loop, so every other task stops until it "
            f"is done. {advice or _ADVICE[seen.language]}"
        )
        is_alone = _has_loop_to_itself(seen, function, cause)
        is_rare = cause in _QUICK and _happens_once(seen, node)
        confidence = 60 if is_alone or is_rare else 85 if each.trace or cause in _QUICK else 90
        severity: Severity | None = "low" if is_minor else None
        yield Hit(node.start, node.end, message, confidence, severity, trace=each.trace)


RULE = Rule(
    id="blocking-in-async",
    officer="performance",
    severity="medium",
    cwe=(400,),
    title="A blocking call stops the event loop",
    explanation="""\
One thread runs every task of an event loop. While a call on it sleeps, or waits for the network, a
process, the disk or a database, no other request is served.

The rule reports such a call in an async function, in a Node request handler, and in a Java method
that returns `Mono`, `Flux`, `Uni` or `Multi`. It follows plain helpers three deep, and one deep for
files. Of a function's database calls it reports the first. Asking about a file in a Node handler is
low, and so is a helper's use of a file outside a handler.

It leaves alone work that is handed to a thread, a file that is read once and kept, start-up code
and scripts.

Use the asynchronous form of the call, or move it off the loop with `asyncio.to_thread`,
`sync_to_async` or a scheduler for blocking work.
""",
    example=Example(
        path="jobs.py",
        bad="""\
import time


async def wait_for(job):
    while not await job.is_done():
        time.sleep(1)
""",
        good="""\
import asyncio


async def wait_for(job):
    while not await job.is_done():
        await asyncio.sleep(1)
""",
    ),
    check_unit=_check,
)
