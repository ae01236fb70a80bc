"""What the whole words of a name say about a guard."""

from collections.abc import Iterable
from functools import lru_cache

from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import walk
from sergeant_lsp.rules.security.access.records import Kind
from sergeant_lsp.rules.security.secrets.names import words_of


def vocabulary(text: str) -> frozenset[str]:
    return frozenset(text.split())


CSRF = vocabulary("csrf xsrf csurf nosurf antiforgery")
PRIVILEGE = vocabulary("""
    permission permissions perm perms role roles admin admins administrator staff superuser owner
    ownership scope scopes policy policies acl rbac privilege privileges privileged authority
    authorities moderator ability abilities casbin authz superadmin sudo writer operator
""")
AUTHENTICATION = vocabulary("""
    auth authn authed authenticate authenticated authentication authenticator jwt expressjwt
    echojwt bearer oidc logged loggedin signed basicauth
""")
ENFORCES = vocabulary("require requires required req ensure must need needs assert enforce verify")
_ACCESS = vocabulary("""
    authorize authorized authorization authorizer authorise authorised protect protected guard
    guarded secured restrict restricted deny passes
""")
_IDENTITY = vocabulary("login signin user session token key account member identity access sign")
_DEMANDS = ENFORCES | vocabulary("only is has check can allow allowed with guard middleware mixin")
_FILLER = vocabulary("""
    middleware middlewares mw func fn new use handler wrap wrapper user users api web http view
    decorator dep deps dependency get current active any all pre filter interceptor of default
    django model object or read
""")
_NEGATION = vocabulary("no not skip without exempt disable disabled bypass ignore ignoring non")
_OPEN = vocabulary("public anonymous anon unauthenticated unprotected unsecured guest noauth")
_OTHER_WORK = vocabulary("""
    limit limiter ratelimit throttle schema router routes route routers controller log logger
    logging audit cache cors parser parse upload form dto validation validator validators rules
    response error errors metrics static compression helmet json urlencoded body db database
    service serializer template trace tracing timeout recovery recoverer gzip transactional
    cookie attach populate inject set init initialize generate requirement swagger openapi
    sanitize deprecated cached timed limited throttler
""")
GUARD_WORDS = CSRF | PRIVILEGE | AUTHENTICATION | _ACCESS | _IDENTITY | ENFORCES | {"forbidden"}
"""Code that makes a guard has one of these."""
OPENING_WORDS = _OPEN | {"allow", "permit", "exempt", "optional", "required"}
# These describe a guard for documentation, or find out who calls and turn nobody away.
_LOOK_ALIKES = vocabulary("""
    ApiBearerAuth ApiBasicAuth ApiCookieAuth ApiOAuth2 ApiSecurity AuthenticationMiddleware
    AuthenticationPrincipal authentication_classes requires_csrf_token AuthMiddlewareStack
    OAuth2PasswordRequestForm Override
""")


@lru_cache(maxsize=4096)
def words(name: str) -> frozenset[str]:
    return frozenset(word.decode() for word in words_of(name.encode(errors="replace")))


def names_in(code: object) -> Iterable[str]:
    """The identifiers and the short strings in some code."""
    return names_among(walk(code))


def names_among(nodes: Iterable[ir.Node]) -> Iterable[str]:
    for node in nodes:
        if type(node) is ir.Name:
            yield node.id
        elif type(node) is ir.Attribute:
            yield node.name
        elif type(node) is ir.Const and type(node.value) is str and " " not in node.value:
            yield node.value
        elif type(node) is ir.Import:
            yield node.name or node.module
        elif type(node) is ir.Call:
            yield from (keyword for keyword, _ in node.keywords if keyword)


def words_in(nodes: object) -> set[str]:
    return {word for name in names_in(nodes) for word in words(name)}


def does_other_work(dotted: str) -> bool:
    owner, _, name = dotted.rpartition(".")
    said = words(name)
    return (
        name in _LOOK_ALIKES
        or bool(said & _OTHER_WORK and not said & ENFORCES and not said >= {"jwt", "cookie"})
        or bool(words(owner) & {"validators", "validator", "validation", "schemas"})
    )


@lru_cache(maxsize=4096)
def kind_named(dotted: str) -> Kind | None:
    """The last part decides, unless it says as little as `required` does in `auth.required`."""
    owner, _, name = dotted.rpartition(".")
    said, around = words(name), words(owner.rpartition(".")[2])
    if (said | around) & CSRF:
        if said & _NEGATION:
            return "csrf-exempt"
        return None if said & {"cookie", "set", "generate", "get", "error"} else "csrf"
    if does_other_work(dotted):
        return None
    kind = _kind(said)
    if kind is None and said & ENFORCES and around & AUTHENTICATION:
        return "access"
    if kind is None and said <= _DEMANDS | _FILLER | {"optional"}:
        return _kind(said | around)
    return kind


def says_more(dotted: str) -> bool:
    """Whether a guard's word may be there by chance, as in `TeamAccessMiddleware`."""
    said = words(dotted.rpartition(".")[2])
    is_plain = said & (ENFORCES | {"valid", "validate", "check", "is", "has", "only", "can"})
    return not is_plain and bool(said - GUARD_WORDS - _DEMANDS - _FILLER)


def _kind(said: frozenset[str]) -> Kind | None:
    subject = said & (AUTHENTICATION | PRIVILEGE | _ACCESS | _IDENTITY)
    if said >= {"allow", "any"} or said >= {"permit", "all"}:
        return "public"
    if said & _OPEN:
        is_refused = said & (_NEGATION | {"deny", "reject", "block"})
        return "authentication" if is_refused else "aware" if said & {"or", "if"} else "public"
    if subject and said & {"optional", "maybe", "try", "loose", "soft", "if"}:
        return "aware"
    if subject and said & _NEGATION:
        return "public"
    is_demand = said & (_DEMANDS | _ACCESS | AUTHENTICATION) or said <= subject | _FILLER
    if (said & PRIVILEGE and is_demand) or "can" in said or said >= {"restrict", "to"}:
        return "permission"
    if said & AUTHENTICATION or said >= {"current", "user"} or said >= {"api", "key"}:
        return "authentication"
    if said & _ACCESS or ("access" in said and said & _DEMANDS and "token" not in said):
        return "access"
    is_checked = said & {"token", "login"} and said & {"check", "middleware"}
    is_validated = said & {"token", "session"} and said & {"valid", "validate"}
    if subject and (said & ENFORCES or is_checked or is_validated):
        return "authentication"
    return None
