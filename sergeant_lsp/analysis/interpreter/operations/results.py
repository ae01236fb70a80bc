"""Functions with several results, the last of which says whether the call failed.

A project's function gives an object that holds each result. A library's row gives one value.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from sergeant_lsp.analysis.checks import subject_of
from sergeant_lsp.analysis.interpreter import apis, objects, operators
from sergeant_lsp.analysis.interpreter.operations.use import Use, operation
from sergeant_lsp.analysis.kinds import INJECTIONS, OF_SOURCE
from sergeant_lsp.analysis.taints import altered
from sergeant_lsp.analysis.values import UNKNOWN, Value, carrying, join_all, taints_in

_RESULT = "\0result"
_MESSAGE = "<error-message>"


def together(results: Sequence[Value]) -> Value:
    return Value(fields={f"{_RESULT}{index}": value for index, value in enumerate(results)})


def _are_together(value: Value) -> bool:
    return bool(value.fields and f"{_RESULT}0" in value.fields)


def apart(value: Value, count: int) -> list[Value]:
    """One value stands for every result but the last, which gets only what is said of failure."""
    if any(map(_are_together, value.options)):
        each = [apart(option, count) for option in value.options]
        return [join_all(results) for results in zip(*each, strict=True)]
    if value.fields and _are_together(value):
        first, *others = [value.fields.get(f"{_RESULT}{index}", UNKNOWN) for index in range(count)]
        return [replace(first, name=value.name) if value.name else first, *others]
    failure = tuple([t for t in value.taints if t.hops and t.kinds == OF_SOURCE["error"]])
    if failure:
        rest = tuple([taint for taint in value.taints if taint not in failure])
        value = Value(rest, name=value.name, fields=value.fields)
    return [*[value] * (count - 1), carrying(failure)]


@operation
def _parse(use: Use) -> Value:
    """Gives a value that holds no text, and an error that is null only for harmless text."""
    parsed = carrying(altered(use[0].taints, INJECTIONS))
    return together([parsed, operators.proving((), subject_of(use[0], INJECTIONS))])


@operation
def _halve(use: Use) -> Value:
    """Gives two results that are both parts of the operand."""
    return together([carrying(use[0].taints)] * 2)


@operation
def _failure(use: Use) -> Value:
    """An error that tells of the operands. It is never null, which decides a caller's check."""
    return Value(taints_in(use.values), const=True)


@operation
def _error_message(use: Use) -> Value:
    """A failure's text, which tells less than its stack. Operand: the error, if there is one."""
    told = apis.read(use.run, use.run.library.api(_MESSAGE), None, use.node, None, "message")
    held = objects.read_key(use.run, use[0], "message", use.node)
    return Value(taints_in([told, held]))


@operation
def _must_hold(use: Use) -> Value:
    """Fails unless the operand is true."""
    operators.assume(use.run, use[0], True)
    return UNKNOWN
