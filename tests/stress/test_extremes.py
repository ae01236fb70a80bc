"""Code and input far larger than usual are reviewed. scaling.py measures the time that it takes."""

import json
import random
import subprocess
import sys

import pytest
from reviewing import findings_of
from shapes import SHAPES, python
from targets import reviewed

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.text import Text
from sergeant_lsp.languages.templates import read_template
from sergeant_lsp.workspace.changes.diffing import replacements
from sergeant_lsp.workspace.results.reading import read_results

DEEP = (
    "sum",
    "python joined text",
    "call chain",
    "python ladder",
    "calls in a row",
    "calls across files",
)


@pytest.mark.parametrize("name", SHAPES)
def test_an_extreme_shape_hides_nothing(name):
    size, make = SHAPES[name]
    outcome = reviewed(make(size if name.endswith(DEEP) else size // 20))
    assert outcome.failures == []
    assert "command-injection" in {finding.rule for finding in outcome.findings}


@pytest.mark.parametrize("name", ["python sum", "java brackets", "go nested calls"])
def test_nesting_past_the_limit_never_passes(name, project, sergeant):
    files = SHAPES[name][1](40_000)
    project(files)
    done = sergeant("review", "--format", "json")
    report = json.loads(done.stdout)
    assert (done.returncode, report["complete"]) == (2, False)
    assert {gap["path"] for gap in report["failures"]} == set(files)
    assert "too deeply" in report["failures"][0]["reason"]


@pytest.mark.parametrize("frames", range(400, 430))
def test_wherever_the_stack_runs_out_the_rest_is_reviewed(frames, monkeypatch):
    monkeypatch.setattr("sergeant_lsp.core.limits.RECURSION_LIMIT", 0)
    files, usual = SHAPES["python calls across files"][1](40), sys.getrecursionlimit()
    sys.setrecursionlimit(frames)
    try:
        outcome = reviewed(files)
    finally:
        sys.setrecursionlimit(usual)
    assert outcome.failures
    assert [it.path for it in outcome.findings if it.rule == "command-injection"] == ["app.py"]


def test_a_file_of_15_000_lines_is_reviewed_to_its_end():
    filler = "".join(f"def f{n}(x):\n    return x + {n}\n\n" for n in range(5_000))
    assert [finding.line for finding in findings_of(python(top=filler))] == [15_007]


def test_a_patch_of_2_000_files_is_reviewed_to_its_end(sergeant):
    added = "--- /dev/null\n+++ b/{}.py\n@@ -0,0 +1 @@\n+{}\n"
    patch = "".join(added.format(f"m{n}", f"size = {n}") for n in range(1_999))
    patch += added.format("z", "import os, flask; os.system(flask.request.args['a'])")
    report = json.loads(
        sergeant("pr-review", "--diff", "-", "--format", "json", input=patch).stdout
    )
    assert ([it["path"] for it in report["findings"]], report["complete"]) == (["z.py"], True)


def test_columns_are_right_all_along_a_very_long_line():
    line = "".join(random.Random(0).choices("aé€😀", k=9_000))
    text = Text.of(f"é\n{line}\nlast")
    for column in range(1, 9_002):
        offset = 3 + len(line[: column - 1].encode())
        assert (text.position(offset), text.offset(2, column)) == ((2, column), offset)


def test_a_diff_keeps_thousands_of_like_lines_between_changed_ones():
    old, new = ([it for n in range(3_000) for it in (b"%d%b" % (n, s), b"}")] for s in (b"", b";"))
    expected = [(at, at + 1, at + 1, at + 2) for at in range(2, 6_000, 2)]
    assert replacements(old, [b"new", *new]) == [(0, 1, 0, 2), *expected]


def test_an_opening_that_nothing_closes_hides_no_tag():
    source = (
        b"<style>" + b"@media x {#a{b:c}}" * 20_000 + b"</style>{{ name|safe }}" + b"{{" * 9_999
    )
    assert [output.reads for output in read_template(source).outputs] == [(("name",),)]


def test_a_large_coverage_file_is_read_whole(tmp_path):
    lines = "".join(f'<line number="{n}" hits="{n % 2}"/>' for n in range(500))
    classes = "".join(f'<class filename="é{n}"><lines>{lines}</lines></class>' for n in range(400))
    (file := tmp_path / "c").write_bytes(
        f"<coverage><packages>{classes}</packages></coverage>".encode()
    )
    expected = {n: bool(n % 2) for n in range(500)}
    assert read_results(file, "c").covered == {f"é{n}": expected for n in range(400)}


SARIF = '{"runs": [{"tool": {"driver": {}}, "results": [{"message": {}, "properties": @}]}]}'
NESTED = {
    "suites": "<testsuite>" * 30_000 + "</testsuite>" * 30_000,
    "properties": SARIF.replace("@", '{"tags": ' * 50_000 + "1" + "}" * 50_000),
}


@pytest.mark.parametrize("kind", NESTED)
def test_evidence_that_is_nested_too_deeply_is_refused(kind, tmp_path):
    reviewed({})  # A review raises the interpreter's limit on recursion.
    (file := tmp_path / "results").write_text(NESTED[kind])
    with pytest.raises(SergeantError, match="nested"):
        read_results(file, "results")


@pytest.mark.parametrize("runner", ["read()", "threading.Thread(target=read).start()"])
def test_deep_json_does_not_crash_a_process_that_has_reviewed(runner, project):
    script = f"""
import pathlib, threading, msgspec
from sergeant_lsp import api
api.review(pathlib.Path({str(project({"a.py": "size = 1"}))!r}))
def read():
    try:
        msgspec.json.decode(b"[" * 999_999)
    except RecursionError:
        print("refused")
{runner}
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "refused\n")
