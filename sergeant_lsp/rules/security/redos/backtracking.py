"""Whether a backtracking engine can take exponential time on a pattern.

It can when some text leads from a place in the pattern back to that place in two different ways,
and the match can still fail afterwards: n repeats of that text then have 2^n ways to try.
Whatever is not modelled, such as a look-ahead or an atomic group, is taken to block the way.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

from sergeant_lsp.analysis.patterns import characters, parse
from sergeant_lsp.core import limits

T = TypeVar("T")
_REPEATED_GROUP = re.compile(r"\)(?:[*+]|\{\d*,)")
_TOKEN = r"\\.|\[\^?(?:\\.|[^\]\\])*\]|\|"
_AS_GOOD_AS_ENDLESS = 30
_COPIES = 4


class _Part(NamedTuple):
    """The ways to enter a piece of a pattern at each place, to leave it, and to pass it by."""

    first: Counter[int]
    last: Counter[int]
    empty: int


_NOTHING = _Part(Counter(), Counter(), 1)


def _times(ways: Counter[int], factor: int) -> Counter[int]:
    return Counter({place: min(count * factor, 2) for place, count in ways.items() if factor})


class _Automaton:
    """A place for each character of the pattern, and how many ways lead from one to another."""

    def __init__(self, flags: int) -> None:
        self.flags = flags
        self.accepts: list[frozenset[str]] = []
        self.follows: defaultdict[int, Counter[int]] = defaultdict(Counter)

    def place(self, accepted: frozenset[str]) -> _Part:
        if len(self.accepts) >= limits.MAX_PATTERN_PLACES:
            raise OverflowError
        folds = self.flags & re.IGNORECASE
        self.accepts.append(frozenset(map(str.lower, accepted)) if folds else accepted)
        ways = Counter([len(self.accepts) - 1])
        return _Part(ways, ways, 0)

    def link(self, before: _Part, after: _Part) -> None:
        for place, count in before.last.items():
            self.follows[place] += _times(after.first, count)

    def then(self, before: _Part, after: _Part) -> _Part:
        self.link(before, after)
        return _Part(
            before.first + _times(after.first, before.empty),
            after.last + _times(before.last, after.empty),
            min(before.empty * after.empty, 2),
        )

    def sequence(self, items: Iterable[tuple[Any, Any]]) -> _Part:
        whole = _NOTHING
        for code, operand in items:
            whole = self.then(whole, self._item(code, operand))
        return whole

    def _item(self, code: Any, operand: Any) -> _Part:
        match code.name:
            case "LITERAL" | "NOT_LITERAL" | "IN":
                return self.place(characters([(code, operand)]))
            case "ANY":
                line_ends = set("" if self.flags & re.DOTALL else "\r\n")
                return self.place(characters([(code, operand)]) - line_ends)
            case "SUBPATTERN":
                return self.sequence(operand[-1])
            case "BRANCH":
                firsts, lasts, empties = zip(*map(self.sequence, operand[1]), strict=True)
                return _Part(sum(firsts, Counter()), sum(lasts, Counter()), sum(empties))
            case "MAX_REPEAT" | "MIN_REPEAT":
                return self._repeat(*operand)
        return self.place(frozenset())

    def _repeat(self, least: int, most: int, items: Any) -> _Part:
        if most - least >= _AS_GOOD_AS_ENDLESS:
            rest = self.sequence(items)
            self.link(rest, rest)
            rest, least = rest._replace(empty=rest.empty if least else 1), least - 1
        else:
            rest = _NOTHING
            for _ in range(min(most - least, _COPIES)):
                rest = self.then(self.sequence(items), rest)._replace(empty=1)
        for _ in range(min(least, _COPIES)):
            rest = self.then(self.sequence(items), rest)
        return rest


def _reachable(starts: Iterable[T], following: Callable[[T], Iterable[T]]) -> set[T]:
    found = set(starts)
    waiting = list(found)
    while waiting:
        new = set(following(waiting.pop())) - found
        found |= new
        waiting += new
    return found


def _has_two_ways_round(automaton: _Automaton, loop: set[int]) -> bool:
    accepts = automaton.accepts
    steps = {place: loop.intersection(automaton.follows[place]) for place in loop}
    if any(automaton.follows[place][to] > 1 for place in loop for to in steps[place]):
        return True

    def together(pair: tuple[int, int]) -> list[tuple[int, int]]:
        ones, others = steps[pair[0]], steps[pair[1]]
        return [(a, b) for a in ones for b in others if not accepts[a].isdisjoint(accepts[b])]

    parted = [(a, b) for place in loop for a, b in together((place, place)) if a < b]
    return any(a == b for a, b in _reachable(parted, together))


def _as_written(token: re.Match[str]) -> str:
    """Python's parser merges alternatives that are single characters, and other engines do not."""
    return {"|": "x{0}|", "[^]": r"[\s\S]"}.get(token[0], token[0])


def _ends_looking_ahead(tree: Any) -> bool:
    """What such a pattern looks for is usually inside the repeated text, where it soon succeeds."""
    return bool(len(tree)) and tree[-1][0].name == "ASSERT"


@lru_cache(maxsize=1024)
def is_exponential(pattern: str, *, to_end: bool, merges_alternatives: bool) -> bool:
    """`to_end` says that the match fails unless it takes the whole text."""
    if not _REPEATED_GROUP.search(pattern):
        return False
    pattern = re.sub(r"\\p\{(?:L[lu]?|Alpha)\}", "q", pattern)
    tree = parse(pattern if merges_alternatives else re.sub(_TOKEN, _as_written, pattern))
    if tree is None:
        return False
    automaton = _Automaton(tree.state.flags)
    try:
        whole = automaton.sequence(tree[:-1] if _ends_looking_ahead(tree) else tree)
    except OverflowError:
        return False
    # Where the match may end, it succeeds, and nothing more is tried.
    places = {place for place, accepted in enumerate(automaton.accepts) if accepted}
    places -= set() if to_end else set(whole.last)

    def after(place: int) -> set[int]:
        return places.intersection(automaton.follows[place])

    ahead = {place: _reachable(after(place), after) for place in places}
    loops = {frozenset(other for other in ahead[p] if p in ahead[other]) for p in places}
    return any(_has_two_ways_round(automaton, set(loop)) for loop in loops)
