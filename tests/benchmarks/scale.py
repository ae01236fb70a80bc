"""Measures each kind of input at a usual size and at ten times that.

    python tests/benchmarks/scale.py --django DIR

It exits with 1 if time or memory grows faster than the input. docs/benchmarks.md has the method.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import psutil
from lsp_client import Client
from probes import PROBES, Buffer, function, sources_of
from running import PROGRAMS, git, let_settle

from sergeant_lsp.missions.locker import Locker

FACTOR = 10
TOLERANCE = 1.1
PYTHON = PROBES["python"]
VIEW = """
def view_{0}(request):
    name = request.GET["name"].strip()
    if not name:
        return None
    rows = [row for row in load_{1}(name) if row.is_open]
    return {{"count": len(rows), "first": rows[:{0}]}}


def load_{0}(name):
    with connection.cursor() as cursor:
        cursor.execute("SELECT * FROM t{0} WHERE name = %s", [name])
        return cursor.fetchall()

"""


def measured(root, *arguments):
    """A command's seconds, and the peak of its processes' megabytes."""
    start, peak = time.perf_counter(), 0
    command = [PROGRAMS / "sergeant", *arguments]
    process = psutil.Popen(command, cwd=root, stdout=subprocess.DEVNULL)
    while True:
        try:
            family = (process, *process.children(recursive=True))
            peak = max(peak, sum(it.memory_info().rss for it in family))
            status = process.wait(0.05)
            break
        except (psutil.TimeoutExpired, psutil.NoSuchProcess):
            continue
    if status > 1:
        raise SystemExit(f"sergeant {' '.join(arguments)} failed")
    return time.perf_counter() - start, peak / 1e6


def serving(root, file):
    client = Client([PROGRAMS / "sergeant-lsp"], root)
    buffer = Buffer(client, file, function(PYTHON, "", True))
    buffer.wait()
    return client, buffer


def first_finding(root, file):
    client, _ = serving(root, file)
    try:
        return time.perf_counter() - client.started, client.megabytes()
    finally:
        client.close()


def typing(root, file, edits):
    client, buffer = serving(root, file)
    try:
        client.wait_until_idle()
        seconds = median(buffer.keystroke(PYTHON) for _ in range(edits))
        client.wait_until_idle()
        return seconds, client.megabytes()
    finally:
        client.close()


def copy_django(root, size, django):
    """Each copy is a package of another name, so that no two share any work."""
    for number in range(size):
        name = f"django{number}"
        for file in (django / "django").rglob("*.py"):
            copy = root / name / file.relative_to(django / "django")
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_text(file.read_text().replace("from django", f"from {name}"))
    git(root, ["init", "-b", "main"], ["add", "-A"], ["commit", "-m", "Base"])
    let_settle()


def tree(root, size, django):
    copy_django(root, size, django)
    yield "A tree of 159,000 lines: the first finding", first_finding(root, sources_of(root)[1][0])
    yield "A tree of 159,000 lines: cold review", measured(root, "review")
    yield "A tree of 159,000 lines: cached review", measured(root, "review")


def change(root, size, django):
    copy_django(root, 3, django)
    measured(root, "review")
    for number, file in enumerate(sorted(root.rglob("*.py"))[: 200 * size]):
        file.write_text(f"{file.read_text()}\n{function(PYTHON, number, False)}\n")
    let_settle()
    yield "A change to 200 files: `pr-review`", measured(root, "pr-review")
    yield "A change to 200 files: `packet`", measured(root, "packet")


def long_file(root, size, _):
    views = (VIEW.format(number, number // 2) for number in range(1500 * size // VIEW.count("\n")))
    file = root / "views.py"
    file.write_text("from django.db import connection\n" + "".join(views))
    git(root, ["init", "-b", "main"], ["add", "-A"], ["commit", "-m", "Base"])
    yield "A file of 1,500 lines: review", measured(root, "review", "--no-cache")
    yield "A file of 1,500 lines: typing", typing(root, file, 40)


def edits(root, size, _):
    (root / "views.py").write_text("".join(VIEW.format(number, 0) for number in range(20)))
    git(root, ["init", "-b", "main"], ["add", "-A"], ["commit", "-m", "Base"])
    yield "1,000 edits: each", typing(root, root / "views.py", 1000 * size)


def findings(root, size, _):
    for number in range(10 * size):
        flaws = (f"def f{it}():\n    eval(input('{number}.{it}'))\n" for it in range(100))
        (root / f"m{number}.py").write_text("".join(flaws))
    git(root, ["init", "-b", "main"])
    yield "1,000 findings: review", measured(root, "review", "--no-cache")
    yield "1,000 findings: `pr-review`", measured(root, "pr-review", "--no-cache")
    yield "1,000 findings: a mission, as HTML", measured(root, "mission", "full", "--format=html")
    measured(root, "mission", "full")
    yield "1,000 findings: `reports diff`", measured(root, "reports", "diff")


def reports(root, size, _):
    (root / "a.py").write_text("".join(f"eval(input('{it}'))\n" for it in range(20)))
    (root / "sergeant.toml").write_text("keep-reports = 2000\n")
    measured(root, "mission", "repository")
    locker = Locker(root)
    [label], filed = locker.labels(), locker.open()
    for number in range(100 * size):
        label.id = filed.report.id = f"20200101-000000-{number:06}"
        locker.put(label, filed, 2000)
    yield "100 reports: `reports list`", measured(root, "reports", "list")
    yield "100 reports: another mission", measured(root, "mission", "repository")


KINDS = {it.__name__: it for it in (tree, change, long_file, edits, findings, reports)}


def rows_of(kind, size, django):
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary).resolve()
        os.environ["SERGEANT_HOME"] = str(scratch / "home")
        (scratch / "project").mkdir()
        return dict(kind(scratch / "project", size, django))


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--django", type=Path, required=True, help="holds the django package")
    parser.add_argument("--only", choices=KINDS)
    given = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["SERGEANT_LLM_POLICY"] = "disabled"
    missed = False
    print("| Work | Seconds | At ten times that | MB | At ten times that |\n|---|--:|--:|--:|--:|")
    for kind in [KINDS[given.only]] if given.only else KINDS.values():
        usual, large = (rows_of(kind, size, given.django) for size in (1, FACTOR))
        for name in usual:
            times, memories = pairs = list(zip(usual[name], large[name], strict=True))
            missed |= any(after > before * FACTOR * TOLERANCE for before, after in pairs)
            figures = [*(f"{it:.3g}" for it in times), *(f"{it:,.0f}" for it in memories)]
            print(f"| {name} |", " | ".join(figures), "|", flush=True)
    return missed


if __name__ == "__main__":
    sys.exit(main())
