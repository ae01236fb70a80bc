from sergeant_lsp.rules.rule import Example, Rule
from sergeant_lsp.rules.security.flow_judging import judge

_SETTING = """\
from flask import Flask, request
from markupsafe import escape

app = Flask(__name__)


@app.get("/hello")
def hello():
"""

RULE = Rule(
    id="xss",
    officer="security",
    severity="high",
    cwe=(79,),
    title="Untrusted data is written into a page unescaped",
    explanation="""\
Markup in unescaped data runs as script in other people's browsers, with their sessions.

The rule needs untrusted data to reach an HTML response, a DOM property that parses HTML, or a call
that marks text as safe. JSON and plain-text responses are not pages, and escaped data is safe.

Render through a template that escapes by default, or set `textContent` in place of `innerHTML`.
""",
    example=Example(
        path="app.py",
        bad=_SETTING
        + """\
    return f"<h1>Hello {request.args['name']}</h1>"
""",
        good=_SETTING
        + """\
    return f"<h1>Hello {escape(request.args['name'])}</h1>"
""",
    ),
    judge_flow=judge(
        "is written into HTML here without escaping",
        "Escape it, or render it through a template that does.",
        "high",
    ),
)
