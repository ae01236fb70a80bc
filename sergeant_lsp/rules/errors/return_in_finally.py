from collections.abc import Iterator

from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import dotted_name, last_name
from sergeant_lsp.rules.errors.dropped_results import can_fail
from sergeant_lsp.rules.errors.handlers import own_nodes, tries_in
from sergeant_lsp.rules.rule import Example, Hit, Rule
from sergeant_lsp.rules.sequels import LOOPS, targets_of
from sergeant_lsp.rules.surroundings import mentions

_WORDS = {ir.Return: "return", ir.Break: "break", ir.Continue: "continue"}


def _check(seen: Observed) -> Iterator[Hit]:
    if seen.language == "go" and can_fail(seen.function) and b"defer func" in seen.code:
        yield from _deferred(seen)
    for attempt, _ in tries_in(seen):
        for node in own_nodes(attempt.final) if attempt.final else ():
            if type(node) in _WORDS and _leaves(seen, node, attempt):
                message = (
                    f"This `{_WORDS[type(node)]}` in `finally` discards any exception or result on "
                    "its way out. Move it out of the `finally`."
                )
                yield Hit(node.start, node.end, message, 90)
        if attempt.final and type(last := attempt.final[-1]) is ir.Throw and _is_new(last):
            message = "This always replaces any exception or result on its way out of the `try`."
            yield Hit(last.start, last.end, f"{message} Move it out of the `finally`.", 85)


def _is_new(thrown: ir.Throw) -> bool:
    return type(thrown.value) is ir.Call and thrown.cause is None


def _leaves(seen: Observed, jump: ir.Node, attempt: ir.Try) -> bool:
    if not isinstance(jump, ir.Break | ir.Continue):
        return True
    stops = (*LOOPS, ir.Switch) if type(jump) is ir.Break else LOOPS
    for outer in seen.tree.around(jump):
        if outer is attempt:
            break
        if type(outer) in stops and jump.label in (None, getattr(outer, "label", None)):
            return False
    return True


def _deferred(seen: Observed) -> Iterator[Hit]:
    """A deferred function that assigns the named error, whatever that was."""
    function, tree = seen.function, seen.tree
    # Named results are declared ahead of the body, at their places in the signature.
    brace = seen.code.find(b" {")
    named = [node for node in function.body if type(node) is ir.Assign and node.end <= brace]
    error = dotted_name(named[-1].target) if named else None
    for node in tree.all(ir.Defer):
        closure = node.call.callee if type(node.call) is ir.Call else None
        if not error or type(closure) is not ir.Function or tree.function_of(node) is not function:
            continue
        first = next((it for it in closure.body if mentions(it, {error})), None)
        if type(first) is not ir.Assign or first.declares or mentions(first.value, {error}):
            continue
        is_guarded = any(type(it) is ir.If and it.end <= first.start for it in closure.body)
        if last_name(targets_of(first)[-1]) == error and not is_guarded:
            message = (
                f"This deferred assignment replaces the error that the function is returning. "
                f"Assign `{error}` only if it is nil, or use `errors.Join`."
            )
            yield Hit(first.start, first.end, message, 85)


RULE = Rule(
    id="return-in-finally",
    officer="errors",
    severity="medium",
    cwe=(584,),
    title="Cleaning up discards an exception",
    explanation="""\
A `finally` block runs while an exception or a result is on its way out. If the block jumps away,
that exception or result is gone, and a failure looks like success.

The rule reports a `return`, `break` or `continue` that leaves a `finally`, and a new exception that
one always throws. It leaves alone a jump within a loop or a function that is inside the block. In
Go it reports a deferred function that assigns the named error result without looking at it first.

Keep `finally` for cleaning up, and return after it.
""",
    example=Example(
        path="export.py",
        bad="""\
def export(store, rows):
    try:
        store.write(rows)
    finally:
        store.close()
        return len(rows)
""",
        good="""\
def export(store, rows):
    try:
        store.write(rows)
    finally:
        store.close()
    return len(rows)
""",
    ),
    check_unit=_check,
)
