"""What the interpreter saw in one unit, for rules to judge."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from msgspec import Struct

from sergeant_lsp.analysis.flows import Exposure, Flow, Note, Role, Summary
from sergeant_lsp.analysis.taints import Hop, Site
from sergeant_lsp.analysis.values import Symbol, Value
from sergeant_lsp.core.models import Handler, Misuse, Trait
from sergeant_lsp.core.settings import Settings
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.ir.tree import Tree

if TYPE_CHECKING:
    from sergeant_lsp.analysis.program import Program
    from sergeant_lsp.analysis.traits import Marked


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
    summary: Summary | None = None
    """That function's. Of several that it may be, the first that has notes."""
    result: Value | None = None

    @property
    def exposures(self) -> tuple[Exposure, ...]:
        """The sinks that the function's parameters reach."""
        return self.summary.exposures if self.summary else ()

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


class Observed(Struct, dict=True):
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
    branches: list[ir.If | ir.Conditional | ir.Switch] = []
    loops: list[tuple[ir.Loop | ir.ForEach, Value | None]] = []
    """Each with what it iterates over."""
    closures: list[ir.Function] = []
    notes: dict[str, Note] = {}
    """Rules write here what the unit's callers should know. It goes into the summary."""

    @cached_property
    def tree(self) -> Tree:
        """It costs a visit to every node, so ask only once something suggests a finding."""
        return Tree(self.function)

    @cached_property
    def code(self) -> bytes:
        """The unit's masked text, which its nodes' offsets count in."""
        files = self.program.files
        text, outline = files.text(self.path), files.outline(self.path)
        assert text is not None and outline is not None
        unit = None if self.unit == TOP_LEVEL else outline.module.units[self.unit]
        return text.data[unit.start : unit.end] if unit else text.data

    @cached_property
    def call_at(self) -> dict[int, Invocation]:
        """By the `id` of its node."""
        return {id(call.node): call for call in self.calls}

    @property
    def settings(self) -> Settings:
        return self.program.files.settings_of(self.path)

    def with_trait(self, kind: str) -> list[tuple[Trait, Invocation]]:
        """The library calls that a row gives this trait."""
        return self._marked.get(kind) or []

    def with_note(self, key: str) -> list[tuple[Note, Invocation]]:
        """The calls of the project's functions that have this note."""
        return self._noted.get(key) or []

    def hop(self, node: ir.Node, note: str) -> Hop:
        return Hop(Site(self.path, self.unit, node.start, node.end), note)

    @cached_property
    def _marked(self) -> Marked:
        from sergeant_lsp.analysis.traits import marked_calls

        return marked_calls(self.program.files.library(self.path), self.calls)

    @cached_property
    def _noted(self) -> dict[str, list[tuple[Note, Invocation]]]:
        found: dict[str, list[tuple[Note, Invocation]]] = {}
        informed = {id(it.node): it for it in self.calls if it.summary and it.summary.notes}
        for call in informed.values():
            for key, note in ((call.summary and call.summary.notes) or {}).items():
                found.setdefault(key, []).append((note, call))
        return found
