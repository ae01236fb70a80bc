"""Which routes stand out from those beside them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from msgspec import Struct

from sergeant_lsp.rules.security.access.circles import Circle, view_of
from sergeant_lsp.rules.security.access.naming import kind_named, vocabulary, words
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
    cover image thumbnail icon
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


Circles = defaultdict[tuple[object, ...], Circle]


def gaps(routes: Sequence[Protected]) -> Iterator[Gap]:
    """Of one file's routes, at most one for each view."""
    if not any(_is_restricted(found) or found.route.conduct.loads for found in routes):
        return
    circles: Circles = defaultdict(Circle)
    judged = []
    for found in routes:
        is_open = is_public(found)
        if _is_restricted(found) or not is_open:
            close, near = _join(circles, found)
            judged += [] if is_open else [(found, close, near)]
    reported = set()
    for found, close, near in judged:
        if view_of(found) not in reported and (
            gap := _unguarded(found, close, near)
            or _unprivileged(found, close, near)
            or _unowned(found, circles)
        ):
            reported.add(view_of(found))
            yield gap


def _join(circles: Circles, found: Protected) -> tuple[Circle, Circle]:
    """Gives the routes for the same resource, and those on the same router."""
    first, route = _fixed(found)[:1], found.route
    near = circles["router", route.presumed or route.router]
    close = circles["resource", first[0] if first else route.router]
    near.add(found)
    close.add(found)
    for load in route.conduct.loads:
        if load.owned and load.by_id:
            circles["owning", load.record].add(found)
        if not load.by_id and found.is_read:
            circles["listing", load.record].add(found)
        if not load.owned and "permission" not in found.kinds:
            circles["loose", load.record].add(found)
    return close, near


def _is_read(found: Protected) -> bool:
    return found.is_read


def _is_restricted(found: Protected) -> bool:
    return bool(found.kinds & RESTRICTING)


def _is_privileged(found: Protected) -> bool:
    return any(guard.kind == "permission" and not guard.inline for guard in found.guards)


def _unguarded(found: Protected, close: Circle, near: Circle) -> Gap | None:
    is_unread = found.route.presumed and any(g.kind == "unknown" for g in found.route.inherited)
    if found.kinds & (RESTRICTING | {"aware"}) or is_unread:
        return None
    said = _said(found)
    is_shown = _is_published(said) and _has_variable(found)
    is_private = "admin" in said or (found.route.conduct.knows_caller and not is_shown)
    for is_close, circle in ((True, close), (False, near)):
        examples = circle.where(_sets_example)
        if (guarded := examples.views(found)) < _MIN_SIBLINGS:
            continue
        same_kind = examples.where(_is_read, found.is_read)
        alike = same_kind.views(found)
        bare = 1 + circle.where(_is_read, found.is_read).where(_is_restricted, False).views(found)
        if not found.is_read or is_private:
            stands_out = bare * 3 <= guarded * 2 and (is_close or bare <= _MIN_SIBLINGS)
        elif said & _SENSITIVE and (is_close or words(" ".join(_fixed(found)[:1])) <= _SENSITIVE):
            stands_out = alike > 0 and bare * 2 <= max(alike, _MIN_SIBLINGS)
        else:
            stands_out = bare == 1 and _is_enough(said, is_close, alike, guarded)
        if not stands_out:
            return None
        siblings = (same_kind if alike else examples).sample(found)
        gap = _gap(found, siblings, guarded, RESTRICTING)
        return None if _is_for_one_record(gap, siblings) else gap
    return None


def _is_for_one_record(gap: Gap, siblings: list[Protected]) -> bool:
    """Middleware that vets the record in a URL has nothing to do where the URL names none."""
    is_unnamed = gap.guard and gap.guard.name and not kind_named(gap.guard.name)
    is_own_affair = gap.route.route.conduct.knows_caller and not _has_variable(gap.route)
    return bool(is_unnamed and is_own_affair) and all(map(_has_variable, siblings))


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


def _unprivileged(found: Protected, close: Circle, near: Circle) -> Gap | None:
    """It asks only that the caller is signed in, where all beside it ask for more."""
    if found.kinds & {"permission", "access", "aware"} or "authentication" not in found.kinds:
        return None
    circle = close if close.views(found) else near
    if "admin" not in _said(found):
        if found.is_read or found.route.conduct.knows_caller or circle is not close:
            return None
        circle = circle.where(_is_read, False)
    count = circle.views(found)
    if count < _MIN_SIBLINGS or circle.where(_is_privileged, False).views(found):
        return None
    return _gap(found, circle.sample(found), count, frozenset({"permission"}))


def _gap(found: Protected, siblings: list[Protected], count: int, kinds: frozenset[Kind]) -> Gap:
    usual = Counter(guard for other in siblings for guard in other.guards if guard.kind in kinds)
    guard = max(usual, key=lambda guard: (usual[guard], bool(guard.name)))
    holders = [other for other in siblings if guard in other.guards]
    return Gap(found, holders[0], count, guard)


def _unowned(found: Protected, circles: Circles) -> Gap | None:
    if found.kinds & {"permission", "access", "aware"}:
        return None
    for load in found.route.conduct.loads:
        if load.owned:
            continue
        owning, loose = circles["owning", load.record], circles["loose", load.record]
        listing = circles["listing", load.record].routes(found)
        if found.is_read:
            is_secret = "authentication" in found.kinds and load.record not in _PUBLISHED
            if not (listing or is_secret or owning.where(_is_read).views(found)):
                continue
        else:
            loose = loose.where(_is_read, False)
        if owning.views(found) and owning.routes(found) + listing > loose.routes(found):
            return Gap(found, owning.sample(found)[0], owning.views(found), load=load)
    return None
