"""Reading cases, and matching findings with their labels."""

import random

import pytest

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.findings import Finding
from sergeant_lsp.harness.cases import load_cases, read_archive
from sergeant_lsp.harness.judging import judge
from sergeant_lsp.harness.matching import Expectation, match

ARCHIVE = """Notes come before the first file.
== café 🚀 ==
-- my app/é.py --
a = 1  # expect: sql-injection critical, bugs:off-by-one +1
b = 2\t# expect-clean: security
c = 3  # expect-clean
"""


def found(line, rule="npe", officer="bugs", **fields):
    usual = {"id": "", "severity": "high", "confidence": 90, "message": ""}
    return Finding("a.py", line, 1, line + 50, 1, rule=rule, officer=officer, **usual | fields)


def test_labels_are_read_and_stripped():
    (case,) = read_archive(ARCHIVE, "x")
    assert case.files == {"my app/é.py": "a = 1\nb = 2\nc = 3\n"}
    assert [
        (it.is_clean, it.line, it.end_line, it.rule, it.owner, it.tag, it.severity)
        for it in case.labels
    ] == [
        (False, 1, None, "sql-injection", "security", None, "critical"),
        (False, 1, 2, None, "bugs", "off-by-one", None),
        (True, 2, None, None, "security", None, None),
        (True, 3, None, None, None, None, None),
    ]


@pytest.mark.parametrize(
    "saved",
    [
        ARCHIVE.replace("\n", "\r\n").encode(),
        ARCHIVE.replace("\n", "\r").encode(),
        ARCHIVE.encode("utf-8-sig"),
        ARCHIVE.replace("\n", "\r\n").encode("utf-16"),
        ARCHIVE.rstrip().encode(),
        ARCHIVE.replace("\n", "  \n").replace("app/", "app\\").encode(),
    ],
    ids=["crlf", "cr", "bom", "utf-16", "no final newline", "spaces and a backslash"],
)
def test_a_case_as_people_save_it(project, saved):
    assert load_cases([project({"x.txt": saved})]) == read_archive(ARCHIVE, "x.txt")


@pytest.mark.parametrize(
    ("text", "line", "problem"),
    [
        ("-- a.py --\n\nx  # expect: sql-injektion", 3, "did you mean sql-injection?"),
        ("-- a.py --\nx  # expect: npe severe", 2, "unexpected 'severe'"),
        ("-- a.py --\nx  # expect: logic:off-by-one", 2, "unknown officer 'logic'"),
        ("-- a.py --\nx  # expect: bugs:", 2, "neither a rule nor"),
        ("-- a.py --\nx  # expect:", 2, "names no rule"),
        ("-- a.py --\nx  # expect: npe +1\n\n", 2, "past the end"),
        ("-- a.py --\n# expect: npe\nx", 2, "at the end of the line"),
        ("x  # expect: npe", 1, "outside any file"),
        ("-- a.py --\nx\n-- a.py --\ny", 3, "twice"),
        ("-- a.py (after) --\nx", 1, "unknown form"),
        ("-- ../a.py --\nx", 1, "stays inside"),
        ("-- C:\\a.py --\nx", 1, "stays inside"),
        ("== a ==\n-- a.py --\nx\n== b ==\nx", 4, "has no file"),
        ("== a ==\n-- a.py --\nx\n== a ==", 4, "already a case"),
        ("-- a.py (before) --\nx  # expect: npe\n-- a.py --\ny", 2, "after the change"),
        ("\n== a ==\n-- sergeant.toml --\nofficer = 3", 2, "sergeant.toml"),
    ],
)
def test_a_bad_case_is_an_error_with_its_line(text, line, problem):
    with pytest.raises(SergeantError) as raised:
        read_archive(text, "x.txt")
    assert str(raised.value).startswith(f"x.txt:{line}: ")
    assert problem in str(raised.value)


def test_a_source_file_is_a_snippet_and_is_read_once(project):
    root = project({"a.py": "x = y.z  # expect: npe\n", "b.go": "package b\n", "notes.txt": "Hi"})
    cases = load_cases([root, root / "a.py"])
    assert [case.files for case in cases] == [{"a.py": "x = y.z\n"}, {"b.go": "package b\n"}]


def test_one_finding_earns_one_label_and_only_nearby():
    labels = [Expectation("a.py", line, rule="npe") for line in (10, 11, 20)]
    matching = match(labels, [found(11), found(17)])
    assert [(it.expected.line, it.distance) for it in matching.matches] == [(11, 0)]
    assert [it.line for it in matching.missed] == [10, 20]
    assert [it.line for it in matching.extra] == [17]


def test_kind_comes_before_nearness():
    vague = found(10, "model-correctness", origin="model")
    matching = match([Expectation("a.py", 10, rule="npe")], [vague, found(12)])
    assert (matching.matches[0].finding.line, matching.extra) == (12, [vague])


@pytest.mark.parametrize(
    ("label", "finding", "likeness"),
    [
        ({"officer": "bugs", "tag": "off-by-one"}, found(1), None),
        ({"officer": "bugs", "tag": "x"}, found(1, "model-correctness", origin="model"), "officer"),
        ({"officer": "bugs", "tag": "x"}, found(1, "E501", origin="external"), None),
        ({"rule": "xss"}, found(1, "model-style", "polish", origin="model"), None),
        ({"rule": "doc-drift"}, found(1, "model-correctness", origin="model"), "category"),
        ({"rule": "xss"}, found(1, "other", origin="external", cwe=(79,)), "cwe"),
        ({"officer": "bugs", "tag": "cwe-476"}, found(1, cwe=(476,)), "cwe"),
        ({"rule": "unchecked-error"}, found(1, "missing-await", cwe=(252,)), None),
        ({}, found(1), "place"),
    ],
)
def test_kinds(label, finding, likeness):
    matches = match([Expectation("a.py", 1, **label)], [finding]).matches
    assert [it.likeness for it in matches] == [likeness] * bool(likeness)


def test_the_order_of_findings_changes_nothing():
    chance = random.Random(10)
    for _ in range(100):
        labels = [Expectation("a.py", chance.randint(1, 12), rule="npe") for _ in range(4)]
        findings = [found(chance.randint(1, 12)) for _ in range(4)]
        assert match(labels, findings).matches == match(labels, findings[::-1]).matches


def test_a_finding_on_a_clean_line_earns_no_label_beside_it():
    (case,) = read_archive("-- a.py --\nx  # expect: npe\ny  # expect-clean\n", "x")
    result = judge(case, [found(2)], [found(1, confidence=60)], distance=2)
    assert [it.outcome for it in result.findings] == ["on-clean-line"]
    assert [it.outcome for it in result.doubtful] == ["matched"]
    assert (len(result.missed), result.clean[0].flagged) == (1, True)
