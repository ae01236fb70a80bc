"""What each page shows and does, under `sergeant ui`."""

import json
import re
import subprocess
import sys
import threading

import psutil
import pytest
from center.visitor import LISTED, PATIENCE_SECONDS, words
from semantic.fake_models import HANG, FakeModel
from server.shop import PING, SAFE_DB, SHELL, SHOP, SQL, TOKEN

from sergeant_lsp.center.plot import plot
from sergeant_lsp.missions.gate import gate_holder, nameplate_of, take_gate
from sergeant_lsp.missions.locker import Label, Locker
from sergeant_lsp.missions.samples import SAMPLES
from sergeant_lsp.operations.model_choice import GREETING
from sergeant_lsp.semantic.routes.choices import read_choices

HOLD = """\
import sys, pathlib
from sergeant_lsp.missions.gate import take_gate
release = take_gate(pathlib.Path(sys.argv[1]), "the full mission 7")
print(flush=True)
sys.stdin.read()
"""


def test_a_change_from_launch_to_locker(ui, repo, project):
    repo.commit(SHOP)
    center = ui({"ping.py": PING})
    assert "BLOCK The changes mission: 1 finding (1 critical)" in center.mission("changes")
    center.mission("repository")
    center.mission("ide")
    dashboard = center.read("dashboard")
    assert "The repository mission" in dashboard and "2 findings (1 critical, 1 high)" in dashboard
    assert re.search(r"from the changes mission.* critical ping\.py added \+8", dashboard)
    assert re.findall(r"(\w+): BLOCK, (\d) finding", dashboard) == [
        ("changes", "1"),
        ("repository", "2"),
    ]
    _, whole, change = Locker(repo.root).ids()
    evidence = center.read("evidence", report=whole)
    assert "cursor.execute(f" in evidence and re.search(
        r"views\.py:10 .* db\.py:6 reaches", evidence
    )

    project({"db.py": SAFE_DB})
    assert "not as the mission saw it" in center.read("code", report=whole, path="db.py", line=6)
    center.mission("repository")
    assert re.search(
        f"Fixed 1 high {SQL}.*Unchanged 1 critical {SHELL}", center.read("difference", before=whole)
    )
    assert center.send("export", report=change, format="json").json()["id"] == change
    (repo.root / "ping.py").unlink()
    assert 'os.system("ping' in center.read("code", report=change, path="ping.py", line=8)
    Locker(repo.root).beside(change, ".jsonl").write_text("{")
    assert f"The report {change} is damaged" in center.read("locker")


def test_findings_by_source_and_by_page(ui):
    failed = '<testsuite><testcase name="test_a" file="test_a.py"><failure/></testcase></testsuite>'
    place = {"artifactLocation": {"uri": "views.py"}, "region": {"startLine": 12}}
    result = {
        "ruleId": "r",
        "message": {"text": "Odd."},
        "locations": [{"physicalLocation": place}],
    }
    sarif = {
        "version": "2.1.0",
        "runs": [{"tool": {"driver": {"name": "other"}}, "results": [result]}],
    }
    center = ui({
        **SHOP,
        **{f"ping{number}.py": PING for number in range(44)},
        "test_a.py": "from db import find_user\n\ndef test_a():\n    assert find_user('a')\n",
        "junit.xml": failed,
        "other.sarif": json.dumps(sarif),
    })  # fmt: skip
    center.mission("repository", evidence="junit.xml\r\n\r\nother.sarif ")
    assert "All 47 Rules 45 Model 0 Tests 1 Docs 0 Outside 1" in center.read("evidence")
    assert "failing-test" in center.read("evidence", source="tests")
    assert "other/r" in center.read("evidence", source="outside")
    assert "Rules alone reviewed this" in center.read("evidence", source="model")
    first, second = (center.finding_ids(source="rules", page=page) for page in ("x", 9))
    assert center.read("evidence", source="rules", page=2).count(f"high {SQL} db.py") == 1
    assert (len(first), len({*first, *second})) == (40, 45)


def test_bad_launches_and_bad_settings(ui, project):
    center = ui(SHOP)
    assert "There is no mission" in center.refusal("launch", mission="nothing")
    assert "Name the file" in center.refusal("launch", mission="file")
    assert "outside the workspace" in center.refusal("launch", mission="file", files="../a.py")
    assert "officers" in center.refusal("launch", mission="repository", officers="nobody")
    assert "takes `download`" in center.refusal("launch", mission="repository", download="no")
    assert "No mission has the id" in center.refusal("cancel", id="1")
    assert "failed. gone.py: no such file" in center.mission("file", files="gone.py")
    project({"sergeant.toml": "officers = ["})
    assert all(center.send(page).status_code in (200, 400) for page in LISTED)
    assert "own missions cannot be listed" in center.read("missions")
    assert "The ide mission: " in center.mission("ide")


def test_another_process_s_gate_and_report(ui, project, sergeant):
    center = ui(SHOP)
    command = [sys.executable, "-c", HOLD, project({})]
    with center.news() as news:
        next(news)
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
            holder.stdout.readline()
            next(it for it in news if "running the full mission 7" in center.read("missions"))
            assert re.search('id="launch"[^>]* disabled', center.markup("missions"))
            assert "full mission 7" in center.refusal("launch", 409, mission="repository")
            holder.kill()
        next(it for it in news if " disabled" not in center.markup("missions"))
        sergeant("mission", "security")
        next(it for it in news if "The security mission" in center.read("dashboard"))


def test_looking_at_the_gate_never_refuses_a_start(project):
    from filelock import FileLock

    root, is_over, seen = project({}), threading.Event(), set()

    def look():
        while not is_over.is_set():
            seen.add(gate_holder(root))

    (onlooker := threading.Thread(target=look)).start()
    try:
        for _ in range(50):
            take_gate(root, "one")()
    finally:
        is_over.set()
        onlooker.join()
    assert gate_holder(root) is None
    # As if an onlooker had been suspended in mid-glance.
    with FileLock(nameplate_of(root).with_name("beacon.lock"), thread_local=False):
        take_gate(root, "two")()
    release = take_gate(root, "three")
    assert gate_holder(root) == "three"
    release()


@pytest.mark.skipif(sys.platform == "win32", reason="terminating a process there runs no code")
def test_closing_ends_a_running_mission(ui, model, project):
    model("plain", ["slow"], council="single").script(HANG)
    center = ui(SHOP)
    center.do("launch", mission="repository")
    with center.news() as news:
        next(it for it in news if it["doing"] != "Starting")
        assert "repository mission" in center.refusal("launch", 409, mission="quick")
        workers = psutil.Process(center.process.pid).children()
        center.process.terminate()
        assert center.process.wait(PATIENCE_SECONDS) == 0
    assert workers and not psutil.wait_procs(workers, PATIENCE_SECONDS)[1]
    assert gate_holder(project({})) is None


def test_teaching_and_taking_it_back(ui, sergeant, project):
    center = ui(SHOP)
    center.mission("repository")
    (name,) = center.finding_ids()
    said = center.do("judge", id=name, kind="not-a-problem", reason="names are checked")
    assert said["message"] == f"Dismissed {SQL} at db.py:6."
    assert "dismissed names are checked" in center.read("evidence")
    assert sergeant("review").returncode == 0
    (lesson,) = re.findall(r'id="confirm-(\w+)"', center.markup("officers"))
    center.do("confirm", id=lesson)
    center.do("share")
    assert "names are checked" in (project({}) / "sergeant-learning.json").read_text()
    center.do("undo", id=name)
    assert sergeant("review").returncode == 1
    center.do("vote", kind="too-noisy", officer="bugs")
    assert "85 from 80" in center.read("officers")
    center.do("undo", id="bugs")
    assert "from 80" not in center.read("officers")
    assert "no finding has the id" in center.refusal("judge", id="0", kind="dismiss")
    assert "not a kind" in center.refusal("judge", id=name, kind="")


def test_a_dismissed_finding_that_returns_is_not_marked(ui, project):
    center = ui({"ping.py": PING})
    center.mission("repository")
    (name,) = center.finding_ids()
    center.do("judge", id=name, kind="dismiss")
    project({"ping.py": PING.replace('args["host"]', 'args["other"]')})
    center.mission("repository")
    assert center.finding_ids() == [name]
    assert ">Dismiss</button>" in center.markup("evidence")


def test_shown_code_holds_no_file_s_secret(ui):
    password = "Vq7" + "rT2mXw9LpZ4k"
    center = ui({
        "keys.py": f'TOKEN = "{TOKEN}"\nDB_PASSWORD = "{password}"\n',
        "ping é.py": f"{PING}# {password}\n".replace("\n", "\r\n").encode("utf-16"),
    })  # fmt: skip
    center.mission("docs")
    shown = center.read("code", path="keys.py") + center.read("code", path="ping é.py", line=8)
    assert "DB_PASSWORD" in shown and "Lines 1 to 9 of 9" in shown
    assert TOKEN not in shown and password not in shown


def test_the_armoury(ui):
    center = ui({"sergeant.toml": '[rules]\nxss = "off"\n'})

    def found(**query):
        return re.findall(r'id="rule-([\w-]+)"', center.markup("armoury", **query))

    assert found(q="CWE-89") == found(q="cwe-089 Security") == [SQL]
    assert found(rule="race") == ["race"]
    assert found(officer="docs") == ["doc-drift"]
    assert "xss security off" in center.read("armoury", rule="xss")
    assert "No rule matches" in center.read("armoury", q="(unheard of[")


def test_snippets(ui, model, sergeant_home):
    server = model("plain", ["a"], council="single")
    center = ui({"sergeant.toml": ""})

    def review(code, language="python", **options):
        return words(center.do("review", code=code, language=language, **options)["html"])

    for code, language in zip(
        SAMPLES.values(), ("python", "typescript", "java", "go"), strict=True
    ):
        assert f"high {SQL}" in review(code, language)
    pasted = "\ufeff" + "".join(f"\t{line}\r\n" for line in PING.splitlines())
    pasted = pasted.replace(" ", "\xa0").rstrip()
    assert review(pasted) == review(PING) and f"{SHELL} line 8" in review(PING)
    assert "0 findings in 1 line" in review("a = 1")
    assert "missing-types" in review("def add(a, b):\n    return a + b\n", every="on")
    assert "Not checked" in review("def (((\n")
    assert not server.requests
    secret = review(f'unusual_name = "{TOKEN}"\nprint(unusual_name)\n', model="on")
    assert "secret-exposure" in secret and TOKEN not in secret
    assert "unusual_name" in server.asked[0].prompt and TOKEN not in server.asked[0].prompt
    assert [it for it in sergeant_home.glob("*/**/*") if it.is_file()] == []
    assert "Paste some code" in center.refusal("review", code=" ", language="go")
    assert "not a language" in center.refusal("review", code="a", language="cobol")
    assert "too much" in center.refusal("review", 413, code="a" * 2**22, language="go")


def test_the_connection_test_sends_no_code_and_no_page_shows_the_key(ui, model):
    key = "sk-" + "a1B2c3D4e5F6g7H8"
    server = model("plain", ["big"], key, api_key=key).script({"ok": True})
    center = ui(SHOP)
    shown = [center.markup(page) for page in ("model", "route", "choices")]
    assert "Key set SERGEANT_LLM_API_KEY" in words(shown[0]) and not server.asked
    shown.append(center.do("test")["html"])
    assert "works big" in words(shown[-1])
    assert [it.prompt for it in server.asked] == [GREETING]
    server.key = "another"  # It now repeats the key in its refusals.
    shown += [center.send("test", {}).text, center.markup("route")]
    assert "works" not in shown[-2] and "unavailable" in shown[-1]
    assert not [it for it in shown if key in it]


def test_choosing_a_model(ui, model, sergeant):
    remote = FakeModel("far:cloud", remote_host="https://example.com")
    ollama = model("ollama", ["qwen3-coder:30b", "small", remote]).url
    fcc = model("fcc", ["glm-5.2"]).url
    center = ui(SHOP)

    def offers():
        return re.findall(r'name="offer" value="([^"]+)"', center.markup("choices"))

    def route():
        status = json.loads(sergeant("llm-status", "--format", "json").stdout)
        return status["model"], status["leavesMachine"]

    offered = offers()
    assert {f"{ollama} small False", f"{ollama} far:cloud True", f"{fcc} glm-5.2 True"} <= {
        *offered
    }
    center.do("choose", offer=f"{ollama} small False")
    assert route() == ("small", False) and offers() == offered
    assert "Model small your choice" in center.read("model")
    assert "no longer offered" in center.refusal("choose", offer=f"{ollama} far:cloud False")
    center.do("choose", offer=f"{fcc} glm-5.2 True")
    assert route() == ("glm-5.2", True) and "leaves this machine" in center.read("route")
    center.do("choose", offer="")
    assert route() == ("qwen3-coder:30b", False)
    center.do("background", wanted="yes")
    assert read_choices().background is True


@pytest.mark.parametrize("most", [0, 1, 7, 1234])
def test_the_plot_is_to_scale(most):
    drawn = plot([Label("a", counts={"high": most, "info": most}), Label("b")])
    (zero, floor), *_, (ceiling, top) = drawn.ticks
    assert zero == 0 and ceiling >= 2 * most and len(drawn.ticks) <= 5
    heights = [part.height for part in drawn.bars[0].parts]
    assert heights == pytest.approx([most * (floor - top) / ceiling] * 2 if most else [])
    assert (drawn.bars[1].total, drawn.bars[1].top) == (0, floor)
