"""What the interpreter saw in one unit, for rules to judge."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec import Struct

from sergeant_lsp.analysis.flows import Exposure, Flow, Role
from sergeant_lsp.analysis.values import Symbol, Value
from sergeant_lsp.core.models import Handler, Misuse
from sergeant_lsp.ir import nodes as ir

if TYPE_CHECKING:
    from sergeant_lsp.analysis.program import Program


class Invocation(Struct):
    """A call with its operands evaluated. An assignment to a property is one too."""

    node: ir.Node
    label: str
    """What the code calls the function."""
    receiver: Value | None
    arguments: list[Value]
    keywords: dict[str, Value]
    more: Value | None = None
    """Any number of further arguments, from a spread."""
    spread: Value | None = None
    """A mapping of further keywords."""
    name: str = ""
    """The library name that it resolved to."""
    symbol: Symbol | None = None
    """The project's function or class that it resolved to."""
    exposures: tuple[Exposure, ...] = ()
    """The sinks that that function's parameters reach."""

    @property
    def receiver_node(self) -> ir.Node | None:
        node = self.node
        member = node.callee if type(node) is ir.Call else getattr(node, "target", None)
        return member.target if isinstance(member, ir.Attribute | ir.Index) else None


class Registration(Struct):
    """A function is made a framework's handler, by a call or by a decorator."""

    row: Handler
    call: Invocation
    handlers: list[Value]


class Observed(Struct):
    """Only the unit's own code, closures included. Code in a loop may have been seen twice."""

    program: Program
    path: str
    unit: str
    language: str
    function: ir.Function
    has_source: bool = False
    flows: list[Flow] = []
    entries: list[tuple[Symbol, Role]] = []
    """Other units that it hands to a framework."""
    calls: list[Invocation] = []
    misuses: list[tuple[Misuse, Invocation]] = []
    registrations: list[Registration] = []
    tries: list[tuple[ir.Try, ir.Function]] = []
    named_data: list[tuple[ir.Node, Value]] = []
    """The targets that were assigned data from a source, and the returns of such data."""
