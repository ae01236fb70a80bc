"""The least LSP client that can time two servers alike."""

import json
import queue
import subprocess
import threading
import time

import psutil

PATIENCE_SECONDS = 300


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
        self._inbox = queue.Queue()
        threading.Thread(target=self._read, daemon=True).start()
        folder = {"uri": root.as_uri(), "name": root.name}
        parameters = {"processId": None, "rootUri": root.as_uri(), "workspaceFolders": [folder]}
        parameters |= {"capabilities": {}, "initializationOptions": options or {}}
        self._send({"id": 0, "method": "initialize", "params": parameters})
        self._wait(lambda message: message.get("id") == 0 and "method" not in message)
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
                return

    def notify(self, method, parameters):
        self._send({"method": method, "params": parameters})

    def wait_for_diagnostic(self, uri, line, present=True):
        """Until the file has, or no longer has, a diagnostic on this line."""

        def is_wanted(message):
            if message.get("method") != "textDocument/publishDiagnostics":
                return False
            lines = [found["range"]["start"]["line"] for found in message["params"]["diagnostics"]]
            return message["params"]["uri"] == uri and (line in lines) == present

        self._wait(is_wanted)

    def _family(self):
        parent = psutil.Process(self.process.pid)
        return [parent, *parent.children(recursive=True)]

    def wait_until_idle(self):
        busy = None
        while busy != (busy := sum(sum(p.cpu_times()[:2]) for p in self._family())):
            time.sleep(0.5)

    def megabytes(self):
        return sum(process.memory_info().rss for process in self._family()) / 1e6

    def close(self):
        for process in self._family():
            process.kill()
        self.process.wait()
