"""The clauses that make a release's proof final."""

from collections import Counter
from collections.abc import Iterator

from sergeant_lsp.core.findings import Finding, at_least
from sergeant_lsp.core.report import Clause
from sergeant_lsp.core.wording import counted, some_of
from sergeant_lsp.missions.gates.candidate import Candidate
from sergeant_lsp.review.consensus import merge
from sergeant_lsp.review.learning.dismissals import dismissed_among
from sergeant_lsp.review.learning.learned import learned_for
from sergeant_lsp.review.suppressions import is_suppressed, suppressions_in
from sergeant_lsp.workspace.changes.scope import Scope, resolve_change
from sergeant_lsp.workspace.git.index import untracked_files
from sergeant_lsp.workspace.git.repository import open_repository


def clean_tree(candidate: Candidate) -> Iterator[Clause]:
    root, title = candidate.job.root, "A clean tree"
    repository = open_repository(root)
    if repository is None or repository.head is None:
        yield Clause(
            "clean-tree", title, "unmet", "there is no commit", "Commit the project to git."
        )
        return
    dirty = set(untracked_files(repository.git, ["."]))
    for scope in (Scope(base="HEAD"), Scope(staged=True)):
        dirty.update(file.path for file in resolve_change(root, scope, candidate.local).files)
    paths = sorted(path for path in dirty if not candidate.outside.holds(path))
    evidence = (
        f"{some_of(paths)} not committed" if paths else f"the tree is that of {repository.head}"
    )
    yield Clause.judged(
        "clean-tree", title, not paths, evidence, f"Commit or drop {some_of(paths)}."
    )


def test_evidence(candidate: Candidate) -> Iterator[Clause]:
    runs = [it for it in candidate.outside.exhibits if it.results.kind == "junit"]
    outcomes = Counter(test.outcome for it in runs if it.is_fresh for test in it.results.tests)
    stale = [it.name for it in runs if not it.is_fresh]
    remedy = "Run the tests on this commit, and give their JUnit XML as evidence."
    if outcomes["failed"]:
        evidence, remedy = f"{counted(outcomes['failed'], 'test')} failed", "Make the tests pass."
    elif stale:
        evidence = f"stale: {some_of(stale)}"
    elif not outcomes["passed"]:
        evidence = "no test ran" if runs else "there are no test results"
    else:
        evidence = (
            f"{counted(outcomes['passed'], 'test')} passed, and {outcomes['skipped']:,} skipped"
        )
        evidence += f", in {some_of([it.name for it in runs])}"
    is_met = outcomes["passed"] and not outcomes["failed"] and not stale
    yield Clause.judged("test-evidence", "Passing tests on this commit", is_met, evidence, remedy)


def model(candidate: Candidate) -> Iterator[Clause]:
    """A required pass that did not finish has already made the review incomplete."""
    semantic = candidate.reviewed.report.semantic
    title, evidence = (
        "The model's pass",
        f"{semantic.status}. {semantic.detail}",
    )
    yield Clause("model", title, "met" if semantic.status == "ran" else "noted", evidence)


def no_open_findings(candidate: Candidate) -> Iterator[Clause]:
    report, whole = candidate.reviewed.report, candidate.whole
    unexplained = [it for it in whole.suppressed if not _has_reason(candidate, it)]
    dismissed = _dismissed_without_reason(candidate)
    known = {finding.id for finding in report.findings}
    old, silenced, waved = (
        [it for it in found if at_least(it.severity, "medium") and it.id not in known]
        for found in (whole.findings, unexplained, dismissed)
    )
    report.hidden.pre_existing = max(0, report.hidden.pre_existing - len(old))
    report.hidden.suppressed = max(0, report.hidden.suppressed - len(silenced))
    report.hidden.dismissed = max(0, report.hidden.dismissed - len(waved))
    report.findings = merge([*report.findings, *old, *silenced, *waved])
    still = [it for it in report.findings if it.counts and at_least(it.severity, "medium")]
    answered = (
        f"{report.hidden.baseline:,} in the baseline, {report.hidden.suppressed:,} suppressed"
    )
    evidence = f"{counted(len(still), 'finding')} open; {answered}"
    for how, found in (("suppressed", silenced), ("dismissed", waved)):
        if places := [f"{it.path}:{it.line}" for it in found]:
            evidence += f"; {how} with no reason: {some_of(places)}"
    remedy = "Fix each open finding, or answer it with a reason or in the baseline."
    title = "Findings of medium or above, old or new"
    yield Clause.judged("no-open-findings", title, not still, evidence, remedy)


def _dismissed_without_reason(candidate: Candidate) -> list[Finding]:
    whole, reviewer = candidate.whole, candidate.reviewed.reviewer
    entries = learned_for(reviewer.snapshot, False).dismissals
    by = dismissed_among([*whole.findings, *whole.unwanted], entries, reviewer, reviewer.reviews)
    return [it for it in whole.unwanted if it.id in by and not by[it.id].reason]


def _has_reason(candidate: Candidate, finding: Finding) -> bool:
    """A flow may be suppressed at its sink, or at any call on the way."""
    for place in (finding, *finding.calls, *finding.trace):
        if source := candidate.reviewed.reviewer.sources.source(place.path):
            reasoned = [it for it in suppressions_in(source) if it.reason]
            if is_suppressed(source, reasoned, finding.rule, *source.text.span(place)):
                return True
    return False
