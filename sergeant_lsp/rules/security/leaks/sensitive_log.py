import re
from collections.abc import Iterator
from functools import lru_cache

from sergeant_lsp.analysis.flows import Flow
from sergeant_lsp.analysis.observed import Invocation, Observed
from sergeant_lsp.analysis.values import UNKNOWN_CALL
from sergeant_lsp.core.models import Sink
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import dotted_name, last_name
from sergeant_lsp.rules.rule import Example, Hit, Judgement, Rule
from sergeant_lsp.rules.security.context.misuses import span_of
from sergeant_lsp.rules.security.context.surroundings import scope_terms
from sergeant_lsp.rules.security.context.words import terms_in, terms_of, vocabulary, words_of
from sergeant_lsp.rules.security.flow_judging import judge
from sergeant_lsp.rules.security.leaks.secret_names import secrets_in

_ID = "sensitive-log"
_ADVICE = "Leave it out, or log something that only identifies it."
_LEVELS = frozenset(
    level + ending
    for level in vocabulary("""trace debug info warn warning error exception critical fatal panic
        fine severe verbose print""")
    for ending in ("", "f", "ln", "w", "context")
)
_LOGGER = r"(?i)(?:\w*_)?log|\w*logger|logging|sugar"
_CONSOLE = ("print", "System.out.print", "System.err.print", "fmt.Print")
_SHOWS_ON_PURPOSE = vocabulary("show print display generate create command main")
_TOOLS = vocabulary("cli cmd command script tool")
_OTHER_TOKENS = vocabulary("""lex lexer parse parser tokenize tokenizer syntax unexpected grammar
    vocab vocabulary stream scanner ast""")


@lru_cache(maxsize=8192)
def _may_log(label: str) -> bool:
    name = label.lower()
    return name in _LEVELS or (("log" in name or "audit" in name) and "login" not in name)


def _logged(seen: Observed, call: Invocation, node: ir.Call) -> list[ir.Node]:
    """The arguments that end up in a log."""
    keywords = [given for _, given in node.keywords]
    if call.symbol is not None and (summary := seen.program.summary(call.symbol)):
        exposed = [e.value for e in summary.exposures if e.sink.rule == _ID]
        positions = {t.origin for value in exposed for t in value.taints if not t.path}
        if positions:
            return [given for index, given in enumerate(node.arguments) if index in positions]
    rows = seen.program.files.library(seen.path).api(call.name).called
    if any(type(row) is Sink and row.rule == _ID for row in rows):
        return [*node.arguments, *keywords]
    if re.fullmatch(_LOGGER, last_name(call.receiver_node)):
        return [*node.arguments, *keywords]
    if dotted_name(node.callee).startswith(_CONSOLE) and call.symbol is None:
        is_meant = scope_terms(seen, node) & _SHOWS_ON_PURPOSE or terms_of(seen.path) & _TOOLS
        given = zip(node.arguments, call.arguments, strict=False)
        return [] if is_meant else [argument for argument, value in given if value.taints]
    return []


def _hit(seen: Observed, call: Invocation, node: ir.Call) -> Iterator[Hit]:
    if any(f.sink.rule == _ID and f.sink.site.end == node.end for f in seen.flows):
        return
    for name in (name for given in _logged(seen, call, node) for name in secrets_in(seen, given)):
        is_vague = words_of(name)[-1] == "token" and len(words_of(name)) < 3
        around = terms_in(node) | scope_terms(seen, node) | terms_of(seen.path)
        if not (is_vague and around & _OTHER_TOKENS):
            shown = f"`{name}`" if re.fullmatch(r"[\w-]{1,40}", name) else "A secret"
            yield Hit(*span_of(node), f"{shown} is written to the log here. {_ADVICE}", 80)
            return


def _check(seen: Observed) -> list[Hit]:
    return [
        hit
        for call in seen.calls
        if _may_log(call.label) and type(call.node) is ir.Call
        for hit in _hit(seen, call, call.node)
    ]


def _judge_flow(flow: Flow) -> Judgement | None:
    """What an unknown function makes of a secret is usually a hash or a session."""
    if flow.taint.flags & UNKNOWN_CALL:
        return None
    return judge("is written to the log here", _ADVICE, "medium")(flow)


_SETTING = """\
import logging


def sign_in(name, password):
"""

RULE = Rule(
    id=_ID,
    officer="security",
    severity="medium",
    cwe=(532,),
    title="A secret is written to a log",
    explanation="""\
Logs are kept for long, copied to other systems and read by many people, so a password or a token in
one is as good as published.

The rule needs a value that is named as a password, a key, a token or a card number to reach a
logger, alone or inside a message. Its length, its hash, a masked part of it and a message that only
mentions it are not reported.

Log whose secret it is, and not the secret.
""",
    example=Example(
        path="accounts.py",
        bad=_SETTING + '    logging.info("Signing in %s with %s", name, password)\n',
        good=_SETTING + '    logging.info("Signing in %s with a password", name)\n',
    ),
    check_unit=_check,
    judge_flow=_judge_flow,
)
