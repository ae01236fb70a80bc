from msgspec.structs import replace

from sergeant_lsp.analysis.observed import Invocation, Observed
from sergeant_lsp.analysis.taints import REMOTE
from sergeant_lsp.analysis.values import MAPPING, Value, slots, text_of
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import walk
from sergeant_lsp.rules.rule import Example, Hit, Rule
from sergeant_lsp.rules.security.configuration.switches import is_for_development, lowered
from sergeant_lsp.rules.security.context.misuses import DOUBTFUL, placed, spellings, weighed
from sergeant_lsp.rules.surroundings import (
    ancestors,
    arguments_of,
    conditions,
    definition,
    options_in,
    scope_terms,
    statement_of,
)
from sergeant_lsp.rules.words import terms_in, terms_of, vocabulary

_ANYTHING = ("*", ".*", "^.*$", "http://*", "https://*")
_PUBLIC = vocabulary("""public static asset font image icon avatar badge cdn embed oembed widget
    feed rss sitemap manifest wellknown jwks webfinger nodeinfo discovery openapi swagger""")
_OPTED_IN = vocabulary("all any allow allowed wildcard enable enabled cors")
_WITH_CREDENTIALS = (
    "Every origin is allowed here together with credentials, so any site could read a signed-in "
    "user's data. List the origins that you trust."
)


def _always_agrees(function: ir.Function) -> bool:
    match function.body:
        case [ir.Return(value=ir.Const(value=True))]:
            return True
        case [ir.Return(value=ir.Call() as answer)] | [ir.Call() as answer]:
            return [getattr(given, "value", 0) for given in answer.arguments] == [None, True]
    return False


def _is_checked(seen: Observed, node: ir.Node) -> bool:
    """Whether the function compares the origin with anything, beyond seeing that there is one."""
    body = seen.tree.function_of(node).body
    tests = [found.test for found in walk(body) if isinstance(found, ir.If | ir.Conditional)]
    tests += [found.subject for found in walk(body) if type(found) is ir.Switch]
    if terms_in(tests, literals=False) & {"allowed", "trusted"}:
        return True
    for test in (test for test in tests if "origin" in terms_in(test)):
        for part in walk(test):
            match part:
                case ir.Binary(right=ir.Const(value=None | "")) | ir.Binary(operator="and" | "or"):
                    continue
                case (
                    ir.Call(arguments=[]) | ir.Call(arguments=[ir.Const(value="Origin" | "origin")])
                ):
                    continue
                case ir.Binary() | ir.Call() | ir.Index(key=ir.Name()):
                    return True
    return False


def _allows_all(seen: Observed, node: ir.Node, origins: Value) -> bool:
    if origins.closure is not None:
        return _always_agrees(origins.closure.function)
    if any(taint.flags & REMOTE for taint in origins.taints):
        return not _is_checked(seen, node)
    if origins.flags & MAPPING:
        each = [(held.fields or {}).get("origins") for held in (origins.fields or {}).values()]
        return any(given and _allows_all(seen, node, given) for given in each)
    listed = slots(origins) or [origins]
    is_pattern = origins.name == "<pattern>" and text_of(origins) in _ANYTHING
    return origins.const is True or is_pattern or any(one.const in _ANYTHING for one in listed)


def _has_credentials(seen: Observed, node: ir.Node) -> bool:
    """Options that are given together are judged alone, and separate ones with their function's."""
    around = ancestors(seen, node)
    together = [
        n
        for n in (around[-1], node)
        if type(n) is ir.Entries or (type(n) is ir.Call and (n.keywords or not n.arguments))
    ]
    named = [definition(seen, given) for given in arguments_of(node)]
    together += [options for options in named if type(options) is ir.Entries]
    return any(
        "credential" in terms_of(name) and getattr(value, "value", None) in (True, "true")
        for name, value in options_in(together or seen.tree.function_of(node).body)
    )


def _is_asked_for(seen: Observed, node: ir.Node) -> bool:
    """Middleware sends a wildcard when its user's options say so."""
    tests = conditions(seen, node)
    has_wildcard = any(type(part) is ir.Const and part.value == "*" for part in walk(tests))
    return has_wildcard or bool(terms_in(tests, literals=False) & _OPTED_IN)


def _is_for_development(seen: Observed, node: ir.Node) -> bool:
    """The options may be chosen some lines before they are used."""
    chosen = [definition(seen, part) for part in walk(arguments_of(node)) if type(part) is ir.Name]
    wildcards = [part for part in walk(chosen) if type(part) is ir.Const and part.value == "*"]
    return any(is_for_development(seen, part) for part in (node, *wildcards))


def _is_public(seen: Observed, node: ir.Node) -> bool:
    """Going by the names of its file, its function and its route. A default may be replaced."""
    statement = statement_of(seen, node)
    if "default" in terms_in(getattr(statement, "target", None)):
        return True
    around = [outer for outer in ancestors(seen, node) if type(outer) is ir.Call]
    urls = [given for call in around for given in call.arguments if type(given) is ir.Const]
    said = terms_in([statement, urls, seen.tree.function_of(node).decorators])
    return bool((said | scope_terms(seen, node) | terms_of(seen.path.rpartition("/")[2])) & _PUBLIC)


def _judge(seen: Observed, call: Invocation, hit: Hit) -> Hit | None:
    node, operand = call.node, None
    if spellings(seen, call, hit):
        operand = weighed(seen, call, hit)
        if operand is None or not _allows_all(seen, node, operand[0]):
            return None
    if _is_for_development(seen, node):
        return None
    hit = placed(hit, node)
    if not (operand and operand[0].taints) and _is_asked_for(seen, node):
        return replace(hit, confidence=DOUBTFUL)
    if _has_credentials(seen, node):
        return replace(hit, message=_WITH_CREDENTIALS)
    return lowered(hit) if _is_public(seen, node) else hit


_SETTING = """\
from flask import Flask
from flask_cors import CORS

app = Flask(__name__)
"""

RULE = Rule(
    id="cors-wildcard",
    officer="security",
    severity="medium",
    cwe=(942,),
    title="Any site may read the server's responses",
    explanation="""\
Browsers keep one site from reading another's responses, unless that one allows it. Allowing every
origin along with credentials lets any page act as a signed-in visitor and read the answers.

The rule reports a wildcard, and a request's origin that is echoed unchecked. It is low where
there are no credentials and the names around it speak of something public, such as fonts or a feed.
It passes over code that runs only when a user's option asks for it.

List the origins that you trust.
""",
    example=Example(
        path="app.py",
        bad=_SETTING + 'CORS(app, origins="*", supports_credentials=True)\n',
        good=_SETTING + 'CORS(app, origins=["https://shop.example"], supports_credentials=True)\n',
    ),
    judge_misuse=_judge,
)
