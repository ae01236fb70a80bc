import json
import random
import re

import pytest
from markdown_it import MarkdownIt

from sergeant_lsp.core.findings import Finding, Step
from sergeant_lsp.core.report import Gap, Hidden, Report, Stats
from sergeant_lsp.core.text import Text
from sergeant_lsp.reports.render import FORMATS, render
from sergeant_lsp.rules.rule import Example, Rule

RULE = Rule(
    id="sql-injection",
    officer="security",
    severity="high",
    title="SQL built from data",
    explanation="Why.\n\nWhat to do.",
    example=Example("a.py", "bad()", "good()"),
    cwe=(89,),
)


def finding(path="db.py", span=(1, 1, 1, 2), **others):
    usual = {"id": "f1", "rule": RULE.id, "officer": "security", "severity": "high", "cwe": (89,)}
    return Finding(path, *span, **{**usual, "confidence": 95, "message": "Bind it.", **others})


def rendered(format, *findings, files=None, colour=False, **others):
    usual = {"id": "r", "mission": "repository", "verdict": "BLOCK", "complete": True}
    report = Report(**{**usual, "findings": list(findings), "stats": Stats(files=2), **others})
    texts = {path: Text.of(source) for path, source in (files or {}).items()}
    return render(report, format, texts.get, {RULE.id: RULE}, colour)


def frame(source, *span):
    lines = rendered("text", finding(span=span), files={"db.py": source}).split("\n")
    return lines[3:-4]


def test_text_shows_the_code_the_trace_and_what_was_left_out():
    trace = (Step("web.py", 10, 5, 10, 9, "from the request"), Step("db.py", 1, 5, 1, 6, "is run"))
    assert rendered(
        "text",
        finding(span=(1, 5, 1, 6), trace=trace),
        files={"db.py": "run(q)\r\n", "web.py": "\n" * 9 + "q = args"},
        hidden=Hidden(suppressed=1, below_threshold=2),
        skipped=[Gap("vendor/", "vendored"), *(Gap(f"{n}.png", "binary") for n in range(5))],
    ).splitlines() == [
        "high[sql-injection]: Bind it.",
        "  --> db.py:1:5",
        "   |",
        " 1 | run(q)",
        "   |     ^",
        "   = step 1: web.py:10:5: from the request",
        "10 | q = args",
        "   |     ^^^^",
        "   = step 2: db.py:1:5: is run",
        "   = confidence 95, CWE-89, id f1",
        "",
        "Hidden: 1 suppressed, 2 below the confidence threshold",
        "Not checked:",
        "  - binary: 0.png, 1.png, 2.png and 2 more",
        "  - vendored: vendor/",
        "BLOCK: 1 finding (1 high), 2 files reviewed",
    ]


@pytest.mark.parametrize(
    ("before", "shown", "cells"),
    [("\t", "    ", 4), ("日本😀", "日本😀", 6), ("e\u0301", "e\u0301", 1),
     ("\x1b[2J", "\\x1b[2J", 7), ("\u202e", "\\u202e", 6)],
)  # fmt: skip
def test_carets_line_up(before, shown, cells):
    column = len(before) + 1
    assert frame(f"{before}bad()", 1, column, 1, column + 3) == [
        f"1 | {shown}bad()",
        f"  | {' ' * cells}^^^",
    ]


def test_a_long_line_is_clipped_around_the_finding():
    code, carets = frame("a" * 5000 + "BAD" + "z" * 5000, 1, 5001, 1, 5004)
    assert len(code) < 120
    assert (code.index("BAD"), carets.count("^")) == (carets.index("^"), 3)


def test_a_long_span_shows_its_ends():
    rows = frame("f(\n" + "  a,\n" * 7 + ")\n", 1, 1, 9, 2)
    assert [row[:3] for row in rows if "^" not in row] == ["1 |", "2 |", "3 |", "  :", "9 |"]


def test_colour_changes_nothing_but_colour():
    plain, coloured = (
        rendered("text", finding(), files={"db.py": "x"}, colour=colour) for colour in (False, True)
    )
    assert coloured != plain == re.sub(r"\x1b\[[\d;]+m", "", coloured)


@pytest.mark.parametrize("format", FORMATS)
def test_an_incomplete_review_never_reads_as_a_pass(format):
    output = rendered(format, verdict=None, complete=False, failures=[Gap("a.py", "crashed")])
    assert "INCOMPLETE" in output or '"complete": false' in output
    assert "a.py" in output
    assert "crashed" in output
    assert "PASS" not in output


def test_sarif_carries_flows_tags_and_encoded_paths():
    trace = (Step("web.py", 7, 1, 7, 2, "a[0](1) {0}"),)
    first = finding("my café/a#b.py", trace=trace, cwe=(564,), severity="critical")
    (run,) = json.loads(rendered("sarif", first, finding(rule="other", origin="model")))["runs"]
    rules, (result, _) = run["tool"]["driver"]["rules"], run["results"]
    assert [rules[r["ruleIndex"]]["id"] for r in run["results"]] == ["sql-injection", "other"]
    assert rules[0]["properties"] == {
        "tags": ["security", "external/cwe/cwe-089"],
        "security-severity": "9.5",
    }
    assert "external/cwe/cwe-564" in result["properties"]["tags"]
    place = result["locations"][0]["physicalLocation"]
    assert place["artifactLocation"]["uri"] == "my%20caf%C3%A9/a%23b.py"
    assert list(result["partialFingerprints"].values()) == ["f1"]
    (step,) = result["codeFlows"][0]["threadFlows"][0]["locations"]
    assert step["location"]["message"]["text"] == r"a\[0\](1) {{0}}"


def test_annotations_cannot_be_forged():
    forged = finding("a,b:c.py", (2, 3, 2, 9), message="100%0A\n::error::x", severity="medium")
    assert rendered("github", forged, finding(span=(1, 1, 3, 1))).splitlines() == [
        "::warning file=a%2Cb%3Ac.py,line=2,endLine=2,col=3,endColumn=9,"
        "title=sql-injection (medium)::100%250A ::error::x",
        "::error file=db.py,line=1,endLine=3,title=sql-injection (high)::Bind it.",
        "::notice title=Sergeant::BLOCK: 2 findings (1 high, 1 medium), 2 files reviewed",
    ]


def test_reviewed_text_stays_text_in_markdown():
    pieces = "` ``` <img> [a](b) ![a](b) * _ ~~ # - 1. 12) \\ | > &lt; @team http://a.b #1 a --- ="
    parser, chance = MarkdownIt("commonmark").enable(["table", "strikethrough"]), random.Random(1)

    def structure(text):
        found = finding(f"{text}.py", message=text, trace=(Step(text, 1, 1, 1, 2, text),))
        files = {f"{text}.py": text}
        blocks = parser.parse(rendered("markdown", found, files=files, skipped=[Gap(text, text)]))
        spans = [span for block in blocks for span in block.children or ()]
        live = [
            s.content for s in spans if s.type == "text" and ("@" in s.content or "//" in s.content)
        ]
        marks = [span.type for span in spans if span.type not in ("text", "code_inline")]
        return [block.type for block in blocks], marks, live

    expected = structure("plain")
    for _ in range(1000):
        text = "".join(chance.choices([*pieces.split(), " ", " ", "\n"], k=chance.randint(1, 7)))
        if text.strip():
            assert structure(text) == expected, text
