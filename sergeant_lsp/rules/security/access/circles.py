"""Routes that belong together, counted once so that judging each of them costs little."""

from collections import Counter
from collections.abc import Callable
from itertools import islice

from sergeant_lsp.rules.security.access.protection import Protected

_SAMPLE = 20


def view_of(found: Protected) -> object:
    """A class's methods, or a function's several URLs, are one sibling."""
    route = found.route
    if route.presumed:
        return route.router
    return route.handler if route.handler and route.unit == route.handler else id(found)


class Circle:
    """Each question leaves out the view of the route that it is asked `beside`."""

    def __init__(self) -> None:
        self._members: list[Protected] = []
        self._views: Counter[object] = Counter()
        self._parts: dict[object, Circle] = {}

    def add(self, found: Protected) -> None:
        self._members.append(found)
        self._views[view_of(found)] += 1

    def where(self, test: Callable[[Protected], bool], result: bool = True) -> "Circle":
        """Kept for each test, so ask only once the circle is complete."""
        if (test, result) not in self._parts:
            part = self._parts[test, result] = Circle()
            for member in self._members:
                if test(member) == result:
                    part.add(member)
        return self._parts[test, result]

    def views(self, beside: Protected) -> int:
        return len(self._views) - (view_of(beside) in self._views)

    def routes(self, beside: Protected) -> int:
        return len(self._members) - self._views[view_of(beside)]

    def sample(self, beside: Protected) -> list[Protected]:
        own = view_of(beside)
        return list(islice((other for other in self._members if view_of(other) != own), _SAMPLE))
