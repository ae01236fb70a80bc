import re
from collections.abc import Iterator

from sergeant_lsp.analysis.interpreter import operands
from sergeant_lsp.analysis.observed import Invocation, Observed
from sergeant_lsp.analysis.program import Program
from sergeant_lsp.analysis.values import NULL, REST, text_of
from sergeant_lsp.core.models import Trait
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.ir.walk import dotted_name, last_name, walk
from sergeant_lsp.rules.facts import remembered
from sergeant_lsp.rules.rule import Example, Hit, Rule
from sergeant_lsp.rules.surroundings import arguments_of, contains, origin
from sergeant_lsp.rules.words import words_of

_SETS_LIMIT = r"(?i)timeout|deadline|WithContext|SetContext|setRequestFactory|signal|\.mount\("
_SETS_DEFAULT = (
    r"setdefaulttimeout|defaults\.timeout|DefaultClient\.Timeout|default(?:Read|Connect)Timeout"
)
_LIMITS = ("timeout", "signal", "cancelToken")
_RACES = ("race", "wait_for", "pTimeout", "withTimeout")
_IN_BROWSER = (".jsx", ".tsx", ".vue", ".svelte")


@remembered(bool)
def _file_says(program: Program, path: str, pattern: str) -> bool:
    text = program.text(path)
    return bool(text and re.search(pattern.encode(), text.data))


def _check(seen: Observed) -> Iterator[Hit]:
    found = [
        (call.node, row.detail)
        for row, call in seen.with_trait("needs-timeout")
        if not _has_limit(seen, row, call)
    ]
    if seen.language == "go" and (b"Client{" in seen.code or b"DefaultClient" in seen.code):
        found += _go_clients(seen)
    if (
        found
        and "test" not in words_of(seen.path)
        and not _file_says(seen.program, seen.path, _SETS_DEFAULT)
    ):
        for node, advice in found:
            message = "With no timeout, this can wait for ever on a server that does not answer."
            yield Hit(node.start, node.end, f"{message} {advice}".strip(), 85)


def _has_limit(seen: Observed, row: Trait, call: Invocation) -> bool:
    if call.spread or call.more or _is_local(seen, call):
        return True
    if any(it.label in _RACES and contains(it.node, call.node) for it in seen.calls):
        return True
    if (row.guessed or "Session." in call.name) and _is_set_apart(seen, call):
        return True
    # An instance is judged where it is made.
    is_instance = (
        type(call.node) is ir.Call
        and dotted_name(call.receiver_node or call.node.callee) != "axios"
    )
    if call.name.startswith("axios") and call.label != "create" and is_instance:
        return True
    if "PoolManager" in call.name and _file_says(seen.program, seen.path, "timeout"):
        return True
    if (
        any(last_name(it) in ("request", "req") for it in arguments_of(call.node)[:1])
        and seen.language == "javascript"
    ):
        return True
    given = operands.select(call, row.argument)
    if seen.language != "javascript":
        return any(not value.flags & NULL for value, _ in given)
    for value, node in given:
        made = origin(seen, node)
        if text_of(value) is not None or ("url" in last_name(node).lower()):
            continue
        is_open = type(made) is ir.Entries and any(key is None for key, _ in made.entries)
        if value.fields is None or REST in value.fields or is_open:
            return True
    return any(operands.values(call, _LIMITS))


def _is_local(seen: Observed, call: Invocation) -> bool:
    """A page's own requests end with the page, and a file is no server."""
    address = (text_of(call.arguments[0]) if call.arguments else None) or ""
    is_page = seen.path.endswith(_IN_BROWSER) or address.startswith(("/", "./", "../"))
    return (seen.language == "javascript" and is_page) or address.startswith(("file:", "data:"))


def _is_set_apart(seen: Observed, call: Invocation) -> bool:
    """By a later call, which may be anywhere in the file once the client has left the function."""
    if "Session." in call.name:
        is_subclass = bool(call.receiver and call.receiver.symbol)
        return is_subclass or _file_says(seen.program, seen.path, r"\.mount\(")
    return _mentions_limit(seen, call.node)


def _mentions_limit(seen: Observed, node: ir.Node) -> bool:
    if seen.unit == TOP_LEVEL and seen.language == "java":
        return _file_says(seen.program, seen.path, r"(?i)set\w*Timeout|setRequestFactory")
    around = [it for it in seen.closures if contains(it, node)] or [seen.function]
    for inner in walk(around[0].body):
        keys = [key for key, _ in inner.entries] if type(inner) is ir.Entries else []
        names = [str(it.value) for it in keys if type(it) is ir.Const]
        if re.search(_SETS_LIMIT, " ".join([last_name(inner), *names])):
            return True
    return False


def _go_clients(seen: Observed) -> Iterator[tuple[ir.Node, str]]:
    """A client is a literal or a variable there, which no row can name."""
    for literal in seen.tree.all(ir.Entries):
        if dotted_name(literal.type) != "http.Client":
            continue
        keys = {key.value for key, _ in literal.entries if type(key) is ir.Const}
        # A transport may have limits of its own, and so may each request.
        if keys.isdisjoint(("Timeout", "Transport")) and not _has_deadline(seen, literal):
            yield literal, "Give the client a `Timeout`."
    for call in seen.call_at.values():
        is_default = call.receiver and call.receiver.name == "net/http.DefaultClient"
        if is_default and call.label in ("Do", "Get", "Head", "Post", "PostForm"):
            makes_request = any(it.label == "NewRequest" for it in seen.calls)
            if call.label != "Do" or (makes_request and not _mentions_limit(seen, call.node)):
                yield call.node, "Use a client with a `Timeout`, or a request with a deadline."


def _has_deadline(seen: Observed, literal: ir.Node) -> bool:
    is_used_here = any(call.name.startswith("net/http.Client.") for call in seen.calls)
    if is_used_here:
        return _mentions_limit(seen, literal)
    return _file_says(seen.program, seen.path, r"WithContext\(|\.Timeout =")


RULE = Rule(
    id="missing-timeout",
    officer="performance",
    severity="low",
    minor=True,
    cwe=(1088,),
    title="A network call can wait for ever",
    explanation="""\
Many clients have no timeout unless they are given one. One server that accepts a connection and
never answers then holds a thread or a request, and enough of those stop the whole program.

The rule reports such calls and clients: `requests`, `urlopen`, `smtplib` and sockets; `fetch`,
Axios, Got and Node's `http`; `URLConnection`, `HttpRequest` and `RestTemplate`; Go's default
client, and an `http.Client` with no `Timeout`. It leaves alone clients with a limit of their own,
options that it cannot see, a default that the same file sets, and a web page's own requests.

Give the call a timeout, and handle its failure.
""",
    example=Example(
        path="rates.py",
        bad="""\
import requests

def rates(url):
    return requests.get(url).json()
""",
        good="""\
import requests

def rates(url):
    return requests.get(url, timeout=10).json()
""",
    ),
    check_unit=_check,
)
