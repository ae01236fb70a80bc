from sergeant_lsp.rules.rule import Example, Rule
from sergeant_lsp.rules.security.flow_judging import judge

_SETTING = """\
from flask import render_template_string, request


def hello():
    name = request.args["name"]
"""

RULE = Rule(
    id="template-injection",
    officer="security",
    severity="high",
    cwe=(1336,),
    title="Untrusted data is compiled as a template",
    explanation="""\
A template is a program. Whoever writes part of one can read its context, and with most engines run
any code on the server.

The rule needs untrusted data to reach a template's source. Data that is passed to a fixed template
as a variable is safe.

Keep the template constant and pass the data in its context.
""",
    example=Example(
        path="app.py",
        bad=_SETTING
        + """\
    return render_template_string(f"Hello {name}")
""",
        good=_SETTING
        + """\
    return render_template_string("Hello {{ name }}", name=name)
""",
    ),
    judge_flow=judge(
        "becomes part of this template's source",
        "Keep the template constant and pass it as a variable.",
        "high",
        remote="critical",
    ),
)
