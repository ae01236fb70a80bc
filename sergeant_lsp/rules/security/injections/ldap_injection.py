from sergeant_lsp.rules.rule import Example, Rule
from sergeant_lsp.rules.security.flow_judging import judge

_SETTING = """\
import ldap
from flask import request
from ldap.filter import escape_filter_chars


def find():
    directory = ldap.initialize("ldaps://directory.example.com")
    name = request.args["name"]
"""

RULE = Rule(
    id="ldap-injection",
    officer="security",
    severity="high",
    cwe=(90,),
    title="Untrusted data is built into an LDAP filter",
    explanation="""\
With `*`, `(` and `)`, a value rewrites a directory search: it can match every entry, or skip the
test of a password.

The rule needs untrusted data to reach a search's filter or base name. Data that the library's own
function has escaped, or that is passed as a filter argument, is safe.

Escape each value for a filter before you add it.
""",
    example=Example(
        path="app.py",
        bad=_SETTING
        + """\
    return directory.search_s("dc=example", ldap.SCOPE_SUBTREE, f"(uid={name})")
""",
        good=_SETTING
        + """\
    name = escape_filter_chars(name)
    return directory.search_s("dc=example", ldap.SCOPE_SUBTREE, f"(uid={name})")
""",
    ),
    judge_flow=judge(
        "becomes part of this LDAP search", "Escape it with the library's filter encoder.", "high"
    ),
)
