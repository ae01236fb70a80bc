from functools import partial

from sergeant_lsp.languages.registry import spell
from sergeant_lsp.rules.rule import Example, Rule
from sergeant_lsp.rules.security.flow_judging import judge

_SETTING = """\
import sqlite3
from flask import request


def find():
    name = request.args["name"]
"""

RULE = Rule(
    id="sql-injection",
    officer="security",
    severity="high",
    cwe=(89,),
    title="Untrusted data is built into an SQL query",
    explanation="""\
Text that is joined into a query can end a literal and add SQL of its own, to read, change or delete
any data that the account can reach.

The rule needs data from a request, or from an exported function's parameter, to reach the query
text of a database call. Data that is passed as a parameter, converted to a number or checked
against a fixed set is safe.

Keep the text constant and pass values as parameters. A table or column name cannot be a parameter:
choose it from a fixed set.
""",
    example=Example(
        path="app.py",
        bad=_SETTING
        + """\
    return sqlite3.connect("app.db").execute(f"SELECT * FROM users WHERE name = '{name}'")
""",
        good=_SETTING
        + """\
    return sqlite3.connect("app.db").execute("SELECT * FROM users WHERE name = ?", (name,))
""",
    ),
    judge_flow=judge(
        "becomes part of this SQL query's text", "Pass it as a query parameter.", "high"
    ),
    fix=partial(spell, "parameterise-query"),
)
