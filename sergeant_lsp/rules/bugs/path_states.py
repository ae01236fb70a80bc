"""What may be true of a function's variables at one place, and how paths that meet combine it.

A fact holds on some path, so a join keeps the facts of both sides. It then carries what was known
on its own side, and a later test that contradicts that drops it: `if a: x = ...` and a second
`if a:` are seen to agree, with no need to keep the paths apart.
"""

from collections.abc import Iterable
from typing import Generic, Literal, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from sergeant_lsp.ir import nodes as ir

Known = dict[str, bool]
"""The outcomes of tests, by their spelling. A variable's name stands for its being set and true."""


class Fact(Struct, kw_only=True):
    origin: ir.Node
    """Variables whose facts share it hold the same value."""
    confidence: int
    given: Known = {}
    is_partial: bool = False
    """Whether it has met a path on which it does not hold."""
    failed: ir.Node | None = None
    """The call that has to fail for it to get here."""


F = TypeVar("F", bound=Fact)


class State(Generic[F]):
    __slots__ = ("facts", "is_dead", "known")

    def __init__(self, facts: dict[str, F], known: Known, is_dead: bool = False) -> None:
        self.facts, self.known, self.is_dead = facts, known, is_dead

    def copy(self) -> "State[F]":
        return State(self.facts.copy(), self.known.copy(), self.is_dead)


class Jump(Struct, Generic[F]):
    how: Literal["end", "return", "throw", "failure", "break", "continue"]
    node: ir.Node
    state: State[F]
    label: str | None = None


def _common(first: Known, second: Known) -> Known:
    return {key: truth for key, truth in first.items() if second.get(key) is truth}


def join(first: State[F], second: State[F]) -> State[F]:
    if first.is_dead or second.is_dead:
        return second if first.is_dead else first
    facts: dict[str, F] = {}
    if not first.facts and not second.facts:
        return State(facts, _common(first.known, second.known))
    for side, other in ((first, second), (second, first)):
        for name, fact in side.facts.items():
            twin, given = other.facts.get(name), fact.given | side.known
            if twin is None:
                facts[name] = replace(fact, given=given, is_partial=True)
            elif name not in facts:
                best = max(fact, twin, key=lambda it: (it.failed is None, it.confidence))
                facts[name] = replace(best, given=_common(given, twin.given | other.known))
    return State(facts, _common(first.known, second.known))


def joined(states: Iterable[State[F]]) -> State[F]:
    result: State[F] = State({}, {}, True)
    for state in states:
        result = join(result, state)
    return result
