"""Whatever an editor sends, the server says what was wrong and understands what comes next."""

import json
import queue
import subprocess
import threading

import pytest
from editor import PATIENCE_SECONDS, SERVER
from shop import PING, SHELL


def encoded(**fields):
    return json.dumps({"jsonrpc": "2.0", **fields}).encode()


def framed(body, header=b"Content-Length: %d\r\n\r\n", surplus=0):
    return header % (len(body) + surplus) + body


class Wire:
    """Talks to a real server byte by byte, as no client library would."""

    def __init__(self, process, root):
        self.process, self.uri, self.heard = process, (root / "ping.py").as_uri(), []
        self._incoming, self._version = queue.Queue(), 0
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        output = self.process.stdout
        while header := output.readline():
            while output.readline().strip():
                pass
            self._incoming.put(json.loads(output.read(int(header.split()[1]))))

    def write(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def send(self, **fields):
        self.write(framed(encoded(**fields)))

    def wait_for(self, wanted):
        while True:
            self.heard.append(message := self._incoming.get(timeout=PATIENCE_SECONDS))
            if wanted(message):
                return message

    def ask(self, method, params=None):
        self.send(id=7, method=method, params=params)
        return self.wait_for(lambda it: it.get("id") == 7)

    def open(self, uri, text):
        item = {"uri": uri, "languageId": "python", "version": 0, "text": text}
        self.send(method="textDocument/didOpen", params={"textDocument": item})

    def edit(self, change):
        self._version += 1
        document = {"uri": self.uri, "version": self._version}
        params = {"textDocument": document, "contentChanges": [change]}
        return encoded(method="textDocument/didChange", params=params)

    def answer(self):
        """The rule and line of each diagnostic of the latest edit."""
        told = self.wait_for(lambda it: it.get("params", {}).get("version") == self._version)
        return [(it["code"], it["range"]["start"]["line"]) for it in told["params"]["diagnostics"]]

    def still_works(self):
        self.write(framed(self.edit({"text": PING})))
        return self.answer() == [(SHELL, 7)]

    @property
    def shown(self):
        shown = (it for it in self.heard if it.get("method") == "window/showMessage")
        return [it["params"]["message"] for it in shown]


@pytest.fixture
def wire(project):
    root = project({"ping.py": ""})
    with subprocess.Popen([SERVER], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        wire = Wire(process, root)
        wire.open(wire.uri, PING)  # Too early, so it is dropped.
        capabilities = {"workspace": {"configuration": True}}
        wire.ask("initialize", {"capabilities": capabilities, "rootUri": root.as_uri()})
        wire.open(wire.uri, "")
        try:
            yield wire
        finally:
            process.stdin.close()
            process.wait(PATIENCE_SECONDS)
    assert not [message for message in wire.shown if "crashed" in message]


def test_headers_that_are_unusual_are_understood(wire):
    for header in (
        b"content-length: %d\r\n\r\n",
        b"Content-Length:%d\n\n",
        b"\r\nContent-Type: application/vscode-jsonrpc\r\nContent-Length: %d \r\n\r\n",
    ):
        wire.write(framed(wire.edit({"text": PING}), header))
        assert wire.answer() == [(SHELL, 7)]
    wire.write(framed(wire.edit({"text": "# cafe\n" + PING}).replace(b"cafe", b"caf\xe9")))
    assert wire.answer() == [(SHELL, 8)]
    assert wire.shown == []


def test_a_message_that_cannot_be_read_costs_no_later_one(wire):
    body = encoded(method="$/nothing")
    for data, code in (
        (framed(body, surplus=-5), -32700),
        (framed(body, surplus=5) + framed(body), -32700),
        (framed(body, surplus=10**9), -32700),
        (framed(body, b"Content-Length: -%d\r\n\r\n"), -32700),
        (framed(body, b"Length: %d\r\n\r\n"), -32700),
        (framed(b""), -32700),
        (framed(b"\xff\xfe{"), -32700),
        (framed(b"[" * 200_000), -32700),
        (framed(b"[%s]" % body), -32600),
    ):
        wire.write(data + framed(body))
        refusal = wire.wait_for(lambda it: "error" in it)
        assert (refusal["id"], refusal["error"]["code"]) == (None, code)
        assert wire.still_works()
        wire.ask("no/such")
    assert [it.split(".")[0].rpartition(": ")[2] for it in wire.shown] == [
        "it is not JSON",
        "its Content-Length is missing or bad",
        "it is not an object",
    ]


def test_edits_out_of_range(wire):
    def edit(start, end, text):
        ends = [{"line": line, "character": character} for line, character in (start, end)]
        change = {"range": {"start": ends[0], "end": ends[1]}, "text": text}
        wire.write(framed(wire.edit(change)))

    edit((50, 9), (60, 0), PING)
    assert wire.answer() == [(SHELL, 7)]
    edit((0, 900), (0, 901), "\n")
    assert wire.answer() == [(SHELL, 8)]
    edit((2, 0), (1, 0), "")
    assert wire.answer() == [(SHELL, 7)]
    edit((-1, 0), (0, 0), "")
    wire.wait_for(lambda _: wire.shown)
    assert "textDocument/didChange are not valid" in wire.shown[0]
    assert wire.still_works()


def test_documents_that_are_unknown_or_cannot_exist(wire):
    far = {"line": 10**6, "character": 10**6}
    for uri in ("", "::", "file://[", f"{wire.uri}/below.py", wire.uri + "x" * 300, "file:///%00"):
        document = {"textDocument": {"uri": uri}}
        for _ in ("before it is opened", "and after"):
            assert wire.ask("textDocument/hover", {**document, "position": far})["result"] is None
            asked = {
                **document,
                "range": {"start": far, "end": far},
                "context": {"diagnostics": []},
            }
            assert "result" in wire.ask("textDocument/codeAction", asked)
            wire.send(method="textDocument/didSave", params=document)
            wire.send(method="textDocument/didClose", params=document)
            changes = [{"uri": uri, "type": 2}]
            wire.send(method="workspace/didChangeWatchedFiles", params={"changes": changes})
            wire.open(uri, "x = 1\n")
    assert wire.still_works()


def test_a_second_start_and_a_bad_answer(wire):
    assert wire.ask("initialize", {"capabilities": {}})["error"]["code"] == -32600
    wire.send(method="initialized", params={})
    asked = wire.wait_for(lambda it: it.get("method") == "workspace/configuration")
    wire.send(id=[], result=1)
    wire.send(id=asked["id"], result=5)
    wire.wait_for(lambda it: it.get("params", {}).get("route"))
    assert wire.still_works()


def test_a_reports_id_of_any_length(wire):
    params = {"command": "sergeant.report.get", "arguments": [{"id": "a" * 5000}]}
    assert (
        "No report has the id" in wire.ask("workspace/executeCommand", params)["error"]["message"]
    )
