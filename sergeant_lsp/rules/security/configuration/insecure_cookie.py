"""A row's `argument` names a cookie's name, its value, and its Secure and HttpOnly flags."""

from msgspec.structs import replace

from sergeant_lsp.analysis.interpreter.operands import select
from sergeant_lsp.analysis.observed import Invocation, Observed
from sergeant_lsp.analysis.values import HOLE, NULL, REST, text_of, truth
from sergeant_lsp.core.findings import Fix
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import last_name, walk
from sergeant_lsp.languages.fixing import FixSite
from sergeant_lsp.rules.rule import Example, Hit, Rule
from sergeant_lsp.rules.security.configuration.switches import (
    flipping,
    is_for_development,
    lowered,
    spring_properties,
)
from sergeant_lsp.rules.security.context.misuses import placed, spellings
from sergeant_lsp.rules.surroundings import (
    definition,
    options_of,
    scope_terms,
    statement_of,
    uses,
)
from sergeant_lsp.rules.words import terms_in, terms_of, vocabulary

_CREDENTIAL = vocabulary("""session sessionid jsessionid sess sid token jwt auth authorization
    remember rememberme login password secret apikey userid""")
_READ_BY_SCRIPTS = vocabulary("csrf xsrf csrftoken")
_PREFERENCE = vocabulary("theme lang language locale timezone tz consent banner currency layout")
_REMOVAL = vocabulary("logout signout clear delete remove expire")
_OVERRIDDEN = vocabulary("default globalsettings get getenv")
_RESPONSE = vocabulary("res resp response reply")
_AT_MOST = 85
"""A proxy or the framework's own settings may add the flags."""
_FLAGS = (
    ("Secure", 614, "travels over plain HTTP too"),
    ("HttpOnly", 1004, "can be read by any script on the page"),
)


def _is_response(call: Invocation) -> bool:
    """A page's own scripts have `cookie` functions too, and cannot set HttpOnly."""
    return "Response" in call.name or bool(terms_in(call.receiver_node) & _RESPONSE)


def _is_open_ended(seen: Observed, call: Invocation, used: list[ir.Node]) -> bool:
    """Whether options that cannot be seen here, or other code, may set the flags."""
    if call.spread or call.more:
        return True
    for options in call.arguments[2:]:
        if options.const is None and (options.fields is None or REST in options.fields):
            return True
    if call.label == "Cookie" and any(type(statement) is ir.Return for statement in used):
        return True
    later = {id(node) for node in walk(used[1:])}
    return any(id(other.node) in later and other.symbol for other in seen.calls)


def _flag(
    call: Invocation, spelling: int | str, used: list[ir.Node]
) -> tuple[bool | None, ir.Node] | None:
    """What a flag is set to, if that is known, and where. None if nothing sets it."""
    for value, _ in select(call, spelling):
        if not value.flags & NULL:
            return truth(value), call.node
    for node in walk(used):
        for name, given in options_of(node):
            if name == spelling:
                return bool(given.value) if type(given) is ir.Const else None, node
    return None


def _without(hit: Hit, lacking: list[tuple[str, int, str]]) -> Hit:
    names, cwe, risks = zip(*lacking, strict=True)
    flags = " and ".join(f"`{name}`" for name in names)
    message = f"This cookie {' and '.join(risks)}. Set {flags}."
    return replace(hit, message=message, cwe=cwe, confidence=min(hit.confidence, _AT_MOST))


def _header(call: Invocation, hit: Hit) -> Hit | None:
    """A `Set-Cookie` line whose attributes are all written out."""
    pair, _, attributes = (text_of(call.arguments[0]) or "").partition(";")
    name, _, value = pair.partition("=")
    terms = terms_of(name)
    if value.count(HOLE) != 1 or not terms & _CREDENTIAL or terms & _READ_BY_SCRIPTS:
        return None
    if HOLE in attributes.replace(f"={HOLE};", "").removesuffix(f"={HOLE}"):
        return None
    lacking = [flag for flag in _FLAGS if flag[0].lower() not in attributes.lower()]
    return placed(_without(hit, lacking), call.node) if lacking else None


def _judge(seen: Observed, call: Invocation, hit: Hit) -> Hit | None:
    node, operands = call.node, spellings(seen, call, hit)
    if is_for_development(seen, node):
        return None
    if call.label.lower() == "set-cookie":
        return _header(call, hit)
    if len(operands) != 4:
        holder = getattr(statement_of(seen, node), "target", None)
        named = terms_of(last_name(holder)) | terms_of(seen.path.rpartition("/")[2])
        named |= {last_name(node)}
        return placed(lowered(hit) if named & _OVERRIDDEN else hit, node)
    if call.symbol or (call.label == "cookie" and not _is_response(call)):
        return None
    name, value = (next(iter(select(call, operand)), None) for operand in operands[:2])
    if name is None or value is None or value[0].const == "" or value[0].flags & NULL:
        return None
    terms = terms_of(text_of(name[0]) or last_name(name[1]))
    if terms & _PREFERENCE or scope_terms(seen, node) & _REMOVAL:
        return None
    terms |= terms_of(last_name(value[1]))
    is_credential = bool(terms & _CREDENTIAL) and not terms & _READ_BY_SCRIPTS
    used = uses(seen, node)
    may_be_missing = is_credential and not _is_open_ended(seen, call, used)
    lacking, place = [], None
    for flag, spelling in zip(_FLAGS, operands[2:], strict=True):
        found = _flag(call, spelling, used)
        matters = is_credential or flag[0] == "Secure" or not terms & _READ_BY_SCRIPTS
        if (found is None and may_be_missing) or (found and found[0] is False and matters):
            lacking.append(flag)
            place = place or (found and found[1])
    if not lacking:
        return None
    hit = _without(hit, lacking)
    is_minor = not is_credential and _FLAGS[0] not in lacking
    return placed(lowered(hit) if is_minor else hit, _literal(seen, place or node))


def _literal(seen: Observed, node: ir.Node) -> ir.Node:
    """The struct that a call is given, where that is the cookie."""
    given = (
        definition(seen, node.arguments[-1]) if type(node) is ir.Call and node.arguments else node
    )
    return given if type(given) is ir.Entries and given.type is not None else node


def _fix(site: FixSite) -> Fix | None:
    is_for_scripts = terms_of(site.text.slice(site.start, site.end)) & _READ_BY_SCRIPTS
    flags = "secure" if is_for_scripts else "secure|http-?only"
    return flipping("Turn the flag on", flags, only="false")(site)


RULE = Rule(
    id="insecure-cookie",
    officer="security",
    severity="medium",
    cwe=(614, 1004),
    title="A cookie lacks its Secure or HttpOnly flag",
    explanation="""\
Without `Secure`, a cookie is sent over plain HTTP, where the network can read it. Without
`HttpOnly`, one injected script can steal it.

The rule reports a flag that a literal turns off, and a flag that is missing from a cookie named as
a session or a token. It passes over preferences, cookies that are being removed, flags that come
from configuration, and code for development alone. A default that is meant to be replaced is low.

Set both flags. A CSRF token that scripts must read needs only `Secure`.
""",
    example=Example(
        path="auth.py",
        bad="""\
def remember(response, token):
    response.set_cookie("session", token)
""",
        good="""\
def remember(response, token):
    response.set_cookie("session", token, secure=True, httponly=True)
""",
    ),
    judge_misuse=_judge,
    check_text=spring_properties(
        (
            r"server\.(?:servlet|reactive)\.session\.cookie\.(?:secure|httponly)",
            "false",
            "medium",
            "The session cookie is easier to steal without this flag. Turn it on.",
        ),
    ),
    fix=_fix,
)
