"""`swallowed-error` where failures are results: an error that is tested and then let go."""

import re
from collections.abc import Iterator

from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import last_name, walk
from sergeant_lsp.rules.errors.handlers import is_work
from sergeant_lsp.rules.rule import Hit
from sergeant_lsp.rules.spelling import written

ERROR_NAME = re.compile(r"e|err\w*|\w+Err(?:or)?")
# When one of these fails, that is an answer, or nothing more can be done.
MAY_FAIL = re.compile(
    r"(?i)l?stat|lookup\w*|lookpath|\w*(?:parse|exists?|cache)\w*|atoi|cookie|close|rollback|remove\w*"
)
_EMPTY_MAKERS = ("emptyList", "emptyMap", "emptySet", "ArrayList", "HashMap", "list", "dict", "set")
_SURE, _DOUBTFUL = 85, 60
_ADVICE = "Return the error or log it, or say in a comment why it does not matter."


def dropped_results(seen: Observed) -> Iterator[Hit]:
    if b"nil" in seen.code or b"recover" in seen.code:
        yield from _in_function(seen, seen.function)


def _in_function(seen: Observed, function: ir.Function) -> Iterator[Hit]:
    failing: dict[str, str] = {}
    for node in walk(function.body, skip=(ir.Function,)):
        match node:
            case ir.Function():
                yield from _in_function(seen, node)
            case ir.Assign(target=ir.Items(items=[*_, ir.Name() as error]) | (ir.Name() as error)):
                failing[error.id] = last_name(node.value)
            case ir.Defer(call=ir.Call(callee=ir.Function() as deferred)) if _only_recovers(
                deferred
            ):
                yield Hit(
                    node.start, node.end, "Any panic here vanishes without a trace. Log it.", _SURE
                )
            case ir.If() if (tested := tested_error(node.test)) and (
                cause := failing.get(tested.id, "")
            ) != "recover":
                is_meant = bool(MAY_FAIL.fullmatch(cause))
                yield from _tested(
                    node, function, is_meant, function is seen.function or bool(cause)
                )
                if _skips_silently(seen, node) and is_work(cause) and not is_meant:
                    message = f"Any failure here vanishes without a trace. {_ADVICE}"
                    yield Hit(node.test.start, node.test.end, message, _SURE)


def _skips_silently(seen: Observed, test: ir.If) -> bool:
    return [*map(type, test.then)] == [ir.Continue] and b"//" not in written(seen, test)


def _tested(test: ir.If, function: ir.Function, is_meant: bool, is_own: bool) -> Iterator[Hit]:
    start, end = test.test.start, test.test.end
    if all(map(_is_blanking, test.then)) and not test.otherwise:
        problem = "Any failure here vanishes without a trace"
    elif (others := _returned_with_success(test.then, function)) is not None:
        problem = "Any failure here is reported as success"
        # A callback that is given an error skips the item so. A value beside none is a fallback.
        is_meant |= not is_own or not all(map(is_empty, others))
    else:
        return
    yield Hit(start, end, f"{problem}. {_ADVICE}", _DOUBTFUL if is_meant else _SURE)


def _is_blanking(node: ir.Node) -> bool:
    return type(node) is ir.Assign and last_name(node.target) == "_" and type(node.value) is ir.Name


def can_fail(function: ir.Function) -> bool:
    declared = function.returns
    return last_name(declared.items[-1] if type(declared) is ir.Items else declared) == "error"


def tested_error(test: ir.Node) -> ir.Name | None:
    """The `err` of `err != nil`."""
    match test:
        case ir.Binary(operator="!=", left=ir.Name() as error, right=ir.Const(value=None)):
            return error if ERROR_NAME.fullmatch(last_name(error)) else None
    return None


def _returned_with_success(body: ir.Body, function: ir.Function) -> ir.Body | None:
    """The other results, if all that the body does is to return a null error."""
    if not can_fail(function):
        return None
    match body:
        case [ir.Return(value=ir.Const(value=None))]:
            return []
        case [ir.Return(value=ir.Items(items=[*others, ir.Const(value=None)]))]:
            return others
    return None


def is_empty(value: ir.Node) -> bool:
    match value:
        case ir.Const():
            return value.value in (None, "", 0) and value.value is not False
        case ir.Entries(entries=[]) | ir.Items(items=[]):
            return True
        case ir.Call(arguments=[]):
            return last_name(value) in _EMPTY_MAKERS
    return False


def _only_recovers(deferred: ir.Function) -> bool:
    """It calls `recover`, and does nothing with what that gives."""
    nodes = list(walk(deferred.body))
    called = [last_name(node) for node in nodes if type(node) is ir.Call]
    keeps = any(type(node) is ir.Assign and not node.declares for node in nodes)
    inert = (ir.Call, ir.Assign, ir.Name, ir.If, ir.Binary, ir.Const, ir.Return)
    return called == ["recover"] and not keeps and all(type(node) in inert for node in nodes)
