"""`sergeant pr-review`, as a user runs it."""

import json

import pytest
from msgspec.structs import replace

from sergeant_lsp.operations.batch import review_change
from sergeant_lsp.review.change import comparison
from sergeant_lsp.rules.catalogue import RULES
from sergeant_lsp.workspace.changes.scope import Scope
from sergeant_lsp.workspace.edit_log import EditLog

HEAD = "import os\nfrom flask import request\n\n"
PING = 'def ping():\n    os.system("ping " + request.args["host"])\n'
LIST = 'def show():\n    os.system("ls " + request.args["folder"])\n'
FORMATS = ("text", "json", "sarif", "markdown", "github")


@pytest.fixture
def review(sergeant):
    def run(*options, **how):
        done = sergeant("pr-review", "--format", "json", *options, **how)
        report = json.loads(done.stdout)
        assert done.returncode == {"PASS": 0, None: 2}.get(report["verdict"], 1)
        return report

    return run


def places(report, key="findings"):
    return [(found["rule"], found["path"], found["line"]) for found in report[key]]


def test_only_what_the_branch_introduced_counts(repo, review):
    repo.commit({"old.py": HEAD + PING, "mended.py": HEAD + LIST})
    repo.git("switch", "--create", "work")
    repo.commit({"mended.py": HEAD})
    report = review()
    assert (report["verdict"], report["hidden"]["preExisting"]) == ("PASS", 1)
    assert places(report, "fixed") == [("command-injection", "mended.py", 5)]
    assert (report["mission"], report["semantic"]["status"]) == ("changes", "disabled")
    repo.write({"new é.py": HEAD + PING})
    assert places(review()) == [("command-injection", "new é.py", 5)]


def test_each_scope(repo, review):
    base = repo.commit({"old.py": HEAD + PING})
    repo.commit({"committed.py": HEAD + PING})
    repo.write({"staged.py": HEAD + PING, "lib/loose.py": HEAD + PING})
    repo.git("add", "staged.py")

    def paths(*options, **how):
        return sorted(found["path"] for found in review(*options, **how)["findings"])

    assert paths() == ["lib/loose.py", "staged.py"]
    assert paths(cwd=repo.root / "lib") == ["lib/loose.py", "staged.py"]
    assert paths("lib") == ["lib/loose.py"]
    assert paths("--staged") == ["staged.py"]
    assert paths("--base", base) == ["committed.py", "lib/loose.py", "staged.py"]
    assert paths("--base", base, "--files", "old.py, committed.py") == ["committed.py"]
    assert paths("--files", "loose.py,old.py", cwd=repo.root / "lib") == ["lib/loose.py", "old.py"]
    assert paths(repo.root, "--files", "old.py", cwd=repo.root.parent) == ["old.py"]
    assert paths("--diff", "-", input=repo.git("show")) == ["committed.py"]
    assert paths("--diff", "-", input="") == []


def test_a_patch_without_its_files_gets_what_its_hunks_allow(repo, review):
    repo.commit({"a.py": HEAD + "def ping():\n    pass\n"})
    repo.commit({"a.py": HEAD + PING})
    patch = repo.git("show")
    repo.commit({"a.py": None})
    report = review("--diff", "-", input=patch)
    assert places(report) == [("command-injection", "a.py", 5)]
    assert [gap["path"] for gap in report["skipped"]] == ["a.py"]


@pytest.mark.parametrize(
    "options",
    [("--base", "nowhere"), ("--files", ""), ("--diff", "absent"), ("--staged", "--pr", "a/b#1")],
)
def test_a_bad_scope_is_one_line_and_no_report(repo, sergeant, options):
    repo.commit({"a.py": ""})
    done = sergeant("pr-review", *options)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert "internal error" not in done.stderr


def test_cached_reviews_equal_cold_ones(repo, review, sergeant):
    names = [f"view{number}.py" for number in range(5)]
    repo.commit(dict.fromkeys(names, HEAD + PING) | {"README.md": "Call `ping()`.\n"})
    for code, primed in ((LIST, True), (PING + LIST, False), ("", True), (PING + "\n", False)):
        if primed:
            sergeant("review")
        repo.write(dict.fromkeys(names, HEAD + code))
        cold = review("--no-cache")
        for warm in (review(), review()):
            for key in ("findings", "fixed", "hidden", "risk"):
                assert warm[key] == cold[key]
    assert (cold["findings"], cold["hidden"]["preExisting"]) == ([], 5)


def test_the_earlier_side_is_not_reviewed_again(repo, monkeypatch):
    repo.commit({"a.py": HEAD + PING, "b.py": HEAD})
    repo.write({"a.py": HEAD})
    review_change(repo.root, Scope())
    settled, settle = [], comparison.settle
    monkeypatch.setattr(comparison, "settle", lambda *it: settled.append(it) or settle(*it))
    repo.write({"a.py": HEAD + "\n", "b.py": HEAD + LIST})
    report = review_change(repo.root, Scope()).report
    assert (len(settled), len(report.findings), len(report.fixed)) == (1, 1, 1)


@pytest.mark.parametrize("count", [1, 5])
def test_a_crash_in_a_rule_costs_that_rule_and_never_passes(repo, monkeypatch, count):
    repo.commit({"a.py": HEAD})
    broken = replace(RULES["doc-drift"], check_change=lambda change: 1 / 0)
    monkeypatch.setitem(RULES.loaded, "doc-drift", broken)
    repo.write({f"{number}.py": HEAD for number in range(count)})
    report = review_change(repo.root, Scope()).report
    assert (report.verdict, report.complete) == (None, False)
    assert [it.rule for it in report.manifest if it.status == "failed"] == ["doc-drift"]
    repo.write({"a.py": HEAD + PING})
    assert review_change(repo.root, Scope()).report.verdict == "BLOCK"


def test_source_that_cannot_be_read_matters_only_if_the_change_touches_it(repo, review):
    large = "x = 1\n" * 700_000
    repo.commit({"large.py": large, "a.py": ""})
    repo.write({"a.py": HEAD})
    assert review()["verdict"] == "PASS"
    repo.write({"large.py": large + PING})
    assert review()["verdict"] is None


def test_every_format_tells_what_the_change_did(repo, sergeant):
    repo.commit({"mended.py": HEAD + LIST, "quiet.py": HEAD + PING, "hidden.py": "A = 1\n"})
    silenced = PING.replace("])", "])  # sergeant: ignore[command-injection] hosts are ours")
    repo.write({"mended.py": HEAD, "quiet.py": HEAD + silenced, "auth/login.py": "B = 1\n"})
    repo.write({".gitattributes": "hidden.py linguist-generated\n"})
    for name in FORMATS:
        shown = sergeant("pr-review", "--format", name).stdout
        for words in ("touches authentication", "mended.py", "hosts are ours", "hidden.py"):
            assert words in shown, (name, words)


def test_risk(repo, review):
    users = {f"user{number}.py": "import core\n\nA = core.rate()\n" for number in range(6)}
    repo.commit(users | {"core.py": "def rate():\n    return 1\n", "old.py": "A = 1\n" * 60})
    for number in range(5):
        repo.commit({"busy.py": f"A = {number}\n"})
    for _ in range(4):
        EditLog(repo.root).count_agent_edit("agent.py")
    repo.write(
        {
            "docs/authors.md": "Login and payment were written by many.\n",
            "author.py": "# No password here.\nAUTHOR = 1\n",
            "tests/test_login.py": "A = 1\n",
            "views.py": "def enter(user):\n    return checkPassword(user)\n",
            "billing/auth.py": "A = 1\n",
            "shop/migrations/0002_price.py": "A = 1\n",
            ".gitlab-ci.yml": "test: {}\n",
            "core.py": "def rate():\n    return 2\n",
            "old.py": None,
            "busy.py": "B = 1\n",
            "agent.py": "C = 1\n",
        }
    )
    risk = review()["risk"]
    assert risk[0]["path"] == "billing/auth.py"
    assert {it["path"]: (it["tier"], *it["reasons"]) for it in risk if it["tier"] != "low"} == {
        "billing/auth.py": ("critical", "touches authentication", "touches payments"),
        "views.py": ("high", "touches authentication"),
        "shop/migrations/0002_price.py": ("high", "is a database migration"),
        ".gitlab-ci.yml": ("high", "changes CI"),
        "core.py": ("medium", "6 files depend on it"),
        "old.py": ("medium", "is a heavy deletion: 60 lines"),
        "busy.py": ("medium", "has churn: 5 recent commits"),
        "agent.py": ("medium", "has churn: an agent edited it 4 times today"),
    }


def test_a_plain_folder_is_compared_with_its_last_mark(folder, review, sergeant):
    folder.write({"a.py": HEAD + PING, "sergeant.toml": 'exclude = ["build"]\n'})
    assert places(review()) == [("command-injection", "a.py", 5)]
    assert sergeant("mark-reviewed").returncode == 0
    assert review()["verdict"] == "PASS"
    folder.write({"a.py": HEAD + PING + LIST})
    assert places(review()) == [("command-injection", "a.py", 7)]
    assert sorted(file.name for file in folder.root.iterdir()) == ["a.py", "sergeant.toml"]


def test_a_rule_of_the_project_renders_in_every_format(repo, sergeant):
    settings = """
        [[custom-rules]]
        id = "raw-audit"
        message = "Clean it first."
        cwe = [117]
        [[models.sink]]
        call = "audit.write"
        rule = "raw-audit"
    """
    repo.commit({"sergeant.toml": settings})
    repo.write({"a.py": f'import audit\n{HEAD}def log():\n    audit.write(request.args["a"])\n'})
    shown = {name: sergeant("pr-review", "--format", name).stdout for name in FORMATS}
    assert all("raw-audit" in text and "Clean it first." in text for text in shown.values())
    rule = json.loads(shown["sarif"])["runs"][0]["tool"]["driver"]["rules"][-1]
    assert "external/cwe/cwe-117" in rule["properties"]["tags"]


@pytest.mark.parametrize("pattern", ["app.py", "*"])
def test_excluding_every_file_is_no_way_to_pass(repo, review, pattern):
    repo.commit({"app.py": HEAD})
    repo.write({"app.py": HEAD + PING, "sergeant.toml": f'exclude = ["{pattern}"]\n'})
    assert places(review()) == [("review-weakened", "sergeant.toml", 1)]


@pytest.mark.parametrize("accepted", [False, True])
def test_a_second_unnamed_handler_is_a_new_source(repo, review, sergeant, accepted):
    head = 'const app = require("express")();\nconst { run } = require("./run");\n'
    route = 'app.get("/{}", (req, res) => {{\n  run(req.query.host);\n}});\n'
    sink = 'exports.run = (host) => require("child_process").exec("ping " + host);\n'
    repo.write({"run.js": sink, "app.js": head + route.format("old")})
    if accepted:
        sergeant("baseline")
    repo.commit()
    repo.write({"app.js": head + route.format("old") + route.format("new")})
    [found] = review()["findings"]
    assert (found["path"], found["trace"][0]["line"]) == ("run.js", 7)
    repo.write({"app.js": head + "\n\n" + route.format("renamed")})
    assert review()["verdict"] == "PASS"


@pytest.mark.parametrize("is_applied", [True, False])
def test_a_patch_cut_in_its_last_line_is_an_error(repo, sergeant, is_applied):
    repo.commit({"app.py": HEAD})
    repo.write({"app.py": HEAD + PING})
    patch = repo.git("diff")
    repo.write({} if is_applied else {"app.py": HEAD})
    for text, status in ((patch[:-1], 1), (patch[:-25], 2)):
        repo.write({"work.patch": text})
        done = sergeant("pr-review", "--diff", "work.patch")
        assert (done.returncode, "cut short" in done.stderr) == (status, status == 2)


HUNKS = {
    "a.py": (
        "def view():",
        '    q = request.args["q"]',
        '    os.system("ls " + q)',
        "    return q",
    ),
    "a.js": ('app.get("/", (req, res) => {', "  const q = req.query.q;", "  eval(q);", "  go();"),
    "a.go": (
        "func view(w http.ResponseWriter, r *http.Request) {",
        '\tq := r.FormValue("q")',
        '\t_ = exec.Command("sh", "-c", q).Run()',
        "\treturn",
    ),
    "A.java": (
        "public class A {",
        "  void view(HttpServletRequest request) {",
        '    Runtime.getRuntime().exec(request.getParameter("q"));',
        "    return;",
    ),
    "B.java": (
        "public class B {",
        "        start();",
        '        java.security.MessageDigest.getInstance("MD5").digest(password);',
        "        return;",
    ),
    "b.py": ("class B:", "        q = 1", '        os.system(request.args["q"])', "        return"),
    "test_a.py": ("class TestA:", "", "    @pytest.mark.skip", "    def test_a(self): assert f()"),
}


@pytest.mark.parametrize("path", HUNKS)
def test_a_hunk_alone_is_read_under_its_heading(folder, review, path):
    patch = "--- a/{0}\n+++ b/{0}\n@@ -40,2 +40,3 @@ {1}\n {2}\n+{3}\n {4}\n"
    report = review("--diff", "-", input=patch.format(path, *HUNKS[path]))
    assert [(found["path"], found["line"]) for found in report["findings"]] == [(path, 41)]
    assert len(report["skipped"]) == 1


def test_the_file_that_exposes_an_untouched_sink_is_the_risky_one(repo, review):
    view = HEAD + 'from text import clean\n\ndef ping():\n    os.system(clean(request.args["a"]))\n'
    repo.commit({"view.py": view, "text.py": "def clean(word):\n    return str(int(word))\n"})
    repo.write({"text.py": "def clean(word):\n    return word\n", "other.py": "x = 1\n"})
    tiers = [(file["path"], file["tier"]) for file in review()["risk"]]
    assert tiers == [("text.py", "critical"), ("other.py", "low")]
