from sergeant_lsp.rules.rule import Example, Rule
from sergeant_lsp.rules.security.flow_judging import judge

_SETTING = """\
import re
from flask import request


def search(titles):
    word = request.args["word"]
"""

RULE = Rule(
    id="regex-injection",
    officer="security",
    severity="high",
    cwe=(
        1333,
        730,
    ),
    title="Untrusted data is compiled as a regular expression",
    explanation="""\
A pattern such as `(a+)+$` takes a backtracking engine hours on a short text, so one request can
stall the server. A pattern can also match more than the search was meant to.

The rule needs request data to reach the pattern of a backtracking engine. Escaped data is safe,
and so is data that is only the text being searched.

Escape the data, or search for it as plain text.
""",
    example=Example(
        path="app.py",
        bad=_SETTING
        + """\
    return [title for title in titles if re.search(word, title)]
""",
        good=_SETTING
        + """\
    return [title for title in titles if re.search(re.escape(word), title)]
""",
    ),
    judge_flow=judge(
        "is compiled as a regular expression here",
        "Escape it, or search for it as plain text.",
        "high",
    ),
)
