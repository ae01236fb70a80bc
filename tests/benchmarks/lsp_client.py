"""The least LSP client that can time two servers alike."""

import itertools
import json
import queue
import subprocess
import threading
import time
from contextlib import suppress

import psutil

PATIENCE_SECONDS = 120


class Client:
    def __init__(self, command, root, options=None):
        self.started = time.perf_counter()
        self.process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=root,
        )
        self._inbox, self._ids = queue.Queue(), itertools.count()
        threading.Thread(target=self._read, daemon=True).start()
        folder = {"uri": root.as_uri(), "name": root.name}
        parameters = {"processId": None, "rootUri": root.as_uri(), "workspaceFolders": [folder]}
        parameters |= {"capabilities": {}, "initializationOptions": options or {}}
        self.request("initialize", parameters)
        self.notify("initialized", {})

    def _read(self):
        stream = self.process.stdout
        while header := stream.readline():
            length = 0
            while header.strip():
                name, _, value = header.partition(b":")
                length = int(value) if name.lower() == b"content-length" else length
                header = stream.readline()
            self._inbox.put(json.loads(stream.read(length)))

    def _send(self, message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def _wait(self, is_wanted):
        while True:
            message = self._inbox.get(timeout=PATIENCE_SECONDS)
            if "method" in message and "id" in message:
                self._send({"id": message["id"], "result": None})
            if is_wanted(message):
                return message

    def request(self, method, parameters):
        number = next(self._ids)
        self._send({"id": number, "method": method, "params": parameters})
        answer = self._wait(lambda it: it.get("id") == number and "method" not in it)
        if "error" in answer:
            raise SystemExit(f"{method} failed: {answer['error']['message']}")
        return answer["result"]

    def command(self, name, **argument):
        parameters = {"command": f"sergeant.{name}", "arguments": [argument]}
        return self.request("workspace/executeCommand", parameters)

    def wait_for_mission(self, mission_id):
        def has_ended(message):
            mission = message.get("method") == "sergeant/status" and message["params"]["mission"]
            return mission and mission["id"] == mission_id and mission["state"] != "running"

        status = self.command("mission.status", id=mission_id)
        if status["state"] == "running":
            status = self._wait(has_ended)["params"]["mission"]
        if status["state"] != "done":
            raise SystemExit(f"The mission failed: {status}")

    def notify(self, method, parameters):
        self._send({"method": method, "params": parameters})

    def wait_for_diagnostic(self, uri, line, present=True):
        """Until the file has, or no longer has, a diagnostic on this line."""

        def is_wanted(message):
            if message.get("method") != "textDocument/publishDiagnostics":
                return False
            shown = message["params"]["diagnostics"]
            # Any new function is untested.
            flaws = (it for it in shown if it.get("code") != "untested-change")
            lines = [it["range"]["start"]["line"] for it in flaws]
            return message["params"]["uri"] == uri and (line in lines) == present

        self._wait(is_wanted)

    def _family(self):
        parent = psutil.Process(self.process.pid)
        return [parent, *parent.children(recursive=True)]

    def wait_until_idle(self):
        busy = None
        while busy != (busy := self.cpu_seconds()):
            time.sleep(0.5)
        while not self._inbox.empty():
            self._wait(lambda _: True)

    def cpu_seconds(self):
        seconds = 0
        for process in self._family():
            with suppress(psutil.NoSuchProcess):
                seconds += sum(process.cpu_times()[:2])
        return seconds

    def megabytes(self):
        return sum(process.memory_info().rss for process in self._family()) / 1e6

    def close(self):
        for process in self._family():
            process.kill()
        self.process.wait()
