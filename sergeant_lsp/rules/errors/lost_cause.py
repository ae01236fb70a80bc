import re
from collections.abc import Iterator

from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.core.findings import Edit, Fix
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import dotted_name, last_name, walk
from sergeant_lsp.languages.fixing import FixSite
from sergeant_lsp.languages.registry import language_name
from sergeant_lsp.rules.errors.dropped_results import tested_error
from sergeant_lsp.rules.errors.handlers import hands_on, own_nodes, tries_in
from sergeant_lsp.rules.rule import Example, Hit, Rule
from sergeant_lsp.rules.surroundings import definition, mentions
from sergeant_lsp.rules.words import vocabulary

# These are answers, to a protocol or to a client, and nobody reads their causes.
_ANSWERS = vocabulary("""
    AttributeError KeyError IndexError StopIteration StopAsyncIteration SystemExit Http404 Exit
    HTTPException ValidationError PermissionDenied NotFound ArgumentTypeError BadParameter
""")
_ADVICE = {
    "python": "Add `from` and the caught exception, or `from None` to hide it on purpose.",
    "javascript": "Pass it as the `cause`.",
    "java": "Pass it to the constructor as the cause.",
}
_VERB = r"%[-+# 0-9.]*[a-zA-Z%]"


def _check(seen: Observed) -> Iterator[Hit]:
    if seen.language == "go" and (b"Errorf(" in seen.code or b"errors.New(" in seen.code):
        yield from _flattened(seen)
        yield from _replaced(seen)
    for attempt, _ in tries_in(seen):
        for handler in attempt.handlers:
            for node in walk(handler.body, skip=(ir.Function, ir.Handler, ir.Assign, ir.Call)):
                if type(node) is ir.Throw and _loses(seen, handler, node):
                    message = "This exception does not name the caught one as its cause."
                    yield Hit(node.start, node.end, f"{message} {_ADVICE[seen.language]}", 85)


def _loses(seen: Observed, handler: ir.Handler, thrown: ir.Throw) -> bool:
    value = thrown.value
    if value is None or thrown.cause is not None:
        return False
    made = definition(seen, value) if type(value) is ir.Name and handler.name != value.id else value
    name = last_name(made)
    is_new = type(made) is ir.Call and (made.constructs or name[:1].isupper())
    if not (is_new or (seen.language == "python" and name.endswith("Error"))) or name in _ANSWERS:
        return False
    if made.start < handler.start or handler.name in ("ignored", "ignore", "expected", "_"):
        return False
    text = seen.code[handler.end : thrown.end]
    return not hands_on(made, handler.name) and not any(
        word in text for word in (b"Cause(", b"cause", b"addSuppressed", b".stack", b"traceback(")
    )


def _flattened(seen: Observed) -> Iterator[Hit]:
    """Go errors that keep another's text and lose its identity."""
    for call in seen.calls:
        node = call.node
        if call.label not in ("Errorf", "New") or type(node) is not ir.Call or not node.arguments:
            continue
        if dotted_name(node.callee) not in ("fmt.Errorf", "errors.New"):
            continue
        first = node.arguments[0]
        if call.label == "Errorf" and (type(first) is not ir.Const or "%w" in str(first.value)):
            continue
        given = (
            node.arguments if call.label == "Errorf" else list(walk(first, skip=(ir.Attribute,)))
        )
        if any(_is_error(it, call.label == "New") for it in given):
            message = (
                "This keeps only the error's text, so `errors.Is` and `errors.As` cannot find it. "
                "Wrap it with `fmt.Errorf` and `%w`."
            )
            yield Hit(node.start, node.end, message, 85)


def _is_error(node: ir.Node, only_as_text: bool) -> bool:
    match node:
        case ir.Call(callee=ir.Attribute(name="Error", target=inner), arguments=[]):
            return _is_error(inner, False)
        case ir.Name() if not only_as_text:
            name = last_name(node)
            return name == "err" or name.endswith("Err")
    return False


def _replaced(seen: Observed) -> Iterator[Hit]:
    """`if err != nil` returns a new error that says nothing of the old."""
    for branch in seen.branches:
        error = tested_error(branch.test) if type(branch) is ir.If else None
        if error is None or type(branch) is not ir.If or not branch.then:
            continue
        last = branch.then[-1]
        made = [
            node
            for node in (own_nodes(last) if type(last) is ir.Return else ())
            if type(node) is ir.Call and dotted_name(node.callee) in ("fmt.Errorf", "errors.New")
        ]
        if made and not mentions(branch.then, {last_name(error)}):
            message = f"This error drops `{last_name(error)}`, which says why. Wrap it with `%w`."
            yield Hit(made[0].start, made[0].end, message, 85)


def _fix(site: FixSite) -> Fix | None:
    language = language_name(site.path)
    if language == "python":
        from sergeant_lsp.languages.python.fixes.cause import name_cause

        return name_cause(site)
    return _wrap(site) if language == "go" else None


def _wrap(site: FixSite) -> Fix | None:
    """Where the error is the last operand, so that the last verb is its own."""
    spelled = site.text.data[site.start : site.end]
    found = re.fullmatch(
        rb'(?s)fmt\.Errorf\(\s*"((?:[^"\\]|\\.)*)",(?:.*,)?\s*\w*[eE]rr,?\s*\)', spelled
    )
    verbs = list(re.finditer(_VERB.encode(), found[1])) if found else []
    if not found or not verbs or verbs[-1][0] not in (b"%v", b"%s") or b"%[" in found[1]:
        return None
    start = site.start + found.start(1) + verbs[-1].start()
    return Fix("Wrap the error with `%w`", site.path, (Edit(start, start + 2, "%w"),))


RULE = Rule(
    id="lost-cause",
    officer="errors",
    severity="low",
    minor=True,
    cwe=(755,),
    title="A new error hides the one that caused it",
    explanation="""\
The first error says where and why the work failed. A new one that leaves it out, or keeps only its
text, loses that trace, and callers can no longer test for it.

The rule reports a handler that throws a new exception without the caught one: `raise` with no
`from`, or a constructor that is not given the cause. In Go it reports an error that is formatted
with `%v` or `%s` in place of `%w`, and an `if err != nil` that returns a new error without it. It
leaves alone `from None`, a sentinel error, and an exception that is an answer, such as an HTTP 404.

Give the new error its cause. There is a fix for Python's `from` and Go's `%w`.
""",
    example=Example(
        path="settings.py",
        bad="""\
def port(text):
    try:
        return int(text)
    except ValueError:
        raise RuntimeError("The port is not a number")
""",
        good="""\
def port(text):
    try:
        return int(text)
    except ValueError as error:
        raise RuntimeError("The port is not a number") from error
""",
    ),
    check_unit=_check,
    fix=_fix,
)
