"""What a dismissal hides, as the code changes around it."""

import pytest
from samples import CALL, HEAD, PING, reviewed, swallowing

from sergeant_lsp.operations.learning import dismiss
from sergeant_lsp.operations.sightings import sighting

BUILT = f"""{HEAD}def ping():
    host = request.args["host"]
    command = "ping -c 1 " + host
    return os.system(command)
"""
HELPER = f'{HEAD}def run(it):\n    return os.system(it)\n\ndef one():\n    run(request.args["a"])\n'
TWICE = f"{HEAD}def ping():\n    first()\n{CALL}    second()\n{CALL}    third()\n"
SINK = "import os\n\n\ndef run(it):\n    return os.system(it)\n"
CALLER = 'from flask import request\nfrom a import run\n\ndef one():\n    run(request.args["a"])\n'
EXPRESS = """\
const cp = require("child_process");
const app = require("express")();
app.get("/a", (req, res) => {
  const host = req.query.host;
  cp.exec(`ping ${host}`);
});
"""


def shown(root, **request):
    report = reviewed(root, **request).report
    return sorted((it.path, it.line) for it in report.findings), report.hidden.dismissed


def dismiss_at(root, path, line):
    [name] = [it.id for it in reviewed(root).report.findings if (it.path, it.line) == (path, line)]
    return dismiss(sighting(root, name))


@pytest.mark.parametrize(
    "edits",
    [
        {"a.py": "# A remark\n\n" + BUILT + "\n\ndef other():\n    return 1\n"},
        {"a.py": BUILT.replace("    return", '    log("pinging")\n    return')},
        {"a.py": BUILT.replace('"', "'").replace("(command)", "(\n        command,\n    )")},
        {"a.py": BUILT.replace("\n", "\r\n").replace("    ", "\t").encode("utf-16")},
        {"a.py": BUILT.replace("ping()", "reach()")},
        {"a.py": BUILT.replace("command", "line").replace(" host", " name")},
        {"a.py": None, "net/é b.py": BUILT},
        {"a.py": HEAD, "b.py": BUILT},
        {"a.py": None, "b.py": BUILT.replace("ping()", "reach()")},
    ],
)
def test_it_stays_away(folder, edits):
    folder.write({"a.py": BUILT})
    dismiss_at(folder.root, "a.py", 7)
    folder.write({"other.py": "", "more.py": "", **edits})
    assert shown(folder.root) == ([], 1)
    assert shown(folder.root, paths=(list(edits)[-1],), cached=False) == ([], 1)


@pytest.mark.parametrize(
    ("path", "line", "before", "after"),
    [
        ("a.py", 7, BUILT, BUILT.replace("ping -c 1", "rm -r")),
        ("a.py", 7, BUILT, BUILT.replace('args["host"]', 'cookies["host"]')),
        ("a.py", 7, BUILT, BUILT.replace("os.system", "os.popen")),
        ("a.py", 7, BUILT, BUILT.replace("(command)", '(command + " &")')),
        ("a.py", 5, HELPER, f'{HELPER}\ndef two():\n    run(request.args["a"])\n'),
        ("a.py", 5, HELPER, HELPER.replace('["a"]', '["b"]')),
        ("a.js", 5, EXPRESS, EXPRESS.replace("query.host", "body.host")),
        ("a.js", 5, EXPRESS, EXPRESS.replace("ping", "rm")),
        ("a.py", 1, 'PASSWORD = "xK9#mQ2vL8pw"\n', 'PASSWORD = "Zr4!tB7nW1qe"\n'),
    ],
)
def test_it_returns_when_its_code_changes_or_it_gets_worse(folder, path, line, before, after):
    folder.write({path: before})
    dismiss_at(folder.root, path, line)
    assert shown(folder.root) == ([], 1)
    folder.write({path: after})
    assert shown(folder.root) == ([(path, line)], 0)
    dismiss_at(folder.root, path, line)
    assert shown(folder.root) == ([], 1)


def test_it_returns_when_it_is_more_severe(folder):
    folder.write({"a.py": swallowing("save")})
    dismiss_at(folder.root, "a.py", 4)
    folder.write({"sergeant.toml": '[rules]\nswallowed-error = "high"\n'})
    assert shown(folder.root) == ([("a.py", 4)], 0)


def test_it_stays_away_when_a_source_goes(folder):
    folder.write({"a.py": SINK, "b.py": CALLER, "c.py": CALLER.replace('"a"', '"c"')})
    dismiss_at(folder.root, "a.py", 5)
    folder.write({"b.py": None})
    assert shown(folder.root) == shown(folder.root, paths=("c.py",)) == ([], 1)


def test_a_new_look_alike_shows_in_any_review(folder):
    folder.write({"m.py": HEAD + PING, **{f"{name}.py": "" for name in "wxyz"}})
    dismiss_at(folder.root, "m.py", 5)
    folder.write({"a.py": HEAD + PING, "m.py": HEAD + PING.replace("ping()", "copy()") + PING})
    assert shown(folder.root) == ([("a.py", 5), ("m.py", 5)], 1)
    assert shown(folder.root, paths=("a.py",), cached=False) == ([("a.py", 5)], 0)
    folder.write({"m.py": None, "b.py": HEAD + PING})
    each = [shown(folder.root, paths=(path,), cached=False) for path in ("a.py", "b.py")]
    assert each == [([], 1), ([("b.py", 5)], 0)]


def test_it_knows_which_of_two_in_one_function_it_is(folder):
    folder.write({"a.py": TWICE})
    dismiss_at(folder.root, "a.py", 8)
    assert shown(folder.root) == ([("a.py", 6)], 1)
    folder.write({"a.py": TWICE.replace(f"first()\n{CALL}", "first()\n")})
    assert shown(folder.root) == ([], 1)
    folder.write({"a.py": TWICE.replace(f"second()\n{CALL}", "second()\n")})
    assert shown(folder.root) == ([("a.py", 6)], 0)


def test_a_look_alike_that_takes_its_id_is_dismissed_apart(folder):
    folder.write({"a.py": TWICE.replace(f"first()\n{CALL}", "first()\n")})
    first = dismiss_at(folder.root, "a.py", 7)
    folder.write({"a.py": TWICE})
    assert shown(folder.root) == ([("a.py", 6)], 1)
    assert dismiss_at(folder.root, "a.py", 6).id == f"{first.id}~2"
    assert shown(folder.root) == ([], 2)


def test_it_never_passes_to_a_finding_that_was_there_already(folder):
    other = PING.replace("ping()", "other()")
    folder.write({"a.py": HEAD + PING + other, "b.py": HEAD + PING})
    dismiss_at(folder.root, "a.py", 5)
    folder.write({"a.py": HEAD + other})
    assert shown(folder.root) == ([("a.py", 5), ("b.py", 5)], 0)


def test_a_fixed_findings_dismissal_does_not_hide_the_next_of_its_rule(folder):
    folder.write({"a.py": swallowing("save")})
    dismiss_at(folder.root, "a.py", 4)
    folder.write({"a.py": swallowing("charge")})
    assert shown(folder.root) == ([("a.py", 4)], 0)


def test_a_change_cannot_spend_an_old_dismissal(repo, user):
    repo.commit({"a.py": f"{HEAD}def ping():\n    first()\n    second()\n{CALL}"})
    user.dismisses("a.py", 7)
    repo.write({"a.py": f"{HEAD}{PING}    first()\n    other()\n{CALL}    last()\n"})
    assert user.sees("pr-review") == ([("a.py", 5)], 1)


def test_gates_ignore_it(folder):
    folder.write({"a.py": HEAD + PING})
    dismiss_at(folder.root, "a.py", 5)
    assert shown(folder.root, personal=False) == ([("a.py", 5)], 0)
