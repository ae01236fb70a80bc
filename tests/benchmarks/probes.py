"""Code that the benchmarks add to a project in each language, and an editor that types it."""

import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from sergeant_lsp.core.paths import is_product
from sergeant_lsp.languages.registry import language_name
from sergeant_lsp.workspace.listing import list_files


class Probe(NamedTuple):
    function: str
    """One line. It is flawed if OTHER becomes `a`, and each NUMBER makes another."""
    source_file: str
    source: str
    """It returns untrusted data if VALUE becomes `untrusted`."""
    untrusted: str
    sink_file: str
    sink: str
    """Its last line uses what the source returns."""


_ASKED = "javax.servlet.http.HttpServletRequest"
PROBES = {
    "python": Probe(
        "def probeNUMBER(a, b): return 1 if a < OTHER else 2",
        "probe_source.py",
        "def name():\n    return VALUE\n",
        "input()",
        "probe_sink.py",
        "from probe_source import name\ndef run():\n    eval(name())\n",
    ),
    "javascript": Probe(
        "function probeNUMBER(a, b) { if (a < OTHER) { return 1; } return 2; }",
        "probe_source.js",
        "export function name() { return VALUE; }\n",
        "location.hash",
        "probe_sink.js",
        'import { name } from "./probe_source.js";\nexport function run() { eval(name()); }\n',
    ),
    "go": Probe(
        "func probeNUMBER(a, b int) int { if a < OTHER { return 1 }; return 2 }",
        "probe/source.go",
        'package probe\nimport "net/http"\nfunc Name(r *http.Request) string { return VALUE }\n',
        'r.FormValue("a")',
        "probe/sink.go",
        'package probe\nimport ("net/http"; "os/exec")\n'
        'func Run(r *http.Request) error { return exec.Command("sh", "-c", Name(r)).Run() }\n',
    ),
    "java": Probe(
        "class ProbeNUMBER { int f(int a, int b) { if (a < OTHER) { return 1; } return 2; } }",
        "probe/Source.java",
        f"package probe;\nclass Source {{ static String name({_ASKED} r) {{ return VALUE; }} }}\n",
        'r.getParameter("a")',
        "probe/Sink.java",
        f"package probe;\nclass Sink {{ void run({_ASKED} r) throws Exception {{\n"
        "  Runtime.getRuntime().exec(Source.name(r)); } }\n",
    ),
}


def sources_of(root: Path):
    """The probe for a project's main language, and its product's files, the largest first."""
    paths = [it for it in list_files(root).versions if language_name(it) and is_product(it)]
    [(language, _)] = Counter(map(language_name, paths)).most_common(1)
    files = [root / it for it in paths if language_name(it) == language]
    # A very large file is seldom written by hand.
    files = [it for it in files if it.stat().st_size < 120_000 and ".d." not in it.name]
    return PROBES[language], sorted(files, key=lambda it: (-it.stat().st_size, it))


def function(probe, number, flawed):
    code = probe.function.replace("NUMBER", str(number))
    return code.replace("OTHER", "a" if flawed else "b")


def source(probe, flawed):
    return probe.source.replace("VALUE", probe.untrusted if flawed else '"a"')


def timed(work, *arguments, **keywords):
    start = time.perf_counter()
    work(*arguments, **keywords)
    return time.perf_counter() - start


class Buffer:
    """An open file, whose last line is typed over."""

    def __init__(self, client, file, last=""):
        self.client, self.uri, self.version = client, file.as_uri(), 0
        text = file.read_text().rstrip("\n")
        text += f"\n\n{last}" if last else ""
        self.line, self.width = text.count("\n"), len(text.rpartition("\n")[2])
        document = {"uri": self.uri, "languageId": "", "version": 0, "text": f"{text}\n"}
        client.notify("textDocument/didOpen", {"textDocument": document})

    def span(self, start, end):
        ends = {"start": start, "end": end}
        return {name: {"line": self.line, "character": at} for name, at in ends.items()}

    def type(self, line):
        self.version += 1
        change = {"range": self.span(0, self.width), "text": line}
        document = {"uri": self.uri, "version": self.version}
        self.client.notify(
            "textDocument/didChange", {"textDocument": document, "contentChanges": [change]}
        )
        self.width = len(line)

    def wait(self, flawed=True):
        self.client.wait_for_diagnostic(self.uri, self.line, flawed)

    def keystroke(self, probe):
        """Seconds from an edit that adds or removes the flaw to its diagnostic."""
        flawed = self.version % 2 == 1
        start = time.perf_counter()
        self.type(function(probe, self.version, flawed))
        self.wait(flawed)
        return time.perf_counter() - start
