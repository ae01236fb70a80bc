import re
from collections.abc import Iterator

from sergeant_lsp.analysis.flows import Flow
from sergeant_lsp.analysis.interpreter.operations.rendering import STORED
from sergeant_lsp.core.text import Text
from sergeant_lsp.languages.pages import is_page
from sergeant_lsp.languages.templates import read_template
from sergeant_lsp.rules.rule import Example, Hit, Judgement, Rule
from sergeant_lsp.rules.security.flow_judging import judge

_REQUEST_DATA = frozenset(
    {"args", "form", "values", "cookies", "headers", "GET", "POST", "COOKIES", "query_params"}
)
_MEANT_AS_MARKUP = re.compile(
    r"(?i).*(?:html|markup|rendered|svg|json|css|script|widget|help_?text|csrf).*|form|icon"
)
_judge_request = judge(
    "is written into HTML here without escaping",
    "Escape it, or render it through a template that does.",
    "high",
)


def _check_template(path: str, text: Text) -> Iterator[Hit]:
    """Where a flow reaches the same place, its finding is the one that is shown."""
    for output in read_template(text.data).outputs if is_page(path) else ():
        for keys in output.reads:
            name = ".".join(key for key in keys if key)
            if keys[0] == "request" and not _REQUEST_DATA.isdisjoint(keys[1:2]):
                message = f"`{name}` is written into HTML here without escaping. Escape it."
                yield Hit(output.start, output.end, message, 90)
            elif name != "body" and not any(_MEANT_AS_MARKUP.fullmatch(key or "") for key in keys):
                message = f"`{name}` is printed unescaped. Escape it, unless no user can choose it."
                yield Hit(output.start, output.end, message, 70, "low")


def _judge(flow: Flow) -> Judgement:
    if flow.taint.origin != STORED:
        return _judge_request(flow)
    place = flow.taint.hops[0].site.path.rpartition("/")[2]
    message = f"`{flow.sink.label}` is printed unescaped, as {place} turns escaping off."
    return Judgement(f"{message} Escape it, unless no user can choose it.", "low", 70)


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
It follows a context into its template. A template's unescaped output that no known flow reaches is
reported at low severity, as stored data may.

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
    check_text=_check_template,
    judge_flow=_judge,
)
