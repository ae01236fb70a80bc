import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from missions.scenarios import PING, SCENARIOS, SOUND, check, set_up

from sergeant_lsp import api
from sergeant_lsp.missions.definitions import MISSIONS


def test_every_mission_has_a_scenario():
    assert set(MISSIONS) <= set(SCENARIOS)


@pytest.mark.parametrize("flawed", [False, True], ids=["passes", "fails"])
@pytest.mark.parametrize("name", SCENARIOS)
def test_from_the_command_line(repo, mission, name, flawed):
    request = set_up(repo, name, flawed)
    options = [
        word
        for key, value in request.items()
        if key != "mission"
        for word in (f"--{key}", value if isinstance(value, str) else value[0])
    ]
    check(mission(name, *options), name, flawed)


def places(report):
    return [(it["path"], it["rule"]) for it in report["findings"]]


def test_a_concern_reviews_the_change_if_there_is_one_and_else_the_tree(repo, mission):
    repo.commit({"old.py": PING})
    assert places(mission("security")) == [("old.py", "command-injection")]
    repo.write({"logo.png": b"\x89PNG\0"})
    assert places(mission("security")) == [("old.py", "command-injection")]
    repo.write({"new.py": "x = 1\n"})
    report = mission("security")
    assert (report["verdict"], report["hidden"]["preExisting"]) == ("PASS", 1)


def test_a_concern_works_in_a_folder_without_git(folder, mission):
    folder.write({"old.py": PING})
    assert places(mission("security")) == [("old.py", "command-injection")]


def test_the_repository_mission_opens_with_an_overview(repo, mission, sergeant):
    routes = PING.replace("def ping", '@app.route("/ping")\ndef ping')
    repo.commit(SOUND | {"shop/ping.py": routes, "cmd/main.go": "package main\nfunc main() {}\n"})
    repo.write({"tool.rb": "puts 1\n"})
    overview = mission("repository")["overview"]
    languages = {it["language"]: (it["files"], it["parsed"]) for it in overview["languages"]}
    assert languages == {"Python": (4, True), "Go": (1, True), "Ruby": (1, False)}
    assert overview["entryPoints"] == [
        {"path": "cmd/main.go", "detail": "a program"},
        {"path": "shop/ping.py", "detail": "1 route"},
    ]
    assert overview["tests"] == [{"path": "tests", "detail": "1 file"}]
    assert overview["riskiest"][0] == {"path": "shop/ping.py", "detail": "has 1 critical finding"}
    assert sergeant("mission", "repository").stdout.startswith("Languages:")


def test_the_manifest_and_the_audit_trail_say_what_happened(repo, mission, sergeant):
    head = repo.commit({"a.py": "x = 1\n", "sergeant.toml": '[rules]\nxss = "off"\n'})
    repo.write({"a.py": PING})
    report = mission("security", "--no-cache")
    rules = {it["rule"]: it for it in report["manifest"]}
    assert (rules["command-injection"]["findings"], rules["sql-injection"]["findings"]) == (1, 0)
    assert rules["command-injection"]["seconds"] > 0 < rules["secret-exposure"]["seconds"]
    assert (rules["xss"]["status"], rules["xss"]["reason"]) == (
        "skipped",
        "the settings turn it off",
    )
    scores = {it["officer"]: it["score"] for it in report["officers"] if it["status"] == "ran"}
    assert scores == {"security": 4, "errors": 10}
    events = {it["event"]: it["detail"] for it in report["audit"]}
    assert list(events) == ["scope", "settings", "rules", "route", "verdict"]
    assert head in events["scope"]
    assert "sergeant.toml" in events["settings"]
    assert sorted(times := [it["at"] for it in report["audit"]]) == times
    for format in ("text", "markdown"):
        last = sergeant("reports", "show", "--format", format).stdout.splitlines()[-1]
        assert last.endswith("Fix 1 critical command-injection finding: a.py:6.")


def test_a_change_is_told_what_it_did_well(repo, mission):
    repo.commit(SOUND | {"shop/ping.py": PING})
    test = "\n\ndef test_more():\n    assert price(2, 2) == 4\n"
    repo.write({"shop/ping.py": "", "tests/test_prices.py": SOUND["tests/test_prices.py"] + test})
    assert mission("changes")["strengths"] == [
        "Fixes 1 finding: command-injection in shop/ping.py.",
        "Adds 1 test, in tests/test_prices.py.",
    ]


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_request_file_is_the_editors_request(repo, mission, tmp_path, codec):
    repo.commit({"é a.py": PING + PING.replace("ping", "pong")})
    selection = {"start": {"line": 0, "character": 0}, "end": {"line": 6, "character": 0}}
    request = {"mission": "file", "uri": (repo.root / "é a.py").as_uri(), "range": selection}
    (tmp_path / "request.json").write_text(json.dumps(request), codec)
    report = mission("--request", tmp_path / "request.json", cwd=tmp_path)
    assert [(it["path"], it["line"]) for it in report["findings"]] == [("é a.py", 6)]


@pytest.mark.parametrize(
    ("arguments", "given", "problem"),
    [
        (["nope"], "", "There is no mission 'nope'. Choose from: file, "),
        ([], "", "name a mission"),
        (["file"], "", "needs the PATH of a file"),
        (["repository", "--staged"], "", "takes no `staged`"),
        (["final-proof", "--officers", "docs"], "", "judges the whole"),
        (["release", "--files", "a.py"], "", "judges the whole"),
        (["--request", "-"], "{", "not a mission request"),
        (["--request", "-"], '{"mission": "file", "colour": 1}', "unknown field `colour`"),
        (["--request", "-", "--staged"], '{"mission": "changes"}', "put `staged` in the request"),
        (["--request", "missing.json"], "", "missing.json"),
    ],
)
def test_a_bad_request_is_refused_and_leaves_no_report(repo, sergeant, arguments, given, problem):
    repo.commit({"a.py": "x = 1\n"})
    done = sergeant("mission", *arguments, input=given)
    assert (done.returncode, done.stdout) == (2, "")
    assert problem in done.stderr
    assert api.list_reports(repo.root) == []


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ("[missions.release]\n", "that mission is built in"),
        ("[missions.a]\nofficers = []\n", "would always pass"),
        ('[missions.a]\nrules = ["nope"]\n', "unknown rule 'nope'"),
        ('[missions.a]\ngate = ["nope"]\n', "missions.a.gate"),
        ('[missions.a]\nmodel = "big"\n', "never choose an endpoint"),
        ('[missions.a]\npolicy = "disabled"\ninstruction = "Look."\n', "`policy` disables"),
        ("[standard]\nchanged-coverage = 101\n", "from 0 to 100"),
        ('evidence = ["../junit.xml"]\n', "inside the project"),
    ],
)
def test_bad_mission_settings_are_an_error(repo, sergeant, settings, problem):
    repo.commit({"sergeant.toml": settings})
    done = sergeant("mission", "repository")
    assert done.returncode == 2
    assert problem in done.stderr


def test_doctor_runs_the_ide_missions_checks_and_fails_without_git(repo, sergeant, mission):
    repo.commit({"a.py": "x = 1\n"})
    checks = json.loads(sergeant("doctor", "--format", "json").stdout)["gate"]
    assert checks == mission("ide")["gate"]
    done = sergeant("doctor", env={"PATH": ""})
    assert done.returncode == 1
    assert "needs git, which is not on the PATH" in done.stdout


HOLD = """\
import os, signal, sys, time
# A shell starts a background job with interrupts ignored, and its children inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
def hold(event, arguments):
    if event == "open" and str(arguments[0]).endswith("held.py"):
        with open(os.environ["HELD"], "a") as log:
            log.write(f"{os.getpid()}\\n")
        while os.path.exists(os.environ["HELD"] + ".latch"):
            time.sleep(0.02)
if "mission" in sys.orig_argv:
    sys.addaudithook(hold)
"""


class Starter:
    """Starts missions that wait, in mid-review, until they are let go."""

    def __init__(self, root, scratch):
        self.root, self.log, self.latch = root, scratch / "held", scratch / "held.latch"
        (scratch / "sitecustomize.py").write_text(HOLD)
        self.latch.touch()
        self.environment = {**os.environ, "PYTHONPATH": str(scratch), "HELD": str(self.log)}

    def start(self):
        command = [sys.executable, "-P", "-m", "sergeant_lsp.cli", "mission", "repository"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(command, cwd=self.root, env=self.environment, **pipes)

    def until(self, condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)


@pytest.fixture
def starter(repo, tmp_path_factory):
    repo.commit({"held.py": "x = 1\n"})
    starter = Starter(repo.root, Path(tmp_path_factory.mktemp("scratch")))
    yield starter
    starter.latch.unlink(missing_ok=True)


def test_twenty_starts_at_once_run_one_mission(repo, starter, sergeant):
    started = [starter.start() for _ in range(20)]
    starter.until(
        lambda: sum(it.poll() is not None for it in started) >= 19 and starter.log.exists()
    )
    [holder] = [it for it in started if it.poll() is None]
    assert sergeant("review").returncode == sergeant("pr-review").returncode == 0
    starter.latch.unlink()
    ends = {it: (*it.communicate(), it.returncode) for it in started}
    [kept] = api.list_reports(repo.root)
    assert ends.pop(holder)[2] == 0
    holding = f"the repository mission {kept.id} (process {holder.pid})"
    refusal = f"sergeant: Only one mission runs at a time, and {holding} is running.\n"
    assert set(ends.values()) == {("", refusal, 2)}


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize("ending", ["SIGKILL", "SIGINT"])
def test_a_killed_holder_frees_the_gate_and_loses_no_report(repo, starter, ending):
    earlier = api.run_mission("ide", repo.root).report
    holder = starter.start()
    starter.until(starter.log.exists)
    with pytest.raises(api.MissionRunning):
        api.run_mission("repository", repo.root)
    holder.send_signal(getattr(signal, ending))
    holder.communicate()
    later = api.run_mission("repository", repo.root).report
    assert [it.id for it in api.list_reports(repo.root)] == [later.id, earlier.id]
