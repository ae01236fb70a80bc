import re

from sergeant_lsp.analysis.observed import Invocation, Observed
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import last_name, walk
from sergeant_lsp.rules.rule import Example, Hit, Rule
from sergeant_lsp.rules.security.context.misuses import placed, weighed
from sergeant_lsp.rules.security.redos.backtracking import is_exponential

_WHOLE_TEXT = frozenset({"fullmatch", "matches", "Pattern"})
_FLAGS = {
    **dict.fromkeys(("VERBOSE", "X", "COMMENTS"), "(?x)"),
    **dict.fromkeys(("IGNORECASE", "I", "CASE_INSENSITIVE"), "(?i)"),
    **dict.fromkeys(("DOTALL", "S"), "(?s)"),
}


def _is_matched_whole(seen: Observed, call: Invocation) -> bool:
    """A compiled pattern is taken to be used as its file uses patterns."""
    text = seen.program.text(seen.path) if call.label == "compile" else None
    return bool(text and re.search(rb"\.(?:fullmatch\(|matches\(\))", text.data))


def _judge(seen: Observed, call: Invocation, hit: Hit) -> Hit | None:
    operand, node = weighed(seen, call, hit), call.node
    if operand is None:
        return None
    pattern = operand[0].text if type(node) is ir.Pattern else operand[0].const
    if type(pattern) is not str or ")" not in pattern:
        return None
    options = [node.arguments[1:], node.keywords] if type(node) is ir.Call else []
    names = [last_name(given) for given in walk(options) if type(given) is ir.Attribute]
    pattern = "".join(_FLAGS.get(name, "") for name in names) + pattern
    merges = seen.language == "python"
    if not is_exponential(pattern, to_end=True, merges_alternatives=merges):
        return None
    can_fail = (
        call.label in _WHOLE_TEXT
        or is_exponential(pattern, to_end=False, merges_alternatives=merges)
        or _is_matched_whole(seen, call)
    )
    return placed(hit, node) if can_fail else None


_SETTING = """\
import re


def is_title(text):
"""

RULE = Rule(
    id="redos",
    officer="security",
    severity="medium",
    cwe=(1333,),
    title="A regular expression can take exponential time",
    explanation="""\
When a repeated group can match the same text in two ways, a text that almost matches makes a
backtracking engine try every split of it. Fifty characters can take days.

The rule analyses constant patterns, and reports those where such a group is followed by something
that can fail. Nested repetition with one reading, such as `([a-z]+-)+`, is safe, and so are
possessive and atomic groups. Go's engine does not backtrack.

Give each repeat one reading: make the separator required, or the alternatives exclusive.
""",
    example=Example(
        path="titles.py",
        bad=_SETTING + '    return re.match(r"^(\\w+ ?)+$", text)\n',
        good=_SETTING + '    return re.match(r"^\\w+( \\w+)*$", text)\n',
    ),
    judge_misuse=_judge,
)
