"""A row's CWE says what to weigh: a hash, a cipher, or the bytes that start one."""

from collections.abc import Callable

from msgspec.structs import replace

from sergeant_lsp.analysis.observed import Invocation, Observed
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.ir.walk import last_name, walk
from sergeant_lsp.rules.rule import Example, Hit, Rule
from sergeant_lsp.rules.security.context.misuses import placed, spellings, weighed
from sergeant_lsp.rules.security.crypto.algorithms import algorithms, cipher_flaw, weak_hash
from sergeant_lsp.rules.security.crypto.purpose import purpose_of
from sergeant_lsp.rules.security.crypto.wrappers import hashed_passwords
from sergeant_lsp.rules.security.flow_judging import judge
from sergeant_lsp.rules.surroundings import (
    ancestors,
    contains,
    definition,
    scope_terms,
    statements,
    uses,
)
from sergeant_lsp.rules.words import terms_in, vocabulary

_TO_BYTES = vocabulary("""getBytes encode from fromhex bytes bytearray alloc make Uint8Array parse
    decode unhexlify b64decode DecodeString repeat""")
_DECRYPTS = vocabulary("decrypt decryptor decrypter")
_AT_MOST = 85
"""The algorithm is certain, but what it protects is inferred from names."""
_BY_DEFAULT = " That is the default here, unless configuration replaces it."


def _names(seen: Observed, call: Invocation, hit: Hit) -> list[tuple[str, int]]:
    if not spellings(seen, call, hit):
        return [(call.name or call.label, hit.confidence)]
    operand = weighed(seen, call, hit)
    return algorithms(seen, operand) if operand else []


def _noted(problem: str, confidence: int, hit: Hit) -> Hit:
    note = _BY_DEFAULT if confidence < 80 else ""
    confidence = min(confidence, _AT_MOST)
    return replace(hit, message=f"{problem}.{note} {hit.message}", confidence=confidence)


def _is_around(outer: Invocation, inner: Invocation) -> bool:
    return outer.node is not inner.node and contains(outer.node, inner.node)


def _hash(seen: Observed, call: Invocation, hit: Hit) -> Hit | None:
    names = _names(seen, call, hit)
    weak = [(found, sure) for name, sure in names if (found := weak_hash(name))]
    around = ancestors(seen, call.node)[-1]
    if not names or (type(around) is ir.Call and "hmac" in terms_in(around.callee)):
        return None
    if any(other.name == call.name and _is_around(other, call) for _, other in seen.misuses):
        return None
    purpose = purpose_of(seen, call.node)
    if purpose == "password":
        message = (
            "A password goes through a fast hash here, so whoever gets the result can try billions "
            "of guesses a second. Use Argon2, scrypt or bcrypt."
        )
        return replace(hit, message=message, cwe=(916, 328) if weak else (916,))
    if not weak or purpose == "harmless":
        return None
    name, confidence = weak[0]
    if purpose == "security":
        return _noted(f"{name} is broken, and here it protects something", confidence, hit)
    problem = f"{name} is broken, which matters if anything trusts this hash"
    return replace(_noted(problem, confidence, hit), severity="low")


def _cipher(seen: Observed, call: Invocation, hit: Hit) -> Hit | None:
    for name, confidence in _names(seen, call, hit):
        if flaw := cipher_flaw(name):
            return _noted(flaw, confidence, hit)
    return None


def _is_fixed(seen: Observed, node: ir.Node) -> bool:
    """Whether bytes are made from literals alone, and nothing fills them before this use."""
    match node:
        case ir.Const():
            return node.value is not None
        case ir.Items(items=[ir.Spread(value=ir.Unknown(children=[]))]):
            return True
        case ir.Items():
            return all(_is_fixed(seen, item) for item in node.items)
        case ir.Cast(value=inner) | ir.Unary(operand=inner):
            return _is_fixed(seen, inner)
        case ir.Binary(operator="*", left=ir.Const() | ir.Items() as repeated):
            return _is_fixed(seen, repeated)
        case ir.Call(callee=ir.Attribute(name="getBytes" | "encode" | "repeat", target=inner)):
            return _is_fixed(seen, inner)
        case ir.Call(arguments=[first, *_]) if last_name(node) in _TO_BYTES:
            return _is_fixed(seen, first)
        case ir.Name() | ir.Attribute():
            return _holds_fixed(seen, node)
    return False


def _holds_fixed(seen: Observed, variable: ir.Name | ir.Attribute) -> bool:
    name, given = last_name(variable), definition(seen, variable)
    if given is not variable:
        between = [
            statement
            for statement in statements(seen.function.body)
            if given.end <= statement.start and statement.end <= variable.start
        ]
        is_filled = any(type(node) is ir.Name and node.id == name for node in walk(between))
        return not is_filled and _is_fixed(seen, given)
    outline = seen.program.outline(seen.path)
    if outline is None or seen.unit == TOP_LEVEL:
        return False
    if any(parameter.name == name for parameter in seen.function.parameters):
        return False
    member = f"{seen.unit.rpartition('.')[0]}.{name}"
    declared = outline.assignments.get(member) or outline.assignments.get(name) or []
    if len(declared) != 1 or {name, member} & set(outline.module.reassigned):
        return False
    # An empty array that is shared may be filled anywhere, so only spelled-out bytes count.
    value = declared[0].value
    nodes = list(walk(value))
    is_spelled = any(type(node) is ir.Const and type(node.value) is str for node in nodes)
    is_spelled |= sum(type(node) is ir.Const for node in nodes) > 2
    top = replace(seen, unit=TOP_LEVEL, function=ir.Function(0, 0, "", (), outline.module.body))
    return value is not None and is_spelled and _is_fixed(top, value)


def _fixed_start(seen: Observed, call: Invocation, hit: Hit) -> Hit | None:
    operand = weighed(seen, call, hit)
    if operand is None:
        return None
    value, node = operand
    if type(value.const) is not str and not _is_fixed(seen, node):
        return None
    # Whoever decrypts has no choice.
    terms = terms_in(uses(seen, call.node), literals=False) | scope_terms(seen, call.node)
    is_decrypting = terms & _DECRYPTS and not terms & {"encrypt", "encryptor"}
    return None if is_decrypting else hit


_JUDGES: dict[tuple[int, ...], Callable[[Observed, Invocation, Hit], Hit | None]] = {
    (328,): _hash,
    (327,): _cipher,
    (329,): _fixed_start,
}


def _judge(seen: Observed, call: Invocation, hit: Hit) -> Hit | None:
    weigh = _JUDGES.get(hit.cwe)
    judged = weigh(seen, call, hit) if weigh else hit
    return judged and placed(judged, call.node)


RULE = Rule(
    id="weak-crypto",
    officer="security",
    severity="medium",
    cwe=(327, 328),
    title="A broken hash or cipher, a short key or a fixed IV",
    explanation="""\
MD5 and SHA-1 have collisions; DES, RC4 and ECB mode give away what they encrypt; a fixed IV or a
short key undoes a good cipher; and any fast hash lets stolen passwords be guessed.

A weak hash is medium where the names around it speak of passwords, tokens or signatures, or where a
caller gives it a password. It is low where its use is unknown. A cache key, an ETag, a checksum, an
HMAC and `usedforsecurity=False` are not reported. An algorithm from configuration counts by its
value in the project's `.properties` files or, with less confidence, by its default.

Use SHA-256 for data, Argon2, scrypt or bcrypt for passwords, and AES-GCM with a fresh random nonce.
""",
    example=Example(
        path="accounts.py",
        bad="""\
import hashlib


def stored_form(password, salt):
    return hashlib.md5(salt + password.encode()).hexdigest()
""",
        good="""\
import hashlib


def stored_form(password, salt):
    return hashlib.scrypt(password.encode(), salt=salt, n=2**14, r=8, p=5).hex()
""",
    ),
    judge_misuse=_judge,
    check_unit=hashed_passwords,
    judge_flow=judge(
        "goes through a fast, broken hash here", "Use Argon2, scrypt or bcrypt.", "medium"
    ),
)
