"""Who gets an answer from the Command Center, and what a browser may do with it."""

import re
import socket
import sys
from pathlib import Path

import psutil
import pytest
from center.visitor import LISTED, MARKUP, words
from server.shop import PING, SHOP

from sergeant_lsp.center.pages import PAGES
from sergeant_lsp.missions.locker import Locker

READS = ["", "events", "center.js", "center.css", "unknown", *(page.name for page in PAGES)]
WRITES = [name for page in PAGES for name in page.actions]
PROXY = "https://code.example.com"


def test_nothing_answers_without_this_launch_s_token(ui, project):
    center, other = ui(SHOP), ui(SHOP)
    launch = {"mission": "repository"}
    for token in ("", other.token, center.token[:-1], "é"):
        assert {center.send(page, token=token).status_code for page in READS} == {403}
        assert {center.send(name, launch, token=token).status_code for name in WRITES} == {403}
    assert center.send("launch", **launch).status_code == 405
    assert "No mission has finished yet" in center.read("")
    assert not Locker(project({})).ids()
    listening = psutil.Process(center.process.pid).net_connections()
    assert {it.laddr.ip for it in listening if it.status == "LISTEN"} == {"127.0.0.1"}


def test_hosts_and_origins(ui):
    center = ui(SHOP, "--origin", f"{PROXY}:443/proxy/1/")
    own = center.origin.removeprefix("http://")
    cases = [
        (own, None, 200),
        (own, center.origin, 200),
        ("localhost:9000", "http://localhost:9000", 200),
        ("[::1]:9000", None, 200),
        ("code.example.com", PROXY, 200),
        (own, PROXY, 200),
        ("example.com", None, 403),
        ("localhost.example.com", None, 403),
        (f"example.com:{center.port}", f"http://example.com:{center.port}", 403),
        ("code.example.com:8443", None, 403),
        ("code.example.com", "http://code.example.com", 403),
        (own, "https://example.com", 403),
        (own, "http://127.0.0.1:1", 403),
        (own, "null", 403),
        (own, "", 403),
    ]
    for host, origin, status in cases:
        headers = {"host": host} | ({} if origin is None else {"origin": origin})
        assert center.send("guide", headers=headers).status_code == status, headers
        vote = {"kind": "too-noisy", "officer": "docs"}
        assert center.send("vote", vote, headers).status_code == status, headers


def test_every_answer_has_the_policy_and_every_link_is_relative(ui):
    center = ui(SHOP)
    center.mission("repository")
    for answer in (*map(center.send, (*LISTED, "unknown", "code")), center.send("", token="")):
        policy = dict(
            it.split(" ", 1) for it in answer.headers["content-security-policy"].split("; ")
        )
        ancestors = policy.pop("frame-ancestors").split()
        assert policy["default-src"] == "'none'"
        assert set(policy.values()) == {"'none'", "'self'"}
        assert "vscode-webview:" in ancestors
        assert not {"*", "http:", "https:"} & set(ancestors)
        assert answer.headers["referrer-policy"] == "same-origin"
        assert not {"set-cookie", "access-control-allow-origin"} & set(answer.headers)
        links = re.findall(r'<[^>]*? (?:href|src|action|data-load)="([^"]*)"', answer.text)
        assert [it for it in links if not it.startswith(("./", "#"))] == []


def test_reviewed_code_and_model_text_stay_text(ui, model):
    line = f'os.system("ping " + host)  # {MARKUP} \u202e'
    path = "a&b 'é'.py" if sys.platform == "win32" else f"{MARKUP}\"'.py"
    claim = {"file": path, "line": 6, "severity": "high", "confidence": 95, "body": MARKUP}
    claim |= {"category": "correctness", "title": f"`{MARKUP}` {MARKUP}"}
    claims = [
        claim | {"quote": 'host = request.args["host"]', "line": 7},
        claim | {"quote": MARKUP * 2},
    ]
    model("plain", [MARKUP], council="single").script({"summary": MARKUP, "findings": claims})
    center = ui({
        path: PING.replace('os.system("ping " + host) and abort(502)', line),
        "sergeant.toml": f'[missions.own]\ntitle = "{MARKUP}"\n',
    })  # fmt: skip
    center.mission("repository")
    center.mission("own")
    center.do("lesson", text=MARKUP, paths=MARKUP)
    evidence = center.read("evidence", source="model")
    assert "Model 1" in evidence and "Rejected claims 1" in evidence
    center.do("judge", id=center.finding_ids()[0], kind="dismiss", reason=MARKUP)
    pages = ["dashboard", "missions", "evidence", "difference", "officers", "model", "route"]
    drawn = [
        *map(center.markup, pages),
        center.markup("code", path=path, line=8),
        center.send("evidence", report=MARKUP).text,
        center.do("review", code=f"{PING}    {line}\n", language="python")["html"],
        center.do("test")["html"],
    ]
    for markup in drawn:
        assert MARKUP in words(markup)
        assert "<img src=x" not in markup and "\u202e" not in markup
    assert "<img src=x" not in center.markup("armoury", q=f'">{MARKUP}', theme=f'">{MARKUP}')
    exported = center.send("export", format="html")
    assert exported.headers["content-disposition"].startswith("attachment")


def test_only_the_project_s_files_are_shown(ui, project):
    root = project({".gitignore": "notes.txt\n", "notes.txt": "private words"})
    outside = root.parent / "outside.py"
    outside.write_text("private words")
    center = ui(SHOP)
    center.mission("repository")
    for path in ("../outside.py", str(outside), "notes.txt", "a\0b", ""):
        answer = center.send("code", path=path)
        assert answer.status_code == 400 and "private words" not in answer.text


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        (["--port", "70000"], "--port should be"),
        (["--origin", "example.com; script-src *"], "is not an origin"),
        (["missing"], "no such file or folder"),
        ([Path.cwd().anchor], "is not a project"),
    ],
)
def test_bad_options(sergeant, options, problem):
    done = sergeant("ui", "--no-open", *options)
    assert (done.returncode, done.stdout) == (2, "")
    assert problem in done.stderr and done.stderr.count("\n") == 1


def test_a_port_in_use(sergeant):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = sergeant("ui", "--no-open", "--port", taken.getsockname()[1])
    assert done.returncode == 2 and "cannot listen on 127.0.0.1" in done.stderr
