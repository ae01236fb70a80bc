"""All that protects a route: its own guards, and those of every router above it."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from sergeant_lsp.analysis.program import Program
from sergeant_lsp.core import limits
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.rules.security.access.declared import joined
from sergeant_lsp.rules.security.access.naming import words
from sergeant_lsp.rules.security.access.records import (
    ANY,
    EVERYWHERE,
    READS,
    RESTRICTING,
    UNORDERED,
    Cover,
    Guard,
    Kind,
    Route,
    Router,
)

_USES = ((" ", "("), ("(", ")"), ("(", ","), (" ", ")"), ("(", "("))
"""What stands round a name that is declared, called or inherited from."""
_APPLICATIONS = frozenset({"app", "application", "server"})


class Protected(Struct):
    path: str
    route: Route
    url: str
    """With the prefixes of the routers that it is mounted on."""
    guards: dict[Guard, Cover | None]
    """Nearest first, each with the cover that it comes from."""
    routers: list[Router]
    is_mounted: bool = False
    """Whether something outside its own unit is known to serve it."""

    @property
    def kinds(self) -> set[Kind]:
        return {guard.kind for guard in self.guards}

    @property
    def is_read(self) -> bool:
        methods = self.route.methods
        return READS.issuperset(methods) if methods else not self.route.conduct.writes

    @property
    def label(self) -> str:
        route = self.route
        if route.presumed or (route.handler and not route.url):
            return f"`{route.handler}`"
        return f"`{' '.join([*route.methods[-1:], self.url or '/'])}`"


class Covers:
    def __init__(self, covers: Sequence[Cover]) -> None:
        self.all = covers
        self._on: dict[Router, list[Cover]] = {}
        self._above: dict[Router, list[Cover]] = {}
        self._prefixes: dict[Router, str] = {}
        for cover in covers:
            if cover.child == cover.router:
                self._prefixes[cover.router] = cover.url
            elif cover.child is None:
                self._on.setdefault(cover.router, []).append(cover)
            else:
                self._above.setdefault(cover.child, []).append(cover)

    def protect(self, path: str, route: Route) -> Protected:
        own = dict.fromkeys([*route.guards, *route.conduct.guards])
        found = Protected(path, route, "", own, [])
        _inherit(found, route.inherited, None)
        urls = list(self._climb(found, route.router, route.url, (path, route.unit), route.order))
        found.url = max(urls, key=len, default=route.url)
        decided = set()
        everywhere = self._on.get(EVERYWHERE, ())
        own_module = [cover for cover in everywhere if _module(cover.place[0]) == _module(path)]
        for cover in own_module or everywhere:
            if _applies(cover, found.url, route) and not (cover.decides and cover.place in decided):
                _inherit(found, cover.guards, cover)
                decided |= {cover.place} if cover.decides else set()
        return found

    def _climb(
        self, found: Protected, router: Router, url: str, place: tuple[str, str], order: int
    ) -> Iterator[str]:
        """The route's URL by each way up from a router."""
        if router in found.routers or len(found.routers) > limits.MAX_MOUNTINGS:
            return
        found.routers.append(router)
        for cover in self._on.get(router, ()):
            is_late = place == cover.place and UNORDERED < order < cover.order
            if not is_late and _applies(cover, url, found.route):
                _inherit(found, cover.guards, cover)
        url = joined(self._prefixes.get(router, ""), url)
        keys = [router, Router(router.path, router.unit, ANY), Router(router.path, ANY, ANY)]
        mounts = next(filter(None, map(self._above.get, keys)), [])
        for mount in mounts:
            found.is_mounted |= mount.place != place and mount.router.path != ANY
            _inherit(found, mount.guards, mount)
            yield from self._climb(
                found, mount.router, joined(mount.url, url), mount.place, mount.order
            )
        yield url

    def may_apply(self, found: Protected) -> Iterator[Cover]:
        """The covers of applications that a route may belong to by a way that was not seen."""
        if not found.is_mounted and not any(map(_is_application, found.routers)):
            for cover in self.all:
                if cover.child is None and cover.router not in found.routers:
                    is_elsewhere = cover.place != (found.path, found.route.unit)
                    if is_elsewhere and _is_application(cover.router):
                        yield cover


def _module(path: str) -> str:
    """Each module of a Java build may be an application of its own."""
    return path.rpartition("src/main/")[0]


def _is_application(router: Router) -> bool:
    return bool(words(router.name) & _APPLICATIONS)


def _inherit(found: Protected, guards: Sequence[Guard], cover: Cover | None) -> None:
    """A nearer mark that opens the route overrides what a class or the whole application asks."""
    kinds = found.kinds
    is_open = "public" in kinds and (cover is None or cover.router.path == ANY)
    for guard in guards:
        is_waived = guard.kind == "csrf" and "csrf-exempt" in kinds
        is_mere_lookup = guard.kind == "aware" and cover is not None
        if not (is_waived or is_mere_lookup or (is_open and guard.kind in RESTRICTING)):
            found.guards.setdefault(guard, cover)


def _applies(cover: Cover, url: str, route: Route) -> bool:
    if cover.methods and route.methods and not set(cover.methods) & set(route.methods):
        return False
    if cover.url == "{}":
        return False
    wanted, parts = joined(cover.url).split("/")[1:], joined(url).split("/")[1:]
    for index, part in enumerate(wanted):
        if part.startswith("*") and index == len(wanted) - 1:
            return part == "**" or not cover.decides or len(parts) == len(wanted)
        if index >= len(parts) or not (is_variable(part) or part.rstrip("*") == parts[index]):
            return False
    return len(parts) == len(wanted) or not (cover.decides or cover.methods)


def is_variable(segment: str) -> bool:
    return segment.startswith((":", "{", "<", "*", "[", "(?P"))


def is_served(program: Program, found: Protected) -> bool:
    """A view that no table of URLs is known to name must at least not be its file's helper."""
    if not found.route.presumed or found.is_mounted:
        return True
    route = found.route
    is_function = route.handler == route.router.name and route.unit != TOP_LEVEL
    if is_function and not (route.conduct.responds or route.guards):
        return False
    name, text = found.route.router.name, program.text(found.path)
    data = text.data if text else b""
    uses = sum(data.count(f"{before}{name}{after}".encode()) for before, after in _USES)
    return uses <= 1 and not name.startswith("_")
