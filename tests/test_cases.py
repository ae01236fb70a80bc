"""Runs every archive in tests/cases, and every rule's own example."""

from pathlib import Path

import pytest
from archive import read_archive
from reviewing import findings_of, reviewer_of, with_all_fixes

from sergeant_lsp.rules.catalogue import RULES

FOLDER = Path(__file__).parent / "cases"
CASES = [
    case
    for file in sorted(FOLDER.rglob("*.txt"))
    for case in read_archive(file.read_text("utf-8"), file.relative_to(FOLDER).as_posix())
]


def check(case, files):
    reviewer = reviewer_of(files)
    outcome = reviewer.outcome()
    assert not outcome.failures
    labelled = {label.rule for label in case.labels} | {case.name.partition("/")[0]}
    findings = outcome.findings + [found for found in outcome.minor if found.rule in labelled]
    labels = [label for label in case.labels if label.kind != "known-miss"]
    found = sorted((found.path, found.line, found.rule) for found in findings)
    assert found == sorted((label.path, label.line, label.rule) for label in labels)
    rated = {(found.path, found.line, found.rule, found.severity) for found in findings}
    assert {(x.path, x.line, x.rule, x.severity) for x in labels if x.severity} <= rated
    return reviewer


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_case(case):
    reviewer = check(case, case.files)
    if case.fixed:
        assert with_all_fixes(reviewer) == case.files | case.fixed


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_case_saved_with_crlf(case):
    def saved(files):
        return {path: text.replace("\n", "\r\n") for path, text in files.items()}

    reviewer = check(case, saved(case.files))
    if case.fixed:
        assert with_all_fixes(reviewer) == saved(case.files | case.fixed)


@pytest.mark.parametrize("rule", [r for r in RULES.values() if not r.compares], ids=lambda r: r.id)
def test_example(rule):
    def rules_found(text):
        return {found.rule for found in findings_of({rule.example.path: text}, [rule.officer])}

    assert rule.id in rules_found(rule.example.bad)
    assert rule.id not in rules_found(rule.example.good)
