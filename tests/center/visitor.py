"""Visits a Command Center over HTTP, and starts one as a user would."""

import html
import json
import re
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import parse_qs, urlsplit

import httpx

PATIENCE_SECONDS = 60
LISTED = (
    "dashboard", "missions", "evidence", "locker", "officers", "armoury", "model", "snippet",
    "evaluation", "guide",
)  # fmt: skip
MARKUP = "<img src=x onerror=alert(1)>"


def words(markup):
    spaced = re.sub(r"</(td|dt|dd|li|p)>", " ", markup)
    return " ".join(html.unescape(re.sub(r"<[^>]+>", "", spaced)).split())


class Visitor:
    def __init__(self, url):
        parts = urlsplit(url)
        self.url, self.port, self.origin = url, parts.port, f"http://{parts.netloc}"
        self.token = parse_qs(parts.query)["token"][0]

    def address(self, page, /, **query):
        return str(httpx.URL(f"{self.origin}/{page}", params={"token": self.token, **query}))

    def send(self, page, /, form=None, headers=None, **query):
        method, address = "GET" if form is None else "POST", self.address(page, **query)
        options = {"timeout": PATIENCE_SECONDS, "trust_env": False, "verify": False}
        return httpx.request(method, address, data=form, headers=headers, **options)

    def markup(self, page, /, **query):
        answer = self.send(page, **query)
        assert answer.status_code == 200, words(answer.text)
        return answer.text

    def read(self, page, /, **query):
        return words(self.markup(page, **query))

    def do(self, action, **form):
        answer = self.send(action, form)
        assert answer.status_code == 200, answer.text
        return answer.json()

    def refusal(self, action, status=400, **form):
        answer = self.send(action, form)
        assert answer.status_code == status, answer.text
        return answer.json()["error"]

    @contextmanager
    def news(self):
        """What an open page hears."""
        address = self.address("events")
        with httpx.stream("GET", address, timeout=PATIENCE_SECONDS, trust_env=False) as stream:
            yield (json.loads(line[5:]) for line in stream.iter_lines() if line)

    def mission(self, name, **form):
        """Launches it, and waits for its end."""
        self.do("launch", mission=name, **form)
        with self.news() as news:
            for _ in news:
                if "mission is running" not in (page := self.read("missions")):
                    return page
        raise AssertionError("the Command Center closed")

    def finding_ids(self, **query):
        return re.findall(r'id="finding-(\w+)"', self.markup("evidence", **query))


@contextmanager
def sergeant_ui(root, *options):
    command = [sys.executable, "-P", "-m", "sergeant_lsp.cli", "ui", "--no-open", root, *options]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, encoding="utf-8", **pipes) as process:
        try:
            url = process.stdout.readline().strip()
            assert url, process.stderr.read()
            visitor = Visitor(url)
            visitor.process = process
            yield visitor
        finally:
            process.terminate()
        log = process.stderr.read()
        assert "crashed" not in log and "Traceback" not in log, log
