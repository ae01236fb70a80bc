from sergeant_lsp.analysis.flows import Flow
from sergeant_lsp.core.findings import Severity
from sergeant_lsp.rules.rule import Example, Judgement, Rule
from sergeant_lsp.rules.security.flow_judging import judge


def _judge(flow: Flow) -> Judgement | None:
    if "__name__" in flow.taint.path:
        return None
    severity: Severity = "low" if "message" in flow.taint.path else "medium"
    advice = "Log it, and answer with a fixed message."
    return judge("is sent to the client here", advice, severity)(flow)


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
An error's message alone is low.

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
    judge_flow=_judge,
)
