from sergeant_lsp.rules.rule import Example, Rule
from sergeant_lsp.rules.security.flow_judging import judge

_SETTING = """\
from flask import request, session


def choose():
"""

RULE = Rule(
    id="trust-boundary",
    officer="security",
    severity="low",
    cwe=(501,),
    minor=True,
    title="Unchecked request data is stored in the session",
    explanation="""\
Other code takes what is in a session for the server's own word. Request data that is stored there
unchecked gains that trust.

The rule needs request data to reach a session's key or value. Data that is converted to a number or
checked against a fixed set is safe.

Validate the data before you store it.
""",
    example=Example(
        path="app.py",
        bad=_SETTING
        + """\
    session["account"] = request.form["account"]
""",
        good=_SETTING
        + """\
    session["account"] = int(request.form["account"])
""",
    ),
    judge_flow=judge(
        "is stored in the session here, where other code will trust it", "Validate it first.", "low"
    ),
)
