"""Which routes stand out from those beside them."""

from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec import Struct

from sergeant_lsp.rules.security.access.naming import vocabulary, words
from sergeant_lsp.rules.security.access.protection import Protected, is_variable
from sergeant_lsp.rules.security.access.records import RESTRICTING, Guard, Kind, Load

_SIGNING_IN = vocabulary("""
    login logout signin signout signup logon logoff register registration authenticate oauth sso
    saml oidc openid callback forgot recover recovery captcha health healthz healthcheck ping
    webhook webhooks public csrf
""")
_OPEN = vocabulary("""
    hook hooks unsubscribe subscribe contact feedback newsletter setup install auth authorize
    anonymous guest ipn abuse bounce bounces preview
    validate resend magic otp join
""")
_OPEN_READS = vocabulary("""
    ready readyz readiness live livez liveness heartbeat version metrics static assets favicon
    robots sitemap manifest docs swagger openapi about terms privacy faq help pricing landing
    welcome home known rss atom feed error badge share shared embed avatar logo theme css js
""")
_BY_LINK = vocabulary("reset verify confirm confirmation verification activate accept refresh")
_LINKED = vocabulary("password token email code key invite invitation account")
_SENSITIVE = vocabulary("""
    admin export exports account accounts settings config billing invoice invoices payment payments
    order orders secret secrets key keys tokens logs audit backup backups report reports dashboard
    internal private me my debug customer customers users messages salary salaries payroll delete
""")
_PUBLISHED = vocabulary("""
    post article comment product review question answer topic thread page recipe event listing
    item tag category video photo user profile book movie blog search catalog catalogue
    categorie menu new
""")
_MIN_SIBLINGS = 2


class Gap(Struct):
    route: Protected
    sibling: Protected
    count: int
    """How many siblings have what it lacks."""
    guard: Guard | None = None
    load: Load | None = None


def _said(found: Protected) -> frozenset[str]:
    return words(f"{found.url} {found.route.handler.rpartition('.')[2]}") | (
        words(found.route.router.name) if found.route.presumed else frozenset()
    )


def _fixed(found: Protected) -> list[str]:
    """The URL's own words, without those that all of an API's URLs begin with."""
    parts = [part for part in found.url.split("/") if part and not is_variable(part)]
    return [part for part in parts if words(part) - {"api", "v", "rest"}]


def is_public(found: Protected) -> bool:
    """Marked as open to all, or of a kind that has to be."""
    said, fixed = _said(found), _fixed(found)
    routers = words(" ".join(router.name for router in found.routers))
    if found.route.methods == ("OPTIONS",):
        return True
    if "public" in found.kinds or routers & {"public", "open", "unauthenticated", "anonymous"}:
        return True
    names_record = any(words(part) & {"id", "pk"} for part in _variables(found))
    if names_record:
        # What is done to one record is open only where the URL says so first or last.
        said = words(" ".join([*fixed[:1], *fixed[-1:]])) - _BY_LINK | (said & {"public"})
    if said & _SIGNING_IN or (said & {"sign", "log"} and said & {"in", "up", "out"}):
        return True
    if "admin" in fixed or "admin" in words(found.path):
        return False
    if said & _OPEN or (said & _BY_LINK and (said & _LINKED or not _has_variable(found))):
        return True
    if any(words(part) & {"token", "secret", "signature"} for part in _variables(found)):
        return True
    if found.is_read:
        is_front = not found.url and (said & {"index", "root"} or "app" in routers)
        return bool(said & _OPEN_READS or is_front or fixed in (["status"], ["info"]))
    creates = found.route.methods == ("POST",) and not _has_variable(found)
    return creates and bool(fixed) and fixed[-1].rstrip("s") in ("user", "session", "token")


def _variables(found: Protected) -> list[str]:
    return [part for part in found.url.split("/") if is_variable(part)]


def _has_variable(found: Protected) -> bool:
    return bool(_variables(found))


def _view(found: Protected) -> object:
    """A class's methods, or a function's several URLs, are one sibling."""
    route = found.route
    return (
        route.router
        if route.presumed
        else (route.handler, route.unit)
        if route.handler and route.unit == route.handler
        else id(found)
    )


def _count(routes: Sequence[Protected]) -> int:
    return len({_view(found) for found in routes})


def gaps(routes: Sequence[Protected]) -> Iterator[Gap]:
    """Of one file's routes, at most one for each view."""
    peers = [found for found in routes if found.kinds & RESTRICTING or not is_public(found)]
    reported = set()
    for found in peers:
        others = [other for other in peers if _view(other) != _view(found)]
        if _view(found) in reported or is_public(found):
            continue
        if (
            gap := _unguarded(found, others)
            or _unprivileged(found, others)
            or _unowned(found, others)
        ):
            reported.add(_view(found))
            yield gap


def _circles(found: Protected, others: list[Protected]) -> tuple[list[Protected], list[Protected]]:
    """The routes for the same resource, and those on the same router."""
    first, route = _fixed(found)[:1], found.route
    near = [
        o for o in others if o.route.router == route.router or (route.presumed and o.route.presumed)
    ]
    if not first:
        return [o for o in near if not _fixed(o) and not route.presumed], near
    return [other for other in others if _fixed(other)[:1] == first], near


def _unguarded(found: Protected, others: list[Protected]) -> Gap | None:
    is_unread = found.route.presumed and any(g.kind == "unknown" for g in found.route.inherited)
    if found.kinds & (RESTRICTING | {"aware"}) or is_unread:
        return None
    said = _said(found)
    is_shown = _is_published(said) and _has_variable(found)
    is_private = "admin" in said or (found.route.conduct.knows_caller and not is_shown)
    for is_close, circle in zip((True, False), _circles(found, others), strict=True):
        guarded = [other for other in circle if _sets_example(other)]
        if _count(guarded) < _MIN_SIBLINGS:
            continue
        alike = [other for other in guarded if other.is_read == found.is_read]
        bare = 1 + _count(
            [o for o in circle if o.is_read == found.is_read and not o.kinds & RESTRICTING]
        )
        if not found.is_read or is_private:
            stands_out = bare * 3 <= _count(guarded) * 2 and (is_close or bare <= _MIN_SIBLINGS)
        elif said & _SENSITIVE and (is_close or words(" ".join(_fixed(found)[:1])) <= _SENSITIVE):
            stands_out = bool(alike) and bare * 2 <= max(_count(alike), _MIN_SIBLINGS)
        else:
            stands_out = bare == 1 and _is_enough(said, is_close, _count(alike), _count(guarded))
        return _gap(found, alike or guarded, _count(guarded), RESTRICTING) if stands_out else None
    return None


def _sets_example(found: Protected) -> bool:
    """A test deep in a base class is that class's affair, and no habit of the file's."""
    own = found.route.conduct.guards
    return any(g.kind in RESTRICTING and (not g.inline or g in own) for g in found.guards)


def _is_enough(said: frozenset[str], is_close: bool, reads: int, guarded: int) -> bool:
    """Whether so many guarded siblings show that the one open read was not meant to be."""
    is_habit = guarded > _MIN_SIBLINGS and not _is_published(said)
    if is_close:
        return reads >= _MIN_SIBLINGS or (reads > 0 and is_habit)
    return reads >= _MIN_SIBLINGS and is_habit


def _is_published(said: frozenset[str]) -> bool:
    return any(word.rstrip("s") in _PUBLISHED for word in said)


def _unprivileged(found: Protected, others: list[Protected]) -> Gap | None:
    """It asks only that the caller is signed in, where all beside it ask for more."""
    if found.kinds & {"permission", "access", "aware"} or "authentication" not in found.kinds:
        return None
    is_admin = "admin" in _said(found)
    close, near = _circles(found, others)
    circle = [other for other in close or near if is_admin or not other.is_read]
    privileged = [
        other
        for other in circle
        if any(g.kind == "permission" and not g.inline for g in other.guards)
    ]
    if not is_admin and (found.is_read or found.route.conduct.knows_caller or not close):
        return None
    if _count(privileged) < _MIN_SIBLINGS or len(privileged) < len(circle):
        return None
    return _gap(found, privileged, _count(privileged), frozenset({"permission"}))


def _gap(found: Protected, siblings: list[Protected], count: int, kinds: frozenset[Kind]) -> Gap:
    usual = Counter(guard for other in siblings for guard in other.guards if guard.kind in kinds)
    guard = max(usual, key=lambda guard: (usual[guard], bool(guard.name)))
    holders = [other for other in siblings if guard in other.guards]
    return Gap(found, holders[0], count, guard)


def _unowned(found: Protected, others: list[Protected]) -> Gap | None:
    if found.kinds & {"permission", "access", "aware"}:
        return None
    for load in found.route.conduct.loads:
        if load.owned:
            continue
        same = [(o, it) for o in others for it in o.route.conduct.loads if it.record == load.record]
        owning = [other for other, it in same if it.owned and it.by_id]
        listing = [other for other, it in same if not it.by_id and other.is_read]
        loose = [o for o, it in same if not it.owned and "permission" not in o.kinds]
        if found.is_read:
            is_secret = "authentication" in found.kinds and load.record not in _PUBLISHED
            if not (listing or is_secret or any(other.is_read for other in owning)):
                continue
        else:
            loose = [other for other in loose if not other.is_read]
        if owning and len(owning + listing) > len(loose):
            return Gap(found, owning[0], _count(owning), load=load)
    return None
