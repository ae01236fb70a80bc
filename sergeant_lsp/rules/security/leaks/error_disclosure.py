from sergeant_lsp.rules.rule import Example, Rule
from sergeant_lsp.rules.security.flow_judging import judge

_SETTING = """\
import traceback
from flask import Flask

app = Flask(__name__)


@app.get("/report")
def report():
    try:
        return build_report()
    except Exception:
"""

RULE = Rule(
    id="error-disclosure",
    officer="security",
    severity="medium",
    cwe=(209,),
    title="An error's details are sent in a response",
    explanation="""\
A stack trace or a raw error tells an attacker about paths, queries and library versions, and
sometimes holds the data that the failed call was given.

The rule needs a stack trace, or an unexpected error that was caught, to reach a response.

Log the error, and answer with a fixed message.
""",
    example=Example(
        path="app.py",
        bad=_SETTING
        + """\
        return traceback.format_exc(), 500
""",
        good=_SETTING
        + """\
        app.logger.exception("The report failed")
        return "The report failed.", 500
""",
    ),
    judge_flow=judge(
        "is sent to the client here", "Log it, and answer with a fixed message.", "medium"
    ),
)
