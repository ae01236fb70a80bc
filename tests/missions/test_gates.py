import os
import socket
import time

import pytest
from missions.scenarios import PASSED, PING, PRICES, SOUND

from sergeant_lsp import api

TOKEN = "ghp" + "_" + "R4x9Lq2VbN7tYc1KdW8mZs3HfJ6uPe0aGi5o"


def run(repo, name, **request):
    return api.run_mission({"mission": name, **request}, repo.root).report


def unmet(report):
    return {clause.name: clause.evidence for clause in report.gate if clause.status == "unmet"}


def test_the_default_standard_gives_each_clause_its_evidence(repo):
    repo.commit(SOUND)
    assert {it.name: it.evidence for it in run(repo, "standards").gate} == {
        "readme": "README.md",
        "licence": "LICENSE",
        "tests": "1 file: tests/test_prices.py",
        "ci": ".gitlab-ci.yml",
        "manifest": "pyproject.toml",
        "no-secrets": "none in 10 files; history was not searched",
        "version": "pyproject.toml has 1.1.0, and CHANGELOG.md is at 1.1.0",
    }


@pytest.mark.parametrize(
    ("files", "clause"),
    [
        ({"README.md": None}, "readme"),
        ({"README.md": "\n"}, "readme"),
        ({"LICENSE": None, "license.py": "x = 1\n"}, "licence"),
        ({"tests/test_prices.py": None, "tests/conftest.py": "x = 1\n"}, "tests"),
        ({".gitlab-ci.yml": None}, "ci"),
        ({"pyproject.toml": None}, "manifest"),
        ({"shop/keys.py": f"TOKEN = '{TOKEN}'\n"}, "no-secrets"),
        ({"sergeant.toml": '[rules]\nsecret-exposure = "off"\n'}, "no-secrets"),
        ({"CHANGELOG.md": None}, "version"),
        ({"CHANGELOG.md": "## 1.0.0\n\nNeeds Python 1.1.0.\n"}, "version"),
    ],
)
def test_each_clause_can_fail_alone(repo, files, clause):
    repo.commit(SOUND)
    repo.commit(files)
    report = run(repo, "standards")
    assert list(unmet(report)) == [clause]
    assert report.verdict != "PASS"


def test_the_standard_is_not_failed_by_flaws_that_it_does_not_name(repo):
    repo.commit(SOUND | {"shop/ping.py": PING})
    assert run(repo, "standards").verdict == "PASS"


POM = '<project xmlns="a"><parent><version>9</version></parent><version>{}</version></project>'
HATCH = '[project]\ndynamic = ["version"]\n[tool.hatch.version]\npath = "shop/__init__.py"\n'


@pytest.mark.parametrize(
    ("files", "changelog", "agrees"),
    [
        ({"package.json": '{"version": "2.0.0-beta.1"}'}, "## [2.0.0-beta.1] - 2024-01-02", True),
        ({"package.json": '{"version": "2.0.0-beta.1"}'}, "## [2.0.0] - 2024-01-02", False),
        (
            {"package.json": '\ufeff{"version": "2.1.0"}'},
            "## Unreleased\r\n\r\n## v2.1.0\r\n",
            True,
        ),
        (
            {"package.json": '{"version": "2.1.0"}'},
            "2.1.0 / 2024-01-02\n=====\n\n2.0.0\n=====",
            True,
        ),
        ({"package.json": '{"version": "2.0.0"}'}, "## 2.1.0\n\n## 2.0.0", False),
        ({"package.json": '{"version": "2.10.0"}'}, "## 2.9.0\n\n## 2.10.0", True),
        ({"pom.xml": POM.format("1.2")}, "Version 1.2.0\n-------------", True),
        ({"pom.xml": POM.format("1.3-SNAPSHOT")}, "## 1.2", True),
        ({"pom.xml": POM.format("1.1-SNAPSHOT")}, "## 1.2", False),
        ({"pyproject.toml": HATCH, "shop/__init__.py": '__version__ = "3.0"\n'}, "## 3.0", True),
        ({"pyproject.toml": HATCH, "shop/__init__.py": '__version__ = "3.1"\n'}, "## 3.0", False),
        ({"setup.py": 'setup(name="a", version="0.4.1")\n'}, "## 02.01.2024: 0.4.0", False),
        ({"build.gradle": "version '0.4.1'\n"}, "## 0.4.1", True),
        ({"go.mod": "module a\n"}, "## v0.4.1", True),
    ],
)
def test_versions_and_changelogs_as_projects_write_them(repo, files, changelog, agrees):
    repo.commit({**files, "CHANGES.md": changelog})
    assert ("version" not in unmet(run(repo, "standards"))) == agrees


def test_a_project_changes_the_standard(repo):
    settings = """
        [standard]
        clauses = ["readme"]
        required-files = ["SECURITY.md", "docs/*.md"]
        forbidden-imports = ["pickle", "lodash", "io/ioutil", "java.util.Date"]
    """
    imports = {
        "a.py": "import pickletools\n\n\ndef load():\n    from pickle import loads, dumps\n",
        "b.py": "import pickle  # sergeant: ignore[forbidden-import] reads our own cache\n",
        "c.py": "from pickle import *\n",
        "a.js": "const _ = require('lodash/fp');\nconst es = require('lodash-es');\n",
        "a.go": 'package a\n\nimport (\n\t"io"\n\t"io/ioutil"\n)\n',
        "A.java": "import java.util.Date;\nimport java.util.List;\nclass A {}\n",
    }
    repo.commit({"README.md": "A\n", "docs/a.md": "A\n", "sergeant.toml": settings, **imports})
    report = run(repo, "standards")
    assert [(it.name, it.status) for it in report.gate] == [
        ("readme", "met"),
        ("required-file", "unmet"),
        ("required-file", "met"),
        ("forbidden-imports", "unmet"),
    ]
    assert [(it.path, it.line) for it in report.findings] == [
        ("A.java", 1), ("a.go", 5), ("a.js", 1), ("a.py", 5), ("c.py", 1),
    ]  # fmt: skip
    assert report.hidden.suppressed == 1


def test_a_release_reviews_what_came_after_the_last_tag_before_head(repo):
    repo.commit(SOUND | {"shop/old.py": PING})
    assert [it.path for it in run(repo, "release").findings] == ["shop/old.py"]
    repo.git("tag", "v1.0.0")
    assert run(repo, "release").source is None
    repo.commit({"shop/new.py": PING.replace("ping", "pong")})
    repo.git("tag", "--annotate", "--message", "release", "v1.1.0")
    report = run(repo, "release")
    assert report.source.ref == "v1.0.0"
    assert [it.path for it in report.findings if it.officer == "security"] == ["shop/new.py"]


JAVA = "package a;\npublic class A {\n  %s\n  public void stay() {}\n}\n"
GO = "package a\n\n%s\n"


@pytest.mark.parametrize(
    ("before", "after", "broken"),
    [
        ({"a.py": "def f(): pass\ndef _g(): pass\n"}, {"a.py": "x = 1\n"}, ["f"]),
        ({"a.py": "def f(x): pass\n"}, {"a.py": "def f(x, y): pass\n"}, ["f"]),
        ({"a.py": "def f(x): pass\n"}, {"a.py": "def f(y): pass\n"}, ["f"]),
        ({"a.py": "def f(x=1): pass\n"}, {"a.py": "def f(x): pass\n"}, ["f"]),
        ({"a.py": "def f(x): pass\n"}, {"a.py": "async def f(x): pass\n"}, ["f"]),
        ({"a.py": "def f(x): pass\n"}, {"a.py": "def f(x: int, y=1, *, z=2): pass\n"}, []),
        (
            {"a.py": "def f(x): pass\n"},
            {"a.py": "from b import f\n", "b.py": "def f(x): pass\n"},
            [],
        ),
        (
            {"a.py": "def f(x): pass\n"},
            {"a.py": "from b import f\n", "b.py": "def f(): pass\n"},
            ["f"],
        ),
        ({"a.py": "def f(): pass\n"}, {"a.py": None}, ["a.py"]),
        ({"a.py": "def f(): pass\n"}, {"a.py": None, "a/__init__.py": "def f(): pass\n"}, []),
        ({"_a.py": "def f(): pass\n"}, {"_a.py": None}, []),
        (
            {"a.py": "__all__ = ['f']\ndef f(): pass\ndef g(): pass\n"},
            {"a.py": "def f(): pass\n"},
            [],
        ),
        (
            {"a.py": "class A:\n  def m(s): pass\n  def _n(s): pass\n"},
            {"a.py": "class A: pass\n"},
            ["A.m"],
        ),
        ({"a.py": "class A:\n  def m(s): pass\n"}, {"a.py": "x = 1\n"}, ["A"]),
        (
            {"a.py": "class A:\n  def m(s): pass\n"},
            {"a.py": "class B:\n  def m(s): pass\nclass A(B): pass\n"},
            [],
        ),
        (
            {"p/__init__.py": "from ._a import f\n", "p/_a.py": "def f(): pass\n"},
            {"p/__init__.py": ""},
            ["f"],
        ),
        (
            {"a.js": "export function f() {}\nfunction g() {}\n"},
            {"a.js": "function f() {}\n"},
            ["f"],
        ),
        (
            {"a.js": "function f() {}\nfunction g() {}\nmodule.exports = { f, g };\n"},
            {"a.js": "function f() {}\nmodule.exports = { f };\n"},
            ["g"],
        ),
        ({"a.js": "exports.f = () => 1;\nexports.g = 2;\n"}, {"a.js": "exports.g = 2;\n"}, ["f"]),
        ({"a.ts": "export function f(a) {}\n"}, {"a.ts": "export function f(a, b) {}\n"}, ["f"]),
        ({"a.ts": "export function f(a) {}\n"}, {"a.ts": "export function f(c, b?) {}\n"}, []),
        (
            {
                "package.json": '{"main": "i.js"}',
                "i.js": "exports.i = 1;\n",
                "a.js": "exports.f = 1;\n",
            },
            {"a.js": "exports.g = 1;\n"},
            [],
        ),
        ({"a/A.java": JAVA % "public void m() {}"}, {"a/A.java": JAVA % "void m() {}"}, ["A.m"]),
        ({"a/A.java": JAVA % "public void m() {}"}, {"a/A.java": JAVA % ""}, ["A.m"]),
        ({"a/A.java": JAVA % "private void m() {}"}, {"a/A.java": JAVA % ""}, []),
        (
            {"a/A.java": JAVA % "public void m(int x) {}"},
            {"a/A.java": JAVA % "public void m(String x) {}"},
            ["A.m"],
        ),
        (
            {"a/A.java": JAVA % "public void m(int x) {}"},
            {"a/A.java": JAVA % "public void m(String x) {}\n  public void m(int y) {}"},
            [],
        ),
        ({"a/a.go": GO % "func F() {}\nfunc g() {}"}, {"a/a.go": GO % ""}, ["F"]),
        ({"a/a.go": GO % "func F() {}"}, {"a/a.go": GO % "", "a/b.go": GO % "func F() {}"}, []),
        ({"a/a.go": GO % "func F(a int) {}"}, {"a/a.go": GO % "func F(a, b int) {}"}, ["F"]),
        (
            {"a/a.go": GO % "type T struct{}", "a/b.go": GO % "func (t T) M() {}"},
            {"a/b.go": GO % ""},
            ["T.M"],
        ),
        ({"internal/a.go": GO % "func F() {}"}, {"internal/a.go": GO % ""}, []),
    ],
)
def test_public_api_that_a_release_breaks(repo, before, after, broken):
    repo.commit(before)
    repo.git("tag", "v1.0.0")
    repo.commit(after)
    report = run(repo, "release")
    assert [it.message.split("`")[1] for it in report.findings if it.rule == "api-break"] == broken
    assert ("public-api" in unmet(report)) == bool(broken)


def test_a_new_major_version_may_break_and_the_break_is_still_listed(repo):
    repo.commit(SOUND | {"shop/old.py": "def dropped(): pass\n"})
    repo.git("tag", "v1.1.0")
    bumped = {it: SOUND[it].replace("1.1.0", "2.0.0") for it in ("pyproject.toml", "CHANGELOG.md")}
    repo.commit({"shop/old.py": None, **bumped})
    report = run(repo, "release")
    assert report.verdict == "PASS"
    assert [(it.rule, it.severity) for it in report.findings] == [("api-break", "low")]


@pytest.fixture
def proof(repo):
    def prove(results=PASSED):
        if results:
            repo.write({"junit.xml": results})
        return run(repo, "final-proof", evidence=["junit.xml"])

    repo.commit(SOUND)
    return prove


def test_the_final_proof_needs_tests_that_passed(repo, proof):
    assert proof().verdict == "PASS"
    assert unmet(run(repo, "final-proof")) == {"test-evidence": "there are no test results"}
    assert unmet(proof("<testsuite/>")) == {"test-evidence": "no test ran"}
    assert (
        unmet(proof(PASSED.replace("/>", "><skipped/></testcase>")))["test-evidence"]
        == "no test ran"
    )
    assert proof(PASSED.replace("/>", "><error/></testcase>")).verdict == "BLOCK"


@pytest.mark.parametrize("files", [{"README.md": "Other.\n"}, {"shop/__init__.py": None}])
def test_the_final_proof_needs_tests_of_this_very_commit(repo, proof, files):
    proof()
    past = time.time() - 60
    for file in (*(repo.root / name for name in SOUND), repo.root / "junit.xml"):
        os.utime(file, (past, past))
    assert proof(None).verdict == "PASS"
    repo.commit(files)
    assert unmet(proof(None)) == {"test-evidence": "stale: junit.xml"}


@pytest.mark.parametrize("state", ["edited", "staged", "staged and undone", "untracked", "deleted"])
def test_the_final_proof_needs_a_clean_tree(repo, proof, state):
    path = "logo.png" if state == "untracked" else "shop/prices.py"
    repo.write({path: None if state == "deleted" else PRICES + "\n"})
    if "staged" in state:
        repo.git("add", path)
    if "undone" in state:
        repo.write({path: PRICES})
    assert unmet(proof())["clean-tree"] == f"{path} not committed"


@pytest.mark.parametrize(("reason", "verdict"), [("", "BLOCK"), ("hosts are checked", "PASS")])
def test_the_final_proof_needs_a_reason_for_a_teams_dismissal(
    repo, proof, sergeant, reason, verdict
):
    repo.commit({"shop/ping.py": PING})
    assert sergeant("dismiss", proof().findings[0].id, "--reason", reason).returncode == 0
    assert sergeant("feedback", "export").returncode == 0
    repo.git("add", ".")
    repo.git("commit", "-m", "Share")
    repo.git("tag", "v1.0.0")
    repo.commit({"README.md": "Other.\n"})
    report = proof()
    assert report.verdict == verdict
    assert ("dismissed with no reason" in str(unmet(report))) == (not reason)


def test_the_final_proof_needs_every_old_finding_answered(repo, proof, sergeant):
    repo.commit({"shop/ping.py": PING})
    repo.git("tag", "v1.0.0")
    repo.commit({"README.md": "Other.\n"})
    assert run(repo, "release").verdict == "PASS"
    [old] = proof().findings
    assert sergeant("dismiss", old.id).returncode == 0
    assert list(unmet(proof())) == ["no-open-findings"]

    def commented(words):
        repo.commit(
            {"shop/ping.py": f"{PING[:-1]}  # sergeant: ignore[command-injection]{words}\n"}
        )
        repo.git("tag", f"v1.0.{len(words) + 1}")
        repo.commit()
        return proof()

    assert "suppressed with no reason: shop/ping.py:6" in unmet(commented(""))["no-open-findings"]
    assert commented(" only the operator can call this").verdict == "PASS"
    repo.write({"shop/ping.py": PING})
    assert sergeant("baseline").returncode == 0
    repo.commit()
    repo.git("tag", "v1.1.0")
    repo.commit()
    assert proof().verdict == "PASS"


def test_the_final_proof_cannot_pass_without_a_model_that_is_required(repo, proof, monkeypatch):
    monkeypatch.setenv("SERGEANT_LLM_POLICY", "required")
    monkeypatch.setenv("SERGEANT_LLM_BASE_URL", f"http://127.0.0.1:{_closed_port()}/v1")
    monkeypatch.setenv("SERGEANT_LLM_PROVIDER", "configured")
    report = proof()
    assert (report.verdict, report.complete) == (None, False)
    assert report.remaining[0].startswith("Complete the model's review.")


def _closed_port():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        return unused.getsockname()[1]
