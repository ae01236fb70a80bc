"""`sergeant eval`, as a user runs it."""

import json

import pytest
from center.visitor import MARKUP, sergeant_ui
from markdown_it import MarkdownIt
from semantic.fake_models import FakeServer, Raw, Say

VIEW = """import os
from flask import Flask, request
app = Flask(__name__)
@app.get("/")
def index():
    os.system(request.args["a"])
    return "ok"
"""
FLAW = VIEW.replace('["a"])', '["a"])  # expect: command-injection critical')
CASES = f"""== found ==
-- app.py --
{FLAW}
== only a model ==
-- cart.py --
def total(prices):
    return sum(prices[1:])  # expect: bugs:off-by-one low
== a trap ==
-- app.py --
{VIEW.replace('["a"])', '["a"])  # expect-clean')}
== unlabelled ==
-- app.py --
{VIEW}
"""
CLAIM = {
    "file": "cart.py", "quote": "return sum(prices[1:])", "severity": "high", "confidence": 85,
    "category": "correctness", "title": "The first price is left out",
}  # fmt: skip
OFF = '[rules]\ncommand-injection = "off"\n'


@pytest.fixture
def evaluate(sergeant, project):
    project({"cases/a.txt": CASES, "off.toml": OFF})

    def run(*arguments, status=0, env=None):
        done = sergeant("eval", *arguments, "--format", "json", env=env)
        assert done.returncode == status, done.stderr
        return json.loads(done.stdout)

    return run


def sarif(*results):
    def result(uri, line, cwe):
        place = {"artifactLocation": {"uri": uri}, "region": {"startLine": line}}
        return {
            "ruleId": f"r{cwe}", "message": {"text": "hunter2"},
            "locations": [{"physicalLocation": place}],
            "properties": {"tags": [f"external/cwe/cwe-{cwe:03}"]},
        }  # fmt: skip

    run = {"tool": {"driver": {"name": "Other"}}, "results": [result(*it) for it in results]}
    return json.dumps({"version": "2.1.0", "runs": [run]})


def counts(run):
    """True and false positives, and what was there to find or to spare."""
    wrong = run["cleanHits"] + run["unmatched"]
    return run["detected"], wrong, run["expected"], run["cleanLabels"]


def test_scores(evaluate):
    run = evaluate("cases")
    assert (run["detectionRate"], run["severityWeightedRecall"]) == (0.5, 0.75)
    assert (run["precision"], run["unmatchedShare"], run["cleanHits"]) == (0.3333, 0.3333, 1)
    assert {name: it["detectionRate"] for name, it in run["officers"].items()} == {
        "security": 1,
        "bugs": 0,
    }
    (band,) = run["bands"]
    assert (band["name"], band["findings"], band["matched"]) == ("90-100", 3, 1)
    assert (band["low"], band["high"]) == (0.0615, 0.7923)
    assert evaluate("cases", "--officers", "security")["detectionRate"] == 1
    assert len(evaluate("cases", "--only", "TRAP")["cases"]) == 1


def test_the_user_s_project_and_model_have_no_say(evaluate, project):
    project({"sergeant.toml": OFF})
    with FakeServer() as server:
        assert evaluate("cases", env=server.env(policy="required"))["detected"] == 1
        assert server.requests == []


def test_a_change_answers_only_for_what_it_introduced(evaluate, project):
    project({"c.txt": f"-- old.py --\n{VIEW}-- new.py (added) --\n{FLAW}"})
    assert counts(evaluate("c.txt")) == (1, 0, 1, 0)


def test_a_regression_fails_only_when_asked(evaluate, sergeant):
    assert sergeant("eval", "cases", "--output", "good.json").returncode == 0
    worse = "cases", "--settings", "off.toml", "--baseline", "good.json"
    compared = evaluate(*worse)["comparison"]
    assert [it["kind"] for it in compared["lost"]] == ["command-injection"]
    assert compared["regressions"][0] == "the detection rate fell from 50.0% to 0.0%"
    evaluate(*worse, "--fail-on-regression", status=1)
    evaluate(*worse, "--fail-on-regression", "--tolerance", "0.75")
    better = evaluate("--compare", "latest", "good.json", "--fail-on-regression", status=1)
    assert better["regressions"] == ["hits on clean lines rose from 0 to 1"]
    kept = evaluate("--list")
    assert [it["detected"] for it in kept] == [0, 0, 0, 1]
    assert evaluate("--show", kept[-1]["id"])["detected"] == 1


def test_a_name_stays_text_in_markdown(sergeant, project):
    project({"a.txt": CASES.replace("only a model", f"a | `b|c` {MARKUP}")})
    done = sergeant("eval", "a.txt", "--format", "markdown")
    html = MarkdownIt().enable("table").render(done.stdout)
    assert "<td>a.txt: a | <code>b|c</code> &lt;img" in html
    assert "<td>bugs:off-by-one</td>" in html


def test_a_model_is_scored_recorded_and_replayed(evaluate, project):
    def answer(request):
        invented = CLAIM | {"quote": "return max(prices)"}
        return {"findings": [CLAIM, invented] if "prices" in request.prompt else []}

    with FakeServer(key="sk-own-key-123456") as server:
        server.script(Say(""), answer)
        env = server.env(api_key=server.key)
        live = evaluate("cases", "--model", "auto", "--record", "replies.json", env=env)
        prompts = " ".join(request.prompt for request in server.asked)
    assert not [word for word in ("expect:", "expect-clean", "only a model") if word in prompts]
    assert (live["detectionRate"], live["reviewer"]) == (1, "rules and test-model")
    assert (live["model"]["rejectedClaims"], live["model"]["requests"]) == (1, 5)
    assert live["model"]["inputTokens"] > 0
    recording = (project({}) / "replies.json").read_text()
    assert server.key not in recording and server.root not in recording

    replayed = evaluate("cases", "--replay", "replies.json")
    assert (replayed["cases"], replayed["model"]) == (live["cases"], live["model"])
    project({"cases/a.txt": CASES.replace("def total", "def amount")})
    stale = evaluate("cases", "--replay", "replies.json", status=2)
    assert "no reply was recorded" in stale["cases"][1]["failure"]


def test_two_models_are_compared(evaluate):
    def answer(request):
        return {"findings": [CLAIM] * (request.model == "sharp" and "prices" in request.prompt)}

    with FakeServer(models=["sharp", "blunt"]) as server:
        env = server.script(answer).env(council="single")
        both = "--model", "sharp", "--model", "blunt", "--fail-on-regression"
        compared = evaluate("cases", *both, env=env, status=1)["comparison"]
    assert (compared["before"]["detected"], compared["after"]["detected"]) == (2, 1)


def test_a_model_that_fails_gives_no_score(evaluate):
    with FakeServer() as server:
        env = server.script(Raw(401, {"error": {"message": "no"}})).env()
        run = evaluate("cases", "--model", "auto", "--record", "r.json", env=env, status=2)
    assert not run["complete"]
    assert not evaluate("cases", "--replay", "r.json", status=2)["complete"]


def test_another_tool_on_exported_cases(evaluate, sergeant, project):
    root = project({"one.txt": f"-- app.py --\n{FLAW}"})
    assert sergeant("eval", "one.txt", "--export", "out").returncode == 0
    (file,) = (root / "out").rglob("*.py")
    assert file.read_text() == VIEW
    project({"o.sarif": sarif((file.as_uri(), 6, 78), (file.as_uri(), 6, 89), ("else.py", 1, 78))})
    run = evaluate("one.txt", "--sarif", "o.sarif")
    assert (counts(run), run["unjudged"], run["bands"]) == ((1, 1, 1, 0), 1, [])
    assert "hunter2" not in json.dumps(run)


def test_owasp(evaluate, project):
    rows = (
        "# name\r\nT1,cmdi,true,78\r\nT2,cmdi,false,78\r\nT3,sqli,true,89\r\nT4,sqli,false,89\r\n"
    )
    files = {f"b/code/T{n}.py": VIEW for n in (1, 3, 4)} | {"b/code/T2.py": "pass\n"}
    project(files | {"b/expectedresults-1.csv": rows.encode("utf-8-sig")})
    run = evaluate("--corpus", "b")
    assert (counts(run), run["meanYouden"], run["unjudged"]) == ((1, 0, 2, 2), 0.5, 2)
    project({"o.sarif": sarif(*[("code/T2.py", n, 77) for n in (1, 2)], ("code/T3.py", 1, 89))})
    run = evaluate("--corpus", "b", "--sarif", "o.sarif")
    assert (counts(run), run["meanYouden"]) == ((1, 1, 2, 2), 0)


def test_xast(evaluate, project):
    names = "accuracy/flow/a_001_T.py", "accuracy/flow/a_002_F/b.py", "completeness/calls/c_T.py"
    project({f"x/{name}": VIEW for name in names} | {"x/accuracy/flow/d_F.py": "pass\n"})
    run = evaluate("--corpus", "x")
    assert (counts(run), run["youden"], [*run["groups"]]) == ((2, 1, 2, 2), 0.5, ["calls", "flow"])
    assert evaluate("--corpus", "x", "--settings", "off.toml")["detected"] == 0


def test_real_vuln(evaluate, project):
    def label(file, line, is_real=True):
        return {
            "file": file, "is_vulnerable": is_real, "acceptable_cwes": ["CWE-78"],
            "location": {"start_line": line, "end_line": None},
        }  # fmt: skip

    truths = [label("a.py", 6, False), label("a.py", 16), label("b.py", 17)]
    truth = json.dumps({"findings": truths})
    project({"shop/a.py": VIEW, "shop/b.py": VIEW, "gt/realvuln-shop/ground-truth.json": truth})
    run = evaluate("--corpus", "shop", "--labels", "gt")
    assert (counts(run), run["cleanHits"], run["f1"]) == ((1, 1, 2, 1), 0, 0.5)


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        ("nowhere", "no such file"),
        ("off.toml", "holds no case"),
        ("bad.txt", "bad.txt:2: unknown rule"),
        ("cases --only zebra", "no case has"),
        ("cases --model auto", "no model to evaluate"),
        ("cases --record r.json", "--record needs --model"),
        ("cases --replay off.toml", "not a recording"),
        ("cases --settings bad.txt", "bad.txt"),
        ("cases --baseline off.toml", "not a run"),
        ("cases --sarif o.sarif", "none of its results"),
        ("cases --export cases", "not an empty folder"),
        ("cases --fail-on-regression", "needs --baseline"),
        ("cases --tolerance nan", "from 0 to 1"),
        ("cases --output a.html", "no html format"),
        ("cases --corpus cases", "does not go with"),
        ("--corpus cases", "add --labels"),
        ("--corpus b", "expectedresults-1.csv:2: should be"),
        ("--show latest", "no such run"),
    ],
)
def test_bad_input(evaluate, sergeant, project, arguments, problem):
    project({"bad.txt": "-- a.py --\nx  # expect: nope\n", "o.sarif": sarif(("z.py", 1, 78))})
    project({"b/expectedresults-1.csv": "T1,xss,true,79\nT2,xss,perhaps,79\n"})
    done = sergeant("eval", *arguments.split())
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert problem in done.stderr


def test_the_command_center_shows_each_run(evaluate, project):
    root = project({"cases/a.txt": CASES.replace("only a model", MARKUP)})
    with sergeant_ui(root) as center:
        assert "Nothing has been evaluated yet" in center.read("evaluation")
        first = evaluate("cases")["id"]
        evaluate("cases", "--settings", "off.toml")
        page = center.read("evaluation", run=first)
        assert "1 of 2 found" in page and "missed bugs:off-by-one cart.py:2" in page
        assert "found command-injection app.py:6" in page
        assert MARKUP in page and MARKUP not in center.markup("evaluation", run=first)
        assert "a.txt: found" not in center.read("evaluation", run=first, only="faulty")
        assert "Regression: the detection rate fell" in center.read("evaluation", against=first)
        assert center.send("evaluation", run="../other").status_code == 400
