from collections.abc import Iterator

from sergeant_lsp.analysis.program import Program
from sergeant_lsp.languages.registry import language_name
from sergeant_lsp.rules.rule import Example, Hit, Rule
from sergeant_lsp.rules.security.access.protection import Covers, is_served
from sergeant_lsp.rules.security.access.records import RESTRICTING, Route
from sergeant_lsp.rules.security.access.routing import (
    file_routing,
    may_have_siblings,
    project_covers,
)
from sergeant_lsp.rules.security.access.siblings import Gap, gaps


def _check(program: Program, path: str) -> Iterator[tuple[str, Hit]]:
    if not may_have_siblings(program, path):
        return
    routing = file_routing(program, path)
    if not _gaps(program, path, routing.routes, Covers(routing.covers)):
        return
    covers = Covers(project_covers(program, language_name(path) or "", routing.covers))
    for gap in _gaps(program, path, routing.routes, covers):
        possible = {g.kind for cover in covers.may_apply(gap.route) for g in cover.guards}
        if gap.load or gap.route.kinds & RESTRICTING or not possible & RESTRICTING:
            yield _hit(gap)


def _gaps(program: Program, path: str, routes: list[Route], covers: Covers) -> list[Gap]:
    found = [covers.protect(path, route) for route in routes]
    has_table = any(route.is_mounted and route.route.presumed for route in found)
    listed = [r for r in found if r.is_mounted or not (has_table and r.route.presumed)]
    return list(gaps([route for route in listed if is_served(program, route)]))


def _hit(gap: Gap) -> tuple[str, Hit]:
    found, route, sibling = gap.route, gap.route.route, gap.sibling.label
    confidence = min(75 + 3 * gap.count, 90)
    identity = " ".join([*route.methods, route.url])
    if load := gap.load:
        message = (
            f"{found.label} loads the {load.record} that the caller names without checking that it "
            f"is theirs, as {sibling} does. Tie the lookup to the signed-in user."
        )
        place = load if load.path == found.path else route
        return place.unit, Hit(place.start, place.end, message, confidence, None, (639,), identity)
    assert gap.guard
    guard = f"`{gap.guard.name}`" if gap.guard.name else "the check of the caller"
    if found.kinds & RESTRICTING:
        risk, advice = "any signed-in user", "Add the guard."
    else:
        risk, advice = "anyone", "Add the guard, or mark the route as public."
    message = (
        f"{found.label} lacks {guard}, which protects {sibling} beside it, "
        f"so {risk} can call it. {advice}"
    )
    cwe = (862,) if found.kinds & RESTRICTING else (862, 306)
    return route.unit, Hit(route.start, route.end, message, confidence, None, cwe, identity)


_EXAMPLE = """\
from flask import Flask
from flask_login import login_required

app = Flask(__name__)


@app.get("/invoices")
@login_required
def invoices(): ...


@app.post("/invoices")
@login_required
def add_invoice(): ...


@app.delete("/invoices/<int:number>")
{}def delete_invoice(number): ...
"""

RULE = Rule(
    id="authz",
    officer="security",
    severity="medium",
    cwe=(862, 306, 639),
    title="A route lacks the guard that its siblings have",
    explanation="""\
When the routes round it ask who is calling and one does not, that one was usually forgotten, and
anyone can reach what the others protect.

The rule compares the routes of one file. It counts decorators, annotations, middleware,
dependencies, wrappers and checks in the handler, and whatever the class, the router or the
application applies to all. It reports a route with no guard, one that asks only for a sign-in where
its siblings ask for a role, and a record that is loaded by the caller's id with no check of its
owner where a sibling makes one.

Routes that have to be open are fine: signing in, health checks, webhooks, and public reads beside
guarded writes. So is one that is marked, as by `AllowAny`, `@PermitAll` or `@Public()`.
""",
    example=Example("billing.py", _EXAMPLE.format(""), _EXAMPLE.format("@login_required\n")),
    check_file=_check,
)
