"""Sets one case's findings against its labels."""

from collections.abc import Sequence

from sergeant_lsp.core.findings import Finding
from sergeant_lsp.harness.cases import Case
from sergeant_lsp.harness.labels import Label
from sergeant_lsp.harness.matching import Expectation, likeness, match
from sergeant_lsp.harness.results import CaseResult, FindingResult, LabelResult, Outcome
from sergeant_lsp.rules.catalogue import RULES


def judge(
    case: Case, findings: Sequence[Finding], doubtful: Sequence[Finding], distance: int
) -> CaseResult:
    expected = [label for label in case.labels if not label.is_clean]
    clean = [label for label in case.labels if label.is_clean]

    def is_forbidden(found: Finding) -> bool:
        """Nearness to an expectation is no excuse. Being on its very line is."""
        is_due = any(_covers(label, found) for label in expected)
        return not is_due and any(_covers(label, found) for label in clean)

    def weigh(
        wanted: Sequence[Expectation], given: Sequence[Finding]
    ) -> tuple[list[FindingResult], list[Expectation]]:
        matching = match(wanted, [it for it in given if not is_forbidden(it)], distance)
        matched = {id(pair.finding) for pair in matching.matches}

        def outcome(found: Finding) -> Outcome:
            if id(found) in matched:
                return "matched"
            return "on-clean-line" if is_forbidden(found) else "unmatched"

        return [finding_result(it, outcome(it)) for it in given], matching.missed

    shown, missed = weigh(expected, findings)
    forbidden = list(filter(is_forbidden, findings))
    return CaseResult(
        name=case.name,
        group=case.group,
        expected=[_result(it, all(it is not miss for miss in missed)) for it in expected],
        clean=[_result(it, any(_covers(it, found) for found in forbidden)) for it in clean],
        findings=shown,
        doubtful=weigh(missed, doubtful)[0],
    )


def _covers(label: Label, found: Finding) -> bool:
    is_within = found.path == label.path and label.distance_to(found.line) == 0
    return is_within and likeness(label, found) is not None


def _result(label: Label, flagged: bool) -> LabelResult:
    usual = RULES[label.rule].severity if label.rule and label.rule in RULES else "medium"
    return LabelResult(
        path=label.path,
        line=label.line,
        end_line=label.end_line,
        kind=label.rule or ":".join(filter(None, (label.officer, label.tag))) or "any",
        officer=label.owner,
        severity=None if label.is_clean else label.severity or usual,
        flagged=flagged,
    )


def finding_result(found: Finding, outcome: Outcome) -> FindingResult:
    # Another tool's message is not kept, as it may quote a secret.
    is_ours = found.origin != "external"
    return FindingResult(
        path=found.path,
        line=found.line,
        rule=found.rule,
        officer=found.officer,
        origin=found.origin,
        severity=found.severity,
        confidence=found.confidence if is_ours else None,
        message=found.message if is_ours else "",
        outcome=outcome,
    )
