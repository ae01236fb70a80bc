import re
from collections.abc import Iterator

from sergeant_lsp.analysis.kinds import OF_SOURCE
from sergeant_lsp.analysis.observed import Invocation, Observed
from sergeant_lsp.analysis.taints import UNKNOWN_CALL, Taint
from sergeant_lsp.analysis.values import EXACT, HOLE, Value, all_taints
from sergeant_lsp.core.findings import Edit, Fix
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import dotted_name, last_name
from sergeant_lsp.languages.fixing import FixSite
from sergeant_lsp.rules.rule import Example, Hit, Rule
from sergeant_lsp.rules.surroundings import (
    ancestors,
    arguments_of,
    scope_terms,
    statement_of,
)
from sergeant_lsp.rules.words import (
    PASSWORD,
    terms_in,
    terms_of,
    vocabulary,
    words_of,
)

_GUARDS = PASSWORD | vocabulary("token nonce salt secret otp totp pin iv csrf xsrf captcha sid")
_GUARDS_AS = {
    "key": vocabulary("""api secret private session signing encryption access auth activation aes
        hmac license licence recovery reset master crypto cipher jwt"""),
    "code": vocabulary("""reset verification verify confirmation confirm auth authorization
        activation recovery backup security otp sms login access invite invitation pin
        mfa factor"""),
    "id": vocabulary("session"),
    "state": vocabulary("oauth"),
}
_FORMS = vocabulary("value string str bytes hex text number num chars buf buffer builder b")
_LINKS = vocabulary("for from by of with")
_RANDOM = OF_SOURCE["random"]
_MADE_UP = vocabulary("fake mock dummy placeholder")
_FOR_VARIETY = vocabulary(
    "game variant bucket experiment ab cohort theme color colour delay jitter"
)
_NOT_GUARDING = _MADE_UP | _FOR_VARIETY | vocabulary("sample demo test next mask cancel")
_KEYED = vocabulary("secretkey ivparameter gcmparameter cipheriv newcipher hmac pbkdf scrypt aes")
_STORES = vocabulary("set put add setattribute setitem")
_ADVICE = {
    "python": "`secrets`",
    "javascript": "`crypto.randomBytes` or `crypto.getRandomValues`",
    "java": "`SecureRandom`",
    "go": "`crypto/rand`",
}
_SECURE_SPELLINGS = (
    (rb"random\.(?=[a-z])", "random.SystemRandom()."),
    (rb"new (?:java\.util\.)?Random\(\)", "new java.security.SecureRandom()"),
    (rb"(?:java\.lang\.)?Math\.random\(\)", "new java.security.SecureRandom().nextDouble()"),
)

Use = tuple[Value, ir.Node, str]
"""A value, where it guards something, and the words for what it is there."""


def _guard(name: str) -> str | None:
    words = list(words_of(name))
    # `style_for_token` is a style.
    words = words[: next((at for at, it in enumerate(words) if at > 1 and it in _LINKS), None)]
    while len(words) > 1 and words[-1] in _FORMS:
        words.pop()
    if not words or _NOT_GUARDING.intersection(words):
        return None
    is_guard = words[-1] in _GUARDS or _GUARDS_AS.get(words[-1], frozenset()) & set(words)
    return f"`{name}`" if is_guard or "".join(words) in ("apikey", "sessionid") else None


def _store(holder: ir.Node | None) -> str | None:
    name = last_name(holder).lower().removesuffix("s")
    return next(
        (f"a {kind}'s value" for kind in ("session", "cookie") if name.endswith(kind)), None
    )


def _by_name(seen: Observed, target: ir.Node) -> str | None:
    match target:
        case ir.Return():
            named = [f.name for f in ancestors(seen, target) if type(f) is ir.Function][-1]
            returned = dotted_name(target.value).rpartition(".")[2]
            return _guard(returned) or (_guard(named) and f"the result of `{named}`")
        case ir.Index(key=ir.Const(value=str(name))) | ir.Attribute(name=name):
            return _guard(name) or _store(target.target)
        case ir.Const(value=str(name)):
            return _guard(name)
        case ir.Index():
            return _guard(last_name(target)) or _store(target.target)
        case ir.Name(id=name) if name in _GUARDS_AS and _guard(seen.function.name):
            return f"`{name}`"
    return _guard(last_name(target))


def _by_text(value: Value) -> str | None:
    """As in a link that ends `?token=`."""
    last = re.search(rf"[?&](\w+)={HOLE}$", value.text) if value.text else None
    return "a link's secret" if last and _guard(last[1]) else None


def _by_call(call: Invocation) -> str | None:
    terms = terms_of(call.label)
    if "cookie" in terms:
        return "a cookie's value"
    if _KEYED & (terms_of(call.name) if call.label.lower() == "new" else terms):
        return "a key or an IV"
    if call.label.lower() in _STORES:
        return _store(call.receiver_node)
    is_setter = words_of(call.label)[:1] in (("set",), ("with",))
    return f"the argument of `{call.label}`" if is_setter and _guard(call.label) else None


def _uses(seen: Observed) -> Iterator[Use]:
    for target, value in seen.named_data:
        if _random(value) and (what := _by_name(seen, target) or _by_text(value)):
            yield value, target, what
    for call in seen.calls:
        if not (call.arguments or call.keywords):
            continue
        node = call.node
        for name, value in call.keywords.items():
            if _random(value) and (
                what := _guard(name) or (_by_call(call) if name == "value" else None)
            ):
                yield value, node, what
        for value, given in zip(call.arguments, arguments_of(node), strict=False):
            if _random(value):
                held = (value.fields or {}).get("Value", value)
                if what := _by_call(call) or _guard(dotted_name(given).rpartition(".")[2]):
                    yield held, node, what


def _random(value: Value) -> list[Taint]:
    taints = all_taints(value) if value.fields else value.taints
    return [t for t in taints if t.kinds == _RANDOM and t.hops] if taints else []


def _draw(seen: Observed, taint: Taint, use: ir.Node) -> tuple[int, int] | None:
    """Where this unit draws the number, from a generator or by a function."""
    drawn = [
        call.node
        for call in seen.calls
        if call.receiver is not None
        and call.name.startswith(f"{taint.origin}.")
        and any(held.hops[0] == taint.hops[0] for held in _random(call.receiver))
        and call.node.start < use.end
    ]
    if drawn:
        return drawn[-1].start, drawn[-1].end
    site = taint.hops[0].site
    return (site.start, site.end) if (site.path, site.unit) == (seen.path, seen.unit) else None


def _is_reported_earlier(seen: Observed, taint: Taint) -> bool:
    """Whether it had a guard's name in another function, where the finding belongs."""
    return any(
        _guard(hop.note.rstrip("`").rpartition("`")[2])
        for hop in taint.hops[1:]
        if hop.note.startswith("returned")
        or (hop.site.path, hop.site.unit) != (seen.path, seen.unit)
    )


def _guards_nothing(seen: Observed, use: Use, taint: Taint) -> bool:
    value, node, what = use
    # One pick from a list is a choice among things that exist, and not a new secret.
    is_pick = value.flags & EXACT and str(taint.origin).endswith("choice")
    is_prose = (value.text or "").count(" ") > 1
    is_stored_for_fun = "`" not in what and terms_in(statement_of(seen, node)) & _FOR_VARIETY
    # A script that posts a message to its own window tags it only to tell it from others.
    is_tag = any(call.label == "postMessage" for call in seen.calls)
    is_harmless = is_pick or is_prose or is_stored_for_fun or (is_tag and what == "`token`")
    return bool(is_harmless or scope_terms(seen, node) & _MADE_UP)


def _hits(seen: Observed) -> Iterator[Hit]:
    reported: set[object] = set()
    for use in _uses(seen):
        value, node, what = use
        taints = _random(value)
        if not taints or reported.intersection(taint.hops[0].site for taint in taints):
            continue
        if _guards_nothing(seen, use, taints[0]) or _is_reported_earlier(seen, taints[0]):
            continue
        reported.update(taint.hops[0].site for taint in taints)
        message = (
            f"A predictable random number becomes {what}, which others must not be able to guess. "
            f"Draw it from {_ADVICE[seen.language]}."
        )
        confidence = 80 if taints[0].flags & UNKNOWN_CALL else 90
        start, end = _draw(seen, taints[0], node) or (node.start, node.end)
        yield Hit(start, end, message, confidence)


def _fix(site: FixSite) -> Fix | None:
    if not site.path.endswith(".java") and not re.search(
        rb"(?m)^\s*import random\s*$", site.text.data
    ):
        return None
    for weak, secure in _SECURE_SPELLINGS:
        found = re.compile(weak).match(site.text.data, site.start, site.end)
        if found and ("java" in secure) == site.path.endswith(".java"):
            edit = Edit(found.start(), found.end(), secure)
            return Fix("Use the system's secure generator", site.path, (edit,))
    return None


RULE = Rule(
    id="weak-random",
    officer="security",
    severity="medium",
    cwe=(330, 338),
    title="A predictable random number guards something",
    explanation="""\
An ordinary generator's next numbers can be worked out from a few earlier ones, so a token or a
password that is made from them can be guessed.

The rule needs such a number to reach a cookie, a session or a cipher, or something that is named as
a token, a password, a key, a nonce or a salt. Shuffling, sampling and jitter are not reported.

Use `secrets`, `crypto.randomBytes`, `SecureRandom` or `crypto/rand`.
""",
    example=Example(
        path="accounts.py",
        bad="""\
import random


def start_reset(user):
    user.reset_token = f"{random.getrandbits(128):x}"
""",
        good="""\
import secrets


def start_reset(user):
    user.reset_token = secrets.token_hex(16)
""",
    ),
    check_unit=lambda seen: _hits(seen) if seen.has_source else (),
    fix=_fix,
)
