from sergeant_lsp.rules.rule import Example, Rule
from sergeant_lsp.rules.security.flow_judging import judge

_SETTING = """\
from flask import request
from pymongo import MongoClient


def find():
    users = MongoClient().shop.users
"""

RULE = Rule(
    id="nosql-injection",
    officer="security",
    severity="high",
    cwe=(943,),
    title="Untrusted data becomes part of a NoSQL query",
    explanation="""\
A document database reads an object such as `{"$ne": null}` as an operator, so a request that sends
one in place of a password matches every record. A `$where` clause runs as code.

The rule needs a parsed request body or query, which may hold objects, to reach a query's filter.
Data that is converted to text or a number is safe.

Convert each value to the type that you expect, or compare it with `$eq`.
""",
    example=Example(
        path="app.py",
        bad=_SETTING
        + """\
    return users.find_one({"token": request.json["token"]})
""",
        good=_SETTING
        + """\
    return users.find_one({"token": str(request.json["token"])})
""",
    ),
    judge_flow=judge(
        "can add operators to this query", "Convert it to a string or a number first.", "high"
    ),
)
