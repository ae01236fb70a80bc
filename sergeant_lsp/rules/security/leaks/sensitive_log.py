import re
from collections.abc import Iterator

from sergeant_lsp.analysis.flows import Exposure, Flow, SinkUse
from sergeant_lsp.analysis.observed import Invocation, Observed
from sergeant_lsp.analysis.taints import UNKNOWN_CALL, Hop, Site
from sergeant_lsp.core.findings import Severity
from sergeant_lsp.core.models import Sink
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import dotted_name, last_name, walk
from sergeant_lsp.rules.rule import Example, Judgement, Rule
from sergeant_lsp.rules.security.configuration.switches import is_development_file
from sergeant_lsp.rules.security.context.misuses import span_of
from sergeant_lsp.rules.security.context.named_flows import named_flow, passing, site_of
from sergeant_lsp.rules.security.flow_judging import judge
from sergeant_lsp.rules.security.leaks.secret_names import hides, is_secret, secrets_in
from sergeant_lsp.rules.surroundings import scope_terms
from sergeant_lsp.rules.words import terms_in, terms_of, vocabulary, words_of

_ID = "sensitive-log"
_ADVICE = "Leave it out, or log something that only identifies it."
_LEVELS = frozenset(
    spelled
    for level in vocabulary("""trace debug info warn warning error exception critical fatal panic
        fine severe verbose print log msg""")
    for ending in ("", "f", "ln", "w", "Context")
    for spelled in (level + ending, level.title() + ending)
)
_LOGGER = r"(?i)(?:\w*_)?log|\w*logger|logging|sugar|logrus|slog"
_CONSOLE = ("print", "System.out.print", "System.err.print", "fmt.Print")
_SHOWS_ON_PURPOSE = vocabulary("show print display generate command main")
_TOOLS = vocabulary("cli cmd command script tool")
_OTHER_TOKENS = vocabulary("""lex lexer parse parser tokenize tokenizer syntax unexpected grammar
    vocab vocabulary stream scanner ast""")


Logged = tuple[ir.Node, SinkUse, tuple[Hop, ...]]
"""An argument, where it is written to a log, and the calls that take it there."""


def _written(seen: Observed, call: Invocation, node: ir.Call) -> list[ir.Node]:
    """The arguments that a logger writes, those of a chain such as `log.With(...).Info()` too."""
    chain, root = [node], call.receiver_node
    while type(root) is ir.Call:
        chain.append(root)
        root = root.callee.target if type(root.callee) is ir.Attribute else None
    rows = seen.program.files.library(seen.path).api(call.name).called
    is_logger = any(type(row) is Sink and row.rule == _ID for row in rows)
    if is_logger or any(re.fullmatch(_LOGGER, last_name(link)) for link in (root, *chain[1:])):
        return [a for link in chain for a in (*link.arguments, *(v for _, v in link.keywords))]
    if dotted_name(node.callee).startswith(_CONSOLE) and call.symbol is None:
        given = zip(node.arguments, call.arguments, strict=False)
        shown = [argument for argument, value in given if value.taints]
        if shown and not (terms_of(seen.path) & _TOOLS):
            return [] if scope_terms(seen, node) & _SHOWS_ON_PURPOSE else shown
    return []


def _handed_on(
    seen: Observed, call: Invocation, node: ir.Call, exposure: Exposure
) -> Iterator[ir.Node]:
    """The arguments that a helper logs. It may name one as a secret itself, or as a mere id."""
    summary = call.symbol and seen.program.summary(call.symbol)
    for taint in exposure.value.taints if summary else ():
        position = taint.origin
        if taint.path or taint.flags & UNKNOWN_CALL or type(position) is not int:
            continue
        if summary and 0 <= position < len(summary.parameters):
            formal = summary.parameters[position]
            if not is_secret(formal.name) and not terms_of(formal.name) & {"id"}:
                yield from node.arguments[
                    position : None if formal.kind == "rest" else position + 1
                ]
                yield from (given for name, given in node.keywords if name == formal.name)


def _logged(seen: Observed, call: Invocation, node: ir.Call) -> Iterator[Logged]:
    exposures = [exposure for exposure in call.exposures if exposure.sink.rule == _ID]
    for exposure in exposures:
        for given in _handed_on(seen, call, node, exposure):
            yield given, exposure.sink, (passing(seen, call), *exposure.calls)
    if call.label in _LEVELS and not exposures:
        site = Site(seen.path, seen.unit, *span_of(node))
        for given in _written(seen, call, node):
            yield given, SinkUse(_ID, site, site_of(seen, given), call.label, call.name), ()


def _is_masked_there(seen: Observed, sink: SinkUse) -> bool:
    found = seen.program.function(sink.site.path, sink.site.unit)
    return found is None or hides([n for n in walk(found[0].body) if n.end <= sink.site.end])


def _is_another_token(seen: Observed, name: str, node: ir.Node) -> bool:
    if words_of(name)[-1] != "token" or len(words_of(name)) > 2:
        return False
    return bool((terms_in(node) | scope_terms(seen, node) | terms_of(seen.path)) & _OTHER_TOKENS)


def _flows(seen: Observed, calls: list[Invocation]) -> Iterator[Flow]:
    """One for each line that logs, and for each name in a function."""
    places = {(f.sink.site.unit, f.sink.site.end) for f in seen.flows if f.sink.rule == _ID}
    names: set[tuple[int, str]] = set()
    for call in calls:
        node = call.node
        for given, sink, route in _logged(seen, call, node) if type(node) is ir.Call else ():
            for name, way in secrets_in(seen, given):
                place = sink.site.unit, sink.site.end
                named = seen.tree.function_of(node).start, name
                if place in places or named in names or _is_another_token(seen, name, node):
                    continue
                if not (route and _is_masked_there(seen, sink)):
                    places.add(place)
                    names.add(named)
                    yield named_flow(seen, name, way, sink, route)


def _check(seen: Observed) -> list[Flow]:
    calls = [call for call in seen.calls if call.label in _LEVELS or call.exposures]
    return list(_flows(seen, calls)) if calls else []


def _judge_flow(flow: Flow) -> Judgement | None:
    """What an unknown function makes of a secret is usually a hash or a session."""
    if flow.taint.flags & UNKNOWN_CALL:
        return None
    severity: Severity = "low" if is_development_file(flow.sink.site.path) else "medium"
    return judge("is written to the log here", _ADVICE, severity)(flow)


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
logger: alone, inside a message, under another name or through a helper. Its length, its hash, a
masked part of it and a message that only mentions it are not reported. Examples and
files for development are low.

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
