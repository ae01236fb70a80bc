"""However a file is saved, it gives the same findings, at the same columns, with the same fixes."""

import json
import re
from itertools import cycle
from pathlib import Path
from urllib.parse import unquote

import pytest
from changes.conftest import folder, plain_environment, repo  # noqa: F401
from reviewing import reviewer_of

from sergeant_lsp import api
from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.findings import OFFICERS
from sergeant_lsp.harness.cases import read_archive
from sergeant_lsp.languages.registry import language_name
from sergeant_lsp.workspace.results.reading import read_results

FOLDER = Path(__file__).parent / "cases"
CASES = [
    case
    for file in sorted(FOLDER.rglob("*.txt"))
    for case in read_archive(file.read_text("utf-8"), file.relative_to(FOLDER).as_posix())
    if case.earlier is None
]


def with_mixed_line_ends(path, text):
    ends = cycle(["\r\n", "\n", "\n", "\r\n", "\r\n"])
    return re.sub("\n", lambda _: next(ends), text)


def with_tabs(path, text):
    width = 2 if re.search(r"(?m)^  [^ *]", text) else 4
    tabbed = re.sub(f"(?m)^(?: {{{width}}})+", lambda it: "\t" * (len(it[0]) // width), text)
    return tabbed if language_name(path) else text


def with_no_final_newline(path, text):
    return text.rstrip("\n")


def with_lone_returns(path, text):
    return text if path.endswith(".toml") else text.replace("\n", "\r")  # TOML forbids them.


def as_usual(path, text):
    return text


def outcome_of(files, save):
    """Each finding, by the code that it marks, with its file after each of its fixes."""
    reviewer = reviewer_of({path: save(path, text) for path, text in files.items()}, OFFICERS)
    outcome, found = reviewer.outcome(officers=OFFICERS), []
    assert not outcome.failures
    for it in outcome.findings + outcome.minor:
        text = reviewer.snapshot.text(it.path)
        fixed = [fix.applied_to(text.data).decode() for fix in reviewer.fixes(it)]
        if save is with_mixed_line_ends:
            fixed = [each.replace("\r\n", "\n") for each in fixed]
        marked = text.slice(*text.span(it)).split()
        found.append((it.path, it.line, it.id, it.severity, it.message, marked, fixed))
    return sorted(found)


@pytest.mark.parametrize("rule", sorted({case.name.partition("/")[0] for case in CASES}))
def test_every_case_however_it_is_saved(rule):
    def saved_again(save):
        return lambda found: (*found[:-1], [save(found[0], each) for each in found[-1]])

    for case in (case for case in CASES if case.name.startswith(f"{rule}/")):
        plain = outcome_of(case.files, as_usual)
        assert outcome_of(case.files, with_mixed_line_ends) == plain, case.name
        for save in (with_tabs, with_no_final_newline, with_lone_returns):
            assert outcome_of(case.files, save) == [*map(saved_again(save), plain)], case.name


@pytest.mark.parametrize("last", ["type U struct{ a int }", "type U int // x", "var (\n\ta = 1\n)"])
def test_go_may_end_in_any_declaration(project, last):
    report = api.review(project({"a.go": f"package a\n{last}"}), cached=False).report
    assert (report.complete, list(report.skipped)) == (True, [])


@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_lcov_with_any_line_end(project, end):
    root = project({"lcov.info": end.join(["TN:", "SF:a.js", "DA:2,0", "end_of_record"])})
    assert read_results(root / "lcov.info", "lcov.info").covered == {"a.js": {2: False}}


def test_settings_with_a_line_end_that_toml_forbids_are_refused(project):
    root = project({"pyproject.toml": "[project]\r[tool.sergeant]\rexclude = []\r"})
    with pytest.raises(SergeantError, match="not valid TOML"):
        api.review(root)


SINK = 'os.system(request.args["a"])'
SAFE = 'import os\nfrom flask import request\n\n\ndef view():\n\tnote = "MARK"; print(note)\n'
UNSAFE = SAFE.replace("print(note)", SINK).rstrip()
# The file, its encoding, its line end, and the characters before the sink.
SAVED = [
    ("my caf\u00e9/50% #1 [a].py", "utf-8", "\r\n", "😀é"),
    ("cafe\u0301s/%41 b.py", "utf-8-sig", "\n", "😀é"),
    ("日本 [id]/wide.py", "utf-16", "\r\n", "😀é"),
    ("old, new/latin.py", "latin-1", "\r\n", "éü"),
]
PLACES = sorted((path, 6, 15) for path, *_ in SAVED)


def saved(code):
    return {
        path: code.replace("MARK", mark).replace("\n", end).encode(encoding)
        for path, encoding, end, mark in SAVED
    }


def places(done):
    assert done.stdout, done.stderr
    return sorted(
        (it["path"], it["line"], it["column"]) for it in json.loads(done.stdout)["findings"]
    )


def test_every_format_names_the_file_and_the_column(project):
    review = api.review(project(saved(UNSAFE)), cached=False)
    spots = [
        it["locations"][0]["physicalLocation"]
        for it in json.loads(review.render("sarif"))["runs"][0]["results"]
    ]
    uris = [it["artifactLocation"]["uri"] for it in spots]
    assert all(re.fullmatch(r"(?:[\w./~-]|%[0-9A-F]{2})+", uri, re.ASCII) for uri in uris)
    regions = [(it["region"]["startLine"], it["region"]["startColumn"]) for it in spots]
    assert sorted((unquote(uri), *at) for uri, at in zip(uris, regions, strict=True)) == PLACES
    annotations = re.findall(r"file=(.*?),line=(\d+),.*?,col=(\d+)", review.render("github"))
    assert sorted((unquote(path), int(a), int(b)) for path, a, b in annotations) == PLACES
    for path, line, column in PLACES:
        assert f"{path}:{line}:{column}" in review.render("text")
        assert path in review.render("html")
        assert path in review.render("markdown").replace("\\", "")


@pytest.mark.parametrize("autocrlf", ["false", "true"])
def test_every_scope_of_a_change(repo, sergeant, autocrlf):  # noqa: F811
    repo.git("config", "core.autocrlf", autocrlf)
    repo.commit(saved(SAFE))
    repo.write(saved(UNSAFE))
    assert places(sergeant("pr-review", "--format", "json")) == PLACES
    repo.git("add", "--all")
    assert places(sergeant("pr-review", "--staged", "--format", "json")) == PLACES
    files = [
        file for it in json.loads(sergeant("packet").stdout)["bundles"] for file in it["files"]
    ]
    assert sorted((it["file"]["path"], it["file"]["additions"]) for it in files) == [
        (path, 1) for path, *_ in PLACES
    ]
    # Git writes no lines for UTF-16. The others' names are quoted.
    patch = repo.root.with_name("my work.patch")
    repo.git("diff", "--cached", f"--output={patch}", "--", ":!*wide.py")
    repo.git("reset", "--hard")
    assert places(sergeant("pr-review", "--diff", patch, "--format", "json")) == [
        place for place in PLACES if "wide" not in place[0]
    ]


def test_a_checkout_that_converts_to_utf_16_changes_no_string(repo):  # noqa: F811
    code = 'TEXT = """a\nb"""\nx = 1\n'
    repo.commit({"a.py": code})
    repo.write({"a.py": code.replace("1", "2").replace("\n", "\r\n").encode("utf-16")})
    assert str(repo.change().before.text("a.py")) == code.replace("\n", "\r\n")


@pytest.mark.parametrize("path", [path for path, *_ in SAVED])
def test_a_hook_reads_the_file_as_it_was_saved(repo, sergeant, path):  # noqa: F811
    repo.commit(saved(SAFE))
    edit = {"file_path": str(repo.root / path), "old_string": "print(note)\n", "new_string": SINK}
    done = sergeant("hook", "pre-edit", input=json.dumps({"tool_name": "Edit", "tool_input": edit}))
    answer = json.loads(done.stdout)["hookSpecificOutput"]
    assert f"{path}:6 critical command-injection" in answer["permissionDecisionReason"]
