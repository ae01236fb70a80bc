from sergeant_lsp.rules.rule import Example, Rule
from sergeant_lsp.rules.security.flow_judging import judge

_SETTING = """\
import os
from flask import request


def report():
    name = request.args["name"]
"""

RULE = Rule(
    id="path-traversal",
    officer="security",
    severity="high",
    cwe=(22,),
    title="Untrusted data chooses a file's path",
    explanation="""\
With `../` or an absolute path, a name reaches any file that the program may read or write.

The rule needs request data, or the name of an archive's entry, to reach a file operation. A base
name is safe, and so is a resolved path that was checked to start with its folder.

Use the framework's function for serving from a folder, or make that check.
""",
    example=Example(
        path="app.py",
        bad=_SETTING
        + """\
    os.remove(os.path.join("reports", name))
""",
        good=_SETTING
        + """\
    os.remove(os.path.join("reports", os.path.basename(name)))
""",
    ),
    judge_flow=judge(
        "chooses the file that is used here",
        "Keep only its base name, or resolve the path and check that it stays in its folder.",
        "high",
    ),
)
