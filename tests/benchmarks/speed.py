"""Times Sergeant beside Semgrep, in one run, and prints each ratio with its target.

    python tests/benchmarks/speed.py --django DIR --flask DIR --semgrep-rules DIR

The folders are checkouts outside this project, which are copied before anything is edited. Run it
offline, with nothing else running. docs/benchmarks.md has the method.
"""

import argparse
import json
import os
import random
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

import yaml
from lsp_client import Client
from running import PROGRAMS, repository, seconds

from sergeant_lsp.core.findings import OFFICERS

EDITED = "src/flask/app.py"
# It goes at the start of the body of the longest method, so that there is real work to redo.
ANCHOR = "        status: int | None = None\n"
FLAW = '        eval(input("{}"))\n'
HOOKED = "django/contrib/auth/views.py"
LOGOUT = "        auth_logout(request)\n"
ADDED = '\n\ndef added_{0}(cursor, name):\n    return cursor.execute("SELECT {0}", [name])\n'


def security_rules(checkout, language, output):
    """The rules that the peer runs: the language's own, in the security category."""
    files = [f for f in sorted((checkout / language).rglob("*.yaml")) if ".test." not in f.name]
    documents = (yaml.load(file.read_bytes(), yaml.CSafeLoader) for file in files)
    rules = [rule for document in documents for rule in document.get("rules", [])]
    chosen = [rule for rule in rules if rule.get("metadata", {}).get("category") == "security"]
    unique = [rule | {"id": f"{rule['id']}-{index}"} for index, rule in enumerate(chosen)]
    output.write_text(json.dumps({"rules": unique}))
    return output


def editor_figures(command, root, edits, options=None, on_save=False):
    """Seconds from launch to the first finding and for each edit, and then megabytes."""
    file = root / EDITED
    original, uri = file.read_text(), file.as_uri()
    head, tail = original.split(ANCHOR)
    line = head.count("\n")
    file.write_text(head + FLAW.format(0) + ANCHOR + tail)
    client = Client(command, root, options)
    try:
        document = {"uri": uri, "languageId": "python", "version": 0, "text": file.read_text()}
        client.notify("textDocument/didOpen", {"textDocument": document})
        client.wait_for_diagnostic(uri, line)
        launch = time.perf_counter() - client.started
        client.wait_until_idle()
        times = []
        for version in range(1, edits + 1):
            is_flawed = version % 2 == 0
            text = head + (FLAW.format(version) if is_flawed else f"        pass  # {version}\n")
            text += ANCHOR + tail
            if on_save:
                file.write_text(text)
            start = time.perf_counter()
            change = {
                "textDocument": {"uri": uri, "version": version},
                "contentChanges": [{"text": text}],
            }
            client.notify("textDocument/didChange", change)
            if on_save:
                client.notify("textDocument/didSave", {"textDocument": {"uri": uri}})
            client.wait_for_diagnostic(uri, line, is_flawed)
            times.append(time.perf_counter() - start)
            time.sleep(0.1)
        client.wait_until_idle()
        return launch, times, client.megabytes()
    finally:
        client.close()
        file.write_text(original)


def editor_rows(flask, semgrep, rules, forget, runs):
    options = {
        "scan": {"configuration": [str(rules)], "onlyGitDirty": False},
        "metrics": {"enabled": False},
    }
    theirs, ours = [], []
    for _ in range(runs):  # In turn, so that a machine's drift falls on both.
        theirs.append(editor_figures([semgrep, "lsp"], flask, 6, options, on_save=True))
        forget()
        ours.append(editor_figures([PROGRAMS / "sergeant-lsp"], flask, 40))

    def medians(results):
        launches, edits, memories = zip(*results, strict=True)
        return map(statistics.median, ([t for run in edits for t in run], launches, memories))

    names = ["An edit to its diagnostic", "Launch to the first finding", "Memory of the server"]
    yield from zip(
        names, medians(theirs), medians(ours), [20, 1.7, 2], ["s", "s", "MB"], strict=True
    )


def command_rows(django, semgrep, rules, forget, runs):
    scan = [semgrep, "scan", "-q", "--metrics=off", "--disable-version-check", "--config", rules]
    review = [PROGRAMS / "sergeant", "review"]
    tree = seconds([*scan, "."], django, 3)
    security = seconds([*review, "--officers", "security"], django, runs, forget)
    yield "Cold review of Django, security", tree, security, 10, "s"
    every = seconds([*review, "--officers", ",".join(OFFICERS)], django, runs, forget)
    yield "The same, with all nine officers", tree, every, 7, "s"
    usual = seconds(review, django, runs, forget)
    yield "The same, with the default officers", tree, usual, 7, "s"
    yield "The same again, cached", tree, seconds(review, django, runs), 40, "s"

    rng = random.Random(0)
    changed = rng.sample([f for f in sorted(django.rglob("*.py")) if f.stat().st_size > 2_000], 20)

    def edit():
        for file in changed:
            file.write_text(file.read_text() + ADDED.format(rng.randrange(10**6)))

    change = seconds([PROGRAMS / "sergeant", "pr-review"], django, runs, edit)
    yield "A 20-file change in it, warm", tree, change, 40, "s"
    one = HOOKED
    theirs = seconds([*scan, one], django, 3)
    yield "One view of it, warm", theirs, seconds([*review, one], django, runs), 7, "s"
    yield "That view, cold", theirs, seconds([*review, one], django, runs, forget), 7, "s"
    theirs = statistics.median(seconds([*scan, file], django, 1) for file in changed)
    ours = statistics.median(seconds([*review, file], django, 1, forget) for file in changed)
    yield "One file, cold: the median of those 20", theirs, ours, 7, "s"


def hook_rows(django, semgrep, rules, forget, runs):
    """Each edit is to a view that calls far into the project. The hooks use no cache."""
    scan = [semgrep, "scan", "-q", "--metrics=off", "--disable-version-check", "--config", rules]
    theirs, file = seconds([*scan, HOOKED], django, 3), django / HOOKED
    original = file.read_text()

    def hook(name, line, expected=""):
        given = {"file_path": str(file), "old_string": LOGOUT, "new_string": LOGOUT + line}
        event = json.dumps({"cwd": str(django), "tool_name": "Edit", "tool_input": given})
        if name == "post-edit":
            file.write_text(original.replace(LOGOUT, LOGOUT + line))
        return seconds([PROGRAMS / "sergeant", "hook", name], django, runs, forget, event, expected)

    harmless, flaw = '        print("Signed out.")\n', '        eval(request.GET["next"])\n'
    yield "`hook pre-edit`, which passes", theirs, hook("pre-edit", harmless), 7, "s"
    yield "`hook pre-edit`, which denies", theirs, hook("pre-edit", flaw, '"deny"'), 7, "s"
    yield "`hook post-edit`", theirs, hook("post-edit", harmless, "high-risk"), 7, "s"
    file.write_text(original)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--django", type=Path, required=True, help="holds the django package")
    parser.add_argument("--flask", type=Path, required=True)
    parser.add_argument("--semgrep-rules", type=Path, required=True)
    parser.add_argument("--semgrep", default="semgrep")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--only", choices=["editor", "commands", "hooks"])
    given = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["SERGEANT_LLM_POLICY"] = "disabled"
    missed = False
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary).resolve()
        os.environ["SERGEANT_HOME"] = str(scratch / "home")
        rules = security_rules(given.semgrep_rules, "python", scratch / "rules.json")

        def forget():
            shutil.rmtree(scratch / "home", ignore_errors=True)

        rows = []
        if given.only in (None, "editor"):
            flask = repository(given.flask, scratch / "flask")
            rows += editor_rows(flask, given.semgrep, rules, forget, given.runs)
        if given.only != "editor":
            django = repository(given.django, scratch / "django")
        if given.only in (None, "hooks"):
            rows += hook_rows(django, given.semgrep, rules, forget, given.runs)
        if given.only in (None, "commands"):
            rows += command_rows(django, given.semgrep, rules, forget, given.runs)
    print("| Work | Semgrep | Sergeant | Ratio | Target |\n|---|---|---|---|---|")
    for name, theirs, ours, target, unit in rows:
        missed |= theirs / ours < target
        figures = f"{theirs:.3g} {unit} | {ours:.3g} {unit} | {theirs / ours:.1f}x"
        print(f"| {name} | {figures} | {target}x |")
    return missed


if __name__ == "__main__":
    sys.exit(main())
