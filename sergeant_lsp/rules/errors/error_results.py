"""`unchecked-error` where failures are results: an error that nothing ever looks at."""

from collections.abc import Iterator

from sergeant_lsp.analysis.flows import Note
from sergeant_lsp.analysis.observed import Invocation, Observed
from sergeant_lsp.analysis.taints import from_source
from sergeant_lsp.analysis.values import EXACT
from sergeant_lsp.core.findings import Severity
from sergeant_lsp.core.models import Trait
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.ir.walk import dotted_name, last_name, walk
from sergeant_lsp.rules.errors.dropped_results import ERROR_NAME, can_fail
from sergeant_lsp.rules.errors.handlers import is_work, own_nodes
from sergeant_lsp.rules.errors.ignoring import is_excused, is_tidying
from sergeant_lsp.rules.rule import Hit
from sergeant_lsp.rules.sequels import JUMPS, LOOPS, after, sequels, targets_of
from sergeant_lsp.rules.surroundings import arguments_of
from sergeant_lsp.rules.words import vocabulary, words_of

MAX_REPEATS = 4
_NOTE, _KEEPS = "returns-error", "keeps-error"
# Nothing more can be done when these fail: they end something, or answer the client.
_ENDINGS = vocabulary("""
    close stop shutdown rollback release unlock cancel abort kill cleanup flush unsubscribe
""")
_ANSWERS = vocabulary("""
    print printf println log debug warn render respond reply json html xml string redirect help
    usage error next
""")
_MAKERS = vocabulary("append <copy> <load> New Errorf")
_ASKS = ("As", "Is", "is", "Has", "has", "Contains")
_STREAMS = ("ResponseWriter", "Stdout", "Stderr", "Discard")


def unchecked_results(seen: Observed) -> Iterator[Hit]:
    errors = _errors_of(seen.function) if can_fail(seen.function) else None
    if errors is not None and not _are_null(errors):
        seen.notes[_KEEPS if _keeps_error(seen, errors) else _NOTE] = Note()
    failing = [(call, _is_minor(row, call)) for row, call in seen.with_trait(_NOTE)]
    failing += [(call, False) for _, call in seen.with_note(_NOTE)]
    failing += [(call, False) for call in _of_closures(seen)]
    ignored: dict[str, list[Hit]] = {}
    for call, is_minor in failing:
        if hit := _ignored(seen, call, is_minor):
            ignored.setdefault(hit.message, []).append(hit)
    for hits in ignored.values():
        # A long run of one call is a single habit, such as registering handlers.
        yield from hits if len(hits) <= MAX_REPEATS else hits[:1]
    if seen.unit != TOP_LEVEL and (b"err" in seen.code or b"Err" in seen.code):
        yield from _unread(seen)


def _of_closures(seen: Observed) -> list[Invocation]:
    fallible = [it for it in seen.closures if can_fail(it) and not _never_fails(it)]
    holders = map(seen.tree.parent, fallible) if fallible else ()
    names = {dotted_name(it.target) for it in holders if type(it) is ir.Assign}
    calls = seen.call_at.values() if names else ()
    return [call for call in calls if call.receiver is None and call.label in names]


def _is_minor(row: Trait, call: Invocation) -> bool:
    """Text that the program made itself seldom fails to parse. A caller's or a client's does."""
    if row.detail != "parses":
        return row.detail == "minor"
    return not any(
        from_source(value.taints) or (value.flags & EXACT and not value.taints[0].path)
        for value in call.arguments
    )


def _never_fails(function: ir.Function) -> bool:
    """It has an error only to fit an interface."""
    return _are_null(_errors_of(function))


def _are_null(errors: list[ir.Node | None]) -> bool:
    return bool(errors) and all(type(it) is ir.Const for it in errors)


def _errors_of(function: ir.Function) -> list[ir.Node | None]:
    given = [node.value for node in own_nodes(function.body) if type(node) is ir.Return]
    return [value.items[-1] if type(value) is ir.Items else value for value in given]


def _keeps_error(seen: Observed, errors: list[ir.Node | None]) -> bool:
    """Whether its error stays on an object of the caller's, to be asked for later."""
    holders = {seen.function.receiver, *(it.name for it in seen.function.parameters)}
    keeping = {id(call.node) for _, call in seen.with_note(_KEEPS)}
    return bool(errors) and all(
        type(it) is ir.Const
        or id(it) in keeping
        or (type(it) is ir.Attribute and dotted_name(it.target) in holders)
        for it in errors
    )


def _ignored(seen: Observed, call: Invocation, is_minor: bool) -> Hit | None:
    node, tree = call.node, seen.tree
    parent = tree.parent(node)
    if after(tree, node) is not None:
        is_ending = not _ENDINGS.isdisjoint(words_of(call.label))
        if is_ending or is_tidying(seen, call) or _answers_client(call):
            return None
        problem = f"The error from `{call.label}` is dropped, so a failure goes unnoticed"
        advice = "Check it, or assign it to `_` to show that this is meant."
        is_minor = is_minor or _cannot_tell(seen, call)
    elif type(parent) is ir.Assign and parent.value is node and len(targets_of(parent)) > 1:
        *values, error = targets_of(parent)
        kept = {dotted_name(value) for value in values} - {"_"}
        if dotted_name(error) != "_" or not kept or _is_tested(seen, parent, kept):
            return None
        if _words_a_failure(seen, parent):
            return None
        problem = f"The error from `{call.label}` is discarded, but its result is used"
        advice = "After a failure that is nil or zero: check the error first."
        is_minor = is_minor or (bool(call.symbol) and _falls_back(seen, parent, kept))
    else:
        return None
    severity: Severity | None = "low" if is_minor else None
    confidence = 60 if is_excused(seen, node) else 85
    return Hit(node.start, node.end, f"{problem}. {advice}", confidence, severity)


def _cannot_tell(seen: Observed, call: Invocation) -> bool:
    """A function that answers a question, with no error to give, asks another as best it can."""
    function = seen.tree.function_of(call.node)
    only_answers = function.returns is not None and not can_fail(function)
    return bool(call.symbol) and only_answers and not is_work(call.label)


def _words_a_failure(seen: Observed, assignment: ir.Assign) -> bool:
    """It fetches detail for an error that is returned at once, such as a response's body."""
    match after(seen.tree, assignment):
        case [ir.Return(value=value)]:
            error = value.items[-1] if type(value) is ir.Items and value.items else value
            return type(error) is ir.Call and last_name(error) in ("Errorf", "New")
    return False


def _falls_back(seen: Observed, assignment: ir.Assign, names: set[str]) -> bool:
    """All that it does with the result is to return it, so nil or zero is its own answer."""
    match after(seen.tree, assignment):
        case [ir.Return(value=ir.Name() as value)]:
            return dotted_name(value) in names
    return False


def _answers_client(call: Invocation) -> bool:
    """It writes a response or a stream, which fails once the other side has gone."""
    if call.symbol and not _ANSWERS.isdisjoint(words_of(call.label)[:1]):
        return True
    if call.symbol and call.receiver and call.label.startswith(("Write", "write")):
        return True
    values = [value.name or "" for value in (call.receiver, *call.arguments[:1]) if value]
    spelled = map(last_name, [call.receiver_node, *arguments_of(call.node)[:1]])
    return any(name.endswith(_STREAMS) for name in (*values, *spelled))


def _is_tested(seen: Observed, assignment: ir.Assign, names: set[str]) -> bool:
    """Whether the result is first used in a test for being nil or zero."""
    for _, rest in sequels(seen.tree, assignment):
        for node in walk(rest):
            if dotted_name(node) in names:
                test = seen.tree.parent(node)
                test = seen.tree.parent(test) if test and last_name(test) == "len" else test
                if type(test) is ir.Binary and test.operator in ("==", "!=", "<", "<=", ">", ">="):
                    return type(test.right) is ir.Const and test.right.value in (None, "", 0, 1)
                return type(test) is ir.If or (type(test) is ir.Unary and test.operator == "not")
    return False


def _unread(seen: Observed) -> Iterator[Hit]:
    """Errors that are assigned, and then assigned again or left behind."""
    tree = seen.tree
    for node in tree.all(ir.Assign):
        if type(node.value) is not ir.Call or type(error := targets_of(node)[-1]) is not ir.Name:
            continue
        name, label = last_name(error), last_name(node.value)
        if (
            name == "e"
            or not ERROR_NAME.fullmatch(name)
            or label in _MAKERS
            or label.startswith(_ASKS)
        ):
            continue
        others = {dotted_name(target) for target in targets_of(node)[:-1]} - {"_"}
        if (end := _lost_at(seen, node, error.id)) is None or _is_tested(seen, node, others):
            continue
        trace = (seen.hop(end, "overwrites it"),) if type(end) is ir.Assign else ()
        problem = "is overwritten before it is checked" if trace else "is never checked"
        message = f"The error from `{label}` {problem}. Check it here."
        yield Hit(node.start, node.end, message, 60 if is_excused(seen, node) else 90, trace=trace)


def _lost_at(seen: Observed, assignment: ir.Assign, name: str) -> ir.Node | None:
    """What ends the error's life with nothing having read it: an assignment, or the function."""
    tree = seen.tree
    function = tree.function_of(assignment)
    uses = [node for node in tree.all(ir.Name) if node.id == name]
    if any(tree.function_of(use) is not function for use in uses) or b"goto " in seen.code:
        return None
    if f"&{name.partition('#')[0]}".encode() in seen.code or not _is_local(seen, name):
        return None
    for outer, rest in sequels(tree, assignment):
        for statement in rest:
            inside = [use for use in uses if statement.start <= use.start < statement.end]
            writes = [use for use in inside if _is_written(seen, use)]
            if len(writes) < len(inside):
                return None
            if writes and type(statement) is ir.Assign:
                return statement
            if type(statement) is ir.Return:
                return function
            if any(type(node) in JUMPS[1:] for node in own_nodes(statement)):
                return None
        is_read_again = type(outer) in LOOPS and any(
            outer.start <= use.start < outer.end and not _is_written(seen, use) for use in uses
        )
        if is_read_again or (type(outer) is ir.Case and outer.falls_through):
            return None
        # Only the last pass's error would be left.
        if type(outer) is ir.ForEach and seen.tree.parent(assignment) is outer:
            return assignment
    return function


def _is_local(seen: Observed, name: str) -> bool:
    """A package's variable outlives the function."""
    declared = (it for node in seen.tree.all(ir.Assign) if node.declares for it in targets_of(node))
    return any(type(it) is ir.Name and it.id == name for it in declared) or any(
        it.name == name for it in seen.tree.all(ir.Parameter)
    )


def _is_written(seen: Observed, use: ir.Name) -> bool:
    parent = seen.tree.parent(use)
    parent = seen.tree.parent(parent) if type(parent) is ir.Items else parent
    return type(parent) is ir.Assign and any(target is use for target in targets_of(parent))
