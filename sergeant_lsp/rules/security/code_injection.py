from sergeant_lsp.rules.rule import Example, Rule
from sergeant_lsp.rules.security.flow_judging import judge

_SETTING = """\
import json
from flask import request


def total():
"""

RULE = Rule(
    id="code-injection",
    officer="security",
    severity="high",
    cwe=(94,),
    title="Untrusted data is evaluated as code",
    explanation="""\
Whoever supplies text that is evaluated can do anything that the program can.

The rule needs untrusted data to reach an evaluator such as `eval`, `exec`, `new Function` or a
script engine. An exported function that hands its parameter to one is reported at low severity.

Parse data with a parser for data, such as a JSON reader, or look the operation up in a table.
""",
    example=Example(
        path="app.py",
        bad=_SETTING
        + """\
    return sum(eval(request.form["numbers"]))
""",
        good=_SETTING
        + """\
    return sum(json.loads(request.form["numbers"]))
""",
    ),
    judge_flow=judge(
        "is evaluated as code here",
        "Parse it as data, or choose from a fixed set of operations.",
        "high",
        remote="critical",
    ),
)
