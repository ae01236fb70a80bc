"""What became of one report's findings by the time of another."""

from collections import deque
from collections.abc import Callable, Hashable

from sergeant_lsp.core.findings import Finding
from sergeant_lsp.core.report import Difference
from sergeant_lsp.missions.locker import Filed
from sergeant_lsp.review.outcome import is_within

_SAME: tuple[Callable[[Finding], Hashable], ...] = (
    lambda it: it.id,
    lambda it: (it.rule, it.path, it.signature),
    lambda it: (it.rule, it.scope, it.signature),
)


def difference(before: Filed, after: Filed) -> Difference:
    result = Difference(before.report.id, after.report.id)
    was_there, is_there = set(before.unreported), set(after.unreported)
    old, new = before.report.findings, after.report.findings
    for key in _SAME:
        waiting: dict[Hashable, deque[Finding]] = {}
        for finding in old:
            if finding.id not in is_there:
                waiting.setdefault(key(finding), deque()).append(finding)
        paired, unpaired = set(), []
        for finding in new:
            if alike := waiting.get(key(finding)):
                paired.add(alike.popleft().id)
                result.unchanged.append(finding)
            else:
                unpaired.append(finding)
        old, new = [it for it in old if it.id not in paired], unpaired
    for finding in new:
        (result.unchanged if finding.id in was_there else result.new).append(finding)
    for finding in old:
        gone = result.fixed if _was_sought(after, finding) else result.not_checked
        (result.unchanged if finding.id in is_there else gone).append(finding)
    return result


def _was_sought(later: Filed, finding: Finding) -> bool:
    """Only a review that looked for it, and where it was, shows that it is fixed."""
    report = later.report
    unread = {gap.path for gap in report.failures}
    if not is_within(finding.path, later.paths) or finding.path in unread:
        return False
    if finding.origin == "model":
        is_read = report.source is None or any(it.path == finding.path for it in report.risk)
        return report.semantic.status == "ran" and is_read
    if finding.origin == "external":
        kinds = {"failing-test": ("junit",), "uncovered-change": ("cobertura", "lcov")}
        wanted = kinds.get(finding.rule, ("sarif",))
        is_fresh = any(it.status == "fresh" and it.kind in wanted for it in report.evidence)
        return is_fresh or (finding.rule == "review-comment" and report.mission == "pull-request")
    return any(entry.rule == finding.rule and entry.status == "ran" for entry in report.manifest)
