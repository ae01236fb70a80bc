from sergeant_lsp.analysis.kinds import bit
from sergeant_lsp.analysis.observed import Invocation, Observed
from sergeant_lsp.analysis.values import NULL, Value
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import last_name, walk
from sergeant_lsp.rules.rule import Example, Hit, Rule
from sergeant_lsp.rules.security.context.misuses import placed, spellings
from sergeant_lsp.rules.surroundings import ancestors, conditions, contains, scope_terms, uses
from sergeant_lsp.rules.words import terms_in, terms_of, vocabulary

_VERIFIES = vocabulary("verify jwtVerify parseClaimsJws parseSignedClaims ParseWithClaims")
_SAYS_SO = vocabulary("unverified unsafe peek inspect debug")
_BOOKKEEPING = vocabulary("exp expiry expire expiration expired kid header iss issuer")
_EXPIRY = vocabulary("expired expiry")
_IDENTITY = vocabulary("sub subject user role admin email scope permission id username name")


def _names_a_check(label: str) -> bool:
    terms = terms_of(label)
    return bool(terms & {"verify", "validate"} and terms & {"token", "jwt", "signature"})


def _is_verified_too(seen: Observed, call: Invocation) -> bool:
    """Reading a token to choose its key is usual, and so is reading it after the check."""
    function = seen.tree.function_of(call.node)
    handlers = [outer for outer in ancestors(seen, call.node) if type(outer) is ir.Handler]
    # Only an expired token has passed the check of its signature on the way to a handler.
    if handlers and not terms_in([handlers[-1].types, handlers[-1].body]) & _EXPIRY:
        returned = [n for n in uses(seen, call.node) if type(n) is ir.Return]
        if any(contains(handlers[-1], node) for node in returned):
            return False
    for other in seen.calls:
        if contains(function, other.node) and not contains(other.node, call.node):
            has_key = len(other.arguments) + ("key" in other.keywords) > 1
            is_jwt = (
                has_key and "jwt" in terms_of(other.name) and other.label in ("decode", "Parse")
            )
            if is_jwt or other.label in _VERIFIES or _names_a_check(other.label):
                return True
    return False


def _reads_no_identity(seen: Observed, node: ir.Node) -> bool:
    used = uses(seen, node)
    fields = {last_name(n) for n in walk(used) if type(n) is ir.Attribute and n.end > node.end}
    keys = {str(n.value) for n in walk(used) if type(n) is ir.Const and n.start >= node.end}
    claims = set().union(*map(terms_of, fields | keys))
    return bool((claims | scope_terms(seen, node)) & _BOOKKEEPING) and not claims & _IDENTITY


def _gives_no_key(key_functions: list[Value]) -> bool:
    return any(
        given.flags & NULL
        or (given.closure and "allownone" in terms_in(given.closure.function.body))
        for given in key_functions
    )


def _is_from_a_client(call: Invocation) -> bool:
    """A page may read its own token, as it has no key to check it with."""
    taints = (taint for given in call.arguments for taint in given.taints)
    return any(taint.hops and taint.kinds & bit("trust-boundary") for taint in taints)


def _judge(seen: Observed, call: Invocation, hit: Hit) -> Hit | None:
    """A row that names the token as its `argument` only reads it; others accept it as checked."""
    node = call.node
    if call.label in ("Parse", "ParseWithClaims") and not _gives_no_key(call.arguments[-1:]):
        return None
    if call.label == "getJWTClaimsSet" and not any(c.label == "parse" for c in seen.calls):
        return None
    if call.name.startswith("jwt-decode") and not _is_from_a_client(call):
        return None
    if type(node) is not ir.Call:
        node = next((n for n in ancestors(seen, node)[::-1] if type(n) is ir.Call), node)
    if spellings(seen, call, hit) and (
        _is_verified_too(seen, call)
        or scope_terms(seen, node) & _SAYS_SO
        or "verify" in terms_in(conditions(seen, node))
        or _reads_no_identity(seen, node)
    ):
        return None
    return placed(hit, node)


_SETTING = """\
import jwt


def current_user(token, key):
"""

RULE = Rule(
    id="jwt-unverified",
    officer="security",
    severity="high",
    cwe=(347,),
    title="A token's claims are trusted without its signature",
    explanation="""\
Anyone can write a JSON Web Token that names any user. Only its signature shows who made it.

The rule reports decoding with no check of the signature, and accepting the algorithm `none`. It
passes over a function that also verifies the token, one that reads only its header, issuer or
expiry, and one whose name says that the result is unverified.

Verify the token with your key and a fixed list of algorithms, and use the claims that this returns.
""",
    example=Example(
        path="auth.py",
        bad=_SETTING + '    return jwt.decode(token, options={"verify_signature": False})["sub"]\n',
        good=_SETTING + '    return jwt.decode(token, key, algorithms=["HS256"])["sub"]\n',
    ),
    judge_misuse=_judge,
)
