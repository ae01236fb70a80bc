"""Runs every archive in tests/cases, and every rule's own example."""

from pathlib import Path

import pytest
from reviewing import compared, findings_of, reviewer_of, with_all_fixes

from sergeant_lsp.harness.cases import read_archive
from sergeant_lsp.rules.catalogue import RULES

FOLDER = Path(__file__).parent / "cases"
ARCHIVED = [
    case
    for file in sorted(FOLDER.rglob("*.txt"))
    for case in read_archive(file.read_text("utf-8"), file.relative_to(FOLDER).as_posix())
]
CASES = [case for case in ARCHIVED if case.earlier is None]
CHANGES = [case for case in ARCHIVED if case.earlier is not None]


def check(case, files):
    reviewer = reviewer_of(files, asked_by(case))
    outcome = reviewer.outcome(officers=reviewer.asked)
    assert not outcome.failures
    check_labels(case, outcome.findings + outcome.minor)
    return reviewer


def asked_by(case):
    officer = RULES.officers.get(case.name.partition("/")[0])
    return [officer] if officer in ("quality", "polish") else None


def check_labels(case, findings):
    """A case answers for its folder's rule, the rules that it labels, and grave flaws."""
    labelled = {label.rule for label in case.labels} | {case.name.partition("/")[0]}
    findings = [
        found
        for found in findings
        if found.rule in labelled
        or (found.officer == "security" and found.rule != "trust-boundary")
    ]
    labels = [label for label in case.labels if label.kind != "known-miss"]
    found = sorted((found.path, found.line, found.rule) for found in findings)
    assert found == sorted((label.path, label.line, label.rule) for label in labels)
    rated = {(found.path, found.line, found.rule, found.severity) for found in findings}
    assert {(x.path, x.line, x.rule, x.severity) for x in labels if x.severity} <= rated


def saved(files, newline="\r\n"):
    return {path: text.replace("\n", newline) for path, text in files.items()}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_case(case):
    reviewer = check(case, case.files)
    if case.fixed:
        assert with_all_fixes(reviewer) == case.files | case.fixed


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_case_saved_with_crlf(case):
    reviewer = check(case, saved(case.files))
    if case.fixed:
        assert with_all_fixes(reviewer) == saved(case.files | case.fixed)


@pytest.mark.parametrize("rule", [r for r in RULES.values() if not r.compares], ids=lambda r: r.id)
def test_example(rule):
    def rules_found(text):
        files = rule.example.others | {rule.example.path: text}
        return {found.rule for found in findings_of(files, [rule.officer])}

    assert rule.id in rules_found(rule.example.bad)
    assert rule.id not in rules_found(rule.example.good)


@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["lf", "crlf"])
@pytest.mark.parametrize("case", CHANGES, ids=lambda case: case.name)
def test_change(case, newline):
    sides = saved(case.earlier, newline), saved(case.files, newline)
    check_labels(case, compared(*sides, asked_by(case)).outcome.findings)


@pytest.mark.parametrize("rule", [r for r in RULES.values() if r.compares], ids=lambda r: r.id)
def test_example_of_a_change(rule):
    example = rule.example

    def rules_found(text):
        before, after = (example.others | {example.path: it} for it in (example.before, text))
        return {found.rule for found in compared(before, after).outcome.findings}

    assert rule.id in rules_found(example.bad)
    assert rule.id not in rules_found(example.good)
