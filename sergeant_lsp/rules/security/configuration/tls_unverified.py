from msgspec.structs import replace

from sergeant_lsp.analysis.observed import Invocation, Observed
from sergeant_lsp.analysis.values import HOLE, Value, is_function, text_of
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import last_name
from sergeant_lsp.rules.rule import Example, Hit, Rule
from sergeant_lsp.rules.security.configuration.switches import (
    flipping,
    is_for_development,
    lowered,
    spring_properties,
)
from sergeant_lsp.rules.security.context.misuses import DOUBTFUL, placed, weighed
from sergeant_lsp.rules.surroundings import ancestors, arguments_of, conditions, options_in
from sergeant_lsp.rules.words import terms_in, terms_of, vocabulary

_OPTED_IN = vocabulary("""insecure unsafe verify verification validate validation skip ignore trust
    selfsigned unauthorized strict check sslmode""")
_CHECKING = vocabulary("check validate")
_HTTP = vocabulary("""get post put patch delete head options request send stream client session
    resource transport http httpx""")
_REQUEST_OPTIONS = vocabulary("url headers timeout auth proxies")
_OWN_CHECKS = vocabulary("VerifyPeerCertificate VerifyConnection assert_fingerprint")
_LOOPBACK = ("https://localhost", "https://127.0.0.1", "https://[::1]")


def _accepts_all(seen: Observed, check: Value) -> bool:
    """Whether a function that should check a certificate does nothing, or always says yes."""
    if check.closure is not None:
        function = check.closure.function
    elif check.symbol and (found := seen.program.function(check.symbol.path, check.symbol.name)):
        function = found[0]
    else:
        return False
    if function.is_abstract:
        return False
    if function.name == "verify" and "SSLSession" not in [
        last_name(p.type) for p in function.parameters
    ]:
        return False
    match [n for n in function.body if type(n) is not ir.Unknown or n.children]:
        case [] | [ir.Return(value=None | ir.Const(value=True | None) | ir.Name(id="undefined"))]:
            return True
    return False


def _is_about_http(seen: Observed, call: Invocation) -> bool:
    """`verify=False` means many things."""
    match call.node if type(call.node) is ir.Assign else ancestors(seen, call.node)[-1]:
        case ir.Assign(target=ir.Attribute(target=holder)):
            return bool(terms_in(holder) & _HTTP or (call.receiver and call.receiver.name))
        case ir.Assign(target=ir.Const()) if call.receiver is not None:
            return not _REQUEST_OPTIONS.isdisjoint(call.receiver.fields or ())
        case ir.Call() as outer:
            made = next((other for other in seen.calls if other.node is outer), None)
            if made is None or (made.symbol and not terms_in(outer) & {"url", "http", "https"}):
                return False
            url = text_of(made.arguments[0]) if made.arguments else None
            is_local = (url or HOLE).startswith(_LOOPBACK)
            is_client = made.name.startswith(("requests.", "httpx.", "hvac."))
            return not is_local and (is_client or bool(terms_of(made.label) & _HTTP))
    return False


def _checks_otherwise(seen: Observed, call: Invocation) -> bool:
    """A check of its own, a server's optional check of clients, or the first step of two."""
    around = ancestors(seen, call.node)[-1]
    code = around if type(around) is ir.Entries else seen.tree.function_of(call.node).body
    names = {name for name, _ in options_in(code)}
    is_first_step = call.label == "check_hostname" and "certnone" in terms_in(code)
    is_server = code is around and "requestCert" in names
    return is_first_step or is_server or bool(names & _OWN_CHECKS)


def _is_asked_for(seen: Observed, node: ir.Node) -> bool:
    """An option decides. `check_url(url)` is a test of something else."""
    tests = conditions(seen, node)
    about_data = [t for t in tests if any(type(a) is not ir.Const for a in arguments_of(t))]
    options = [test for test in tests if test not in about_data]
    return bool(terms_in(options) & _OPTED_IN or terms_in(about_data) & (_OPTED_IN - _CHECKING))


def _judge(seen: Observed, call: Invocation, hit: Hit) -> Hit | None:
    node = call.node
    if operand := weighed(seen, call, hit):
        if not is_function(operand[0]) or not _accepts_all(seen, operand[0]):
            return None
    elif call.label == "verify" and not _is_about_http(seen, call):
        return None
    if _checks_otherwise(seen, call):
        return None
    hit = placed(hit, node)
    if _is_asked_for(seen, node):
        return replace(hit, confidence=DOUBTFUL)
    is_local = is_for_development(seen, node) or "healthcheck" in terms_of(seen.path)
    return lowered(hit) if is_local else hit


_SETTING = """\
import requests


def rates():
"""

RULE = Rule(
    id="tls-unverified",
    officer="security",
    severity="medium",
    cwe=(295,),
    title="A connection does not check whom it is talking to",
    explanation="""\
With no check of the certificate or the host name, anyone on the network path can pose as the server
and read or change everything, credentials included.

The rule reports a literal that turns the check off, and a verifier that accepts everything. It
passes over code that runs only when a user's option asks for it, and code that makes a check of its
own. Code for development alone is low.

Leave the check on. For a private authority, give the client that authority's certificate.
""",
    example=Example(
        path="rates.py",
        bad=_SETTING + '    return requests.get("https://bank.example", timeout=5, verify=False)\n',
        good=_SETTING + '    return requests.get("https://bank.example", timeout=5)\n',
    ),
    judge_misuse=_judge,
    check_text=spring_properties(
        (
            r".*\.(?:useinsecuretrustmanager|disablesslvalidation|skipsslvalidation)",
            "true",
            "medium",
            "This client accepts any certificate. Give it your authority's certificate instead.",
        ),
    ),
    fix=flipping(
        "Check the certificate",
        "verify|verify_ssl|verify_certs|validate_certs?|ssl|check_hostname|rejectUnauthorized"
        "|trust-manager|ssl-validation",
    ),
)
