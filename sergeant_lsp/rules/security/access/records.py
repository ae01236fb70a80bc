"""What is remembered of routes. Offsets count from the start of a unit."""

from typing import Literal

from msgspec import Struct

Kind = Literal[
    "authentication", "permission", "access", "csrf", "public", "csrf-exempt", "aware", "unknown"
]  # fmt: skip
"""`access` is one of the first two. `aware` minds who calls, but may let anyone through."""
RESTRICTING: frozenset[Kind] = frozenset({"authentication", "permission", "access"})
READS = frozenset({"GET", "HEAD", "OPTIONS"})
ANY = "*"
UNORDERED = -1


class Guard(Struct, frozen=True, array_like=True):
    name: str
    """Empty for a test that is written out in a function."""
    kind: Kind
    inline: bool = False
    """Whether it stands in the handler's body."""


Guards = tuple[Guard, ...]


class Load(Struct, frozen=True, array_like=True):
    """A handler fetches or changes records of one kind."""

    record: str
    by_id: bool
    """Whether the caller chooses which."""
    owned: bool
    """Whether they are tied to the caller."""
    path: str
    unit: str
    start: int
    end: int


class Conduct(Struct, frozen=True, array_like=True):
    """What a function does about its caller."""

    guards: Guards = ()
    loads: tuple[Load, ...] = ()
    knows_caller: bool = False
    writes: bool = False
    responds: bool = False


class Router(Struct, frozen=True, array_like=True):
    """An application, a router, a group or a view. ANY stands for every unit or name."""

    path: str
    unit: str
    """Empty outside any function."""
    name: str


EVERYWHERE = Router(ANY, ANY, ANY)


class Route(Struct, frozen=True, array_like=True):
    router: Router
    methods: tuple[str, ...]
    """None at all if any is accepted."""
    url: str
    handler: str
    guards: Guards
    conduct: Conduct
    unit: str
    start: int
    end: int
    order: int = UNORDERED
    inherited: Guards = ()
    """Those of its class."""
    presumed: bool = False
    """It only looks like a view. A table of URLs elsewhere makes it one."""


class Cover(Struct, frozen=True, array_like=True):
    """Guards for a router's routes under `url` or, with a `child`, that router mounted there."""

    router: Router
    url: str
    guards: Guards
    child: Router | None = None
    methods: tuple[str, ...] = ()
    place: tuple[str, str] = ("", "")
    """The file and the unit that say so."""
    order: int = UNORDERED
    """Among that unit's routes and covers, where it protects only what comes after it."""
    decides: bool = False
    """Of such covers in one unit, only the first that matches applies."""


class Routing(Struct, array_like=True):
    routes: list[Route] = []
    covers: list[Cover] = []
