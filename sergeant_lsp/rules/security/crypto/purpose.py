"""What a hash is for, going by the names of what goes into it and what is made from it."""

from typing import Literal

from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import last_name, walk
from sergeant_lsp.rules.surroundings import (
    ancestors,
    arguments_of,
    definition,
    scope_terms,
    statement_of,
    uses,
)
from sergeant_lsp.rules.words import (
    PASSWORD,
    terms_in,
    terms_of,
    vocabulary,
    words_of,
)

Purpose = Literal["password", "security", "harmless", "unknown"]

_SECURITY = vocabulary("""secret token signature sign signed credential salt nonce csrf otp apikey
    privatekey sessionid sessionkey authenticate encrypt encryption mac""")
_HARMLESS = vocabulary("""cache cached caching memo memoize etag checksum crc fingerprint gravatar
    avatar identicon dedup dedupe deduplicate duplicate bucket shard partition color colour
    contenthash contentmd filehash filedigest filename revision slug uuid git blob thumbnail""")
# These protocols fix the algorithm, or use it for something other than storing the password.
_PRESCRIBED = vocabulary("""pwned hibp haveibeenpwned pwnedpasswords breach breached websocket hmac
    ntlm realm thumbprint oaep mgf""")
STRETCHED = vocabulary("bcrypt scrypt argon pbkdf hashpw checkpw iteration rounds hmac")
_UNGUESSABLE = vocabulary("urandom randombytes tokenbytes")
_FEEDS = vocabulary("update digest write writestring dofinal sum")
_AS_BYTES = vocabulary("encode getbytes bytes str string tostring from strip trim format sprintf")


def _parts(seen: Observed, node: ir.Node, depth: int = 6) -> list[ir.Node]:
    """The variables and fields that some text is joined from."""
    inner: list[ir.Node] = []
    match node:
        case ir.Name() if (given := definition(seen, node)) is not node:
            return [node, *(_parts(seen, given, depth - 1) if depth else [])]
        case ir.Concat():
            inner = [*node.parts]
        case ir.Binary():
            inner = [node.left, node.right]
        case ir.Cast():
            inner = [node.value]
        case ir.Call(callee=callee) if _AS_BYTES.intersection(
            (last_name(node).lower(), *words_of(last_name(node))[-1:])
        ):
            inner = [*node.arguments, *([callee.target] if type(callee) is ir.Attribute else [])]
        case ir.Const():
            pass
        case _:
            return [node]
    return [part for child in inner for part in _parts(seen, child, depth)]


def _is_password(node: ir.Node) -> bool:
    match node:
        case ir.Index(key=ir.Const(value=str(name))):
            pass
        case ir.Call(arguments=[ir.Const(value=str(name)), *_]):
            pass
        case _:
            name = last_name(node)
    words = [word for word in words_of(name) if word not in ("bytes", "str", "text", "plain")]
    return bool(words) and words[-1] in PASSWORD and "hashed" not in words


def password_in(seen: Observed, call: ir.Node) -> ir.Node | None:
    parts = (part for given in arguments_of(call) for part in _parts(seen, given))
    return next(filter(_is_password, parts), None)


def _inputs(seen: Observed, call: ir.Node, used: list[ir.Node]) -> list[ir.Node]:
    feeding = [
        node
        for node in walk(used)
        if type(node) is ir.Call and (node is call or last_name(node).lower() in _FEEDS)
    ]
    return [part for node in feeding for given in node.arguments for part in _parts(seen, given)]


def _destination(seen: Observed, call: ir.Node, used: list[ir.Node]) -> set[str]:
    """The terms of what the hash is kept in or handed to, and not of whatever goes with it."""
    targets = [statement.target for statement in used if type(statement) is ir.Assign]
    callees = [outer.callee for outer in ancestors(seen, call) if type(outer) is ir.Call]
    return terms_in([targets, callees])


def purpose_of(seen: Observed, call: ir.Node) -> Purpose:
    used, scope = uses(seen, call), scope_terms(seen, call)
    inputs = _inputs(seen, call, used)
    own = terms_in([statement_of(seen, call), inputs])
    near, file = own | terms_in(used), terms_of(seen.path.rpartition("/")[2])
    if (near | scope | file) & _PRESCRIBED:
        return "harmless"
    is_named_for_it = bool(scope & {"hashpassword", "passwordhash"}) and not scope & _SECURITY
    if any(map(_is_password, inputs)) or (is_named_for_it and inputs):
        if (near | scope) & STRETCHED or (_destination(seen, call, used) | scope) & _HARMLESS:
            return "harmless"
        return "security" if "signature" in scope else "password"
    # Nobody can choose the input, so a collision is no help.
    if own & _UNGUESSABLE:
        return "unknown"
    # The nearest names decide, and a harmless word qualifies another: `token_cache_key`.
    for terms in (own | scope, near):
        if terms & _HARMLESS:
            return "harmless"
        if terms & (_SECURITY | PASSWORD):
            return "security"
    return "harmless" if file & _HARMLESS else "unknown"
