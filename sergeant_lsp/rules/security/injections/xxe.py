from sergeant_lsp.rules.rule import Example, Rule
from sergeant_lsp.rules.security.flow_judging import judge

_SETTING = """\
from flask import request
from lxml import etree


def order():
"""

RULE = Rule(
    id="xxe",
    officer="security",
    severity="high",
    cwe=(611,),
    title="Untrusted XML is parsed with external entities on",
    explanation="""\
An XML document can declare an entity that stands for a local file or a URL. A parser that resolves
it hands the file to the sender, or makes the request for them.

The rule needs untrusted data to reach a parser that resolves external entities, by default or
because it was told to. A parser with document types or external entities turned off is safe.

Forbid document type declarations, or turn entity resolution off.
""",
    example=Example(
        path="app.py",
        bad=_SETTING
        + """\
    parser = etree.XMLParser(resolve_entities=True)
    return etree.fromstring(request.data, parser).findtext("item")
""",
        good=_SETTING
        + """\
    parser = etree.XMLParser(resolve_entities=False)
    return etree.fromstring(request.data, parser).findtext("item")
""",
    ),
    judge_flow=judge(
        "is parsed here as XML that may load external entities",
        "Turn off document types or external entities in the parser.",
        "high",
    ),
)
