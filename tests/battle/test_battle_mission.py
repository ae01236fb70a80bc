import json

import pytest
from missions.scenarios import PING, SOUND
from semantic.fake_models import FakeServer, Raw

from sergeant_lsp import api
from sergeant_lsp.core.findings import Finding
from sergeant_lsp.core.report import Report
from sergeant_lsp.harness.battle.fixtures import SHIPPED, find_fixtures
from sergeant_lsp.harness.battle.judging import fight
from sergeant_lsp.harness.battle.stores import Clone
from sergeant_lsp.missions import battle as mission
from sergeant_lsp.workspace.git.command import Git

SAFE = PING.replace('request.args["host"]', '"uptime"')
LAST = "def last(items):\n    return items[len(items) - 1]\n"
PAST = LAST.replace(" - 1", "")
CART = "def add(item, cart=[]):\n    cart.append(item)\n    return cart\n"
INJECTION = {"path": "é ping.py", "lines": [6, 6], "says": "Runs the host.", "officer": "security"}
INDEX = {"path": "last.py", "lines": [2, 2], "says": "One past the end.", "officer": "bugs"}


@pytest.fixture
def commits(repo):
    """Of three new faults, the rules can find two, and a label names one of those."""
    base = repo.commit({"é ping.py": SAFE, "last.py": LAST, "old.py": PING, "logo.png": b"\0"})
    head = repo.commit({"é ping.py": PING, "last.py": PAST, "cart.py": CART, "logo.png": b"\0\0"})
    repo.commit({"é ping.py": None, "last.py": "", "cart.py": None})
    return base, head


def outcome(report):
    [fought] = report["battles"]["fixtures"]
    return (
        [(it["expected"]["path"], it["finding"]["rule"]) for it in fought["agreed"]],
        [it["path"] for it in fought["missed"]],
        [it["rule"] for it in fought["extra"]],
    )


MIXED = [("é ping.py", "command-injection")], ["last.py"], ["mutable-default"]


@pytest.mark.parametrize("layout", [".", "o/r", "o+r/repo", "r.git"])
def test_a_clone_gives_agreement_misses_and_extras(
    repo, commits, keep, battle, github, tmp_path, layout
):
    keep(*commits, INJECTION, INDEX)
    clones = tmp_path / "my clones"
    repo.git("clone", "--bare", ".", clones if layout == "." else clones / layout)
    files = sorted(clones.rglob("*"))
    status, report = battle("--clones", clones)
    assert (status, report["verdict"], outcome(report)) == (1, "NEEDS WORK", MIXED)
    assert report["battles"]["score"] == {
        "fixtures": 1, "won": 0, "expected": 2, "agreed": 1, "missed": 1, "extra": 1,
        "agreement": 0.5,
    }  # fmt: skip
    assert (report["findings"], github.requests, sorted(clones.rglob("*"))) == ([], [], files)


@pytest.mark.parametrize("files", [0, 30], ids=["one by one", "in an archive"])
def test_github_gives_the_same_answer(repo, keep, battle, github, files):
    others = {f"more/m{number}.py": f"x = {number}\n" for number in range(files)}
    base = repo.commit({"é ping.py": SAFE, "last.py": LAST, **others})
    keep(base, repo.commit({"é ping.py": PING, "last.py": PAST, "cart.py": CART}), INJECTION, INDEX)
    assert outcome(battle()[1]) == MIXED
    assert (len(github.asked("tarball")), len(github.asked("contents"))) == (
        (1, 2) if files else (0, 5)
    )
    assert {method for method, _, _ in github.requests} == {"GET"}


@pytest.mark.parametrize(
    ("part", "reply", "cause"),
    [
        ("trees", (404, {}, {}), "was not found (404)"),
        ("trees", (200, {"tree": [], "truncated": True}, {}), "does not list all"),
        ("contents/last.py", (500, {}, {}), "answered 500"),
        ("contents/last.py", (200, b"<html>Sign in</html>", {}), "did not arrive"),
        ("contents", (429, {}, {}), "rate limit"),
    ],
)
def test_a_failed_download_is_never_a_score(commits, keep, battle, github, part, reply, cause):
    keep(*commits, INJECTION)
    github.overrides[part] = reply
    status, report = battle("--fail-on", "never")
    assert (status, report["verdict"], report["battles"]["score"]) == (2, None, None)
    assert outcome(report) == ([], [], [])
    assert cause in report["failures"][0]["reason"]


@pytest.mark.parametrize(
    ("fields", "label", "cause"),
    [
        ({"head": "1" * 40}, INDEX, "no clone has both"),
        ({"head": "1" * 40, "repository": None}, INDEX, "names no `repository`"),
        ({"paths": ["old.py"]}, INDEX, "the same in both commits"),
        ({}, INDEX | {"path": "lost.py"}, "which its head lacks"),
        ({}, INDEX | {"lines": [3, 3]}, "past the file's end"),
    ],
)
def test_one_bad_fixture_leaves_no_score_and_stops_no_other(
    repo, commits, keep, battle, github, fields, label, cause
):
    fields = {"head": commits[1], **fields}
    keep(commits[0], fields.pop("head"), label, name="bad", **fields)
    keep(*commits, INDEX)
    status, report = battle("--clones", repo.root)
    assert (status, report["verdict"], report["battles"]["score"]) == (2, None, None)
    assert [it["status"] for it in report["battles"]["fixtures"]] == ["failed", "lost"]
    assert (cause in report["failures"][0]["reason"], github.requests) == (True, [])


def test_nothing_large_is_downloaded_unasked(commits, keep, github, elsewhere, monkeypatch):
    keep(*commits, INJECTION)
    monkeypatch.setattr(mission, "MAX_UNASKED_DOWNLOAD_BYTES", 100)
    assert not api.run_mission({"mission": "battle", "download": False}, elsewhere).report.complete
    assert github.requests == []
    [failure] = api.run_mission("battle", elsewhere).report.failures
    assert ("downloads unasked" in failure.reason, github.asked("contents")) == (True, [])
    asked = api.run_mission({"mission": "battle", "download": True}, elsewhere)
    assert asked.report.verdict == "PASS"


def test_with_nothing_named_only_the_shipped_pull_requests_are_tried(battle, github):
    status, report = battle()
    asked = {"/".join(path.split("/")[2:4]) for _, path, _ in github.requests}
    assert (status, asked) == (2, {"pallets/flask", "psf/requests"})
    assert len(report["skipped"]) == len(find_fixtures([SHIPPED])) - 2
    named = battle("--fixtures", "flask-5812", "--no-download")[1]
    assert [it["name"] for it in named["battles"]["fixtures"]] == ["flask-5812"]


def test_every_format_and_the_locker_have_each_outcome(repo, commits, keep, sergeant, elsewhere):
    keep(*commits, INJECTION, INDEX | {"says": "<b>Past</b>\x1b the end."}, name="a [b]_c")
    request = json.dumps({"mission": "battle", "clones": [repo.root.as_uri()]})
    assert sergeant("mission", "--request", "-", input=request, cwd=elsewhere).returncode == 1
    for format in ("text", "markdown", "html", "github", "sarif"):
        shown = sergeant("reports", "show", "--format", format, cwd=elsewhere).stdout
        assert "1 agreed (é ping.py:6), 1 missed (last.py:2), 1 extra (cart.py:1)" in shown
        assert "\x1b" not in shown
        if format != "sarif":
            assert all(it in shown for it in ("Runs the host.", "the end.", "mutable-default"))
        assert "<b>" not in shown or format in ("text", "github", "sarif")


def test_the_model_is_measured_and_sees_only_the_code(repo, keep, battle):
    repo.commit({"last.py": LAST, "tests/test_last.py": "def test_telltale():\n    assert 1\n"})
    repo.git("commit", "--allow-empty", "--message", "Telltale message")
    base = repo.git("rev-parse", "HEAD").strip()
    head = repo.commit({"last.py": PAST, "tests/test_last.py": None})
    label = INDEX | {"says": "Telltale label."}
    fields = {"about": "Telltale title", "repository": "o/telltale", "paths": ["last.py"]}
    keep(base, head, label, name="telltale", **fields)
    claim = {"file": "last.py", "line": 2, "quote": "return items[len(items)]", "confidence": 95}
    claim |= {"severity": "medium", "category": "correctness", "title": "Out of range", "body": "b"}
    assert battle("--clones", repo.root)[1]["verdict"] == "NEEDS WORK"
    with FakeServer() as server:
        env = server.script({"findings": [claim]}).env(council="single")
        status, report = battle("--clones", repo.root, env=env)
        assert (status, report["semantic"]["status"]) == (0, "ran")
        sent = json.dumps([request.body for request in server.asked]).lower()
        assert "len(items)]" in sent
        assert not any(word in sent for word in ("telltale", base[:7], head[:7]))
        server.script(Raw(400, {"error": "no"}))
        status, report = battle("--clones", repo.root, env=env)
        assert (status, report["battles"]["score"]) == (2, None)


def test_the_projects_own_settings_and_files_play_no_part(repo, commits, keep, battle):
    file = keep(*commits, INJECTION, INDEX)
    repo.write({"sergeant.toml": '[rules]\ncommand-injection = "off"\n', "é ping.py": SAFE})
    assert outcome(battle("--fixtures", file, "--no-download", cwd=repo.root)[1]) == MIXED


@pytest.mark.parametrize(
    ("lines", "status"), [([], "lost"), ([6], "won"), ([1], "lost"), (range(1, 7), "lost")]
)
def test_flagging_nothing_or_everything_loses(repo, commits, keep, lines, status):
    [(name, fixture)] = find_fixtures([keep(*commits, INJECTION)]).items()
    kind = {"rule": "xss", "officer": "security", "severity": "high", "confidence": 90}
    found = [Finding("é ping.py", n, 1, n, 2, id=str(n), message="m", **kind) for n in lines]
    report = Report(id="", mission="", verdict=None, complete=True, findings=found)
    assert fight(name, fixture, Clone(Git(repo.root)), lambda _: report).status == status


@pytest.mark.parametrize(("kind", "agreed"), [({}, 0), ({"officer": "tests"}, 1)])
def test_a_remark_that_any_edit_draws_earns_nothing_by_its_place(repo, keep, battle, kind, agreed):
    base = repo.commit(SOUND | {"last.py": LAST})
    head = repo.commit({"last.py": "def last(items):\n    if items:\n        return items[1]\n"})
    keep(base, head, {"path": "last.py", "lines": [2, 3], "says": "The wrong item.", **kind})
    found, missed, extra = outcome(battle("--clones", repo.root)[1])
    assert (len(found), len(missed), extra) == (agreed, 1 - agreed, ["untested-change"][agreed:])


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16"])
def test_a_fixture_may_be_saved_on_windows(commits, keep, codec):
    file = keep(*commits, INJECTION)
    clean = find_fixtures([file])
    file.write_bytes(file.read_text("utf-8").replace("\n", "\r\n").encode(codec))
    assert find_fixtures([file]) == clean


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("labelled =", "labelled", "line"),
        ("labelled", "colour", "unknown field `colour`"),
        ('"o/r"', '"o/.."', "OWNER/NAME"),
        ("a" * 40, "--help", "full id"),
        ("b" * 40, "a" * 40, "the same commit"),
        ("[2, 2]", "[2, 1]", "the first line and then the last"),
        ("officer", "rule", "no rule 'bugs'"),
    ],
)
def test_a_bad_fixture_is_refused_by_name(keep, sergeant, elsewhere, old, new, problem):
    file = keep("a" * 40, "b" * 40, INDEX)
    file.write_text(file.read_text("utf-8").replace(old, new), "utf-8")
    done = sergeant("mission", "battle", cwd=elsewhere)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert "one.toml: not a fixture" in done.stderr
    assert problem in done.stderr


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        (["battle", "--staged"], "takes no `staged`"),
        (["battle", "--evidence", "a.xml"], "takes no `evidence`"),
        (["battle", "--clones", "nowhere"], "no such folder of clones"),
        (["battle", "--fixtures", "."], "holds no fixture"),
        (["battle", "--fixtures", "nope.toml"], "nope.toml: No such file"),
        (["changes", "--download"], "Only the battle mission takes `download`"),
    ],
)
def test_a_bad_request_is_refused(sergeant, github, arguments, problem):
    done = sergeant("mission", *arguments)
    assert (done.returncode, problem in done.stderr, github.requests) == (2, True, [])


def test_the_shipped_fixtures_cover_every_language():
    fixes = [it for it in find_fixtures([SHIPPED]).values() if not it.pull]
    endings = {label.path.rpartition(".")[2] for it in fixes for label in it.expect}
    assert (len(fixes) >= 20, endings) == (True, {"py", "js", "ts", "java", "go"})
    assert all(label.path in it.paths for it in fixes for label in it.expect)
