from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import replace

from sergeant_lsp.analysis.program import Program
from sergeant_lsp.core.change import ChangedFile
from sergeant_lsp.core.paths import is_test
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.languages.registry import language_name
from sergeant_lsp.rules.comparing import ChangeHit, Comparison
from sergeant_lsp.rules.rule import Example, Hit, Rule
from sergeant_lsp.rules.security.access import reach
from sergeant_lsp.rules.security.access.naming import words
from sergeant_lsp.rules.security.access.protection import Covers, Protected, is_served
from sergeant_lsp.rules.security.access.records import (
    EVERYWHERE,
    READS,
    RESTRICTING,
    Cover,
    Guard,
    Kind,
    Route,
)
from sergeant_lsp.rules.security.access.routing import (
    file_routing,
    has_routes,
    project_covers,
)
from sergeant_lsp.rules.security.access.siblings import is_public

Placed = tuple[str, Route]
_NOUNS = {"permission": "permission", "csrf": "CSRF", "authentication": "authentication"}
_STANDS_IN: dict[Kind, frozenset[Kind]] = {
    "permission": frozenset({"permission", "access"}),
    "authentication": RESTRICTING,
    "access": RESTRICTING,
}
_KEYS: tuple[Callable[[str, Route], object], ...] = (
    lambda path, r: (path, r.methods, r.url, r.handler, r.router.name),
    lambda path, r: r.handler and (path, r.methods, r.url, r.handler),
    lambda path, r: not r.presumed and (path, r.methods, r.url),
    lambda path, r: r.handler and (path, r.handler, r.methods),
    lambda path, r: r.handler and r.unit == r.handler and (path, r.handler),
    lambda path, r: (r.handler or r.url) and (r.methods, r.url, r.handler.rpartition(".")[2]),
)
"""What makes a route the same on both sides, surest first. The last follows it to another file."""


def _check(change: Comparison) -> Iterator[ChangeHit]:
    # A patch's hunks alone can show a route on both sides.
    parsed = [file for file in change.files if language_name(file.path) and not file.skipped]
    files = [file for file in parsed if not is_test(file.path)]
    for language in sorted({language_name(file.path) or "" for file in files}):
        yield from _in_language(change, [f for f in files if language_name(f.path) == language])


def _in_language(change: Comparison, files: list[ChangedFile]) -> Iterator[ChangeHit]:
    before, after = change.before.program, change.after.program
    renamed = {file.old_path: file.path for file in files if file.old_path}
    changed = [file.path for file in files if file.new_path]
    others = sorted(reach.also_affected(change, files) - {*renamed, *changed})
    old, old_own = _routes(before, [*renamed, *others])
    new, new_own = _routes(after, [*changed, *others])
    pairs = list(_paired(old, new, renamed))
    is_shared = old_own != new_own or any(reach.covers_differ(change, file) for file in files)
    if not any(is_shared or _own(was) != _own(now) for (_, was), (_, now) in pairs):
        return
    language = language_name(files[0].path) or ""
    old_covers = Covers(project_covers(before, language, old_own))
    new_covers = Covers(project_covers(after, language, new_own))
    handlers = {route.handler.rpartition(".")[2] for _, route in new}
    losses: dict[object, list[tuple[Guard, Protected]]] = {}
    for was, now in pairs:
        found, formerly = new_covers.protect(*now), old_covers.protect(*was)
        guard = _lost(formerly, found)
        if guard and guard.inline and reach.is_checked_further_in(change, files, handlers):
            continue
        if (
            guard
            and _is_route(change, formerly, found)
            and not _moved(guard, found, old_covers, new_covers)
        ):
            cover = formerly.guards.get(guard) or found.guards.get(guard)
            is_own = guard in (*was[1].guards, *was[1].conduct.guards, *now[1].guards)
            shared = cover.place if cover else (now[0], now[1].router)
            key = (now[0], now[1].unit, now[1].handler or now[1].start) if is_own else shared
            losses.setdefault((key, guard), []).append((guard, found))
    for (guard, found), *rest in losses.values():
        yield _hit(after, guard, found, len(rest))


def _is_route(change: Comparison, was: Protected, now: Protected) -> bool:
    """A view that lost its only decorator shows what it is by having had one."""
    if was.is_mounted and not now.is_mounted and now.route.presumed:
        return False
    marked = replace(now, route=replace(now.route, guards=was.route.guards))
    return is_served(change.after.program, marked)


def _routes(program: Program, paths: Sequence[str]) -> tuple[list[Placed], list[Cover]]:
    found = {path: file_routing(program, path) for path in paths if has_routes(program, path)}
    routes = [(path, route) for path, routing in found.items() for route in routing.routes]
    return routes, [cover for routing in found.values() for cover in routing.covers]


def _own(route: Route) -> object:
    return route.guards, route.conduct.guards, route.inherited, route.router, route.order, route.url


def _paired(
    old: list[Placed], new: list[Placed], renamed: dict[str, str]
) -> Iterator[tuple[Placed, Placed]]:
    for key_of in _KEYS:
        waiting: dict[object, list[Placed]] = {}
        for was in old:
            waiting.setdefault(key_of(renamed.get(was[0], was[0]), was[1]), []).append(was)
        keys = [key_of(*now) for now in new]
        counts = Counter(keys)
        # Where one of several look-alikes went, which of them remain is a guess.
        sure = {key for key in keys if key and len(waiting.get(key, ())) == counts[key]}
        yield from ((waiting[k].pop(0), now) for k, now in zip(keys, new, strict=True) if k in sure)
        old = [was for left in waiting.values() for was in left]
        new = [now for key, now in zip(keys, new, strict=True) if key not in sure]


def _lost(was: Protected, now: Protected) -> Guard | None:
    """The guard that went, or the mark that turns one off."""
    kinds = now.kinds
    had = [guard for guard in was.guards if guard.kind in RESTRICTING and _matters(guard, was)]
    went = [g for g in had if not any(_stands_in(other, g, was, now) for other in now.guards)]
    if went:
        is_own = not went[0].inline and was.guards[went[0]] is None
        added = [g for g in now.route.guards if g.kind == "unknown" and g not in was.guards]
        # A library's guard may have a name that says nothing.
        return None if is_own and added else min(went, key=lambda g: (g.inline, not g.name))
    gained = [guard for guard in now.guards if guard.kind not in was.kinds]
    if now.route.methods and READS.issuperset(now.route.methods) and not now.route.presumed:
        return None
    if "csrf" not in kinds or "csrf-exempt" in kinds:
        went = [g for g in was.guards if g.kind == "csrf" and "csrf-exempt" not in was.kinds]
        return next(iter([g for g in gained if g.kind == "csrf-exempt"] + went), None)
    return None


def _matters(guard: Guard, was: Protected) -> bool:
    """Signing in is authentication itself, and an open route's own tests are its business."""
    if guard.kind == "authentication" and words(was.url) & {"login", "logout", "signin"}:
        return False
    return not guard.inline or "webhook" in was.url or not is_public(was)


def _stands_in(other: Guard, guard: Guard, was: Protected, now: Protected) -> bool:
    """Whether `other`, which the route has now, makes up for a guard that it had."""
    if other.kind not in _STANDS_IN[guard.kind]:
        return False
    if other == guard or other not in was.guards or guard.inline:
        return True
    if guard.kind != "permission":
        return not other.inline or other.kind != "permission"
    # One permission is no substitute for another, unless its class or router asked for it too.
    cover = now.guards[other]
    is_general = cover is not None and cover.router == EVERYWHERE
    return not (is_general or other.inline or other in now.route.guards)


def _moved(guard: Guard, found: Protected, old: Covers, new: Covers) -> bool:
    """Whether the change put such a guard on an application that may serve this route."""
    known = {(cover.router, cover.guards) for cover in old.all}
    added = [c for c in new.may_apply(found) if (c.router, c.guards) not in known]
    wanted = _STANDS_IN.get(guard.kind, {"csrf"})
    return any(other.kind in wanted for cover in added for other in cover.guards)


def _hit(program: Program, guard: Guard, found: Protected, more: int) -> ChangeHit:
    route, outline = found.route, program.outline(found.path)
    assert outline
    base = 0 if route.unit == TOP_LEVEL else outline.module.units[route.unit].start
    who = found.label + (f" and {more} more route{'s' * (more > 1)}" if more else "")
    name = f" `{guard.name}`" if guard.name else ""
    if guard.kind == "csrf-exempt":
        loss = f"exempts {who} from CSRF protection, with{name}"
    else:
        noun = f"{_NOUNS.get(guard.kind, 'access')} {'guard' if guard.name else 'check'}"
        loss = f"takes the {noun}{name} away from {who}, and nothing replaces it"
    message = f"This change {loss}. Restore the protection, unless it is meant to go."
    cwe = (352,) if "csrf" in guard.kind else (862,) if guard.kind == "permission" else (306,)
    confidence = 80 if guard.inline else 90
    identity = " ".join([*route.methods, route.url, guard.kind])
    hit = Hit(base + route.start, base + route.end, message, confidence, None, cwe, identity)
    return ChangeHit(found.path, hit)


_EXAMPLE = """\
from flask import Flask
from flask_login import fresh_login_required, login_required

app = Flask(__name__)


@app.delete("/invoices/<int:number>")
{}def delete_invoice(number): ...
"""

RULE = Rule(
    id="guard-removed",
    officer="security",
    severity="high",
    cwe=(306, 862, 352),
    title="A change takes a guard away from a route",
    explanation="""\
A route that loses its authentication, permission or CSRF guard keeps working for everyone who was
allowed in, so no ordinary test notices that everyone else is now allowed in too.

The rule compares all that protects each route before and after a change: its decorators,
middleware and checks, and what its class, its router and the application apply. A mark such as
`csrf_exempt` or `AllowAny` counts as taking a guard away. A guard that was moved, renamed or
replaced by another of its kind is fine, and so is a route that was deleted.

Restore the guard. If the route is meant to be open, dismiss the finding with that reason.
""",
    example=Example(
        "billing.py",
        before=_EXAMPLE.format("@login_required\n"),
        bad=_EXAMPLE.format(""),
        good=_EXAMPLE.format("@fresh_login_required\n"),
    ),
    compares=True,
    check_change=_check,
)
