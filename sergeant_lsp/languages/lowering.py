"""What every language's lowering shares: dispatch, offsets, and the keeping of units."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, Self

from tree_sitter import Node as Syntax

from sergeant_lsp.core import limits
from sergeant_lsp.ir.module import Unit
from sergeant_lsp.ir.nodes import Assign, Class, Const, Do, Function, Name, Node, UnitRef, Unknown


@cache
def _handlers(lowering: type) -> dict[str, Callable[[Any, Syntax], Node]]:
    return {
        name.removeprefix("on_"): getattr(lowering, name)
        for name in dir(lowering)
        if name.startswith("on_")
    }


def _declares(node: Node) -> bool:
    return type(node) is Assign and type(node.value) in (Class, UnitRef)


class Lowering:
    """Lowers one unit. A method `on_<kind>` lowers the syntax nodes of that kind."""

    def __init__(self, source: bytes, base: int = 0) -> None:
        self.source = source
        self.base = base
        self.units: dict[str, Unit] = {}
        self._namesakes: dict[str, int] = {}
        self._salvaged: set[int] = set()
        self._may_be_broken = True
        kind: type = type(self)
        self._handlers = _handlers(kind)

    def lower(self, node: Syntax | None) -> Node:
        """Half-typed code may lack any child, so None is an Unknown."""
        if node is None:
            return Unknown(0, 0)
        handler = self._handlers.get(node.type)
        if self._may_be_broken and node.has_error:
            return self._salvage(node, handler)
        return handler(self, node) if handler else self.unknown(node)

    def _salvage(self, node: Syntax, handler: Callable[[Any, Syntax], Node] | None) -> Node:
        """Broken syntax may not have the shape that a handler expects, or hold code it skips."""
        if node.is_missing:  # The parser's stand-in for a name, which would be an empty one.
            return self.opaque(node)
        self._salvaged.add(node.id)
        try:
            lowered = handler(self, node) if handler else self.unknown(node)
        except (IndexError, ValueError, AttributeError, StopIteration):
            lowered = self.unknown(node)
        below = [*node.children, *(inner for child in node.children for inner in child.children)]
        skipped = [c for c in below if c.is_error and c.named_child_count]
        skipped = [c for c in skipped if c.id not in self._salvaged]
        if not skipped or type(lowered) in (Function, Class, UnitRef) or _declares(lowered):
            return lowered
        return Do(*self.span(node), self.each(skipped), lowered)

    def optional(self, node: Syntax | None) -> Node | None:
        return None if node is None else self.lower(node)

    def each(self, nodes: Iterable[Syntax]) -> list[Node]:
        """Comments are left out."""
        return [self.lower(node) for node in nodes if not node.is_extra or node.is_error]

    def field(self, node: Syntax, name: str) -> Node:
        return self.lower(node.child_by_field_name(name))

    def text(self, node: Syntax | None) -> str:
        if node is None:
            return ""
        return self.source[node.start_byte : node.end_byte].decode(errors="replace")

    def span(self, node: Syntax) -> tuple[int, int]:
        return node.start_byte - self.base, node.end_byte - self.base

    def identifier(self, node: Syntax) -> Name:
        start, end, base = node.start_byte, node.end_byte, self.base
        return Name(start - base, end - base, self.source[start:end].decode())

    def sole_part(self, node: Syntax) -> Node:
        """For syntax that only wraps another node, such as parentheses."""
        inner = parts(node)
        return self.lower(inner[0]) if len(inner) == 1 else self.unknown(node)

    def unknown(self, node: Syntax) -> Node:
        return Unknown(*self.span(node), self.each(node.named_children))

    def opaque(self, node: Syntax) -> Node:
        """For syntax in which nothing runs."""
        return Unknown(*self.span(node))

    def number(self, node: Syntax, digits: str) -> Node:
        """A numeric literal, given without its language's suffixes."""
        for read in (lambda: int(digits, 0), lambda: float(digits)):
            try:
                value = read()
            except ValueError:
                continue
            if abs(value) < limits.MAX_INTEGER:
                return Const(*self.span(node), value)
        return self.opaque(node)

    def group(self, node: Syntax, body: list[Node]) -> Node:
        """Several statements where one node is wanted."""
        return body[0] if len(body) == 1 else Do(*self.span(node), body, Unknown(0, 0))

    def nested(self, base: int) -> Self:
        """The lowering of a unit of this file. Override it to hand on what is known of the file."""
        return type(self)(self.source, base)

    def unit(
        self,
        name: str,
        node: Syntax,
        lower: Callable[[Self], Function],
        owner: str | None = None,
        public: bool = True,
    ) -> UnitRef:
        """Keeps a function for later. `node` holds all the syntax that `lower` reads."""
        unique = name
        while unique in self.units:
            count = self._namesakes[name] = self._namesakes.get(name, 1) + 1
            unique = f"{name}#{count}"
        start, broken = node.start_byte, node.has_error

        def lower_later() -> Function:
            lowering = self.nested(start)
            lowering._may_be_broken = broken
            return lower(lowering)

        self.units[unique] = Unit(unique, start, node.end_byte, lower_later, owner, public, broken)
        return UnitRef(*self.span(node), unique)


def parts(node: Syntax | None) -> list[Syntax]:
    """A node's named children, without comments."""
    return [child for child in node.named_children if not child.is_extra] if node else []
