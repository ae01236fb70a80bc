from functools import partial

from sergeant_lsp.languages.registry import spell
from sergeant_lsp.rules.rule import Example, Rule
from sergeant_lsp.rules.security.flow_judging import judge

_SETTING = """\
import yaml
from flask import request


def configure():
"""

RULE = Rule(
    id="unsafe-deserialization",
    officer="security",
    severity="high",
    cwe=(502,),
    title="Untrusted data reaches a deserialiser that can run code",
    explanation="""\
Pickle, full YAML loaders and native object streams build whatever objects their input names, and
that is enough to run code.

The rule needs untrusted data to reach such a loader. An exported function that hands its parameter
to one is reported at low severity.

Use JSON, or the library's safe loader.
""",
    example=Example(
        path="app.py",
        bad=_SETTING
        + """\
    return yaml.load(request.data, Loader=yaml.Loader)
""",
        good=_SETTING
        + """\
    return yaml.safe_load(request.data)
""",
    ),
    judge_flow=judge(
        "is loaded here by a deserialiser that can run code",
        "Use a format or loader that reads only data.",
        "high",
        remote="critical",
    ),
    fix=partial(spell, "safe-loader"),
)
