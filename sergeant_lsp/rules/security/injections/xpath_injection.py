from sergeant_lsp.rules.rule import Example, Rule
from sergeant_lsp.rules.security.flow_judging import judge

_SETTING = """\
from flask import request
from lxml import etree


def find():
    name = request.args["name"]
"""

RULE = Rule(
    id="xpath-injection",
    officer="security",
    severity="high",
    cwe=(643,),
    title="Untrusted data is built into an XPath expression",
    explanation="""\
A quote in a value ends the literal and adds conditions of its own, which can select any node of the
document.

The rule needs untrusted data to reach the text of an XPath expression. Data that is bound to a
variable, converted to a number or checked against a fixed set is safe.

Keep the expression constant and bind values to variables such as `$name`.
""",
    example=Example(
        path="app.py",
        bad=_SETTING
        + """\
    return etree.parse("staff.xml").xpath(f"//person[@name='{name}']")
""",
        good=_SETTING
        + """\
    return etree.parse("staff.xml").xpath("//person[@name=$name]", name=name)
""",
    ),
    judge_flow=judge(
        "becomes part of this XPath expression", "Bind it to an XPath variable.", "high"
    ),
)
