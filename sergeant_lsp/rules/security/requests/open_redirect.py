from sergeant_lsp.rules.rule import Example, Rule
from sergeant_lsp.rules.security.flow_judging import judge

_SETTING = """\
from flask import redirect, request


def signed_in():
    page = request.args["next"]
"""

RULE = Rule(
    id="open-redirect",
    officer="security",
    severity="medium",
    cwe=(601,),
    title="Untrusted data chooses where a redirect goes",
    explanation="""\
A link to your site that ends on someone else's lends them your name, for phishing or to steal a
token from a sign-in flow.

The rule needs untrusted data to decide the scheme or host of a redirect. Data after a fixed host or
a fixed first path segment is not reported, nor is a URL whose host was checked.

Redirect to a path that you build, or check the target against a list of allowed hosts.
""",
    example=Example(
        path="app.py",
        bad=_SETTING
        + """\
    return redirect(page)
""",
        good=_SETTING
        + """\
    return redirect(f"/pages/{page}")
""",
    ),
    judge_flow=judge(
        "chooses the site that this redirect goes to",
        "Redirect to a path that you build, or check the host against a list.",
        "medium",
    ),
)
