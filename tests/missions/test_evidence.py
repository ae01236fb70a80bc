"""Evidence as real tools write it. They run here on this file's own small projects."""

import json
import os
import shutil
import subprocess
import sys
import time

import pytest
from missions.scenarios import PASSED, PRICES, SOUND, TEST

from sergeant_lsp import api

DISCOUNT = """

def discounted(cost, member):
    if member:
        cost = cost - 1
        cost = max(cost, 0)
    return cost
"""
MORE_TESTS = """

class TestDiscount:
    @pytest.mark.parametrize("cost", [1, 2])
    def test_none(self, cost):
        result = discounted(cost, False)
        assert result == 1


@pytest.mark.skip
def test_later():
    assert price(0, 0) == 1
"""
NODE_TESTS = """\
const { test, describe, it } = require("node:test");
const assert = require("node:assert");
const { half } = require("../half");

test("halves", () => assert.equal(half(4), 2));
test("rounds", () => {
  assert.equal(half(3), 1);
});
describe("inner", () => {
  it("is never negative", () => {
    assert.ok(half(2) < 0);
  });
  it.todo("takes text", () => assert.fail());
});
"""
HALF = "exports.half = (n) => {\n  if (n < 0) {\n    return 0;\n  }\n  return n / 2;\n};\n"
needs_node = pytest.mark.skipif(
    not shutil.which("node") and not os.environ.get("CI"), reason="Node.js is not installed"
)


def tool(repo, *command):
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("PYTEST", "COV"))}
    environment["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    done = subprocess.run(command, cwd=repo.root, env=environment, capture_output=True, text=True)
    assert done.returncode in (0, 1), done.stderr


def run(repo, *evidence, name="changes"):
    return api.run_mission({"mission": name, "evidence": list(evidence)}, repo.root).report


def outside(report):
    found = (it for it in report.findings if it.origin == "external")
    return sorted((it.rule, it.severity, it.path, it.line, it.end_line) for it in found)


@pytest.fixture
def discount(repo):
    repo.commit(SOUND)
    imports = "import pytest\nfrom shop.prices import discounted, price"
    tests = TEST.replace("from shop.prices import price", imports) + MORE_TESTS
    repo.write({"shop/prices.py": PRICES + DISCOUNT, "tests/test_prices.py": tests})
    return repo


@pytest.mark.parametrize("family", ["xunit1", "xunit2"])
def test_pytest(discount, family):
    tool(
        discount,
        sys.executable,
        "-m",
        "pytest",
        "--junitxml=junit.xml",
        "-o",
        f"junit_family={family}",
    )
    report = run(discount, "junit.xml")
    assert outside(report) == [("failing-test", "high", "tests/test_prices.py", 16, 16)]
    assert report.findings[0].message == "The test test_none[2] fails: assert 2 == 1"
    assert (report.verdict, report.evidence[0].detail) == ("BLOCK", "2 passed, 1 failed, 1 skipped")


def test_pytest_that_cannot_collect(discount):
    discount.write({"tests/test_prices.py": "import os\nimport missing_module\n"})
    subprocess.run(
        [sys.executable, "-m", "pytest", "--junitxml=junit.xml"],
        cwd=discount.root,
        capture_output=True,
    )
    assert outside(run(discount, "junit.xml")) == [
        ("failing-test", "high", "tests/test_prices.py", 2, 2)
    ]


@pytest.mark.parametrize("source", [[], ["--source=shop"]], ids=["all", "one package"])
@pytest.mark.parametrize(("kind", "name"), [("xml", "coverage.xml"), ("lcov", "out/lcov.info")])
def test_coverage_py(discount, kind, name, source):
    discount.write({"sergeant.toml": "[standard]\nchanged-coverage = 70\n"})
    tool(discount, sys.executable, "-m", "coverage", "run", "--branch", *source, "-m", "pytest")
    tool(discount, sys.executable, "-m", "coverage", kind, "-o", name)
    assert outside(run(discount, name)) == [("uncovered-change", "low", "shop/prices.py", 11, 12)]
    clause = run(discount, name, name="standards").gate[-1]
    assert (clause.status, clause.evidence) == ("unmet", "60%: 3 of 5 lines ran")
    discount.write({"sergeant.toml": "[standard]\nchanged-coverage = 60\n"})
    assert run(discount, name, name="standards").verdict == "PASS"
    assert run(discount, name="standards").gate[-1].status == "unmet"


def test_a_file_that_no_test_loads_is_not_covered(discount):
    discount.write(
        {"sergeant.toml": "[standard]\nchanged-coverage = 60\n", "shop/new.py": "x = 1\n"}
    )
    tool(discount, sys.executable, "-m", "coverage", "run", "-m", "pytest")
    tool(discount, sys.executable, "-m", "coverage", "xml")
    clause = run(discount, "coverage.xml", name="standards").gate[-1]
    assert (clause.status, "shop/new.py" in clause.evidence) == ("unmet", True)


@needs_node
def test_nodes_test_runner(repo):
    repo.commit()
    repo.write({"half.js": HALF, "test/half é.test.js": NODE_TESTS})
    reporters = ("junit", "junit.xml"), ("lcov", "lcov.info")
    options = [
        it
        for a, b in reporters
        for it in (f"--test-reporter={a}", f"--test-reporter-destination={b}")
    ]
    tool(repo, "node", "--test", "--experimental-test-coverage", *options)
    report = run(repo, "junit.xml", "lcov.info")
    assert outside(report) == [
        ("failing-test", "high", "test/half é.test.js", 7, 7),
        ("failing-test", "high", "test/half é.test.js", 11, 11),
        ("uncovered-change", "low", "half.js", 3, 4),
    ]
    assert report.evidence[0].detail == "1 passed, 2 failed, 1 skipped"


def test_ruff(repo):
    query = "def find(db):\n    db.execute(f\"SELECT * FROM t WHERE a = '{request.args['a']}'\")\n"
    repo.commit({"old.py": "import sys\n"})
    repo.write({"é b.py": f"from flask import request\nx = '😀'; import os\n\n\n{query}"})
    ruff = sys.executable, "-m", "ruff", "check", "--isolated", "--no-cache", "--select=F401,S608"
    tool(repo, *ruff, "--output-format=sarif", "--output-file=ruff.sarif")
    report = run(repo, "ruff.sarif")
    assert outside(report) == [("ruff/F401", "medium", "é b.py", 2, 2)]
    found = {it.rule: it for it in report.findings}
    assert (found["ruff/F401"].column, found["ruff/F401"].end_column) == (17, 19)
    assert [it.source for it in found["sql-injection"].voices] == ["sql-injection", "ruff/S608"]
    assert report.hidden.pre_existing == 1
    assert len(outside(run(repo, "ruff.sarif", name="repository"))) == 2


def failure(attributes, text):
    case = f"<testcase {attributes}><failure>{text}</failure></testcase>"
    return f"<testsuites><testsuite>{case}</testsuite></testsuites>"


@pytest.mark.parametrize(
    ("results", "path", "line"),
    [
        (
            failure(
                'classname="a.CartTest$Inner" name="adds"',
                "at org.junit.A.b(A.java:9)\n\tat a.CartTest.adds(CartTest.java:3)",
            ),
            "src/test/java/a/CartTest.java",
            3,
        ),
        (failure('classname="a.CartTest" name="adds()"', ""), "src/test/java/a/CartTest.java", 2),
        (
            failure('classname="example.invalid/m/b" name="TestA"', "  cart_test.go:2: no"),
            "b/cart_test.go",
            2,
        ),
        (
            failure(
                'classname="cart.spec.ts" name="cart > adds"', "at C:\\build\\e2e\\cart.spec.ts:2:5"
            ),
            "e2e/cart.spec.ts",
            2,
        ),
        (failure('name="unknown"', "boom"), "junit.xml", 1),
        ('<testsuite name="all" errors="1"/>', "junit.xml", 1),
    ],
)
def test_other_runners_failures_are_placed(repo, results, path, line):
    code = "// a\n// adds\n// c\n"
    names = "src/test/java/a/CartTest.java", "a/cart_test.go", "b/cart_test.go", "e2e/cart.spec.ts"
    repo.commit(dict.fromkeys(names, code))
    repo.write({"junit.xml": results})
    assert outside(run(repo, "junit.xml")) == [("failing-test", "high", path, line, line)]


def sarif(*results, rules=()):
    place = {"physicalLocation": {"artifactLocation": {"uri": "a.py"}, "region": {"startLine": 1}}}
    listed = [{"message": {"text": "Bad."}, "locations": [place], **it} for it in results]
    return json.dumps(
        {"runs": [{"tool": {"driver": {"name": "T", "rules": list(rules)}}, "results": listed}]}
    )


@pytest.mark.parametrize(
    ("result", "score", "severities"),
    [
        ({"level": "error"}, None, ["medium"]),
        ({"level": "note"}, None, ["low"]),
        ({"level": "note"}, "9.1", ["critical"]),
        ({}, 7, ["high"]),
        ({"level": "error"}, "2.0", ["low"]),
        ({"suppressions": [{"kind": "inSource"}]}, "9.1", []),
        ({"kind": "pass"}, None, []),
    ],
)
def test_a_tools_result_is_at_most_medium_without_a_security_severity(
    repo, result, score, severities
):
    repo.commit({"a.py": "x = 1\n"})
    rule = {"id": "R", "properties": {"security-severity": score} if score else {}}
    repo.write({"t.sarif": sarif({"ruleIndex": 0, **result}, rules=[rule])})
    assert [it[1] for it in outside(run(repo, "t.sarif", name="repository"))] == severities


FAILED = PASSED.replace("/>", "><failure/></testcase>")


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16"])
def test_evidence_as_windows_saves_it(repo, codec):
    repo.commit(SOUND)
    declared = f'<?xml version="1.0" encoding="{codec[:6]}"?>\r\n{FAILED}\r\n'
    repo.write({"junit.xml": declared.encode(codec)})
    assert outside(run(repo, "junit.xml")) == [
        ("failing-test", "high", "tests/test_prices.py", 6, 6)
    ]


def test_stale_evidence_proves_nothing(repo):
    repo.commit(SOUND)
    repo.write({"junit.xml": FAILED})
    os.utime(repo.root / "junit.xml", (past := time.time() - 60, past))
    report = run(repo, "junit.xml")
    assert (report.verdict, report.evidence[0].status) == ("PASS", "stale")
    assert report.remaining == ["Produce junit.xml again, as it is stale."]
    repo.write(
        {"junit.xml": FAILED.replace("<testsuite>", '<testsuite timestamp="2020-01-02T03:04:05">')}
    )
    assert "its own timestamp" in run(repo, "junit.xml").evidence[0].detail


def test_evidence_says_nothing_of_code_that_is_not_on_disk(repo):
    repo.commit(SOUND)
    repo.write({"shop/prices.py": PRICES + "x = 1\n"})
    repo.git("add", ".")
    repo.write({"shop/prices.py": PRICES, "junit.xml": PASSED})
    request = {"mission": "changes", "staged": True, "evidence": ["junit.xml"]}
    [evidence] = api.run_mission(request, repo.root).report.evidence
    assert evidence.detail == "shop/prices.py is not on disk as it was reviewed"


def test_the_settings_name_evidence_for_the_missions_that_it_concerns(repo):
    repo.commit(SOUND | {"sergeant.toml": 'evidence = ["**/junit.xml", "lcov.info"]\n'})
    repo.write({"out/junit.xml": FAILED})
    report = run(repo, name="tests")
    assert report.verdict == "BLOCK"
    assert [(it.path, it.status) for it in report.evidence] == [
        ("out/junit.xml", "fresh"),
        ("lcov.info", "missing"),
    ]
    assert run(repo, name="docs").verdict == "PASS"


def test_a_secret_in_a_failure_is_masked(repo, sergeant_home):
    token, password = "ghp" + "_R4x9Lq2VbN7tYc1KdW8mZs3HfJ6uPe0aGi5o", "plum-" + "Tractor-91"
    repo.commit(SOUND | {"shop/db.py": f"PASSWORD = '{password}'\n"})
    repo.write(
        {"junit.xml": FAILED.replace("<failure", f'<failure message="{token} is not {password}"')}
    )
    assert "is not" in run(repo, "junit.xml").findings[0].message
    stored = b"".join(it.read_bytes() for it in (sergeant_home / "data/locker").rglob("*.*"))
    assert token.encode() not in stored
    assert password.encode() not in stored


@pytest.mark.parametrize(
    "content",
    [
        "",
        "tests passed",
        "<testsuite><testcase>",
        "<html></html>",
        '<coverage><packages/><class filename="a"><lines><line/></lines></class></coverage>',
        "SF:a.py\nDA:1,1\n",
        "SF:a.py\nDA:one\nend_of_record\n",
        '{"runs": 3}',
        '{"runs": [',
        b"\xff\x00\x01",
        '<!DOCTYPE a [<!ENTITY x SYSTEM "file:///outside">]><testsuite>&x;</testsuite>',
        None,
    ],
)
def test_a_malformed_file_is_an_error_that_names_it(repo, sergeant, content):
    repo.commit({"a.py": "x = 1\n"})
    if content is not None:
        repo.write({"out/results.xml": content})
    done = sergeant("mission", "tests", "--evidence", "out/results.xml")
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith("sergeant: out/results.xml: cannot be read as evidence: ")
