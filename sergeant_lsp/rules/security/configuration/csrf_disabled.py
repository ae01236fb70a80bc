from sergeant_lsp.analysis.interpreter.units import resolver
from sergeant_lsp.analysis.observed import Invocation, Observed
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import last_name, walk
from sergeant_lsp.rules.rule import Example, Hit, Rule
from sergeant_lsp.rules.security.configuration.switches import (
    flipping,
    is_for_development,
    lowered,
)
from sergeant_lsp.rules.security.context.misuses import placed
from sergeant_lsp.rules.surroundings import arguments_of, conditions, scope_terms
from sergeant_lsp.rules.words import terms_in, terms_of, vocabulary

_NO_COOKIES = vocabulary("stateless resourceserver bearer jwt tokenfilter")
_OWN_CREDENTIALS = vocabulary("""webhook hook callback signature hmac apikey bearer authorization
    token oauth oidc saml authorize ipn unsubscribe ping""")
_NO_FORM = vocabulary("api v search preview status health")
_SESSION = vocabulary("currentuser session isauthenticated")


def _turns_off_csrf(call: Invocation) -> bool:
    """`csrf().disable()`, or `csrf(...)` with a function that calls `disable`."""
    if call.label == "disable":
        return type(call.receiver_node) is ir.Call and last_name(call.receiver_node) == "csrf"
    return any(
        last_name(node) == "disable" or getattr(node, "value", None) == "disable"
        for node in walk(arguments_of(call.node))
    )


def _decorator_terms(seen: Observed, view: ir.Function | ir.Class) -> set[str]:
    """What the project's own decorators read, unless they rely on the session."""
    terms: set[str] = set()
    resolve = resolver(seen.program, seen.path)
    for mark in view.decorators:
        symbol = resolve(mark.callee if type(mark) is ir.Call else mark).symbol
        if symbol and (found := seen.program.function(symbol.path, symbol.name)):
            said = terms_in(found[0].body)
            terms |= set() if said & {"currentuser", "isauthenticated"} else said
    return terms


def _exempt_view(seen: Observed, view: ir.Function | ir.Class, hit: Hit) -> Hit | None:
    terms = terms_in([view.decorators, view.body]) | terms_of(view.name)
    has_user = any(
        type(node) is ir.Attribute and (last_name(node.target), node.name) == ("request", "user")
        for node in walk(view.body)
    )
    if terms & {"requireget", "requiresafe", "csrfprotect"}:
        return None
    if terms & {"loginrequired", "permissionrequired"}:
        return hit
    if (terms | terms_of(seen.path) | _decorator_terms(seen, view)) & _OWN_CREDENTIALS:
        return None
    place = terms_of(seen.path) | terms_of(view.name) | terms_in(view.decorators)
    takes_no_form = place & _NO_FORM
    return lowered(hit) if takes_no_form and not (has_user or terms & _SESSION) else hit


def _judge(seen: Observed, call: Invocation, hit: Hit) -> Hit | None:
    node = call.node
    if call.label in ("disable", "csrf") and (
        not _turns_off_csrf(call) or terms_in(seen.function.body) & _NO_COOKIES
    ):
        return None
    if is_for_development(seen, node) or "csrf" in terms_in(conditions(seen, node)):
        return None
    if call.label.endswith("CHECK_DEFAULT") and any(c.label == "protect" for c in seen.calls):
        return None
    hit = placed(hit, node)
    if "exempt" not in call.name and call.label != "method_decorator":
        return hit
    for view in (seen.function, *walk(seen.function.body)):
        if isinstance(view, ir.Function | ir.Class) and any(d is node for d in view.decorators):
            return _exempt_view(seen, view, hit)
    return None if (terms_in(node) | scope_terms(seen, node)) & _OWN_CREDENTIALS else lowered(hit)


_VIEW = """\
@login_required
def change_email(request):
    request.user.email = request.POST["email"]
    request.user.save()
"""
_IMPORTS = """\
from django.contrib.auth.decorators import login_required
from django.views.decorators.csrf import csrf_exempt


"""

RULE = Rule(
    id="csrf-disabled",
    officer="security",
    severity="medium",
    cwe=(352,),
    title="Protection from forged requests is turned off",
    explanation="""\
A browser sends its cookies with a form that any other site submits. With no CSRF check, that site
can act as whoever is signed in.

The rule reports a setting that turns the check off, and an exempt view. An API's view that does not
use the session is low. It passes over webhooks, views that check credentials of their own or have a
decorator that does, and stateless APIs that take bearer tokens.

Leave the check on, and send the token with each form and script request.
""",
    example=Example(path="views.py", bad=f"{_IMPORTS}@csrf_exempt\n{_VIEW}", good=_IMPORTS + _VIEW),
    judge_misuse=_judge,
    fix=flipping(
        "Turn the CSRF check on",
        "csrf_enabled|check_default|xsrf_cookies|csrfPrevention",
        only="false",
    ),
)
