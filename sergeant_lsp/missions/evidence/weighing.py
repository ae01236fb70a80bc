"""Adding what outside evidence proves to a review."""

from collections import Counter
from collections.abc import Iterator
from functools import cache

from sergeant_lsp.core.findings import Finding
from sergeant_lsp.core.paths import is_test
from sergeant_lsp.core.report import AuditEvent, EvidenceFile, Gap
from sergeant_lsp.core.wording import counted
from sergeant_lsp.languages.registry import is_code
from sergeant_lsp.missions.evidence.findings import Witness
from sergeant_lsp.missions.evidence.freshness import Freshness
from sergeant_lsp.missions.evidence.gathering import Exhibit, Outside
from sergeant_lsp.missions.evidence.locating import Locator
from sergeant_lsp.missions.jobs import Job
from sergeant_lsp.review.consensus import merge
from sergeant_lsp.review.learning.sifting import sift
from sergeant_lsp.review.outcome import is_within, officers_for
from sergeant_lsp.review.pipeline import Reviewed
from sergeant_lsp.review.secrecy import quoting, secret_values
from sergeant_lsp.workspace.changes.change import Change
from sergeant_lsp.workspace.snapshot import Snapshot


def add_evidence(reviewed: Reviewed, outside: Outside, job: Job, local: Snapshot) -> None:
    report, scale = reviewed.report, _Scale(reviewed, outside, job)
    # Evidence for one very commit is outdated by any of its files.
    is_strict = "test-evidence" in job.mission.gate
    freshness = Freshness(
        reviewed, local, lambda p: not outside.holds(p) and (is_strict or is_code(p))
    )
    found: list[Finding] = []
    for exhibit in outside.exhibits:
        stale = freshness.why_stale(exhibit)
        exhibit.is_fresh = stale is None
        found += scale.findings(exhibit) if exhibit.is_fresh else ()
        name, kind, detail = exhibit.name, exhibit.results.kind, stale or _contents(exhibit)
        report.evidence.append(EvidenceFile(name, kind, "stale" if stale else "fresh", detail))
    found += scale.uncovered()
    report.evidence += outside.missing
    report.audit += (
        AuditEvent("evidence", f"{it.path} is {it.status}: {it.detail}") for it in report.evidence
    )
    # No comment or baseline can answer for a test that fails.
    failing = [finding for finding in found if finding.rule == "failing-test"]
    others = sift([it for it in found if it.rule != "failing-test"], reviewed, report.hidden)
    report.findings = merge([*failing, *report.findings, *others])


def changed_coverage(
    change: Change, covered: dict[str, dict[int, bool]]
) -> dict[str, dict[int, bool]]:
    """For each measured file of the product, whether each changed line that can run did."""
    return {
        file.path: {n: lines[n] for added in file.added if (n := added.new_line or 0) in lines}
        for file in change.files
        if (lines := covered.get(file.path)) is not None and not is_test(file.path)
    }


def _contents(exhibit: Exhibit) -> str:
    results = exhibit.results
    if results.kind == "junit":
        outcomes = Counter(test.outcome for test in results.tests)
        parts = (f"{outcomes[it]:,} {it}" for it in ("passed", "failed", "skipped") if outcomes[it])
        return ", ".join(parts) or "no tests"
    if results.kind == "sarif":
        return counted(len(results.findings), "result")
    lines = [ran for file in results.covered.values() for ran in file.values()]
    files = counted(len(results.covered), "file")
    return f"{sum(lines):,} of {counted(len(lines), 'line')} ran, in {files}"


class _Scale:
    """Keeps what bears on this review's scope and officers."""

    def __init__(self, reviewed: Reviewed, outside: Outside, job: Job) -> None:
        self._reviewed, self._outside, self._job = reviewed, outside, job
        reviewer, change = reviewed.reviewer, reviewed.change
        snapshot, candidates = reviewer.snapshot, reviewer.candidates()
        read = quoting(snapshot, candidates)
        self._locator = Locator(snapshot)
        self._witness = Witness(
            self._locator,
            cache(lambda path: read(path) if path in snapshot.versions else None),
            secret_values(snapshot, candidates),
        )
        self._officers = officers_for(reviewer.settings.for_path(""), job.officers)
        self._wants_coverage = False
        self._added: dict[str, set[int | None]] | None = None
        if change and "no-open-findings" not in job.mission.gate:
            self._added = {it.path: {line.new_line for line in it.added} for it in change.files}

    def findings(self, exhibit: Exhibit) -> Iterator[Finding]:
        results, report = exhibit.results, self._reviewed.report
        wants_tests = exhibit.is_named or "tests" in self._officers
        self._wants_coverage |= wants_tests and bool(results.covered)
        for spelled, lines in results.covered.items():
            folders = [*results.source_folders, "", *_folders_around(exhibit.name)]
            if path := self._locator.file(spelled, folders):
                known = self._outside.covered.setdefault(path, {})
                known |= {line: ran or known.get(line, False) for line, ran in lines.items()}
        for test in results.tests if wants_tests else ():
            if test.outcome == "failed":
                finding = self._witness.failing_test(exhibit, test)
                if exhibit.is_named or self._is_in_scope(finding):
                    yield finding
        if results.unfinished:
            report.skipped.append(Gap(exhibit.name, "its tool says that its run did not finish"))
        placed = [self._witness.tool_result(exhibit, result) for result in results.findings]
        if strays := placed.count(None):
            reason = f"{counted(strays, 'result')} in files that this review does not have"
            report.skipped.append(Gap(exhibit.name, reason))
        for finding in filter(None, placed):
            if not (exhibit.is_named or finding.officer in self._officers):
                continue
            if not self._is_new(finding) and finding.path != exhibit.name:
                report.hidden.pre_existing += 1
            elif self._is_in_scope(finding):
                yield finding

    def uncovered(self) -> Iterator[Finding]:
        change = self._reviewed.change
        if change is None or not self._wants_coverage:
            return
        measured = changed_coverage(change, self._outside.covered)
        for path, lines in measured.items():
            yield from self._witness.uncovered(path, lines)
        every = [ran for lines in measured.values() for ran in lines.values()]
        if every and all(every):
            strength = (
                f"Tests ran all {counted(len(every), 'changed line')} that coverage measured."
            )
            self._reviewed.report.strengths.append(strength)

    def _is_new(self, finding: Finding) -> bool:
        lines = range(finding.line, finding.end_line + 1)
        return self._added is None or not self._added.get(finding.path, set()).isdisjoint(lines)

    def _is_in_scope(self, finding: Finding) -> bool:
        lines = self._job.lines
        is_selected = not lines or (finding.line < lines.stop and finding.end_line >= lines.start)
        wanted = None if self._reviewed.change else self._reviewed.request.paths
        return is_selected and is_within(finding.path, wanted)


def _folders_around(name: str) -> Iterator[str]:
    """A package of a larger repository writes its paths from its own folder."""
    while "/" in name:
        name = name.rpartition("/")[0]
        yield name
