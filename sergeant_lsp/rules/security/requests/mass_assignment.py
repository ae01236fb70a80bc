from sergeant_lsp.rules.rule import Example, Rule
from sergeant_lsp.rules.security.flow_judging import judge

_SETTING = """\
from django.contrib.auth.models import User
from flask import request


def register():
"""

RULE = Rule(
    id="mass-assignment",
    officer="security",
    severity="medium",
    cwe=(915,),
    title="A request chooses which fields of a record are set",
    explanation="""\
When a whole request body is copied into a record, the sender can set fields that the form never
showed, such as `is_admin`, `price` or `owner`.

The rule needs a request's own keys to reach a model's constructor, an update, or the name of an
attribute that is set. Fields that are picked by name, or that pass a schema, are safe.

Name the fields that the sender may set.
""",
    example=Example(
        path="views.py",
        bad=_SETTING
        + """\
    User.objects.create(**request.json)
""",
        good=_SETTING
        + """\
    User.objects.create(username=request.json["username"])
""",
    ),
    judge_flow=judge(
        "chooses which fields are set here",
        "Copy only the fields that the sender may set.",
        "medium",
    ),
)
