"""However a result is reached, it equals a cold review's in one process."""

import random
import sys

import pytest
from reviewing import reviewer_of, snapshot_of

from sergeant_lsp.core import limits
from sergeant_lsp.core.errors import Cancelled, keep_going
from sergeant_lsp.review import cache, pipeline, workers
from sergeant_lsp.review.reviewer import Reviewer

MODULES = ["a", "b", "c", "d", "e"]
FUNCTIONS = ["f", "g", "h"]


def function(rng, name):
    def call(argument):
        return f"{rng.choice(MODULES)}.{rng.choice(FUNCTIONS)}({argument})"

    statements = [
        lambda: f"x = {call('x')}",
        lambda: f"x = {call(repr('fixed'))}",
        lambda: f"x = {rng.choice(FUNCTIONS)}(x)",
        lambda: f"x = request.args['{name}']",
        lambda: "x = shlex.quote(x)",
        lambda: f"x = {rng.choice(MODULES)}.SETTING",
        lambda: f"x = {rng.choice(MODULES)}.Box(x).opened()",
        lambda: "os.system('ls ' + x)",
        lambda: "os.system('ls ' + input() + x)",
        lambda: f"if x: return {call('x')}",
        lambda: "if not x.isdigit(): return ''",
        lambda: "os.system(x)  # sergeant: ignore[command-injection] meant",
        lambda: "",
        lambda: "print(x, (",
    ]
    body = [rng.choice(statements)() for _ in range(rng.randint(1, 4))]
    return f"def {name}(x):\n" + "".join(f"    {line}\n" for line in [*body, "return x"])


def parts_of(rng):
    other = rng.choice(MODULES)
    setting = rng.choice(["'fixed'", "input()", f"{other}.SETTING", f"{other}.f('fixed')"])
    base = rng.choice(["", f"({other}.Box)"])
    opened = rng.choice(["self.x", "'empty'", f"{other}.g(self.x)"])
    return [
        "\n" * rng.randint(0, 2) + "import os, shlex, a, b, c, d, e\nfrom flask import request\n",
        f"SETTING = {setting}\n",
        f"class Box{base}:\n    def __init__(self, x):\n        self.x = x\n"
        + rng.choice(["", f"    def opened(self):\n        return {opened}\n"]),
        *(function(rng, name) if rng.random() < 0.9 else "" for name in FUNCTIONS),
    ]


def histories(seed, edits):
    """A project after each of a series of edits, deletions and additions."""
    rng = random.Random(seed)
    project = {f"{name}.py": parts_of(rng) for name in MODULES}
    for _ in range(edits):
        yield rng, {path: "".join(parts) for path, parts in project.items()}
        path, fresh = f"{rng.choice(MODULES)}.py", parts_of(rng)
        if path not in project:
            project[path] = fresh
        elif rng.random() < 0.1:
            del project[path]
        else:
            index = rng.randrange(len(fresh))
            project[path][index] = fresh[index]


def cancel_after(count):
    def checkpoint():
        nonlocal count
        count -= 1
        if count < 0:
            raise Cancelled

    return checkpoint


@pytest.mark.parametrize("seed", range(12))
def test_settled_edits_equal_a_cold_review(seed, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ANSWERS_AT_REST", 0)
    live, found = None, 0
    for rng, files in histories(seed, 25):
        live = live or Reviewer(snapshot_of(files), cached=False)
        if seed % 2:
            live.pack_away(list(files)[: found % 3])
        live.move_to(snapshot_of(files))
        try:
            live.review_file(rng.choice([*files, "gone.py"]), cancel_after(rng.randrange(12)))
            workers.settle(live, cancel_after(rng.randrange(60)))
        except Cancelled:
            if rng.random() < 0.5:
                continue
        workers.settle(live, keep_going)
        outcome = live.outcome()
        assert outcome == reviewer_of(files).outcome()
        assert not outcome.failures
        found += len(outcome.findings)
    assert found


@pytest.mark.parametrize("seed", range(100, 112))
def test_the_order_of_files_does_not_matter(seed):
    for rng, files in histories(seed, 4):
        shuffled = Reviewer(snapshot_of(files), cached=False)
        for path in rng.sample(sorted(files), len(files)):
            shuffled.review_file(path)
        assert shuffled.outcome() == reviewer_of(files).outcome()


def test_what_one_function_writes_to_a_shared_object_stays_out_of_the_remembered_answer():
    files = {
        "state.py": "import os\nclass A: pass\nclass B: pass\n"
        "if os.name:\n    box = A()\nelse:\n    box = B()\n",
        "writes.py": "import state\ndef f():\n    state.box.me = state.box\n"
        "    state.box.command = input()\n",
        "x_reads.py": "import os, state\ndef g():\n    os.system(state.box.command)\n",
    }
    orders = [sorted(files), sorted(files, reverse=True)]
    reviewers = [Reviewer(snapshot_of(files), cached=False) for _ in orders]
    for reviewer, order in zip(reviewers, orders, strict=True):
        for path in order:
            reviewer.review_file(path)
        assert cache.decode(cache.encode(reviewer.knowledge())).tables
    assert reviewers[0].outcome() == reviewers[1].outcome()


def reported(files, **options):
    report = pipeline.review(snapshot_of(files), pipeline.Request(**options)).report
    return report.findings, report.hidden, report.skipped, report.failures


@pytest.mark.parametrize("seed", range(200, 206))
def test_cached_equals_uncached(seed):
    for rng, files in histories(seed, 15):
        paths = rng.choice([None, (rng.choice(sorted(files)),)])
        assert reported(files, paths=paths) == reported(files, paths=paths, cached=False)


@pytest.mark.parametrize("seed", range(300, 306))
def test_one_file_gets_the_findings_that_a_whole_review_puts_there(seed):
    for rng, files in histories(seed, 6):
        path = rng.choice(sorted(files))

        def places(findings, path=path):
            return [(f.id, f.span, f.severity) for f in findings if f.path == path]

        alone = reported(files, paths=(path,), cached=False)[0]
        assert places(alone) == places(reported(files, cached=False)[0])


@pytest.mark.parametrize("can_fork", [True, False], ids=["forked", "spawned"])
def test_many_processes_equal_one(monkeypatch, can_fork):
    history = [files for _, files in histories(400, 3)]
    expected = [reported(files, cached=False) for files in history]
    monkeypatch.setattr(limits, "FILES_FOR_EACH_WORKER", 1)
    monkeypatch.setattr(workers, "cores", lambda: 3)
    monkeypatch.setattr(workers, "can_fork", lambda: can_fork and sys.platform == "linux")
    assert [reported(files) for files in history] == expected


@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: b"", bytes.swapcase])
def test_a_damaged_cache_costs_only_time(sergeant_home, damage):
    _, files = next(histories(500, 1))
    expected = reported(files)
    [file] = (sergeant_home / "cache/reviews").iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert cache.load(snapshot_of(files).root) is None
    assert reported(files) == expected
