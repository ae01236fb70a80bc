"""Block scopes. The IR has one scope a function, so a variable that hides another is renamed."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

BLANK = "_"


class Scopes:
    def __init__(self, hiding: Collection[str] = ()) -> None:
        self._blocks: list[dict[str, str]] = []
        self._counts: dict[str, int] = {}
        self._outside = set(hiding)
        """Names that also stand for something outside the function."""
        self._kept: set[str] = set()
        self.pointees: dict[str, str] = {}
        """For a variable that was declared as the address of another, that other."""
        self.structs: set[str] = set()
        """The variables that are known to hold no pointer, so that assigning one copies it."""

    @contextmanager
    def block(self) -> Iterator[None]:
        self._blocks.append({})
        yield
        self._blocks.pop()

    @property
    def in_function(self) -> bool:
        return bool(self._blocks)

    @property
    def clashes(self) -> set[str]:
        """Variables that kept their names, and turned out to hide one that is used later."""
        return self._kept & self._outside

    def local(self, name: str) -> str | None:
        for block in reversed(self._blocks):
            if name in block:
                return block[name]
        return None

    def read(self, name: str) -> str:
        found = self.local(name)
        if found is None:
            self._outside.add(name)
        return found or name

    def parameter(self, name: str) -> None:
        self._blocks[-1][name] = name

    def declare(self, name: str) -> str:
        if not self._blocks or name == BLANK:
            return name
        block = self._blocks[-1]
        if name not in block:
            if name in self._outside or self.local(name):
                self._counts[name] = self._counts.get(name, 1) + 1
                block[name] = f"{name}#{self._counts[name]}"
            else:
                block[name] = name
                self._kept.add(name)
        return block[name]
