"""Times every feature through each interface, with a column for each project.

    python tests/benchmarks/features.py PROJECT...

It works on copies. docs/benchmarks.md has the method.
"""

import argparse
import json
import os
import shutil
import tempfile
import time
from pathlib import Path
from statistics import median, quantiles
from urllib.request import ProxyHandler, build_opener

from lsp_client import Client
from probes import Buffer, function, source, sources_of, timed
from running import PROGRAMS, git, let_settle, repository, seconds

from sergeant_lsp.missions.definitions import MISSIONS

SERGEANT = PROGRAMS / "sergeant"
CHANGED_FILES = 20
IDLE_SECONDS = 5
PAUSE_SECONDS = 0.08
FORMATS = ("text", "json", "sarif", "markdown", "html", "github")
PAGES = ("dashboard", "missions", "evidence", "locker", "officers", "armoury", "model", "guide")
# A battle reviews other projects' history.
TIMED_MISSIONS = [name for name in MISSIONS if name != "battle"]


def prepared(project, folder):
    """On the branch `work`, twenty files differ from `main`, and a flaw crosses two more."""
    repository(project, folder)
    probe, files = sources_of(folder)
    (folder / probe.sink_file).parent.mkdir(exist_ok=True)
    (folder / probe.sink_file).write_text(probe.sink)
    (folder / probe.source_file).write_text(source(probe, False))
    git(folder, ["add", "-A"], ["commit", "-m", "Probes"], ["tag", "v1"], ["switch", "-c", "work"])
    others = files[2:]
    for number, file in enumerate(others[:: max(1, len(others) // CHANGED_FILES)][:CHANGED_FILES]):
        file.write_text(f"{file.read_text()}\n{function(probe, number, False)}\n")
    (folder / probe.source_file).write_text(source(probe, True))
    git(folder, ["commit", "-am", "Work"])
    let_settle()
    return probe, files


def typing(buffer, probe, count):
    return [(buffer.keystroke(probe), time.sleep(PAUSE_SECONDS))[0] for _ in range(count)]


def editor_rows(root, probe, files):
    client = Client([PROGRAMS / "sergeant-lsp"], root, {"client": "benchmark"})
    try:
        largest = Buffer(client, files[0], function(probe, "", True))
        largest.wait()
        yield "Launch to the first finding", time.perf_counter() - client.started
        client.wait_until_idle()
        second = function(probe, "Two", True)
        yield "Opening a second file", timed(lambda: Buffer(client, files[1], second).wait())
        client.wait_until_idle()
        times = typing(largest, probe, 60)
        yield "Typing, median", median(times)
        yield "Typing, 95th percentile", quantiles(times, n=20)[-1]
        yield from flow_rows(client, root, probe)
        running = client.command("mission.start", mission="quality", files=["."])["id"]
        yield "Typing during a mission, median", median(typing(largest, probe, 10))
        client.wait_for_mission(running)
        for name in TIMED_MISSIONS:
            client.wait_until_idle()
            yield f"Editor: mission `{name}`", timed(mission, client, name, largest.uri)
        for name in ("report.list", "report.get", "report.compare"):
            yield f"Editor: `{name}`", median(timed(client.command, name) for _ in range(5))
        time.sleep(IDLE_SECONDS + 1)  # The server collects its garbage once, after a pause.
        client.wait_until_idle()
        busy = client.cpu_seconds()
        time.sleep(IDLE_SECONDS)
        yield "CPU in each idle second", (client.cpu_seconds() - busy) / IDLE_SECONDS
        yield "Memory, in MB", client.megabytes() / 1000
        client.wait_for_mission(client.command("mission.start", mission="repository")["id"])
        yield from page_rows(client.command("commandCenter.open")["url"])
    finally:
        client.close()


def mission(client, name, uri):
    scope = {"base": "main"} if name == "pull-request" else {}
    client.wait_for_mission(client.command("mission.start", mission=name, uri=uri, **scope)["id"])


def flow_rows(client, root, probe):
    sink = Buffer(client, root / probe.sink_file)
    sink.wait()
    client.wait_until_idle()
    document = {"textDocument": {"uri": sink.uri}}
    at = sink.span(*[probe.sink.splitlines()[-1].lower().rindex("name(")] * 2)
    for title, method, asked in (
        ("Hover", "hover", {"position": at["start"]}),
        ("Code actions on a finding", "codeAction", {"range": at, "context": {"diagnostics": []}}),
    ):
        ask = f"textDocument/{method}", document | asked
        yield title, median(timed(client.request, *ask) for _ in range(9))

    def switch(branch):
        client.wait_until_idle()
        git(root, ["switch", branch])
        return timed(sink.wait, branch == "work")

    yield "A branch switch", median(map(switch, ["main", "work"] * 2))
    giver = Buffer(client, root / probe.source_file)

    def update(flawed):
        client.wait_until_idle()
        giver.type(source(probe, flawed).splitlines()[-1])
        return timed(sink.wait, flawed)

    yield "An edit to a diagnostic in another file", median(map(update, [False, True] * 2))


def page_rows(url):
    base, _, query = url.partition("?")
    fetch = build_opener(ProxyHandler({})).open
    for page in PAGES:
        address = f"{base}{page}?{query}"
        yield f"Page: {page}", median(timed(lambda a: fetch(a).read(), address) for _ in range(3))


def command_rows(root, probe, files, forget):
    def run(*arguments, runs=3, **options):
        return seconds([SERGEANT, *arguments], root, runs, **options)

    yield "`review`, cold", run("review", runs=1, before=forget)
    yield "`review` of one file", run("review", files[0])
    for name in FORMATS:
        yield f"`review --format {name}`", run("review", "--format", name)
    yield "`pr-review`", run("pr-review")
    yield "`packet`", run("packet")
    yield "`submit`", run("submit", "-", feed=json.dumps({"summary": "Read.", "findings": []}))
    for name in TIMED_MISSIONS:
        scope = {"file": ["--files", files[0]], "pull-request": ["--base", "main"]}.get(name, [])
        yield f"`mission {name}`", run("mission", name, *scope)
    run("mission", "repository", runs=2)
    for name in ("reports list", "reports show", "reports diff", "reports export", "feedback"):
        yield f"`{name}`", run(*name.split())
    for name in ("rules", "llm-status", "contract", "doctor"):
        yield f"`{name}`", run(name)
    content = f"{files[0].read_text()}\n{function(probe, '', False)}\n"
    given = {"file_path": str(files[0]), "content": content}
    event = json.dumps({"cwd": str(root), "tool_name": "Write", "tool_input": given})
    yield "`hook pre-edit`", run("hook", "pre-edit", feed=event)
    files[0].write_text(content)
    yield "`hook post-edit`", run("hook", "post-edit", feed=event)


def column(project, only):
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary).resolve()
        os.environ["SERGEANT_HOME"] = str(scratch / "home")
        root = scratch / project.name
        probe, files = prepared(project, root)

        def forget():
            shutil.rmtree(scratch / "home", ignore_errors=True)

        rows = dict(editor_rows(root, probe, files) if only != "commands" else ())
        return rows | dict(command_rows(root, probe, files, forget) if only != "editor" else ())


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("projects", type=Path, nargs="+")
    parser.add_argument("--only", choices=["editor", "commands"])
    given = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["SERGEANT_LLM_POLICY"] = "disabled"
    columns = {project.name: column(project, given.only) for project in given.projects}
    print("| Milliseconds |", " | ".join(columns), "|\n|---|" + "--:|" * len(columns))
    for name in next(iter(columns.values())):
        figures = (f"{rows[name] * 1000:,.0f}" for rows in columns.values())
        print(f"| {name} |", " | ".join(figures), "|")


if __name__ == "__main__":
    main()
