from collections.abc import Iterator

from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.ir.walk import last_name
from sergeant_lsp.rules.errors.handlers import (
    BROAD,
    EVERYTHING,
    catches,
    hands_on,
    is_logging,
    own_nodes,
    tries_in,
)
from sergeant_lsp.rules.errors.swallowed_error import swallowing
from sergeant_lsp.rules.rule import Example, Hit, Rule
from sergeant_lsp.rules.sequels import LOOPS
from sergeant_lsp.rules.words import vocabulary, words_of

_BOUNDARIES = vocabulary("main run worker serve dispatch loop")
_WITH_TRACEBACK = vocabulary("exception print_exc format_exc exc_info printStackTrace")


def _check(seen: Observed) -> Iterator[Hit]:
    if seen.language == "javascript":
        return
    for attempt, function in tries_in(seen):
        for handler in attempt.handlers:
            if not catches(handler, BROAD) or swallowing(seen, attempt, handler, function):
                continue
            nodes = list(own_nodes(handler.body))
            if any(type(node) is ir.Throw for node in nodes) or _passes_it_on(handler):
                continue
            is_total = catches(handler, EVERYTHING)
            if not is_total and _reports(handler, nodes) and _is_boundary(seen, attempt, function):
                continue
            also = "interrupts and fatal errors" if is_total else "programming errors"
            message = f"This catches {also} too. Catch only the exceptions that you can handle."
            yield Hit(handler.start, handler.end, message, 90 if is_total else 80)


def _passes_it_on(handler: ir.Handler) -> bool:
    return hands_on([node for node in handler.body if not is_logging(node)], handler.name)


def _reports(handler: ir.Handler, nodes: list[ir.Node]) -> bool:
    calls = [node for node in nodes if type(node) is ir.Call]
    names = {*map(last_name, calls), *(name for call in calls for name, _ in call.keywords)}
    return hands_on(handler.body, handler.name) or not _WITH_TRACEBACK.isdisjoint(names)


def _is_boundary(seen: Observed, attempt: ir.Try, function: ir.Function) -> bool:
    """A program's start, a worker, or a loop in which one item must not stop the others."""
    if function.name == TOP_LEVEL or not _BOUNDARIES.isdisjoint(words_of(function.name)):
        return True
    return bool(seen.loops) and any(type(outer) in LOOPS for outer in seen.tree.around(attempt))


RULE = Rule(
    id="broad-catch",
    officer="errors",
    severity="low",
    minor=True,
    cwe=(396,),
    title="A handler catches more than it can handle",
    explanation="""\
A handler for every exception treats a typing mistake like the failure that its author expected. A
bare `except` or a `catch (Throwable t)` also stops an interrupt, or goes on with no memory left.

The rule reports such a handler in Python and Java. It leaves alone one that throws again or hands
the exception on, and one that logs the exception at a boundary: in `main`, a worker or a loop. A
handler that hides the failure altogether is for `swallowed-error` to report.

Name the exceptions that you expect.
""",
    example=Example(
        path="limits.py",
        bad="""\
def limit(text):
    try:
        return int(text)
    except Exception:
        print("Using the default limit")
        return 10
""",
        good="""\
def limit(text):
    try:
        return int(text)
    except ValueError:
        print("Using the default limit")
        return 10
""",
    ),
    check_unit=_check,
)
