from sergeant_lsp.rules.rule import Example, Rule
from sergeant_lsp.rules.security.flow_judging import judge

_SETTING = """\
import requests
from flask import request


def preview():
    page = request.args["page"]
"""

RULE = Rule(
    id="ssrf",
    officer="security",
    severity="high",
    cwe=(918,),
    title="Untrusted data chooses where the server sends a request",
    explanation="""\
A server that fetches any address on request lets outsiders reach what only it can: internal
services, and the cloud's credentials endpoint.

The rule needs request data to decide the scheme or host of an outgoing request. Data in the path
or query of a URL with a fixed host is not reported.

Build the URL on a fixed host, or parse it and check its host against a list.
""",
    example=Example(
        path="app.py",
        bad=_SETTING
        + """\
    return requests.get(page, timeout=5).text
""",
        good=_SETTING
        + """\
    return requests.get(f"https://wiki.example.com/{page}", timeout=5).text
""",
    ),
    judge_flow=judge(
        "chooses the host that this request goes to",
        "Fix the host, or check it against a list of allowed ones.",
        "high",
    ),
)
