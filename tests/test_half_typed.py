"""Code that does not parse still gets the findings of the parts that do."""

import pytest
from reviewing import reviewer_of

PYTHON = """\
import os
from flask import request


def before():
    os.system(request.args["a"])


def edited(items):
    TYPED
    return items


class After:
    def run(self):
        os.system(request.args["b"])
"""
JAVASCRIPT = """\
const { exec } = require("child_process");


// The line numbers are those of the other samples.
function before(req, res) {
  exec(req.query.a);
}

function edited(items) {
  TYPED
  return items;
}

class After {
  run(req, res) {
    exec(req.query.b);
  }
}
"""
JAVA = """\
import jakarta.servlet.http.HttpServletRequest;

class App {

  void before(HttpServletRequest request) throws Exception {
    Runtime.getRuntime().exec(request.getParameter("a"));
  }

  Object edited(Object items) {
    TYPED
    return items;
  }


  void after(HttpServletRequest request) throws Exception {
    Runtime.getRuntime().exec(request.getParameter("b"));
  }
}
"""
GO = """\
package app

import ("net/http"; "os/exec")

func before(r *http.Request) {
	_ = exec.Command(r.FormValue("a")).Run()
}

func edited(items []string) []string {
	TYPED
	return items
}


func after(r *http.Request) {
	_ = exec.Command(r.FormValue("b")).Run()
}
"""
SAMPLES = {"app.py": PYTHON, "app.js": JAVASCRIPT, "App.java": JAVA, "app.go": GO}
LINES = {
    "app.py": [
        'total = sum([len(item.strip("x")) for item in items if {"a": item}], start=0)',
        'if items and f"{items[0]!r}" in (1, 2): pass',
        "def inner(a, b: list[int] = None) -> None: pass",
    ],
    "app.js": [
        'const total = items.map((item) => { return [item.trim("x"), { a: 1 }]; });',
        "if (items && `${items[0]}` !== '') { items.pop(); }",
    ],
    "App.java": ['int total = List.of(new int[] {1}).stream().map(x -> { return "a"; }).count();'],
    "app.go": ['for _, item := range []string{"a"} { total := len(strings.Split(item, "x")) }'],
}


def lines_found(path, text):
    outcome = reviewer_of({path: text}).outcome()
    assert not outcome.failures
    return [finding.line for finding in outcome.findings]


@pytest.mark.parametrize(("path", "line"), [(p, line) for p in LINES for line in LINES[p]])
def test_every_prefix_of_a_line_keeps_the_other_findings(path, line):
    typed = (line[:length] for length in range(len(line) + 1))
    lost = [t for t in typed if lines_found(path, SAMPLES[path].replace("TYPED", t)) != [6, 16]]
    assert lost == []


@pytest.mark.parametrize(
    "line",
    [
        'os.system(request.args["c"]) words that are no code',
        'def run[T = str](c: T): os.system(request.args["d"])',
        'os.system(request.args["c"]); value = items ?? []',
    ],
)
def test_a_finding_beside_an_error_is_kept(line):
    assert lines_found("app.py", PYTHON.replace("TYPED", line)) == [6, 10, 16]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "line",
    [
        'os.system("(" +\nrequest.args["c"])',
        'os.system(request.  # it\'s (here\n\n  args["c"])',
        'os.system("""\n)""" +\n# why\n  request.args["c"])',
    ],
)
def test_a_bracketed_line_may_start_left_of_its_statement(line, newline):
    text = PYTHON.replace("TYPED", line).replace("\n", newline)
    outcome = reviewer_of({"app.py": text}).outcome()
    assert [finding.line for finding in outcome.findings] == [6, 10, 16 + line.count("\n")]
    assert not outcome.skipped


def test_the_report_names_the_line_and_is_still_complete():
    outcome = reviewer_of({"app.py": PYTHON.replace("TYPED", "print(items, [")}).outcome()
    assert [gap.reason for gap in outcome.skipped] == ["does not parse at line 10"]
    assert not outcome.failures
