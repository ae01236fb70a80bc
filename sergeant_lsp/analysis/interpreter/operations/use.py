"""One use of an operation, with the operands that its row's `takes` names."""

from collections.abc import Callable

from msgspec import Struct

from sergeant_lsp.analysis.interpreter import operands, variables
from sergeant_lsp.analysis.interpreter.run import Run
from sergeant_lsp.analysis.library import listed
from sergeant_lsp.analysis.observed import Invocation
from sergeant_lsp.analysis.values import UNKNOWN, Value
from sergeant_lsp.core.models import Summary
from sergeant_lsp.ir import nodes as ir


class Use(Struct):
    run: Run
    call: Invocation
    row: Summary
    values: list[Value]

    @property
    def node(self) -> ir.Node:
        return self.call.node

    def __getitem__(self, index: int) -> Value:
        return self.values[index] if index < len(self.values) else UNKNOWN

    def holder(self) -> Value:
        """The first operand, as an object that can be written to."""
        found = operands.select(self.call, listed(self.row.takes)[:1])
        return variables.mutable(self.run, found[0][1], found[0][0]) if found else UNKNOWN


_TESTS = frozenset({"search", "match", "full-match", "starts-with"})
Operation = Callable[[Use], Value]
OPERATIONS: dict[str, Operation] = {}


def operation(function: Operation) -> Operation:
    """Rows name it as its function is named, with dashes."""
    name = function.__name__.strip("_").replace("_", "-")
    assert name not in OPERATIONS, name
    OPERATIONS[name] = function
    return function


def perform(run: Run, row: Summary, call: Invocation) -> Value:
    values = []
    for operand in listed(row.takes):
        found = operands.values(call, operand)
        is_single = type(operand) is int or not operand.endswith(("*", ".."))
        values += found or ([UNKNOWN] if is_single else [])
    run.reacts |= row.does in _TESTS and any(value.taints for value in values)
    return OPERATIONS[row.does or ""](Use(run, call, row, values))
